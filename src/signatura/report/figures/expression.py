"""Samples by batch, how often features were selected, and survival by each gene."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from signatura.outcomes.wording import CurveWording
from signatura.report.figures.canvas import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    GUIDE,
    ORANGE,
    RED,
    WIDTH,
    Canvas,
    Series,
    wrapped,
)
from signatura.results.expression import Batches

_TIERS = {"core": BLUE, "reserve": GREEN, "weaker penalty": ORANGE, "full model": RED, "": FAINT}
_ACROSS = 5


def batches(found: Batches) -> Figure:
    canvas = Canvas()
    series = [Series.numbered(number, name) for number, name in enumerate(found.names)]
    colours = np.array([each.colour for each in series])

    x, y = (f"PC{n} ({share:.0%} of the variance)" for n, share in enumerate(found.shares, 1))
    axes = canvas.panel(0, 2, 1.9, "Principal components", x, y)
    dots = found.components
    axes.scatter(dots["first"], dots["second"], 7, colours[dots["batch"]], alpha=0.7, lw=0)

    axes = canvas.panel(1, 2, 1.9, "Distribution of values", "Expression (log scale)", "Density")
    for each in series:
        axes.plot(found.densities[each.label], **each.line)

    axes = canvas.panel(0, 1, 1.1, "Clustering", "", "Distance", top=2.62)
    axes.add_collection(LineCollection(list(found.links), colors=GREY, linewidths=0.4))
    top, places = found.links[..., 1].max() * 1.02, 10 * np.arange(len(found.leaves)) + 5
    width = (WIDTH - 0.75) * 72 / len(places)
    axes.vlines(places, -0.12 * top, -0.02 * top, list(colours[found.leaves]), linewidth=width)
    axes.set(xlim=(0, places[-1] + 5), ylim=(-0.12 * top, top), xticks=[])
    axes.spines["bottom"].set_visible(False)
    return canvas.finish(canvas.key(4.05, series, 0.55))


def frequencies(labels: Sequence[str], table: pd.DataFrame, limits: Sequence[float]) -> Figure:
    canvas = Canvas()
    texts, left, step = canvas.row_labels(labels)
    axes = canvas.rows(left, 0.1, WIDTH - left - 0.3, texts, step, "Proportion of resamples")
    axes.barh(np.arange(len(texts)), table["frequency"], 0.7, color=table["tier"].map(_TIERS))
    axes.set_xlim(0, 1)
    for limit in limits:
        axes.axvline(limit, **GUIDE)
    key = [
        Series(tier.capitalize() or "Not kept", colour)
        for tier, colour in _TIERS.items()
        if tier in set(table["tier"])
    ]
    return canvas.finish(canvas.key(0.55 + step * len(texts), key, left))


def survival_grid(
    panels: Mapping[str, tuple[str, pd.DataFrame]], time_label: str, wording: CurveWording
) -> Figure:
    """Draws each gene's remark and curves. A curve's `group` is True above the gene's median."""
    canvas, room, tall = Canvas(), (WIDTH - 0.5) / _ACROSS, 1.25
    for place, (gene, (remark, curves)) in enumerate(panels.items()):
        row, column = divmod(place, _ACROSS)
        left, top = 0.55 + column * room, 0.2 + row * tall
        lowest = place >= len(panels) - _ACROSS
        axes = canvas.axes(left, top, room - 0.15, tall - 0.35, time_label if lowest else "")
        canvas.text(left, top - 0.08, wrapped(gene, room - 0.15, 1), style="italic")
        canvas.text(
            left + 0.04,
            top + (0.08 if wording.rising else tall - 0.43),
            remark,
            color=GREY,
            size=6.5,
        )
        for high, curve in wording.shown(curves).groupby("group"):
            colour = RED if high else BLUE
            axes.step(
                curve["time"], curve[wording.column], where="post", color=colour, linewidth=0.9
            )
        axes.set(xlim=(0, None), ylim=(0, 1.02), yticks=[0, 0.5, 1])
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(labelleft=column == 0, labelbottom=lowest)
    # The rows share one label, which may be longer than a row is tall.
    height = -(-len(panels) // _ACROSS) * tall
    canvas.text(0.17, 0.025 + height / 2, wrapped(wording.axis, height), "center", rotation=90)
    key = [Series("Above the median", RED), Series("At or below the median", BLUE)]
    return canvas.finish(canvas.key(0.25 + height, key, 0.55))
