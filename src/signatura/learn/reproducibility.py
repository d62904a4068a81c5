"""How well features agree when a region is outlined again."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from signatura.cohort.images import Reader
from signatura.measure.blocks import ImageBlock
from signatura.measure.dataset import Dataset
from signatura.model.identity import Feature
from signatura.model.inputs import Input
from signatura.results.records import FeatureAgreement
from signatura.stats.icc import icc

REREADINGS: dict[Reader, str] = {"second_mask": "between readers", "repeat_mask": "within reader"}
FEWEST_REREAD = 3


def feature_agreement(inputs: Iterable[Input], dataset: Dataset) -> FeatureAgreement:
    """Returns the ICC(2,1) of each measured feature, in the rows that were outlined twice."""
    features: list[Feature] = []
    tables = []
    for each in inputs:
        images = each.needs[ImageBlock]
        for reader, comparison in REREADINGS.items() if images else ():
            outlined = dataset.block(ImageBlock).outlined_by(reader)
            again = dataset.with_block(outlined)
            twice = np.asarray(outlined.known(images).all(axis=1))
            if twice.sum() < FEWEST_REREAD:
                continue
            first, second = each.features(dataset[twice]), each.features(again[twice])
            found = icc(np.stack([first.values, second.values], axis=1))
            table = pd.DataFrame(
                {"comparison": comparison, "cases": twice.sum(), **found._asdict()}
            )
            tables.append(table[first.roles == "number"])
            features += list(first.identities[first.roles == "number"])
    columns = ["comparison", "cases", "icc", "low", "high"]
    whole = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
    return FeatureAgreement(features=tuple(features), table=whole)
