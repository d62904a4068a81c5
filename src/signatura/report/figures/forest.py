"""Estimates with their intervals, one to a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from signatura.report.figures.canvas import BLUE, GREY, WIDTH, Canvas, width_of, wrapped
from signatura.report.outline import INDENT

_WIDEST_RATIO = 50


@dataclass(frozen=True)
class Mark:
    text: str = ""
    value: float = nan
    low: float = nan
    high: float = nan
    colour: str = BLUE
    hollow: bool = False


def forest(
    labels: Sequence[str], panels: Mapping[str, Sequence[Mark]], axis: str, *, ratios: bool
) -> Figure:
    """Each panel has a mark for each label. Ratios get a log scale; else chance is at 0.5."""
    canvas = Canvas()
    texts, left, step = canvas.row_labels(labels, 1.7 if len(panels) > 1 else 2.6)
    left, top = left + 0.1, 0.3 if any(panels) else 0.08
    rows = top + step * (np.arange(len(labels)) + 0.5)
    for label, text, y in zip(labels, texts, rows, strict=True):
        canvas.text(0.08 + 0.12 * label.startswith(INDENT), y, text)
    room = (WIDTH - left) / len(panels)
    for place, (title, marks) in enumerate(panels.items()):
        start = left + place * room
        printed = [wrapped(mark.text, room - 0.9, 1) for mark in marks]
        width = room - max(map(width_of, printed)) - 0.28
        if title:
            canvas.title(start, 0.02, room, title)
        axes = canvas.rows(start, top, width, len(labels), step, axis)
        _draw_marks(axes, marks, width, ratios)
        for text, y in zip(printed, rows, strict=True):
            canvas.text(start + width + 0.12, y, text)
    return canvas.finish(top + step * len(labels) + 0.5)


def _draw_marks(axes: Axes, marks: Sequence[Mark], width: float, ratios: bool) -> None:
    figures = np.array([(mark.value, mark.low, mark.high) for mark in marks], dtype=float)
    if ratios:
        reach = np.log(_WIDEST_RATIO)
        figures = np.log(figures.clip(1e-300))
        first = max(np.nanmin(figures, initial=-0.7) - 0.1, -reach)
        last = min(np.nanmax(figures, initial=0.7) + 0.1, reach)
        for base in (2, 5, 10, 20):
            powers = np.arange(np.ceil(first / np.log(base)), last / np.log(base))
            if np.log(base) / (last - first) * width > 0.28:
                break
        axes.set_xticks(powers * np.log(base), [f"{base**power:.3g}" for power in powers])
    else:
        first, last = np.floor(np.nanmin(figures, initial=0.45) * 20) / 20, 1.0
    axes.set_xlim(first, last)
    axes.axvline(0 if ratios else 0.5, color=GREY, linewidth=0.6, linestyle=":")
    value, low, high = figures.clip(first, last).T
    rows, colours = np.arange(len(marks)), [mark.colour for mark in marks]
    axes.hlines(rows, low, high, colours, linewidth=1.1)
    faces = ["white" if mark.hollow else mark.colour for mark in marks]
    inside = np.where(value == figures[:, 0], value, nan)
    axes.scatter(inside, rows, 16, faces, marker="s", edgecolors=colours, zorder=3, clip_on=False)
    for end, arrow, beyond in (
        (first, "<", figures[:, 1] < first),
        (last, ">", figures[:, 2] > last),
    ):
        if beyond.any():
            axes.plot(np.full(beyond.sum(), end), rows[beyond], arrow, color=BLUE, clip_on=False)
