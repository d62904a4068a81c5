"""The names of samples and genes, as files really spell them."""

import re
from collections import Counter
from collections.abc import Sequence

from signatura.cohort.joining import identifiers
from signatura.cohort.text import fold
from signatura.problems import Findings, InputError, listing

_AFTER_ACCESSION = re.compile(r"^(gsm\d+)[_.-].*")
_MONTH = "mar|mrz|mär|sept?|dec|dez|oct|okt|nov|feb|apr"
_DATE = re.compile(
    rf"\d\d?[-. /]+({_MONTH})([-. /]+\d+)?|({_MONTH})[-. /]+\d\d|\d\d?月\d\d?日"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}( 00:00(:00)?)?",
    re.IGNORECASE,
)
# 1-Mar and 2-Mar are not here: each stands for two genes.
_GENE_OF_DATE = {
    **{(n, "sep"): f"SEPT{n}" for n in range(1, 15)},
    **{(n, "mar"): f"MARCH{n}" for n in range(3, 12)},
    (15, "sep"): "SEP15",
    (1, "dec"): "DEC1",
}


def sample_places(samples: Sequence[str], names: Sequence[str], where: str) -> dict[int, int]:
    """For each of `samples` that is among `names`, from its place there to its place here.

    `.CEL` and `.gz` do not count, nor what GEO adds to an accession in a file's name.
    """
    places: dict[str, list[int]] = {}
    for place, name in enumerate(identifiers(names)):
        for key in {whole := _key(name), _AFTER_ACCESSION.sub(r"\1", whole)}:
            places.setdefault(key, []).append(place)
    found = {row: places[key] for row, key in enumerate(map(_key, samples)) if key in places}
    found = {row: each for row, each in found.items() if samples[row]}
    if twice := [samples[row] for row, each in found.items() if len(each) > 1]:
        raise InputError(f"{where} has {listing(twice)} more than once. Keep one of each.")
    return {row: each[0] for row, each in found.items()}


def _key(name: str) -> str:
    return fold(name).removesuffix(".gz").removesuffix(".cel")


def without_dates(names: Sequence[str], where: str, findings: Findings) -> list[str]:
    """Gene names that Excel made dates of: restored where that is certain, and otherwise empty."""
    dates = {name: _gene_of(name) for name in names if _DATE.fullmatch(name)}
    if restored := [f"{date} as {gene}" for date, gene in dates.items() if gene]:
        findings.warn(f"{where}: Excel made dates of gene names. Read {listing(restored)}.")
    if lost := [date for date, gene in dates.items() if not gene]:
        findings.warn(
            f"{where}: Excel made dates of gene names, and {listing(lost)} cannot be told from "
            "other genes. They are left out. To keep them, use the file as it was before Excel."
        )
    return [dates.get(name, name) for name in names]


def _gene_of(date: str) -> str:
    found = re.fullmatch(r"(\d+)-([a-z]+)|([a-z]+)-(\d+)", date.lower())
    day, month = (found[1] or found[4], found[2] or found[3]) if found else (0, "")
    return _GENE_OF_DATE.get((int(day), month), "")


def numbered(names: Sequence[str]) -> list[str]:
    """A name's second row becomes `name (2)`."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique
