"""Finds the same image under two names, also when it was saved again in another format."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from signatura.cohort.images.raster import Voxels
from signatura.cohort.images.region import Region

SIDE = 48
LEAST_SIMILARITY = 0.9
"""A JPEG copy of quality 30 scores 0.93, and the most similar frames of one lesion 0.75."""
ROWS_AT_ONCE = 512


def likeness(region: Region) -> bytes:
    """Returns the high-pass detail of a thumbnail, one byte a pixel, for finding copies.

    Anatomy and a scanner's lettering are similar from frame to frame, but speckle is not. The
    detail is clipped, so that faint speckle counts as much as bright lettering.
    """
    picture = region.image if region.image.ndim == 2 else _projection(region)
    small = Image.fromarray(picture.astype(np.float32))
    thumbnail = np.asarray(small.resize((SIDE + 2, SIDE), Image.Resampling.BILINEAR))
    grain = thumbnail[:, 1:-1] - (thumbnail[:, 2:] + thumbnail[:, :-2]) / 2
    sizes = np.abs(grain[np.abs(grain) > 1e-6 * np.abs(thumbnail).max()])
    # In 8 bits, less than one grey level may be the work of JPEG.
    limit = 1 if picture.dtype == np.uint8 or not sizes.size else np.median(sizes)
    return bytes(np.rint(127 * np.clip(grain / limit, -1, 1)).astype(np.int8).tobytes())


def alike(likenesses: Sequence[bytes]) -> list[tuple[int, int]]:
    """Returns the pairs of positions whose cosine similarity is above `LEAST_SIMILARITY`."""
    codes = np.frombuffer(b"".join(likenesses), np.int8)
    grains = codes.reshape(-1, SIDE * SIDE).astype(np.float32)
    grains /= np.maximum(np.linalg.norm(grains, axis=1, keepdims=True), 1)
    pairs = []
    for start in range(0, len(grains), ROWS_AT_ONCE):
        similarity = grains[start : start + ROWS_AT_ONCE] @ grains[start:].T
        found = np.argwhere(np.triu(similarity > LEAST_SIMILARITY, 1)) + start
        pairs += [(int(one), int(other)) for one, other in found]
    return pairs


def _projection(region: Region) -> Voxels:
    """Returns the mean of the slices, in a fixed orientation even if the volume was flipped."""
    return region.face_forward(region.image.mean(axis=0, dtype=np.float64))
