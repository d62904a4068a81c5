"""How well two outlines of the same region agree, over the whole cohort."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from signatura.cohort.images import Region
from signatura.learn.reproducibility import REREADINGS, feature_agreement
from signatura.measure.blocks import ImageBlock
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.measure.scans import Scan
from signatura.model.inputs import ImageFeatures
from signatura.parallel import map_tasks
from signatura.results.agreement import ReaderAgreement


@dataclass(frozen=True)
class Agreement:
    """The agreement between two outlines, for each row and for each feature."""

    dice: pd.DataFrame
    """`id, image, comparison, dice`, for each row that was outlined twice. It names patients."""
    features: pd.DataFrame
    """The columns of `feature_agreement`, and each feature's `image`."""

    def summary(self, steady_above: float) -> ReaderAgreement | None:
        """Returns what a report may show; None if nobody was outlined twice."""
        if self.dice.empty:
            return None
        keys = ["image", "comparison"]
        dice = self.dice.groupby(keys)["dice"].agg(
            cases="size", mean="mean", sd="std", lowest="min"
        )
        known = self.features.dropna(subset="icc")
        icc = known.assign(steady=known["icc"] > steady_above).groupby(keys)
        counts = icc.agg(
            features=("icc", "size"), steady=("steady", "sum"), median=("icc", "median")
        )
        return ReaderAgreement(
            summary=pd.DataFrame(dice).join(counts).reset_index(),
            features=known[[*keys, "icc"]],
            threshold=steady_above,
        )


def reader_agreement(dataset: Dataset, needs: Needs, jobs: int | None) -> Agreement:
    """Compares the outlines, and their features, of every row that was outlined twice."""
    rows, pairs = [], []
    for image, (reader, comparison) in product(needs[ImageBlock], REREADINGS.items()):
        outlined = dataset.block(ImageBlock)
        scans = outlined.scans(image), outlined.outlined_by(reader).scans(image)
        for row_id, first, second in zip(dataset.row_ids, *scans, strict=True):
            if first and second:
                rows.append((row_id, image, comparison))
                pairs.append((first, second))
    dice = pd.DataFrame(rows, columns=["id", "image", "comparison"])
    dice["dice"] = np.array(map_tasks(_dice, pairs, jobs=jobs, title="Comparing outlines"))
    inputs = [ImageFeatures.all_of(each, dataset) for each in needs.measurements if pairs]
    images = {feature: each.measurement.image for each in inputs for feature in each.outputs}
    found = feature_agreement(inputs, dataset)
    return Agreement(dice, found.table.assign(image=[images[each] for each in found.features]))


def _dice(pair: tuple[Scan, Scan]) -> float:
    return pair[0].compute("dice", _overlap, pair[1])


def _overlap(first: Region, second: Region) -> float:
    """Returns the Dice coefficient. Two readers who both see no lesion agree in full."""
    total = first.mask.sum() + second.mask.sum()
    return float(2 * (first.mask & second.mask).sum() / total) if total else 1.0
