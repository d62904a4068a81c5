"""Survival or incidence curves, and the outcome by risk group and by rank of the score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from signatura.outcomes.wording import CurveWording
from signatura.report.figures.canvas import (
    BLUE,
    GREY,
    INK,
    LINE,
    RED,
    WIDTH,
    Canvas,
    Series,
    height_of,
    two_to_a_row,
    width_of,
    wrapped,
)

_HEIGHT = 1.5
_MOST_WITH_BANDS = 3


@dataclass(frozen=True)
class Groups:
    """One panel of groups. It shows `rates` as bars, or else `curves` and the numbers `at_risk`."""

    title: str
    remark: str
    groups: Mapping[Any, Series]
    curves: pd.DataFrame
    at_risk: pd.DataFrame
    rates: pd.DataFrame | None = None
    strip: pd.DataFrame | None = None
    wording: CurveWording = field(default_factory=CurveWording)


def groups_legend(panels: Sequence[Groups]) -> str:
    """Returns the legend's sentences on what is drawn beside the curves or rates."""
    curved = [each for each in panels if each.rates is None]
    if not curved:
        return "Lines on the bars are 95% confidence intervals."
    banded = [len(each.groups) <= _MOST_WITH_BANDS for each in curved]
    sentences = []
    if any((each.curves["censored"] > 0).any() for each in curved):
        sentences.append("Ticks mark censoring.")
    if any(banded):
        some = "" if all(banded) else f", drawn for up to {_MOST_WITH_BANDS} groups"
        sentences.append(f"Bands are 95% confidence intervals{some}.")
    return " ".join(sentences)


def survival(panels: Sequence[Groups], time_label: str) -> Figure:
    canvas, top = Canvas(), 0.02
    width = WIDTH / 2 if len(panels) > 1 else WIDTH * 0.7
    margin = 0 if len(panels) > 1 else WIDTH * 0.13
    for start in range(0, len(panels), 2):
        pair = enumerate(panels[start : start + 2])
        top = max(_curves(canvas, margin + n * width, top, width, p, time_label) for n, p in pair)
    return canvas.finish(top)


def risk_groups(panels: Sequence[Groups], time_label: str) -> Figure:
    canvas, top = Canvas(), 0.02
    for panel in panels:
        end = _outcomes(canvas, 0, top, WIDTH * 0.55, panel, time_label)
        if panel.strip is not None:
            _strip(canvas, top, panel, panel.strip, time_label)
        top = end
    return canvas.finish(top)


def groups_by_set(panels: Sequence[Groups], time_label: str) -> Figure:
    """Draws the curves or rates alone, two panels to a row."""
    return two_to_a_row(panels, partial(_outcomes, time_label=time_label))


def _outcomes(
    canvas: Canvas, left: float, top: float, width: float, panel: Groups, time_label: str
) -> float:
    if panel.rates is None:
        return _curves(canvas, left, top, width, panel, time_label)
    return _rates(canvas, left, top, width, panel, panel.rates)


def _heading(canvas: Canvas, left: float, top: float, width: float, panel: Groups) -> float:
    canvas.title(left + 0.05, top, width - 0.05, panel.title)
    fits = width_of(panel.remark) <= width - 0.25
    clauses = [panel.remark] if fits else panel.remark.split(", ")
    remark = "\n".join(wrapped(clause, width - 0.25) for clause in clauses)
    canvas.text(left + 0.21, top + 0.19, remark, color=GREY, va="top")
    return top + 0.26 + height_of(remark)


def _curves(
    canvas: Canvas, left: float, top: float, width: float, panel: Groups, time_label: str
) -> float:
    top = _heading(canvas, left, top, width, panel)
    names = {group: wrapped(each.label, 1.1) for group, each in panel.groups.items()}
    label = wrapped(panel.wording.axis, _HEIGHT + 0.1)
    margin = max(0.43 + height_of(label), max(map(width_of, names.values())) + 0.42)
    span = width - margin - 0.2
    axes = canvas.axes(left + margin, top, span, _HEIGHT, time_label)
    middle = left + margin - 0.32 - height_of(label) / 2
    canvas.text(middle, top + _HEIGHT / 2, label, "center", rotation=90)
    last = panel.curves["time"].max() * 1.02 or 1
    axes.set(xlim=(0, last), ylim=(0, 1.02), yticks=[0, 0.25, 0.5, 0.75, 1])
    times = panel.at_risk["time"].unique()
    widest = max(width_of(f"{each:g}") for each in (times[-1], panel.at_risk["at_risk"].max()))
    times = times[:: int(np.ceil((widest + 0.04) * len(times) / span))]
    axes.set_xticks(times, [f"{time:g}" for time in times])
    at_risk = panel.at_risk[panel.at_risk["time"].isin(times)]
    y = top + _HEIGHT + 0.36
    canvas.text(left + 0.05, y, "At risk", color=GREY)
    y += LINE * 0.6
    for group, curve in panel.wording.shown(panel.curves).groupby("group", sort=False):
        series, share = panel.groups[group], panel.wording.column
        axes.step(curve["time"], curve[share], where="post", **series.line)
        marks = curve[curve["censored"] > 0]
        axes.plot(marks["time"], marks[share], "|", color=series.colour, markeredgewidth=0.6)
        if len(names) <= _MOST_WITH_BANDS:
            band = curve["time"], curve["low"], curve["high"]
            axes.fill_between(*band, step="post", color=series.colour, alpha=0.12, linewidth=0)
        half = (height_of(names[group]) + 0.01) / 2
        y += half
        canvas.line([left + 0.05, left + 0.19], [y, y], **series.line)
        canvas.text(left + 0.23, y, names[group])
        counts = at_risk[at_risk["group"] == group]
        for time, count in zip(counts["time"], counts["at_risk"], strict=True):
            canvas.text(left + margin + span * time / last, y, f"{count:.0f}", "center", size=7)
        y += half
    return y + 0.12


def _rates(
    canvas: Canvas, left: float, top: float, width: float, panel: Groups, rates: pd.DataFrame
) -> float:
    top = _heading(canvas, left, top, width, panel)
    axes = canvas.axes(left + 0.55, top, width - 0.7, _HEIGHT, y="Proportion with the event")
    canvas.text(left + width / 2 + 0.2, top + _HEIGHT + 0.4, "Risk group", "center")
    series = [panel.groups[group] for group in rates["group"]]
    places = np.arange(len(rates))
    axes.bar(places, rates["rate"], 0.5, color=[each.colour for each in series])
    axes.vlines(places, rates["low"], rates["high"], INK, linewidth=0.8)
    counts = zip(series, rates["events"], rates["n"], strict=True)
    axes.set_xticks(places, [f"{each.label}\n{k} of {n}" for each, k, n in counts])
    axes.set(xlim=(-0.7, len(rates) - 0.3), ylim=(0, 1), yticks=[0, 0.25, 0.5, 0.75, 1])
    return top + _HEIGHT + 0.55


def _strip(canvas: Canvas, top: float, panel: Groups, strip: pd.DataFrame, time_label: str) -> None:
    """Draws the scores above the follow-up times or, beside rates, coloured by the outcome."""
    left, width, ranked = WIDTH * 0.55, WIDTH * 0.45 - 0.7, "Patients, ranked by score"
    canvas.title(left + 0.05, top, WIDTH * 0.45, "Score and outcome")
    event, timed = strip["event"].to_numpy(dtype=bool), panel.rates is None
    height = 0.7 if timed else _HEIGHT
    scores = canvas.axes(left + 0.55, top + 0.38, width, height, "" if timed else ranked, "Score")
    colours = [panel.groups[each].colour for each in strip["risk_group"]]
    colours = colours if timed else [RED if each else BLUE for each in event]
    thickness = min(0.9 * width * 72 / len(strip), 4)
    bars = strip["rank"], 0, strip["score"]
    scores.vlines(*bars, colours, linewidth=thickness)
    scores.set_xlim(0, len(strip) + 1)
    scores.locator_params(nbins=4)
    if not timed:
        canvas.key(top + 0.12, [Series("Event", RED), Series("No event", BLUE)], left + 0.55)
        return
    scores.set_xticks([])
    times = canvas.axes(left + 0.55, top + 1.2, width, 0.9, ranked, time_label)
    size = min(2, 60 / len(strip) ** 0.5)  # Large dots of many patients would fill the panel.
    for rows, face, label in ((event, INK, "Event"), (~event, "none", panel.wording.no_event)):
        dots = strip["rank"][rows], strip["time"][rows]
        edge = INK if label == "Event" else GREY
        times.plot(*dots, "o", markersize=size, mfc=face, mec=edge, mew=size / 5, label=label)
    times.set_xlim(0, len(strip) + 1)
    times.locator_params(nbins=4)
    legend = times.legend(loc="lower left", bbox_to_anchor=(0, 1.95), ncols=2, handletextpad=0)
    for dot in legend.get_lines():
        dot.set(markersize=2, markeredgewidth=0.4)
