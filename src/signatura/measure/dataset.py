"""Some rows of a cohort with their inputs: what a fit learns from, and what a model scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeVar

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.cache import digest
from signatura.cohort.cohort import Cohort
from signatura.measure.blocks import ColumnBlock, ImageBlock, InputBlock
from signatura.measure.blocks.base import InputFormat, Loading, Purpose, taken
from signatura.measure.measurement import Measured, Measurement
from signatura.measure.needs import Needs
from signatura.problems import Findings

AnyBlock = TypeVar("AnyBlock", bound=InputBlock[Any])


@dataclass(frozen=True, eq=False)
class Dataset:
    """Some rows of a cohort, with a block for each kind of input and no outcome.

    `dataset[rows]` is a new dataset that keeps no reference to the other rows. The rows of one
    patient are next to each other.
    """

    row_ids: tuple[str, ...]
    patient_ids: tuple[str, ...]
    """The patient of each row."""
    rows: Ints
    """The position of each row in its cohort."""
    groups: Ints
    """The group of each row. No split separates a group, such as a patient and her copies."""
    pooling: Literal["mean", "max"]
    """How the scores of a patient's rows become one."""
    blocks: Mapping[str, InputBlock[Any]]
    """The block of each kind of input."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            row_ids=taken(self.row_ids, rows),
            patient_ids=taken(self.patient_ids, rows),
            rows=self.rows[rows],
            groups=self.groups[rows],
            blocks={kind: block.take(rows) for kind, block in self.blocks.items()},
        )

    def copy(self) -> Self:
        """Returns a copy whose later measurements are not shared with this dataset."""
        return replace(self, blocks={kind: block.copy() for kind, block in self.blocks.items()})

    @cached_property
    def first_rows(self) -> Ints:
        """The row at which each patient begins."""
        ids = np.array(self.patient_ids)
        return np.flatnonzero(np.append(True, ids[1:] != ids[:-1])[: len(self)])

    @property
    def row_counts(self) -> Ints:
        return np.diff(self.first_rows, append=len(self))

    @property
    def patient_index(self) -> Ints:
        """For each row, the position of its patient in `distinct_patients`."""
        return np.repeat(np.arange(len(self.first_rows)), self.row_counts)

    @property
    def distinct_patients(self) -> list[str]:
        """The ID of each patient, once."""
        return [self.patient_ids[row] for row in self.first_rows]

    def per_patient(self, row_scores: Floats) -> Floats:
        """Pools the scores of each patient's rows, column by column if a score has several."""
        if self.pooling == "max":
            return np.asarray(np.maximum.reduceat(row_scores, self.first_rows))
        return np.asarray(np.add.reduceat(row_scores, self.first_rows).T / self.row_counts).T

    def __contains__(self, block: type[InputBlock[Any]]) -> bool:
        return block.kind in self.blocks

    def block(self, block: type[AnyBlock]) -> AnyBlock:
        """Returns the block of this class. A step gets only those that its `needs` name."""
        found = self.blocks[block.kind]
        assert isinstance(found, block)
        return found

    def with_block(self, block: InputBlock[Any]) -> Self:
        """Returns a copy in which this block takes the place of the one of its kind."""
        return replace(self, blocks={**self.blocks, block.kind: block})

    @property
    def columns(self) -> ColumnBlock:
        """The sheet's columns, which every dataset has."""
        return self.block(ColumnBlock)

    def measure(self, measurement: Measurement, jobs: int | None = 1) -> list[Measured | None]:
        """Returns each row's result, or None if it lacks the image."""
        return self.block(ImageBlock).measure(measurement, jobs)

    def measure_all(self, needs: Needs, jobs: int | None) -> None:
        """Takes every needed measurement ahead of its use, in `jobs` processes."""
        for measurement in needs.measurements:
            self.measure(measurement, jobs)

    def lacking(self, needs: Needs) -> list[str]:
        """Returns, in words, each needed input that the cohort does not have at all."""
        return [
            words
            for each in needs.blocks
            for words in (self.block(each).lacking(needs[each]) if each in self else [each.title])
        ]

    def unreadable(self, needs: Needs) -> list[tuple[int, str]]:
        """Returns each row in which a needed file could not be read, with the reason."""
        return [row for each in needs.blocks for row in self.block(each).unreadable(needs[each])]

    def known(self, needs: Needs) -> Bools:
        """Returns whether each row has each needed input, as an array of rows by inputs."""
        return np.hstack([self.block(each).known(needs[each]) for each in needs.blocks])

    def fingerprint(self, needs: Needs) -> str:
        """Returns a digest of the needed inputs and the groups. It is part of a fit's cache key."""
        groups = np.unique(self.groups, return_inverse=True)[1]
        inputs = [self.block(each).digest(needs[each]) for each in needs.blocks]
        return digest(groups, self.first_rows, self.pooling, inputs)

    def formats(self) -> tuple[InputFormat, ...]:
        """Returns what `load_dataset` needs in order to read another cohort like these rows."""
        return tuple(filter(None, (block.format() for block in self.blocks.values())))


def load_dataset(
    cohort: Cohort,
    needs: Needs,
    findings: Findings,
    jobs: int | None,
    *,
    purpose: Purpose,
    like: Iterable[InputFormat] = (),
) -> Dataset:
    """Loads the needed inputs of a cohort, with each patient as a group of her own.

    For validation and prediction, `like` gives the `formats` of development.
    """
    loading = Loading(cohort, purpose, findings, jobs)
    formats = {each.kind: each for each in like}
    blocks = {}
    for each in needs.blocks:
        if purpose != "development" and each.format_type and each.kind not in formats:
            continue  # It failed to load in development, so it has no format to be read by.
        with findings.collecting():
            if block := each.load(needs[each], formats.get(each.kind), loading):
                blocks[each.kind] = block
    return Dataset(
        row_ids=cohort.ids,
        patient_ids=cohort.patients,
        rows=np.arange(len(cohort.ids)),
        groups=np.unique(cohort.patients, return_inverse=True)[1],
        pooling=cohort.spec.per_patient,
        blocks=blocks,
    )
