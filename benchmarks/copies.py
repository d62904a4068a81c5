"""How many altered copies of real ultrasound pictures are found, and how many pairs are false.

Each picture gets one copy, which is cropped, rescaled, marked, saved as JPEG and, half the time,
mirrored. Name data sets as arguments to use only those. With none, 3,000 pictures are timed too.
"""

import io
import os
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from signatura.cohort.images import Region
from signatura.cohort.images.copies import alike, likeness

SETS = ("breast-usg", "bus-uclm", "ddti-thyroid")


def pictures_of(name: str) -> dict[str, Image.Image]:
    files = sorted(Path(os.environ["SIGNATURA_DATA"], name, "images").iterdir())
    return {file.stem: Image.open(file).convert("L") for file in files}


def altered(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Returns a copy that has lost up to 10% at each edge, at 50 to 150% of the size."""
    size = np.array(picture.size)
    before, after = rng.uniform(0, 0.1, (2, 2))
    copy = picture.crop((*(size * before), *(size * (1 - after))))
    size = np.rint(np.array(copy.size) * rng.uniform(0.5, 1.5)).astype(int)
    copy = copy.resize(tuple(size), Image.Resampling.BILINEAR)
    copy = ImageOps.mirror(copy) if rng.random() < 0.5 else copy
    pen = ImageDraw.Draw(copy)
    for ends in rng.uniform(0.2, 0.8, (2, 2, 2)) * size:
        pen.point([tuple(dot) for dot in np.linspace(*ends, 30)], fill=255)
        for end in ends:
            pen.text(tuple(end), "+", fill=255, font_size=24, anchor="mm")
    pen.text(tuple(rng.uniform(0.1, 0.8, 2) * size), "LT 10:00 1.24 cm", fill=255, font_size=16)
    copy.save(saved := io.BytesIO(), "JPEG", quality=75)
    return Image.open(saved)


def described(picture: Image.Image) -> bytes:
    grey = np.asarray(picture)
    return likeness(Region(grey, np.ones(grey.shape, bool), (1, 1)))


def report(title: str, names: list[str], likenesses: list[bytes], copies: int) -> None:
    """Prints how many of the last `copies` pictures were paired with a picture of their name."""
    start = time.process_time()
    pairs = alike(likenesses)
    seconds = time.process_time() - start
    found = {b for a, b in pairs if names[a] == names[b]}
    others = sorted({tuple(sorted((names[a], names[b]))) for a, b in pairs if names[a] != names[b]})
    print(f"{title}: {len(found)} of {copies} in {seconds:.1f} s of CPU. Other pairs: {others}")


def main() -> None:
    rng, everything = np.random.default_rng(0), {}
    for name in sys.argv[1:] or SETS:
        everything |= (pictures := pictures_of(name))
        copies = [altered(each, rng) for each in pictures.values()]
        seen = list(map(described, [*pictures.values(), *copies]))
        report(name, 2 * list(pictures), seen, len(copies))
    if not sys.argv[1:]:
        names = (6 * list(everything))[:3000]
        seen = list(map(described, everything.values()))
        seen += [described(altered(everything[name], rng)) for name in names[len(seen) :]]
        report("3,000 pictures", names, seen, len(seen) - len(everything))


if __name__ == "__main__":
    main()
