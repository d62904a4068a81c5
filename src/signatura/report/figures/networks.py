"""How a network learned, and where it looks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from signatura.report.figures.canvas import BLUE, FAINT, RED, WIDTH, Canvas, Series, wrapped
from signatura.results.records import HeatMap

_LOSSES = {"training_loss": "Training patients", "stopping_loss": "Early-stopping patients"}
_KEY = Series("The locked network", BLUE), Series("Without one inner fold", FAINT)


def learning_curves(table: pd.DataFrame) -> Figure:
    """Draws a row of panels for each network. A dot marks the epoch that was kept."""
    canvas, top = Canvas(), 0.04
    losses = {column: title for column, title in _LOSSES.items() if table[column].notna().any()}
    for network, curves in table.groupby("network", sort=False):
        for place, (column, title) in enumerate(losses.items()):
            named = f"{title}, {network}" if table["network"].nunique() > 1 else title
            axes = canvas.panel(place, len(losses), 1.6, named, "Epoch", "Loss", top)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            for _, curve in curves.groupby("without_fold", dropna=False):
                line = _KEY[int(curve["without_fold"].notna().any())].line
                kept = np.flatnonzero(curve["kept"]).tolist()
                axes.plot(curve["epoch"], curve[column], marker="o", markevery=kept, **line)
        top += 2.35
    return canvas.finish(canvas.key(top - 0.05, _KEY[: 1 + table["without_fold"].notna().any()]))


def grad_cam(maps: Sequence[HeatMap]) -> Figure:
    """Draws a grid for each network: lesions across, and their images and heat maps down."""
    canvas, top, left = Canvas(), 0.0, 0.35
    step = (WIDTH - left) / max(each.lesion for each in maps)
    grey = colormaps["gray"].with_extremes(bad="black")

    def show(row: int, shown: HeatMap, heat_scale: float | None = None) -> None:
        x, y = left + step * (shown.lesion - 1), top + 0.25 + step * row
        axes = canvas.axes(x, y, step - 0.04, step - 0.04)
        axes.set_axis_off()
        axes.imshow(shown.crop, cmap=grey, vmin=-2.5, vmax=2.5, aspect="auto")
        if heat_scale:
            share = shown.heat / heat_scale
            axes.imshow(share, "inferno", vmin=0, vmax=1, alpha=0.65, aspect="auto")
            axes.contour(shown.outline, [0.5], colors="white", linewidths=0.5)

    for network in dict.fromkeys(each.network for each in maps):
        own = [each for each in maps if each.network == network]
        images = list(dict.fromkeys(each.image for each in own))
        firsts: dict[int, HeatMap] = {}
        for shown in own:
            show(images.index(shown.image), shown)
            firsts.setdefault(shown.lesion, shown)
        hottest = max(each.heat.max() for each in own) or 1.0
        for shown in firsts.values():
            show(len(images), shown, hottest)
            score, middle = shown.score, left + step * (shown.lesion - 0.5)
            text = f"Score {score:+.1f} SD".replace("-", "−")
            canvas.text(middle, top + 0.14, text, "center", color=RED if score > 0 else BLUE)
        for row, label in enumerate([*images, "Grad-CAM"]):
            middle = top + 0.23 + step * (row + 0.5)
            canvas.text(0.19, middle, wrapped(label, step - 0.05), "center", rotation=90)
        top += 0.3 + step * (len(images) + 1)
    return canvas.finish(top)
