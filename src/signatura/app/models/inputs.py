"""The controls for what a model is built from. Only inputs that the study has are offered."""

import json
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from signatura.app import edits
from signatura.app.fields import Field, sent
from signatura.app.models.references import builds_on, source_items
from signatura.app.models.rows import in_full, in_short
from signatura.app.study import Draft, as_text
from signatura.learn.sources import SOURCES
from signatura.measure.pet import PET_NAMES
from signatura.problems import InputError
from signatura.study.revision import Revision
from signatura.study.undecided import is_undecided
from signatura.text import normalise

IMAGE_SOURCES = {
    "radiomics": "Radiomics of",
    "pet": "PET measures of",
    "colour": "Colour measures of",
    "habitats": "Tumour habitats of",
    "embedding": "A frozen network's embedding of",
    "network": "A network, slow without a GPU, trained on",
}
ONLY_FOR = {"pet": "pet", "colour": "us"}
"""The sources that can measure only one modality."""
STACKS = {"scores": "The scores of the models", "selected": "The features kept by the models"}


@dataclass(frozen=True)
class ColumnTicks(Field):
    """The same ticks as those of the Cohort screen, so a list changes with its aliases."""

    @property
    def which(self) -> edits.ColumnList:
        return edits.ColumnList(self.label, tuple(self.place), self._items)

    @property
    def name(self) -> str:
        return self.which.name

    @property
    def shown(self) -> list[str]:
        """The ticked columns, then what else the list has, such as a pattern or a misspelling."""
        which, offered = self.which, set(map(normalise, self.choices))
        others = [n for n in which.items if normalise(n) not in offered and not is_undecided(n)]
        return [*filter(which.has, self.choices), *others]

    @property
    def _items(self) -> list[str]:
        return list(map(as_text, source_items(self.draft.get(*self.place[:2]), "columns")))

    def write(self, revision: Revision) -> None:
        edits.tick_columns(revision, self.which)
        if revision.get(self.place) == []:
            revision.set(self.place, None)


class SourceItems(Field):
    """A source's images, genes or models. With none, the model loses that source."""

    @property
    def stored(self) -> list[Any]:
        return source_items(self.draft.get(*self.place[:2]), self.place[2])

    def write(self, revision: Revision) -> None:
        key, values = SOURCES[self.place[2]].shorthand or "", self._values()
        if self.kind == "list" and len(values) == 1:
            return self._set(revision, key, values[0])
        return self._set(revision, key, values) if values else revision.set(self.place, None)

    def _set(self, revision: Revision, key: str, value: object) -> None:
        settings = in_full(revision.get(self.place), key) | {key: value}
        revision.set(self.place, in_short(settings, key))


class SourceSetting(Field):
    """A further setting of a source, which may so far be written as its images alone."""

    def write(self, revision: Revision) -> None:
        source = self.place[:3]
        key = SOURCES[source[2]].shorthand
        if (given := revision.get(source)) is None:
            if any(sent(self.name)[1]):
                label = IMAGE_SOURCES[source[2]]
                raise InputError(
                    f"Tick its images under “{label}”. Nothing was saved.", heading=self.label
                )
            return
        revision.set(source, in_full(given, key))
        self.write_in_full(revision)
        revision.set(source, in_short(revision.get(source), key))

    def write_in_full(self, revision: Revision) -> None:
        super().write(revision)


class Change(SourceSetting):
    """Which image comes first matters, so each ordered pair is one choice."""

    @property
    def shown(self) -> list[str]:
        images = self.draft.items(*self.place[:3], "images")
        return [json.dumps(images) if self.draft.get(*self.place) else ""]

    def write_in_full(self, revision: Revision) -> None:
        images, chosen = [*self.place[:3], "images"], "".join(sent(self.name)[1])
        if chosen not in self.choices:
            return revision.set(self.place, None)
        pair = json.loads(chosen)
        if not set(map(as_text, source_items(revision.get(self.place[:2]), self.place[2]))) <= set(
            pair
        ):
            raise InputError("Tick only these two images. Nothing was saved.", heading=self.label)
        revision.set(images, pair)
        return revision.set(self.place, True)


def column_ticks(draft: Draft, model: Sequence[str], of_outcomes: Set[str]) -> ColumnTicks:
    place = (*model, "columns", *draft.keys(*model, "columns")[:1])
    own = draft.get(*place)
    sharing = [
        name
        for name in draft.keys("signatures")
        if isinstance(own, list) and name != model[1]
        if draft.get("signatures", name, "columns") is own
    ]
    hint = f"These ticks also hold for: {', '.join(sharing)}." if sharing else ""
    usable = [n for n in draft.columns if n not in of_outcomes and not draft.cohort.identifies(n)]
    return ColumnTicks(draft, place, "Columns", "many", usable[: edits.MOST_COLUMNS], hint=hint)


def source_fields(draft: Draft, model: Sequence[str]) -> Iterator[Field]:
    """The fields for each source but the columns."""
    images = {
        n: draft.get("cohort", "images", n, "modality") for n in draft.keys("cohort", "images")
    }
    own = draft.keys(*model)
    for key, label in IMAGE_SOURCES.items():
        suited = [
            name
            for name, modality in images.items()
            if is_undecided(modality) or ONLY_FOR.get(key, modality) == modality
        ]
        if suited or key in own:
            yield SourceItems(draft, (*model, key), label, "many", suited)
    if draft.get("cohort", "expression") or "genes" in own:
        hint = "Type all, or names such as MYC, BCL2"
        yield SourceItems(draft, (*model, "genes"), "Genes", "list", hint=hint)
    others = [name for name in draft.keys("signatures") if not builds_on(draft, name, model[1])]
    for key, label in STACKS.items():
        if others or key in own:
            yield SourceItems(draft, (*model, key), label, "many", others)


def setting_fields(source: Field) -> Iterator[Field]:
    """The fields for a source's most used settings."""
    draft, place, key = source.draft, source.place, source.place[2]
    if "change" in SOURCES[key].model_fields:
        modality = {
            name: draft.get("cohort", "images", name, "modality") for name in source.choices
        }
        pairs = {
            json.dumps([first, second]): f"from {first} to {second}"
            for first, second in permutations(modality, 2)
            if modality[first] == modality[second]
        }
        if pairs:
            yield Change(draft, (*place, "change"), "Measure the change", "one", {"": "no"} | pairs)
    if key == "pet":
        names = {str(measure): words for measure, words in PET_NAMES.items()}
        hint = "If none is ticked: all but Dmaxbulk and IBSI's two peaks."
        yield SourceSetting(draft, (*place, "measures"), "Measures", "many", names, hint=hint)
    if key == "network":
        hint = "Names, or a folder with weights"
        yield SourceSetting(draft, (*place, "backbone"), "Backbones", "list", hint=hint)
        yield SourceSetting(draft, (*place, "size"), "Size in pixels", "list")
        yield SourceSetting(draft, (*place, "epochs"), "Epochs", "number")
