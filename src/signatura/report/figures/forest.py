"""Estimates with their intervals, one to a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from signatura.arrays import Floats
from signatura.report import words
from signatura.report.figures.canvas import BLUE, GUIDE, WIDTH, Canvas, height_of, width_of, wrapped
from signatura.report.outline import INDENT

MOST_ROWS = 30
_WIDEST_RATIO = 50


@dataclass(frozen=True)
class Mark:
    """One row of a forest plot. With only its label, it is a heading."""

    label: str
    text: str = ""
    value: float = nan
    low: float = nan
    high: float = nan
    colour: str = BLUE
    hollow: bool = False

    @classmethod
    def estimate(cls, label: str, row: Any, colour: str, hollow: bool = False) -> Self:
        estimates = row.value, row.low, row.high
        return cls(label, words.estimate(*estimates), *estimates, colour, hollow)

    @classmethod
    def ratio(cls, label: str, row: Any) -> Self:
        estimates = row.ratio, row.low, row.high
        return cls(label, words.ratio(*estimates), *estimates)


def forest(panels: Mapping[str, Sequence[Mark]], axis: str, *, ratios: bool) -> Figure:
    """Draws panels that share their labels. Ratios get a log scale, and others a line at 0.5."""
    canvas, labels = Canvas(), [mark.label for mark in next(iter(panels.values()))]
    texts = [wrapped(label, 1.7 if len(panels) > 1 else 2.6, 3) for label in labels]
    left, top = max(map(width_of, texts)) + 0.3, 0.3 if any(panels) else 0.08
    heights = np.array([height_of(text) + 0.05 for text in texts])
    rows, height = heights.cumsum() - heights / 2, float(heights.sum())
    for label, text, y in zip(labels, texts, rows, strict=True):
        canvas.text(0.2 if label.startswith(INDENT) else 0.08, top + y, text)
    everything = [mark for marks in panels.values() for mark in marks]
    room = (WIDTH - left) / len(panels)
    width = room - max(width_of(mark.text) for mark in everything) - 0.28
    for place, (title, marks) in enumerate(panels.items()):
        start = left + place * room
        if title:
            canvas.title(start, 0.02, room, title)
        axes = canvas.rows(start, top, width, [""], height, axis)
        axes.set_ylim(height, 0)
        _set_scale(axes, _positions(everything, ratios), width, ratios)
        _draw_marks(axes, marks, _positions(marks, ratios), rows)
        for mark, y in zip(marks, rows, strict=True):
            canvas.text(start + width + 0.12, top + y, mark.text)
    return canvas.finish(top + height + 0.45)


def _positions(marks: Sequence[Mark], ratios: bool) -> Floats:
    estimates = np.array([(mark.value, mark.low, mark.high) for mark in marks], dtype=float)
    return np.log(estimates.clip(1e-300)) if ratios else estimates


def _set_scale(axes: Axes, estimates: Floats, width: float, ratios: bool) -> None:
    if ratios:
        reach = np.log(_WIDEST_RATIO)
        first = max(np.nanmin(estimates, initial=-0.7) - 0.1, -reach)
        last = min(np.nanmax(estimates, initial=0.7) + 0.1, reach)
        steps = np.log([2, 3, 5, 10, 20, _WIDEST_RATIO])
        step = next((each for each in steps if each / (last - first) * width > 0.27), reach)
        ticks = step * np.arange(np.ceil(first / step), last / step)
        axes.set_xticks(ticks, [f"{np.exp(tick):.2g}" for tick in ticks])
    else:
        first, last = np.floor(np.nanmin(estimates, initial=0.45) * 20) / 20, 1.0
    axes.set_xlim(first, last)
    axes.axvline(0 if ratios else 0.5, **GUIDE)


def _draw_marks(axes: Axes, marks: Sequence[Mark], estimates: Floats, rows: Floats) -> None:
    first, last = axes.get_xlim()
    value, low, high = estimates.clip(first, last).T
    colours = [mark.colour for mark in marks]
    axes.hlines(rows, low, high, colours, linewidth=1.1)
    faces = ["white" if mark.hollow else mark.colour for mark in marks]
    inside = np.where(value == estimates[:, 0], value, nan)
    axes.scatter(inside, rows, 16, faces, marker="s", edgecolors=colours, zorder=3, clip_on=False)
    for end, arrow, beyond in (
        (first, "<", estimates[:, 1] < first),
        (last, ">", estimates[:, 2] > last),
    ):
        if beyond.any():
            axes.plot(np.full(beyond.sum(), end), rows[beyond], arrow, color=BLUE, clip_on=False)
