"""Pairwise comparisons as heat maps."""

from collections.abc import Mapping
from math import isnan

import pandas as pd
from matplotlib.figure import Figure

from signatura.report import words
from signatura.report.figures.canvas import BLUE, RED, WIDTH, Canvas, wrapped

_ROW, _WIDEST_CELL = 0.36, 1.3


def heat_maps(panels: Mapping[str, pd.DataFrame], labels: Mapping[str, str]) -> Figure:
    """Draws a map for each table of `signature`, `reference`, `value` and `p`."""
    canvas, top = Canvas(), 0.02
    left = canvas.row_labels(list(labels.values()), 1.6)[1] + 0.1
    most = max(table["reference"].nunique() for table in panels.values())
    width = min((WIDTH - left - 0.05) / most, _WIDEST_CELL)
    for title, table in panels.items():
        canvas.title(0.05, top, WIDTH, title)
        rows = [name for name in labels if name in set(table["signature"])]
        columns = [name for name in labels if name in set(table["reference"])]
        for place, name in enumerate(columns):
            label = wrapped(labels[name], width - 0.08)
            canvas.text(left + width * (place + 0.5), top + 0.48, label, "center", va="bottom")
        top += 0.53
        for place, name in enumerate(rows):
            canvas.text(left - 0.1, top + _ROW * (place + 0.5), wrapped(labels[name], 1.6), "right")
        largest = table["value"].abs().max() or 1
        for new, old, value, p in table[["signature", "reference", "value", "p"]].to_numpy():
            x, y = left + width * columns.index(old), top + _ROW * rows.index(new)
            shade = 0 if isnan(value) else 0.05 + 0.5 * abs(value) / largest
            canvas.box(x, y, width, _ROW, fc=(RED if value < 0 else BLUE, shade), ec="white")
            text = f"{words.number(value)}\n{words.p_is(p)}"
            canvas.text(x + width / 2, y + _ROW / 2, text, "center", size=6.5)
        top += _ROW * len(rows) + 0.12
    return canvas.finish(top)
