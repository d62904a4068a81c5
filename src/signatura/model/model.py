"""A locked model, and how it scores the patients of a new sheet."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field, PrivateAttr

from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.load import find_given
from signatura.cohort.load import load_cohort
from signatura.measure.blocks.base import InputFormat, Refusal
from signatura.measure.dataset import Dataset, load_dataset
from signatura.measure.needs import Needs
from signatura.measure.versions import changes_since
from signatura.model.observed import Observed, odd_values
from signatura.model.reach import confine
from signatura.model.recording import Recording
from signatura.model.signature import Signature
from signatura.model.summary import InputSummary
from signatura.parts import AnyKindOf, Part
from signatura.problems import Findings, InputError, Problem, listing
from signatura.study.cohort import CohortSpec, Keep
from signatura.study.outcomes import OutcomeSpec

Sheet: TypeAlias = str | Path | Sequence[str | Path] | pd.DataFrame
AnyFormat = TypeVar("AnyFormat", bound=InputFormat)

NOT_SCORABLE = "not scorable"


class OutcomeModel(Part):
    definition: OutcomeSpec
    signatures: dict[str, Signature]
    patients: int
    events: int
    inputs: dict[str, InputSummary]
    """Each signature's inputs among the patients that it was fitted to."""
    recording: Recording = Recording()
    observed: dict[str, Observed] = Field(default_factory=dict)
    """What each column of numbers held in training."""


class Model(Part):
    name: str
    cohort: CohortSpec
    """How a sheet and its images are read."""
    eligible: Keep
    """The study's `keep`, less any rule that names patients."""
    formats: tuple[AnyKindOf[InputFormat], ...]
    """What a new cohort's files must share with development's, for each kind of input."""
    outcomes: dict[str, OutcomeModel]
    versions: dict[str, int] = Field(default_factory=dict)
    """By kind of input and of measurement, the version that development was measured with."""
    recalibrated_from: str | None = None
    """The fingerprint of the model whose risks were rescaled to make this one."""
    _stored_fingerprint: str = PrivateAttr("")

    @property
    def fingerprint(self) -> str:
        """Twelve characters that change with anything that could change a score."""
        return self._stored_fingerprint or fingerprint_of(json.loads(self.model_dump_json()))

    def signatures(self) -> Iterator[tuple[str, str, Signature]]:
        """Yields each signature, after its outcome's name and its own."""
        for outcome, model in self.outcomes.items():
            for name, signature in model.signatures.items():
                yield outcome, name, signature

    @property
    def needs(self) -> Needs:
        return Needs.of_all(signature.pipeline.needs for _, _, signature in self.signatures())

    def format(self, kind: type[AnyFormat]) -> AnyFormat | None:
        """Returns the format of this class, if the study had such an input."""
        return next((each for each in self.formats if isinstance(each, kind)), None)

    def predict(
        self,
        sheet: Sheet,
        *,
        expression: str | Path | None = None,
        folder: str | Path = ".",
        allow: Sequence[str | Path] = (),
        encoding: str | None = None,
        jobs: int | None = None,
    ) -> pd.DataFrame:
        """Scores new patients from their raw files. They need no outcome.

        Args:
            sheet: The new patients, as a file, several files to join, or a DataFrame.
            expression: The new patients' expression, if it is not named as development's file was.
            folder: The folder in which a DataFrame's images lie.
            allow: Further folders in which the model may look for images, beside the sheet's own.
            encoding: The encoding of text files, such as `big5`. By default it is detected.
            jobs: How many processes to use, by default one for each core. No result depends on it.

        Returns:
            A row for each patient, outcome and signature. `flags` tells what was imputed, new or
            out of range. A score is empty where the signature's inputs are absent or unreadable.
            The table's `attrs["warnings"]` has the warnings on the whole sheet.

        Example:
            >>> import signatura
            >>> import pandas as pd
            >>> model = signatura.load_model("results/model")
            >>> scores = model.predict(pd.read_csv("new.csv").head(3))
            >>> scores["id"].nunique()
            3
        """
        spec = CohortSpec.parse(self.cohort.model_dump() | {"encoding": encoding})
        if expression is not None and spec.expression:
            spec = spec.model_copy(
                update={"expression": spec.expression.at(find_given(expression))}
            )
        findings, refusals = Findings(), list[Refusal]()
        reader = self.model_copy(update={"cohort": spec})
        cohort, patients = reader.read(sheet, Path(folder), findings, refusals, allow, jobs)
        tables = [
            _flagged_predictions(
                signature, self.outcomes[outcome].observed, patients, cohort, refusals
            ).assign(outcome=outcome, signature=name)
            for outcome, name, signature in self.signatures()
        ]
        table = pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
        table = in_public_order(table).assign(model=self.fingerprint)
        table.attrs["warnings"] = list(findings.warnings)
        return table

    def read(
        self,
        sheet: Sheet,
        folder: Path,
        findings: Findings,
        refusals: list[Refusal],
        allow: Sequence[str | Path] = (),
        jobs: int | None = 1,
    ) -> tuple[Cohort, Dataset]:
        """Reads and measures new patients as development's were. They need no outcome."""
        needs = self.needs
        frame = sheet if isinstance(sheet, pd.DataFrame) else None
        files = [] if frame is not None else [sheet] if isinstance(sheet, str | Path) else sheet
        cohort = load_cohort(
            self.cohort.model_copy(update={"sheet": tuple(map(str, files))}),
            {},
            folder,
            findings,
            used=needs.columns,
            partial=True,
            frame=frame,
            eligible=self.eligible,
        )
        confine(cohort, self.cohort, allow)
        for change in changes_since(self.versions, needs):
            findings.warn(change)
        patients = load_dataset(cohort, needs, findings, jobs, like=self.formats, refusals=refusals)
        findings.raise_errors()
        if all(patients.lacking(each.pipeline.needs) for _, _, each in self.signatures()):
            lacking = listing(patients.lacking(needs))
            remedy = "The model's card lists the columns and files that it needs."
            message = f"No signature can be scored: the sheet lacks {lacking}. {remedy}"
            cause = f"No signature can be scored without {lacking}."
            raise InputError(Problem(cause, remedy, message=message), *findings.warnings)
        patients.measure_all(needs, jobs)
        return cohort, patients


def fingerprint_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


def in_public_order(table: pd.DataFrame) -> pd.DataFrame:
    """Predictions with their columns as users know them, whole numbers kept whole."""
    first = ["id", "outcome", "signature", "set", "repeat", "fold", "score"]
    last = ["risk_group", "called_positive", "drawn", "flags"]
    risks = [name for name in table.columns if name not in first + last]
    whole = {"risk_group": "Int64", "called_positive": "boolean", "drawn": "Int64"}
    table = table.filter(items=first + risks + last)
    return table.astype({name: kind for name, kind in whole.items() if name in table})


def _flagged_predictions(
    signature: Signature,
    observed: Mapping[str, Observed],
    patients: Dataset,
    cohort: Cohort,
    refusals: list[Refusal],
) -> pd.DataFrame:
    needs, owners = signature.pipeline.needs, patients.owners
    if lacking := patients.lacking(needs):
        flag = f"{NOT_SCORABLE}: the sheet lacks {listing(lacking)}"
        return pd.DataFrame({"id": patients.ids, "score": np.nan, "flags": flag})

    flags: list[dict[str, None]] = [{} for _ in patients.first_rows]
    for own, patient in zip(flags, patients.ids, strict=True):
        if reason := cohort.ineligible.get(patient):
            own[f"the study left such patients out: {reason}"] = None
    known = patients.known(needs)
    for owner in np.setdiff1d(owners, owners[known.any(axis=1)]) if known.size else ():
        flags[owner]["every input is missing, so the risk says nothing of this patient"] = None
    for row, flag in (*odd_values(observed, cohort, needs.columns), *signature.flags(patients)):
        flags[owners[row]][flag] = None
    table = signature.predict(patients).assign(flags=["; ".join(each) for each in flags])
    table.loc[table["score"].isna(), "flags"] = f"{NOT_SCORABLE}: every input is missing"
    # A bad file is never imputed, as a missing one is.
    unread = {
        owners[row]: {"id": patients.patient_ids[row], "flags": f"{NOT_SCORABLE}: {reason}"}
        for kind, name, row, reason in refusals
        if name in needs.names.get(kind, ())
    }
    return pd.concat([table.drop(index=list(unread)), pd.DataFrame.from_dict(unread, "index")])
