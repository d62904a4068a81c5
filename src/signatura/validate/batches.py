"""Whom ComBat could not harmonise, because the fit that scored them had not seen their batch."""

from signatura.measure.dataset import Dataset
from signatura.model.harmonise import Harmonise, batches_of
from signatura.model.signature import Signature
from signatura.study.study import APPARENT
from signatura.validate.results import OutcomeResult


def harmonisation_of(signature: Signature) -> Harmonise | None:
    return next((t for t in signature.pipeline.transforms if isinstance(t, Harmonise)), None)


def unharmonised(result: OutcomeResult, name: str, locked: Harmonise) -> dict[str, int]:
    """The number of such patients in each set that tested the signature `name`."""
    counts = {}
    for key, each in result.sets.items():
        if key == APPARENT or name in each.not_scorable:
            continue
        patients = each.members.patients
        if each.scheme.description.resampled:
            rows = [
                row
                for split in (resample.split for resample in result.resamples)
                for row in _unseen(patients[split.drawn > 0], patients[split.tested], locked.column)
            ]
        else:
            rows = [patients.rows[place] for place, _ in locked.flags(patients)]
        counts[key] = len({patients.records.patient_ids[row] for row in rows})
    return counts


def _unseen(training: Dataset, tested: Dataset, column: str | None) -> list[int]:
    seen = set(batches_of(training, column)) - {""}
    batches = zip(tested.rows, batches_of(tested, column), strict=True)
    return [row for row, batch in batches if batch not in seen]
