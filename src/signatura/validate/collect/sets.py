"""Counts the patients whose batch was new to the fit that scored them, so ComBat left them."""

from collections.abc import Mapping, Sequence
from itertools import compress

from signatura.model.harmonise import Harmonise, batch_numbers, batches_in
from signatura.model.signature import Signature
from signatura.validate.resample import SplitResult
from signatura.validate.runs import ScoredSet


def harmonisation_of(signature: Signature) -> Harmonise | None:
    return next((t for t in signature.pipeline.transforms if isinstance(t, Harmonise)), None)


def unharmonised(
    scored: ScoredSet, signatures: Mapping[str, Signature], resamples: Sequence[SplitResult]
) -> dict[str, int]:
    """Returns the number of such patients in a tested set, for each signature with ComBat."""
    patients, counts = scored.rows.patients, {}
    for name, signature in signatures.items() if scored.scheme.validated else ():
        if name in scored.not_scorable or not (locked := harmonisation_of(signature)):
            continue
        fits = [(locked.batches, patients)]
        if scored.scheme.description.resampled:
            fits = [
                (batches_in(patients[split.drawn > 0], locked.column), patients[split.tested])
                for split in (resample.split for resample in resamples)
            ]
        left: set[str] = set()
        for seen, tested in fits:
            left.update(
                compress(tested.patient_ids, batch_numbers(tested, locked.column, seen) < 0)
            )
        counts[name] = len(left)
    return counts
