"""Which patients train a model, and which test it. A group is never on both sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from signatura.arrays import Bools, Ints
from signatura.cohort.rare import FEWEST_PATIENTS, Holders
from signatura.learn.training import Training
from signatura.problems import InputError, did_you_mean, listing
from signatura.text import meaning


@dataclass(frozen=True, eq=False)
class Split:
    """The rows that one model is trained on, and those that it scores."""

    drawn: Ints
    """How often each row is in training: 0 or 1, or more in a bootstrap."""
    tested: Bools
    repeat: int = 1
    fold: int = 1
    centre: str = ""
    """The centre that is left out."""

    @classmethod
    def holding_out(cls, tested: Bools, repeat: int = 1, fold: int = 1, centre: str = "") -> Self:
        """Returns the split that tests these rows and trains on all others."""
        return cls((~tested).astype(np.int64), tested, repeat, fold, centre)

    @classmethod
    def holding_out_nobody(cls, all_rows: Training) -> Self:
        return cls.holding_out(np.zeros(len(all_rows), dtype=bool))

    @property
    def trained(self) -> Bools:
        """Whether each row is a training row."""
        return self.drawn > 0

    def training(self, all_rows: Training) -> Training:
        """Returns the training rows. A patient who was drawn twice has twice the weight.

        Her rows are not repeated, so that she stays in one inner fold.
        """
        weighted = all_rows.outcome.recounted(all_rows.outcome.case_weight * self.drawn)
        return Training(all_rows.dataset, weighted, all_rows.seed, all_rows.jobs)[self.trained]


@dataclass(frozen=True)
class Splits:
    """All the splits of one outcome. Iterating gives the locked model's first."""

    locked: Split
    """The split that trains the model that is kept."""
    resamples: tuple[Split, ...] = ()
    """The folds of a cross-validation, or the bootstrap samples."""

    def __iter__(self) -> Iterator[Split]:
        return iter((self.locked, *self.resamples))

    def __len__(self) -> int:
        return 1 + len(self.resamples)

    @property
    def with_test_rows(self) -> list[Split]:
        """The splits that test someone."""
        return [split for split in self if split.tested.any()]

    @property
    def tested(self) -> Bools:
        """Whether any split tests each row."""
        return np.asarray(np.any([split.tested for split in self], axis=0))

    def table(self, all_rows: Training) -> pd.DataFrame:
        """Returns each patient's `id`, and a column for how often each split trains on her."""
        names = ["locked", *(f"repeat_{each.repeat}_fold_{each.fold}" for each in self.resamples)]
        drawn = np.column_stack([split.drawn[all_rows.dataset.first_rows] for split in self])
        return pd.DataFrame(
            drawn, pd.Index(all_rows.dataset.distinct_patients, name="id"), names
        ).reset_index()


def refuse_small_sets(column: str, sets: Sequence[str], all_rows: Training) -> None:
    """Refuses a set whose description in the report would identify its patients.

    `sets` has the set of each row.
    """
    patients = all_rows.dataset.patient_ids
    holders = Holders(zip(patients, ([each] for each in sets), strict=True))
    if small := [each for each in dict.fromkeys(sets) if each and holders.rare(each)]:
        raise InputError(
            f"'{column}' makes sets of fewer than {FEWEST_PATIENTS} patients: {listing(small, 5)}. "
            "A report of so few could identify them. Merge small sets with `map` under "
            "`variables`, or validate by `folds`."
        )


def marked_rows(
    column: str, values: Sequence[str], marks: Sequence[str], all_rows: Training
) -> Bools:
    """Returns whether each row's cell of `column` is one of `values`.

    `marks` has those cells. It is an error if the answer differs within a group.
    """
    dataset = all_rows.dataset
    ids = np.array(dataset.row_ids)
    cells = np.array([meaning(mark) for mark in marks])
    if (cells == "").any():
        raise InputError(f"'{column}' is empty for {listing(ids[cells == ''])}. Fill it in.")
    for value in values:
        if meaning(value) not in cells:
            raise InputError(f"no patient's '{column}' is '{value}'. {did_you_mean(value, marks)}")
    tested = np.isin(cells, [meaning(value) for value in values])
    groups = dataset.groups
    torn = np.isin(groups, np.intersect1d(groups[tested], groups[~tested]))
    if torn.any():
        raise InputError(
            f"'{column}' puts one patient, or a copy of that patient's picture or values, in both "
            f"training and test: {listing(ids[torn])}. Give these rows the same value."
        )
    return tested
