"""Grad-CAM of a few training lesions, for the report."""

from collections.abc import Iterator, Sequence

import numpy as np

from signatura.arrays import Floats
from signatura.learn.blurring import smoothed, solid
from signatura.measure.backbones import Backbone
from signatura.measure.blocks import ImageBlock
from signatura.measure.crops import Crop
from signatura.measure.dataset import Dataset
from signatura.model.network import stacked
from signatura.results.records import HeatMap

EACH_END = 3


def heat_maps(
    network: str,
    crops: Sequence[Crop],
    backbone: Backbone,
    head: Floats,
    dataset: Dataset,
    scores: Floats,
) -> Iterator[HeatMap]:
    """Yields maps of the lesions that score highest and lowest. A volume shows one slice."""
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    for lesion, row in enumerate([*order[:EACH_END], *order[-EACH_END:]], start=1):
        one = dataset[np.array([row])]
        x = stacked(crops, one)[0][0]
        heat = backbone.heat(head, x)
        for crop, values in zip(crops, x, strict=True):
            if heat is not None and (scan := one.block(ImageBlock).scans(crop.image)[0]):
                inside = scan.compute(("outline", crop), crop.outline)
                plane = inside.sum(axis=(1, 2)).argmax() if inside.ndim == 3 else ...
                inside = inside[plane]
                yield HeatMap(
                    network=network,
                    lesion=lesion,
                    score=float(scores[row]),
                    image=crop.image,
                    crop=smoothed(values[plane], inside),
                    outline=solid(inside),
                    # The heat of a shallow network is fine enough to trace letters too.
                    heat=smoothed(heat[plane]),
                )
