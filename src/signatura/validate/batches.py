"""Whom ComBat could not harmonise, because the fit that scored them had not seen their batch."""

from collections.abc import Mapping, Sequence

from signatura.measure.dataset import Dataset
from signatura.model.harmonise import Harmonise, batches_of
from signatura.model.signature import Signature
from signatura.validate.resample import SplitResult
from signatura.validate.scored import ScoredSet


def harmonisation_of(signature: Signature) -> Harmonise | None:
    return next((t for t in signature.pipeline.transforms if isinstance(t, Harmonise)), None)


def unharmonised(
    scored: ScoredSet, signatures: Mapping[str, Signature], resamples: Sequence[SplitResult]
) -> dict[str, int]:
    """The number of such patients in a tested set, by each signature with ComBat that it has."""
    patients, counts = scored.members.patients, {}
    for name, signature in signatures.items() if scored.scheme.validated else ():
        if name in scored.not_scorable or not (locked := harmonisation_of(signature)):
            continue
        if scored.scheme.description.resampled:
            ids = [
                patient
                for split in (resample.split for resample in resamples)
                for patient in _unseen(patients[split.drawn > 0], patients[split.tested], locked)
            ]
        else:
            ids = [patients.patient_ids[row] for row, _ in locked.flags(patients)]
        counts[name] = len(set(ids))
    return counts


def _unseen(training: Dataset, tested: Dataset, locked: Harmonise) -> list[str]:
    seen = set(batches_of(training, locked.column)) - {""}
    batches = zip(tested.patient_ids, batches_of(tested, locked.column), strict=True)
    return [patient for patient, batch in batches if batch not in seen]
