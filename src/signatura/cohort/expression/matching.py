"""Finds the sheet's samples among a file's names, and says what stays unmatched on each side."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import PureWindowsPath

from signatura.cohort.expression.barcodes import Barcode, preferred
from signatura.cohort.expression.labels import bare, describes_genes, names_samples
from signatura.cohort.expression.names import unguarded
from signatura.cohort.joining import identifiers
from signatura.problems import Findings, InputError, listing
from signatura.text import is_missing, normalise

_AFTER_ACCESSION = re.compile(r"^(gsm\d+)[_.-].*")
# featureCounts names a column by the path of its alignments, and STAR adds to their name.
_ALIGNMENTS = re.compile(
    r"([._/\\]?aligned[\w.]*|([._](sorted|sort|markdup|dedup))*)\.(bam|sam|cram)$"
)
_X_OF_R = re.compile(r"^x(?=[\d.])")
_MARK = re.compile(r"[^\w+]|_")  # But for the plus: CD34+ is not CD34-.
_SECOND_COPY = re.compile(r"(.+)\.1")
_MOST_WORDS = 30
_REMEDY = "Name the sheet's column of samples as the expression's `sample`, or correct the names."


@dataclass(frozen=True)
class Samples:
    """The samples that a sheet needs from an expression file."""

    names: Sequence[str]
    """The sample's name for each row of the cohort."""
    column: str = ""
    """The sheet's column that holds these names."""
    left_out: Sequence[str] = ()
    """The IDs of the sheet's other rows, whose samples the file may have as well."""

    def among(self, names: Sequence[str]) -> "Match":
        return Match(self, names, _candidates(self.names, names, self.left_out))

    def count_in(self, names: Sequence[str]) -> int:
        return len(self.among(names).candidates)

    def is_label(self, name: str) -> bool:
        """Whether `name` may be the header of a column of sample names."""
        return names_samples(name) or bare(name) == "id" or self.is_own(name)

    def is_own(self, label: str) -> bool:
        """Whether `label` is the header of the sheet's column of samples."""
        return bare(label) == bare(self.column) != ""


@dataclass(frozen=True)
class Match:
    """How the sheet's samples match the names in a file."""

    samples: Samples
    names: Sequence[str]
    """The names in the file."""
    candidates: dict[int, list[int]]
    """Maps a row of the cohort to the indices of the `names` that may be its sample."""

    @property
    def share(self) -> float:
        return len(self.candidates) / max(len(self.names), 1)

    def resolve(self, where: str, findings: Findings) -> dict[int, int]:
        """Maps each row that has a sample to its index in `names`. Refuses doubtful matches."""
        wanted = self.samples.names
        places = {row: self._choose(each) for row, each in self.candidates.items()}
        if twice := [wanted[row] for row, place in places.items() if place is None]:
            raise InputError(f"{where} has {listing(twice)} more than once. Keep one of each.")
        chosen = {row: place for row, place in places.items() if place is not None}
        owners = _index(chosen, lambda row: [self.names[chosen[row]]])
        for name, rows in owners.items():
            if len(rivals := {_exact(wanted[row]): wanted[row] for row in rows}) > 1:
                raise InputError(
                    f"{where}: the sample {name} may be any of {listing(rivals.values())}. Spell "
                    "the names alike in both files, or leave all but one out with `keep`."
                )
        if near := self._pairs(lambda words: [words]):
            raise InputError(
                f"{where} nearly has the samples {listing(near)}. Spell them alike in both files "
                "or, if they are other patients', delete them from this one."
            )
        if self._is_coincidence():
            raise InputError(
                f"{where} seems to number its samples in its own way, so that the {len(chosen):,} "
                f"matches would be by chance: {self._both_sides()}. {_REMEDY} If the numbers are "
                "right, delete the samples that belong to no patient."
            )
        for doubt in self._doubts(chosen):
            findings.warn(f"{where}: {doubt}")
        return chosen

    def advice(self) -> str:
        """Returns a remedy for samples that were not found, with any similar names in the file."""
        near = self._pairs(_runs)
        return f"The file has {listing(near, 3)}. {_REMEDY}" if near else _REMEDY

    def unmatched(self) -> str | None:
        """Returns a warning if both patients and samples are left without a match."""
        if not (self._not_in_file and self._not_in_sheet):
            return None
        return (
            f"Names stay unmatched on both sides: {self._both_sides()}. If these are the same "
            f"patients under other names, the matches may be wrong as well. {self.advice()}"
        )

    def _both_sides(self) -> str:
        lost, spare = self._not_in_file, self._not_in_sheet
        return (
            f"{len(lost):,} of the sheet's {len(set(self.samples.names)):,} samples are not in the "
            f"file ({listing(lost, 5)}), and {len(spare):,} of the file's belong to no patient "
            f"({listing(spare, 5)})"
        )

    @cached_property
    def _not_in_file(self) -> list[str]:
        rows = enumerate(self.samples.names)
        lost = (name for row, name in rows if row not in self.candidates and not is_missing(name))
        return list(dict.fromkeys(lost))

    @cached_property
    def _left_out(self) -> dict[int, list[int]]:
        return _candidates(self.samples.left_out, self.names)

    @cached_property
    def _not_in_sheet(self) -> list[str]:
        taken = {p for each in (*self.candidates.values(), *self._left_out.values()) for p in each}
        spare = (name for place, name in enumerate(self.names) if place not in taken)
        return [
            name for name in spare if name and _may_be_tumour(name) and not describes_genes(name)
        ]

    def _choose(self, places: list[int]) -> int | None:
        if len(places) == 1:
            return places[0]
        barcodes = {Barcode.of(self.names[place]): place for place in places}
        if None in barcodes or len(barcodes) < len(places):
            return None
        return barcodes[preferred(filter(None, barcodes))]

    def _pairs(self, spellings: Callable[[list[str]], Iterable[list[str]]]) -> list[str]:
        """Lists near matches, as `P1 (as p-01)`. `spellings` gives variants of a name's words."""
        lost = {tuple(_words(name)): name for name in self._not_in_file}
        return [
            f"{lost[tuple(words)]} (as {name})"
            for name in (self._not_in_sheet if lost else ())
            for words in spellings(_words(name))
            if words and tuple(words) in lost
        ]

    def _is_coincidence(self) -> bool:
        """Whether numeric names match only by chance.

        That is assumed if the file just counts its samples, or if it has exactly as many as the
        sheet but some other numbers.
        """
        unplaced = len(self.samples.left_out) - len(self._left_out)
        if not self._not_in_file or len(self._not_in_sheet) <= unplaced:
            return False
        names = [_X_OF_R.sub("", normalise(n)) for n in self.names if n and not describes_genes(n)]
        if not all(name.isdecimal() for name in names):
            return False
        counted = any(names == [str(n + first) for n in range(len(names))] for first in (0, 1))
        as_many = len(names) == len({*self.samples.names, *self.samples.left_out})
        return as_many or (counted and 2 * len(self.candidates) > len(names))

    def _doubts(self, chosen: dict[int, int]) -> Iterable[str]:
        taken = {row: self.names[place] for row, place in chosen.items()}
        barcodes = {row: code for row, name in taken.items() if (code := Barcode.of(name))}
        if several := [name for row, name in taken.items() if len(self.candidates[row]) > 1]:
            yield (
                f"some patients have several samples, of which {listing(several, 3)} were taken: "
                "the primary tumour, its first vial, its latest plate. To take others, name a "
                "column of longer barcodes as `sample`."
            )
        if normal := [taken[row] for row, code in barcodes.items() if not code.is_tumour]:
            yield (
                f"by their barcodes, {listing(normal, 3)} are not tumours, but normal tissue or "
                "controls. Unless that is meant, leave their rows out with `keep`."
            )
        if later := [taken[r] for r, b in barcodes.items() if b.is_tumour and not b.is_primary]:
            yield f"by their barcodes, {listing(later, 3)} are recurrences or metastases."
        names = set(taken.values())
        copies = ((_SECOND_COPY.fullmatch(name), name) for name in self._not_in_sheet)
        if copied := [name for found, name in copies if found and found[1] in names]:
            yield (
                f"R and pandas write a name's second column as {listing(copied, 3)}. Only the "
                "first is read."
            )


def _candidates(
    samples: Sequence[str], names: Sequence[str], others: Iterable[str] = ()
) -> dict[int, list[int]]:
    """Matches each sample by its name, else by a program's variant of it, else by its barcode.

    Each is matched by itself, so the result is the same alone as in a batch. A name that is exactly
    one of `others` is never taken as a variant.
    """
    names = identifiers(names)
    places = range(len(names))
    keys = [_exact(name) for name in names]
    exact = _index(places, lambda at: {keys[at], _AFTER_ACCESSION.sub(r"\1", keys[at])})
    theirs = set(map(_exact, others))
    # R puts an X before every name that begins with a digit, so beside such a name an X is real.
    from_r = not any(key[:1].isdecimal() for key in keys)
    loose = _index(
        (at for at in places if keys[at] not in theirs),
        lambda at: {key := _loose(keys[at]), _X_OF_R.sub("", key) if from_r else key},
    )
    barcodes = {at: code for at in places if (code := Barcode.of(keys[at]))}
    patients = _index(barcodes, lambda at: [barcodes[at].patient])

    def by_barcode(key: str) -> list[int]:
        code = Barcode.of(key)
        return (
            [at for at in patients.get(code.patient, ()) if code.covers(barcodes[at])]
            if code
            else []
        )

    found = {
        row: exact.get(key) or loose.get(_loose(key)) or by_barcode(key)
        for row, key in enumerate(map(_exact, samples))
        if key
    }
    return {row: each for row, each in found.items() if each}


def _index(places: Iterable[int], keys: Callable[[int], Iterable[str]]) -> dict[str, list[int]]:
    index = defaultdict(list)
    for place in places:
        for key in keys(place):
            index[key].append(place)
    return dict(index)


def _exact(name: str) -> str:
    return normalise(unguarded(name)).removesuffix(".gz").removesuffix(".cel")


def _loose(key: str) -> str:
    """Returns a name as R's `make.names` writes it, and without an alignment file's ending."""
    if key.endswith("am") and (found := _ALIGNMENTS.search(key)):
        key = PureWindowsPath(key[: found.start()]).name
    return _MARK.sub(".", key)


def _words(name: str) -> list[str]:
    """Splits a name into letters and numbers: both `P-007` and `p7` give `p` and `7`."""
    parts = re.findall(r"\d+|[^\W\d_]+", _X_OF_R.sub("", _loose(_exact(name))))
    return [part.lstrip("0") or "0" for part in parts[:_MOST_WORDS]]


def _runs(words: list[str]) -> Iterable[list[str]]:
    return (words[start:end] for start, end in combinations(range(len(words) + 1), 2))


def _may_be_tumour(name: str) -> bool:
    return (code := Barcode.of(name)) is None or code.is_tumour
