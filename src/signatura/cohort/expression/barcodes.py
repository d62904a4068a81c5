"""The barcodes of TCGA and TARGET, which name a patient, then a sample, then an aliquot of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_BARCODE = re.compile(
    r"(?P<patient>tcga-\w{2}-\w{4}|target-\d\d-\w{6})"
    r"(-(?P<kind>\d\d)((?P<vial>[a-z])(-(?P<portion>\d\d)"
    r"((?P<analyte>[a-z])(-(?P<plate>\w{4})(-(?P<centre>\d\d))?)?)?)?)?)?"
)
_PRIMARY = ("01", "03", "09")  # solid, in the blood, in the marrow
_RECURRENT_IN_BLOOD = "40"
_RNA_FROM_WORST = "trh"


@dataclass(frozen=True)
class Barcode:
    """The parts of a barcode, from broad to narrow. Those that a short one lacks are empty."""

    patient: str
    kind: str
    vial: str
    portion: str
    analyte: str
    plate: str
    centre: str

    @classmethod
    def of(cls, name: str) -> Self | None:
        """Parses a barcode, also with dots or underscores for dashes. None if it is no barcode."""
        found = _BARCODE.fullmatch(name.lower().replace(".", "-").replace("_", "-"))
        return cls(**found.groupdict("")) if found else None

    @property
    def is_tumour(self) -> bool:
        """Whether it names a tumour. A barcode that names only a patient counts as one."""
        return self.kind < "10" or self.kind == _RECURRENT_IN_BLOOD

    @property
    def is_primary(self) -> bool:
        return self.kind in ("", *_PRIMARY)

    def covers(self, other: "Barcode") -> bool:
        """Whether both may name the same material."""
        parts = zip(vars(self).values(), vars(other).values(), strict=True)
        agree = all(ours == theirs for ours, theirs in parts if ours and theirs)
        return agree and self.is_tumour == other.is_tumour


def preferred(barcodes: Iterable[Barcode]) -> Barcode:
    """Chooses the primary tumour and its first vial, as later ones are often paraffin-embedded.

    Among aliquots, as in the Broad Institute's Firehose: the best kind of RNA, the latest plate.
    """
    aliquots = sorted(
        barcodes,
        key=lambda b: (_RNA_FROM_WORST.find(b.analyte), b.plate, b.portion, b.centre),
        reverse=True,
    )
    return min(aliquots, key=lambda b: (not b.is_primary, b.kind, b.vial))
