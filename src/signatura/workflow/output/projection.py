"""Draws label maps over their images for a doctor to check, as projections or on one slice."""

import io

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image, ImageColor
from scipy import ndimage
from scipy.optimize import isotonic_regression

from signatura.arrays import Floats
from signatura.cohort.images import Region
from signatura.cohort.images.raster import Voxels, bounding_box
from signatura.report.figures.canvas import COLOURS, style
from signatura.report.figures.habitats import PALETTE
from signatura.workflow.output.overlay import LONGER_SIDE

BLACK_SUV = 8
NUMBER_POINTS, LEADING = 9, 1.2
MARGIN = 0.4
"""The margin around each projection, in inches."""
_VIEWS = {1: ("From the front", "right", "left"), 2: ("From the left", "front", "back")}


def projection_png(region: Region, labels: Voxels) -> bytes:
    """Draws maximum-intensity projections, with each label outlined and numbered."""
    suv, labels = region.upright(region.image), region.upright(labels)
    extent = np.multiply(region.image.shape, region.spacing)
    # Turning an array of these proportions tells which stored axis has become which.
    mm = extent[np.array(region.upright(np.empty((1, 2, 3))).shape) - 1]
    # Few inches and many dots, so that the numbers can be read on a laptop.
    width = 5.5 * (mm[1] + mm[2]) / max(mm[0], (mm[1] + mm[2]) / 1.5)
    height = width * mm[0] / (mm[1] + mm[2])
    with rc_context(style()):
        figure = Figure(figsize=(width + 4 * MARGIN, height + 3 * MARGIN))
        x, y = MARGIN / figure.get_size_inches()
        figure.subplots_adjust(x, y, 1 - x, 1 - 2 * y, wspace=4 * MARGIN / width)
        panels = figure.subplots(1, 2, width_ratios=[mm[2], mm[1]])
        for axes, (along, (title, *sides)) in zip(panels, _VIEWS.items(), strict=True):
            flat = np.nanmax(suv, axis=along)
            aspect = (mm[0] / flat.shape[0]) / (mm[3 - along] / flat.shape[1])
            axes.imshow(flat, "gray_r", vmin=0, vmax=BLACK_SUV, origin="lower", aspect=aspect)
            axes.set(title=title, xticks=[0, flat.shape[1] - 1], xticklabels=sides, yticks=[])
            axes.spines[:].set_visible(False)
            axes.autoscale(False)
            _number(axes, _outline(axes, labels, along), flat.shape, height)
        figure.suptitle("Candidates, normal uptake among them. Keep the lesions by their numbers.")
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=210)
    return file.getvalue()


def _outline(axes: Axes, labels: Voxels, along: int) -> Floats:
    """Outlines each label's projection, and returns the (x, y) of its innermost pixel."""
    places = []
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        shadow = np.pad((labels[box] == number).any(axis=along), 1)
        y, x = (np.arange(box[a].start - 1, box[a].stop + 1) for a in (0, 3 - along))
        axes.contour(x, y, shadow, [0.5], colors=_colour(number), linewidths=0.8)
        row, column = ndimage.maximum_position(ndimage.distance_transform_edt(shadow))
        places.append((x[column], y[row]))
    return np.array(places, float)


def _number(axes: Axes, places: Floats, shape: tuple[int, ...], inches: float) -> None:
    """Writes half of the numbers in each margin, each near its label but touching no other."""
    rows, columns = shape
    halves = np.array_split(np.argsort(places[:, 0]), 2)
    points = min(NUMBER_POINTS, 72 * inches / (LEADING * len(halves[0])))
    for half, x, side in zip(halves, (-0.5, columns - 0.5), ("right", "left"), strict=True):
        rising = half[np.argsort(places[half, 1])]
        steps = np.arange(len(half)) * LEADING * points / (72 * inches) * rows
        lowest = isotonic_regression(places[rising, 1] - steps).x
        heights = lowest.clip(0, rows - 1 - steps.max(initial=0)) + steps
        for index, y in zip(rising, heights, strict=True):
            colour = _colour(index + 1)
            axes.plot(*np.transpose([places[index], (x, y)]), colour, lw=0.5, clip_on=False)
            axes.text(x, y, str(index + 1), color=colour, size=points, ha=side, va="center")


def _colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def labels_png(region: Region, labels: Voxels) -> bytes:
    """Draws the slice with the most tumour twice: plain, and coloured by its labels."""
    z = region.mask.sum(axis=(1, 2)).argmax()
    window = bounding_box(region.mask[z], margin=round(20 / region.spacing[1]))
    values, labels = (region.face_forward(each[z][window]) for each in (region.image, labels))
    low, high = np.percentile(values, [2, 99.5])
    grey = np.clip((values - low) / (high - low or 1), 0, 1)[..., None].repeat(3, axis=2) * 255
    colours = np.array([ImageColor.getrgb(each) for each in ("black", *PALETTE)])
    both = np.hstack([grey, np.where(labels[..., None], 0.3 * grey + 0.7 * colours[labels], grey)])
    mm = np.multiply(both.shape[:2], region.spacing[1:])
    height, width = np.maximum(mm * 2 * LONGER_SIDE // mm.max(), 1).astype(int).tolist()
    file = io.BytesIO()
    picture = Image.fromarray(both.astype(np.uint8))
    picture.resize((width, height), Image.Resampling.NEAREST).save(file, "PNG")
    return file.getvalue()
