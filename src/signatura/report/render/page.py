"""An outline as one HTML file that loads nothing."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from signatura.outcomes import OUTCOME_TYPES
from signatura.report.outline import Figure, Outline


def write_page(outline: Outline, file: Path, pictures: Mapping[Figure, Path]) -> None:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        outline=outline,
        kind=lambda block: type(block).__name__,
        risk_scripts={t.regression_name: t.wording.risk_script for t in OUTCOME_TYPES.values()},
        pictures={figure: _embedded(png) for figure, png in pictures.items()},
    )
    file.parent.mkdir(exist_ok=True)
    file.write_text(page, encoding="utf-8")


def _embedded(png: Path) -> dict[str, object]:
    with Image.open(png) as picture:
        width, height = picture.size
    source = f"data:image/png;base64,{b64encode(png.read_bytes()).decode()}"
    return {"src": source, "width": width, "height": height}
