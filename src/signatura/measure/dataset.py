"""Some rows of a cohort: what a fit learns from, and what a model scores."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.cache import digest
from signatura.cohort.expression.samples import Expression
from signatura.cohort.images import Reader
from signatura.measure.measurement import Measured, Measurement
from signatura.measure.records import Levels, Records
from signatura.measure.scans import Scan
from signatura.problems import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Lazy and picklable. Indexing takes rows; a patient's rows always stand side by side."""

    records: Records
    rows: Ints
    groups: Ints
    """Rows of one group are never split: a patient's rows, and copies of one picture."""
    reader: Reader = "mask"

    @classmethod
    def everyone(cls, records: Records, groups: Ints | None = None) -> Self:
        if groups is None:
            groups = np.unique(records.patient_ids, return_inverse=True)[1]
        return cls(records, np.arange(len(records.ids)), groups)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return replace(self, rows=self.rows[rows], groups=self.groups[rows])

    def outlined_by(self, reader: Reader) -> Self:
        """The same rows, measured inside another set of masks."""
        return replace(self, reader=reader)

    @cached_property
    def first_rows(self) -> Ints:
        """Where each patient's rows begin."""
        owners = np.array(self.records.patient_ids)[self.rows]
        return np.flatnonzero(np.append(True, owners[1:] != owners[:-1])[: len(self)])

    @property
    def row_counts(self) -> Ints:
        return np.diff(self.first_rows, append=len(self))

    @property
    def ids(self) -> list[str]:
        """One for each patient."""
        return [self.records.patient_ids[row] for row in self.rows[self.first_rows]]

    def per_patient(self, row_scores: Floats) -> Floats:
        if self.records.per_patient == "max":
            return np.asarray(np.maximum.reduceat(row_scores, self.first_rows))
        return np.asarray(np.add.reduceat(row_scores, self.first_rows) / self.row_counts)

    def numbers(self, columns: Sequence[str]) -> Floats:
        self._require_among(columns, self.records.number_position, "numbers")
        positions = np.array([self.records.number_position[name] for name in columns], dtype=int)
        return np.asarray(self.records.numbers[np.ix_(self.rows, positions)])

    def levels(self, column: str) -> list[Levels]:
        self._require_among([column], self.records.levels, "categories")
        values = self.records.levels[column]
        return [values[row] for row in self.rows]

    def _require_among(self, columns: Sequence[str], held: Container[str], kind: str) -> None:
        for column in (self.records.columns[name] for name in columns if name not in held):
            raise InputError(f"The model needs {kind} in '{column.name}', which is not read so.")

    def scans(self, image: str) -> list[Scan | None]:
        scans = self.records.scans.get((image, self.reader))
        return [scans[row] if scans else None for row in self.rows]

    @property
    def expression(self) -> Expression:
        """Of the whole cohort, to be indexed by `rows`."""
        if self.records.expression is None:
            raise LookupError("no step has said that it needs expression")
        return self.records.expression

    def measure(self, measurement: Measurement, jobs: int | None = 1) -> list[Measured | None]:
        return self.records.measure(measurement, self.reader, self.rows.tolist(), jobs)

    def known(
        self, columns: Sequence[str], images: Sequence[str], expression: bool = False
    ) -> Bools:
        """Rows by `columns`, then `images`, then any `expression`: whether the row has it."""
        numeric = [name for name in columns if name in self.records.number_position]
        known = dict(zip(numeric, ~np.isnan(self.numbers(numeric)).T, strict=True))
        values = [
            *(known[name] if name in known else _present(self.levels(name)) for name in columns),
            *(_present(self.scans(image)) for image in images),
        ]
        if expression:
            values.append(self.expression.present[self.rows])
        return np.array(values, dtype=bool).reshape(-1, len(self)).T

    def fingerprint(
        self, columns: Iterable[str], images: Iterable[str], expression: bool = False
    ) -> str:
        """A digest of all that a fit could learn from these inputs of these rows."""
        records, images = self.records, set(images)
        names = [*columns, *filter(None, [records.centre])]
        return digest(
            np.unique(self.groups, return_inverse=True)[1],
            self.first_rows,
            records.per_patient,
            repr([self.expression.digests[row] for row in self.rows if expression]),
            repr([records.columns[name] for name in names]),
            self.numbers([name for name in names if name in records.number_position]),
            repr([self.levels(name) for name in names if name in records.levels]),
            [
                (key, repr([scan and scan.fingerprint for scan in (scans[r] for r in self.rows)]))
                for key, scans in records.scans.items()
                if key[0] in images
            ],
        )


def _present(values: Sequence[object]) -> list[bool]:
    return [value is not None for value in values]
