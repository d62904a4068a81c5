"""Label maps over their images, for a doctor to check: as projections, or on one slice."""

import io

import numpy as np
from matplotlib import patheffects, rc_context
from matplotlib.figure import Figure
from PIL import Image, ImageColor
from scipy import ndimage

from signatura.cohort.images import Region
from signatura.cohort.images.raster import Voxels, bounding_box
from signatura.report.figures.canvas import COLOURS, style
from signatura.report.figures.habitats import PALETTE
from signatura.report.overlay import LONGER_SIDE

BLACK_SUV = 8
_VIEWS = {1: ("From the front", "right", "left"), 2: ("From the left", "front", "back")}


def projection_png(region: Region, labels: Voxels) -> bytes:
    suv, labels = region.upright(region.image), region.upright(labels)
    extent = np.multiply(region.image.shape, region.spacing)
    # Turning an array of these proportions tells which stored axis has become which.
    mm = extent[np.array(region.upright(np.empty((1, 2, 3))).shape) - 1]
    with rc_context(style()):
        width = 9 * (mm[1] + mm[2]) / max(mm[0], (mm[1] + mm[2]) / 1.5)
        figure = Figure(figsize=(width + 0.4, 1 + width * mm[0] / (mm[1] + mm[2])), layout="tight")
        panels = figure.subplots(1, 2, width_ratios=[mm[2], mm[1]])
        for axes, (along, (title, first, last)) in zip(panels, _VIEWS.items(), strict=True):
            flat = np.nanmax(suv, axis=along)
            aspect = (mm[0] / flat.shape[0]) / (mm[3 - along] / flat.shape[1])
            axes.imshow(flat, "gray_r", vmin=0, vmax=BLACK_SUV, origin="lower", aspect=aspect)
            axes.set(
                title=title, xticks=[0, flat.shape[1] - 1], xticklabels=[first, last], yticks=[]
            )
            for number, box in enumerate(ndimage.find_objects(labels), 1):
                shadow = np.pad((labels[box] == number).any(axis=along), 1)
                y, x = (np.arange(box[a].start - 1, box[a].stop + 1) for a in (0, 3 - along))
                colour = COLOURS[number % len(COLOURS)]
                axes.contour(x, y, shadow, [0.5], colors=colour, linewidths=0.8)
                halo = [patheffects.withStroke(linewidth=2, foreground="white")]
                axes.text(x[-1], y.mean(), str(number), color=colour, size=9, path_effects=halo)
        figure.suptitle("Candidates, normal uptake among them. Keep the lesions by their numbers.")
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=130)
    return file.getvalue()


def labels_png(region: Region, labels: Voxels) -> bytes:
    """The slice with the most tumour: bare, and beside it tinted by its labels."""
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
