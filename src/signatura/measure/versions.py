"""The version of each measurement, which rises whenever a correction changes its values."""

from collections.abc import Iterator, Mapping

from signatura.measure.needs import Needs

CORRECTIONS: dict[str, tuple[str, ...]] = {
    "images": (
        "Some files were misread: RTSTRUCT and SEG, labels stored as colours or scaled numbers, "
        "NIfTI with two transforms, units in NRRD and MetaImage, and the start time of some PET.",
    ),
    "expression": (
        "Some matrices were misread: samples under other spellings, versions of gene IDs, and "
        "rows or columns that are no genes.",
    ),
}
"""By kind of input or of measurement, what each version after the first corrected.

Add a sentence whenever the same files and settings come to give other values.
"""


def versions_of(needs: Needs) -> dict[str, int]:
    """Returns today's version of each kind of input and of measurement that is needed."""
    kinds = [*needs.names, *(measurement.kind for measurement in needs.nested_measurements)]
    return {kind: 1 + len(CORRECTIONS.get(kind, ())) for kind in kinds}


def changes_since(stored: Mapping[str, int], needs: Needs) -> Iterator[str]:
    """Yields a warning for each kind whose version is not the one that a model was fitted with.

    A kind that the model does not list had version 1.
    """
    for kind, now in versions_of(needs).items():
        then = stored.get(kind, 1)
        if then < now:
            yield (
                f"Signatura's measurement of '{kind}' was corrected after this model was fitted "
                f"(version {then} then, {now} now). {' '.join(CORRECTIONS[kind][then - 1 :])} If "
                "that applies to its development data, run its study again."
            )
        elif then > now:
            yield (
                f"This model was fitted with a corrected measurement of '{kind}' (version {then}), "
                f"and this Signatura has version {now}. Its scores may be wrong. Upgrade Signatura."
            )
