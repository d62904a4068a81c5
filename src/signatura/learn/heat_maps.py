"""Grad-CAM of a few training lesions, for the report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from signatura.arrays import Floats
from signatura.learn.illegible import smoothed, solid
from signatura.measure.backbones import Backbone
from signatura.measure.crops import Crop
from signatura.measure.dataset import Dataset
from signatura.model.network import stacked

EACH_END = 3


def heat_maps(
    crops: Sequence[Crop], backbone: Backbone, head: Floats, patients: Dataset, scores: Floats
) -> pd.DataFrame:
    """`lesion, score, image, crop, outline, heat` of the highest and lowest scores.

    The last three are 2D arrays in which no text can be read: of a volume, the slice where the
    lesion is largest. There are no rows for a backbone that has no maps.
    """
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    table = []
    for lesion, row in enumerate([*order[:EACH_END], *order[-EACH_END:]], start=1):
        one = patients[np.array([row])]
        x = stacked(crops, one)[0][0]
        heat = backbone.heat(head, x)
        for crop, values in zip(crops, x, strict=True):
            if heat is not None and (scan := one.scans(crop.image)[0]):
                inside = scan.compute(("outline", crop), crop.outline)
                plane = inside.sum(axis=(1, 2)).argmax() if inside.ndim == 3 else ...
                inside = inside[plane]
                # The heat of a shallow network is fine enough to trace letters too.
                pictures = smoothed(values[plane], inside), solid(inside), smoothed(heat[plane])
                table.append((lesion, scores[row], crop.image, *pictures))
    return pd.DataFrame(table, columns=["lesion", "score", "image", "crop", "outline", "heat"])
