"""Writes each figure as a PDF and a PNG, and those of the manuscript also as a TIFF."""

import gc
import re
import unicodedata
from io import BytesIO
from pathlib import Path

import matplotlib.figure
import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image

from signatura.parallel import map_tasks
from signatura.report.figures.canvas import style
from signatura.report.outline import Figure, Outline, walk

DPI = 300
TIFF_DPI = 2 * DPI
"""What journals ask of a figure that has lines and text."""


def write_figures(outline: Outline, folder: Path, jobs: int | None) -> dict[Figure, Path]:
    """Writes the figures, and returns their PNG files.

    Their names, such as `figure-02-roc.png` and `figure-S07-penalty.png`, sort as they appear.
    """
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        block: folder / f"figure-{_padded(number)}-{_slug(block.title)}.png"
        for block, number in outline.numbers.items()
        if isinstance(block, Figure)
    }
    in_paper = {block for _, block in walk(outline.paper)}
    tasks = [(block, png, block in in_paper) for block, png in files.items()]
    map_tasks(_write, tasks, jobs=jobs, title="Drawing")
    return files


def write_tiff(block: Figure, file: Path) -> None:
    """Writes one figure as a journal asks for it, and in no other format."""
    with matplotlib.style.context(["default", style()]):
        _save_tiff(_pixels(block.draw(), TIFF_DPI), file)


def _padded(number: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(2), number)


def _slug(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))[:72].rstrip("-")


def _write(task: tuple[Figure, Path, bool]) -> None:
    block, png, for_journal = task
    gc.collect(1)  # A figure refers to itself, so the last one's pixels would stay in memory.
    with matplotlib.style.context(["default", style()]):
        figure = block.draw()
        picture = _pixels(figure, TIFF_DPI if for_journal else DPI)
        if for_journal:
            _save_tiff(picture, png.with_suffix(".tiff"))
            picture = picture.reduce(TIFF_DPI // DPI)
        picture.save(png, dpi=(DPI, DPI), compress_level=4)

        # Journals ask for TrueType, but Matplotlib cannot embed most Chinese fonts as that.
        signs = {sign for text in figure.findobj(Text) for sign in text.get_text()}
        chinese = any(unicodedata.east_asian_width(sign) in "WF" for sign in signs)
        matplotlib.rcParams["pdf.fonttype"] = 3 if chinese else 42
        metadata = {"Title": block.title, "Creator": "Signatura", "CreationDate": None}
        figure.savefig(png.with_suffix(".pdf"), dpi=DPI, metadata=metadata)


def _pixels(figure: matplotlib.figure.Figure, dpi: int) -> Image.Image:
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    size, pixels = canvas.get_width_height(), canvas.buffer_rgba()  # type: ignore[no-untyped-call]
    return Image.frombuffer("RGBA", size, pixels, "raw", "RGBA", 0, 1).convert("RGB")


def _save_tiff(picture: Image.Image, file: Path) -> None:
    # Were libtiff to write the file, a full disk would be an "encoder error".
    picture.save(encoded := BytesIO(), "TIFF", dpi=(TIFF_DPI, TIFF_DPI), compression="tiff_lzw")
    file.write_bytes(encoded.getvalue())
