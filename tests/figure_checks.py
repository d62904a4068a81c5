"""Finds clipped and overlapping text in a report's figures."""

from itertools import combinations

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from signatura.report.figures.canvas import style
from signatura.report.outline import Figure


def figures_of(outline):
    return [block for _, block in outline.walk() if isinstance(block, Figure)]


def drawn_texts(block):
    """The figure, and each text that it draws with its box."""
    found = []

    def note(text, renderer):
        if text.get_visible() and text.get_text().strip():
            found.append((text.get_text(), text.get_window_extent(renderer)))

    with matplotlib.style.context(["default", style()]):
        figure = block.draw()
        FigureCanvasAgg(figure)
        draw, Text.draw = Text.draw, note
        try:
            figure.canvas.draw()
        finally:
            Text.draw = draw
    return figure, found


def faults(figure, texts):
    page = figure.bbox.padded(0.5)
    clipped = [text for text, box in texts if page.count_contains(box.corners()) < 4]
    pairs = combinations([(text, box.padded(-0.5)) for text, box in texts], 2)
    return clipped + [(a, b) for (a, one), (b, other) in pairs if one.overlaps(other)]
