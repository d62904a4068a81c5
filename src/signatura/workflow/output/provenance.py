"""What a run or an audit was made from, and whether a study and its files are still the same.

The record holds only digests, so it names no patient and no file.
"""

import json
from importlib import metadata
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from signatura.cache import digest
from signatura.measure.blocks import BLOCKS
from signatura.problems import InputError
from signatura.study.file import read_study
from signatura.study.study import Study
from signatura.workflow.stages.prepare import prepare
from signatura.workflow.stages.prepared import Prepared

PROVENANCE_FILE = "provenance.json"
FORMAT = 1


class Provenance(BaseModel):
    """Digests of the values that were read. A comment in a file, or its date, changes none."""

    format: int
    version: str
    """Signatura's version, since another may read the same files differently."""
    study: str
    sheets: str
    inputs: dict[str, str]
    """A digest for each kind of input, over all cohorts."""
    settings: str
    """A digest of the signatures' steps, with their parameter files and pretrained weights."""

    @classmethod
    def of(cls, prepared: Prepared) -> Self:
        loaded = [prepared, *(each for _, each in sorted(prepared.externals.items()))]
        cohorts, datasets = [each.cohort for each in loaded], [each.dataset for each in loaded]
        needs, inputs = prepared.needs, {}
        for block in needs.blocks:
            found = [each.block(block) for each in datasets if block in each]
            inputs[block.kind] = digest([each.digest(needs[block]) for each in found])
        return cls(
            format=FORMAT,
            version=metadata.version("signatura"),
            study=_digest_of_study(prepared.study),
            sheets=digest(
                [(each.cells.to_csv(lineterminator="\n"), each.exclusions) for each in cohorts]
            ),
            inputs=inputs,
            settings=digest([(plan, plan.needs) for _, plan in sorted(prepared.plans.items())]),
        )

    def save(self, folder: Path) -> None:
        (folder / PROVENANCE_FILE).write_text(self.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Returns the record in the folder, or None if it has none that this version can read."""
        try:
            record = cls.model_validate_json((folder / PROVENANCE_FILE).read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return record if record.format == FORMAT else None

    def change(self, study: Path) -> str | None:
        """Returns a sentence that says what has changed since the record, or else None."""
        try:
            if _digest_of_study(read_study(study)[0]) != self.study:
                return self._worded("The study has changed")
            now = self.of(prepare(study, jobs=1))
        except InputError as error:
            return f"The study can no longer be read as it was. {error.problems[0]}"
        # Each depends on those before it: a deleted row takes its images with it.
        for words, then, today in (
            ("A sheet has changed", self.sheets, now.sheets),
            *((BLOCKS[k].change_words, self.inputs.get(k), v) for k, v in now.inputs.items()),
            ("A parameter file or a network's weights have changed", self.settings, now.settings),
        ):
            if then != today:
                return self._worded(words)
        return None

    def _worded(self, change: str) -> str:
        if self.version == metadata.version("signatura"):
            return f"{change}."
        return f"{change}, or Signatura {self.version} read it differently."


def _digest_of_study(study: Study) -> str:
    settings = study.model_dump(mode="json", exclude_defaults=True)
    return digest(json.dumps(settings, sort_keys=True))
