"""Grad-CAM of a few training lesions, for the report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import distance_transform_edt

from signatura.arrays import Floats
from signatura.measure.backbones import Backbone
from signatura.measure.crops import Crop
from signatura.measure.patients import Patients
from signatura.model.network import stacked

EACH_END = 3
SHOWN_RIM = 0.12
"""Around the lesion, as a share of the crop. Farther out a scanner may have burnt in a name."""


def heat_maps(
    crops: Sequence[Crop], backbone: Backbone, head: Floats, patients: Patients, scores: Floats
) -> pd.DataFrame:
    """`lesion, score, image, crop, outline, heat` of the highest and lowest scores.

    The last three are 2D arrays: of a volume, the slice where the lesion is largest. There are no
    rows for a backbone that has no maps.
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
                near = distance_transform_edt(~inside, 1 / np.array(inside.shape)) <= SHOWN_RIM
                shown = np.where(near, values[plane], np.nan)
                table.append((lesion, scores[row], crop.image, shown, inside, heat[plane].copy()))
    return pd.DataFrame(table, columns=["lesion", "score", "image", "crop", "outline", "heat"])
