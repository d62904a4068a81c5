"""A PET's maximum intensity projections, with numbered regions."""

import io

import numpy as np
from matplotlib import patheffects, rc_context
from matplotlib.figure import Figure
from scipy import ndimage

from signatura.cohort.images import Region
from signatura.cohort.images.raster import Voxels
from signatura.report.figures.canvas import COLOURS, style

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
