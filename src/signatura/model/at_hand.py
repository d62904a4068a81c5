"""Finds a model's inputs in a cohort that it was not developed on."""

from collections.abc import Sequence
from dataclasses import dataclass

from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.assay import Assay
from signatura.cohort.expression.load import has_expression, load_expression
from signatura.measure.dataset import Dataset
from signatura.measure.kinds import ImageKind
from signatura.measure.records import Records
from signatura.measure.scans import Refusals, absent_columns, find_scans, has_image
from signatura.model.inputs import Needs
from signatura.problems import Findings, listing


@dataclass(frozen=True)
class InputsAtHand:
    """A new cohort's patients, and which of a model's inputs it has at all."""

    patients: Dataset
    columns: frozenset[str]
    images: frozenset[str]

    def lacking(self, needs: Needs) -> list[str]:
        columns = [f"the column '{name}'" for name in needs.columns if name not in self.columns]
        images = [f"the image '{name}'" for name in needs.images if name not in self.images]
        if (expression := self.patients.records.expression) is None:
            return columns + images + ["gene expression"] * needs.expression
        absent = [name for name in needs.probes if name not in expression.place]
        return columns + images + [f"the expression of {listing(absent, 3)}"] * bool(absent)

    def measure(self, needs: Needs, jobs: int | None) -> None:
        for measurement in needs.measurements:
            if measurement.image in self.images:
                self.patients.measure(measurement, jobs)


def gather_inputs(
    cohort: Cohort,
    needs: Needs,
    kinds: dict[str, ImageKind],
    assay: Assay | None,
    findings: Findings,
    rows: Sequence[int],
    jobs: int | None,
    refusals: Refusals | None = None,
) -> InputsAtHand:
    columns = [name for name in needs.columns if cohort.matching(name)]
    images = [name for name in needs.images if has_image(cohort, name)]
    for image in needs.images:
        spec = cohort.spec.images.get(image)
        if spec and image not in images and not absent_columns(cohort, image):
            patterns = listing(spec.paths.values())
            findings.warn(f"image '{image}': no patient has the files {patterns}.")
    lenient = [image for image in images if not kinds[image].strict]
    scans = find_scans(
        cohort, images, findings, rows=rows, jobs=jobs, lenient=lenient, refusals=refusals
    )
    for image in images:
        with findings.collecting():
            kinds[image].require(image, scans[image, "mask"], cohort.ids)
    expression = None
    if assay and has_expression(cohort):
        with findings.collecting("expression"):
            expression = load_expression(cohort, findings, jobs, like=assay)
    patients = Dataset.everyone(Records.of(cohort, columns, scans, expression))
    return InputsAtHand(patients, frozenset(columns), frozenset(images))
