"""The real result among the shuffled ones, and the learning curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from signatura.report.figures.canvas import GREY, GUIDE, WIDTH, Canvas, Series


def among_shuffles(
    real: Mapping[str, float], shuffles: pd.DataFrame, series: Mapping[str, Series], metric: str
) -> Figure:
    canvas = Canvas()
    texts, left, step = canvas.row_labels([series[name].label for name in real], 2.0)
    step = max(step, 0.4)
    axes = canvas.rows(left, 0.1, WIDTH - left - 0.2, texts, step, metric)
    axes.axvline(0.5, **GUIDE)
    for row, name in enumerate(real):
        values = shuffles.loc[shuffles["signature"] == name, "value"]
        offsets = 0.28 * np.sin(2.4 * np.arange(len(values)))
        axes.plot(values, row + offsets, "o", color=GREY, markersize=2, alpha=0.6)
        axes.plot(real[name], row, "D", color=series[name].colour, markersize=6, clip_on=False)
    axes.set_xlim(min(axes.get_xlim()[0], 0.4), 1)
    return canvas.finish(0.6 + step * len(real))


def learning_curve(points: pd.DataFrame, series: Mapping[str, Series], metric: str) -> Figure:
    canvas = Canvas()
    names = list(points["signature"].unique())
    axes = canvas.axes(0.6, 0.1, WIDTH - 0.8, 2.2, "Training patients", metric)
    axes.axhline(0.5, **GUIDE)
    most = points["patients"].max()
    for place, name in enumerate(names):
        own = points[points["signature"] == name]
        x = own["patients"] + 0.006 * most * (place - (len(names) - 1) / 2)
        axes.plot(x, own["value"], marker="o", **series[name].line)
        axes.vlines(x, own["low"], own["high"], series[name].colour, linewidth=0.6, alpha=0.6)
    axes.set_xlim(0, 1.08 * most)
    return canvas.finish(canvas.key(2.7, [series[name] for name in names], 0.6))
