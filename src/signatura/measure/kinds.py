"""What all scans of one image must share for their measurements to be comparable."""

from collections.abc import Sequence
from typing import Self

from signatura.measure.scans import Scan
from signatura.parts import Part
from signatura.problems import InputError, listing


class ImageKind(Part):
    dimensions: int
    spacing_known: bool

    @classmethod
    def of(cls, scan: Scan) -> Self:
        seen = scan.inspection
        return cls(dimensions=seen.dimensions, spacing_known=seen.spacing_known)

    @classmethod
    def commonest(cls, scans: Sequence[Scan | None]) -> Self | None:
        kinds = [cls.of(scan) for scan in scans if scan]
        return max(dict.fromkeys(kinds), key=kinds.count, default=None)

    def __str__(self) -> str:
        return f"{self.dimensions}D with {'a' if self.spacing_known else 'no'} pixel size"

    def require(self, image: str, scans: Sequence[Scan | None], ids: Sequence[str]) -> None:
        odd = {ids[row]: self.of(scan) for row, scan in enumerate(scans) if scan}
        odd = {row_id: kind for row_id, kind in odd.items() if kind != self}
        if not odd:
            return
        other = next(iter(odd.values()))
        remedy = (
            "Give every picture's size in a `spacing` column, or develop with `spacing: pixels`."
            if other.dimensions == self.dimensions
            else "Pictures and volumes cannot be mixed."
        )
        raise InputError(
            f"image '{image}' must be {self}, but is {other} for {listing(odd)}. {remedy}"
        )
