"""The flow of patients from a sheet to the sets of a study."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from signatura.report.figures.canvas import BLUE, GREY, WIDTH, Canvas, height_of, wrapped

_BOX, _SPINE = 3.2, 1.75


@dataclass(frozen=True)
class Chart:
    start: str
    left_out: Sequence[str]
    kept: str
    uses: Sequence[str]


def flow(charts: Sequence[Chart]) -> Figure:
    canvas, y = Canvas(), 0.08
    side = WIDTH - _BOX - 0.15
    for chart in charts:
        y = _box(canvas, 0.15, y, [chart.start])
        below = y + 0.22
        if chart.left_out:
            end = _box(canvas, side, y + 0.05, chart.left_out, aside=True)
            _arrow(canvas, [_SPINE, side], [(y + 0.05 + end) / 2] * 2, ">")
            below = end + 0.05
        _arrow(canvas, [_SPINE] * 2, [y, below], "v")
        y = _box(canvas, 0.15, below, [chart.kept])
        fork, ends = y + 0.13, [y]
        for left, use in zip((0.15, side), chart.uses, strict=False):
            middle = left + _BOX / 2
            _arrow(canvas, [_SPINE, _SPINE, middle, middle], [y, fork, fork, fork + 0.17], "v")
            ends.append(_box(canvas, left, fork + 0.17, [use]))
        y = max(ends) + 0.3
    return canvas.finish(y - 0.22)


def _box(
    canvas: Canvas, left: float, top: float, items: Sequence[str], aside: bool = False
) -> float:
    lines = [line for item in items for line in item.split("\n")]
    text = "\n".join(wrapped(line, _BOX - 0.25, 4) for line in lines)
    height = height_of(text) + 0.16
    edge, face = (GREY, "white") if aside else (BLUE, "#eef5fa")
    shape = Rectangle((left, top), _BOX, height, edgecolor=edge, facecolor=face, linewidth=0.7)
    shape.set_transform(canvas.inches)
    canvas.figure.add_artist(shape)
    x, align = (left + 0.12, "left") if aside else (left + _BOX / 2, "center")
    canvas.text(x, top + height / 2, text, align)
    return top + height


def _arrow(canvas: Canvas, x: list[float], y: list[float], head: str) -> None:
    tip = (x[-1] - 0.03, y[-1]) if head == ">" else (x[-1], y[-1] - 0.03)
    canvas.line([*x[:-1], tip[0]], [*y[:-1], tip[1]], marker=head, markevery=[-1])
