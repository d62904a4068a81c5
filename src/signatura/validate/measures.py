"""Measures of images that doctors know by name, as further columns of a cohort.

Tables, curves and yardsticks then take them as they take the sheet's own. No fit does.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from signatura.cohort.cohort import Cohort, Column
from signatura.measure.blocks import ImageBlock
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.measure.pet import PetMeasure, PetMeasures
from signatura.model.inputs import ImageFeatures

LABELS: dict[PetMeasure, str] = {
    "suv_max": "SUVmax{of} (g/mL)",
    "suv_mean": "SUVmean{of} (g/mL)",
    "suv_peak": "SUVpeak{of} (g/mL)",
    "mtv": "MTV{of} (mL)",
    "tlg": "TLG{of} (g)",
    "smtv": "sMTV{of} (mL/kg)",
    "stlg": "sTLG{of} (g/kg)",
    "lesions": "Number of lesions{of}",
    "dmax": "Dmax{of} (mm)",
    "sdmax": "sDmax{of} (1/m)",
}


def measure_columns(needs: Needs) -> list[str]:
    """Each is named as its feature is, such as `pet_suv_max`."""
    return [name for name, _, _ in _measures(needs)]


def with_measures(
    cohort: Cohort, needs: Needs, patients: Dataset, jobs: int | None = 1, *, blank: bool = False
) -> Cohort:
    """`patients` are all of the cohort's rows. A sheet's column of the same name stands.

    With `blank`, nothing is measured and every value is missing, which is enough to check names.
    """
    several = len({each.image for _, each, _ in _measures(needs)}) > 1
    columns, values = {}, {}
    for name, measurement, measure in _measures(needs):
        if cohort.matching(name) or not any(patients.block(ImageBlock).scans(measurement.image)):
            continue
        label = LABELS[measure].format(of=f" in {measurement.image}" if several else "")
        columns[name] = Column(name, "number", label, "measured in the image")
        values[name] = np.full(len(patients), np.nan)
        if not blank:
            patients.measure(measurement, jobs)
            feature = ImageFeatures(measurement=measurement, names=(measure,))
            values[name] = feature.features(patients).values[:, 0]
    return replace(cohort, columns=cohort.columns | columns, table=cohort.table.assign(**values))


def _measures(needs: Needs) -> Iterator[tuple[str, PetMeasures, PetMeasure]]:
    for each in needs.measurements:
        if isinstance(each, PetMeasures):
            yield from ((f"{each.image}_{measure}", each, measure) for measure in each.measures)
