"""What the pages of a derived variable, an outcome and an external cohort have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import ClassVar, Self

from flask import request, url_for

from signatura.app.definitions.counts import Tally
from signatura.app.fields import ComputedField, Field, write_changed
from signatura.app.sections import FormSection, keep_fields
from signatura.app.study import Draft, as_list, as_text
from signatura.problems import Findings, InputError, Problem
from signatura.study.revision import Revision
from signatura.study.undecided import MARK, open_questions
from signatura.text import normalise

TO_CHOOSE = f"{MARK}please choose."
TO_FILL_IN = f"{MARK}please fill it in."
RULE_ON = "rule_on"
"""The control that asks for a further rule of `keep`, and the argument that then shows it."""


class Definition(ABC):
    """One named entry of the study, as its page shows and changes it."""

    noun: ClassVar[str]
    endpoint: ClassVar[str]
    """The last part of its page's address."""
    within: ClassVar[tuple[str, ...]]
    """The place in the study that holds the entries of this kind."""

    def __init__(self, draft: Draft, name: str) -> None:
        self.draft, self.name, self.place = draft, name, (*self.within, name)
        self.title = f"{self.noun} '{name}'"

    @classmethod
    def names(cls, draft: Draft) -> list[str]:
        return draft.keys(*cls.within)

    @classmethod
    def all_in(cls, draft: Draft) -> list[Self]:
        """The study's entries of this kind. There are none while its sheet cannot be read."""
        return [cls(draft, name) for name in cls.names(draft)] if draft.columns else []

    @property
    def is_open(self) -> bool:
        return bool(open_questions(self.draft.get(*self.place)))

    @property
    @abstractmethod
    def summary(self) -> str:
        """What the Cohort screen says of it."""

    @property
    def url(self) -> str:
        return url_for(f"definitions.{self.endpoint}", name=self.name)

    @property
    @abstractmethod
    def sections(self) -> Mapping[str, FormSection]:
        """The page's sections by their headings. The first one's heading is empty."""

    @abstractmethod
    def write(self, revision: Revision) -> None:
        """Writes the fields that were changed, and what follows from them."""

    @abstractmethod
    def tallies(self, findings: Findings) -> list[Tally]:
        """The numbers of patients that the saved definition gives."""

    def sections_about(self, problem: Problem) -> list[FormSection]:
        """The sections whose fields a problem's keys may mean, the likeliest first."""
        about = [s for s in self.sections.values() if problem.place[: len(s.place)] == s.place]
        return sorted(about, key=lambda section: -len(section.place))

    def section(
        self, fields: Sequence[Field], rare: Sequence[Field] = (), *keys: str
    ) -> FormSection:
        return FormSection(self.title, (*self.place, *keys), list(fields), list(rare), self.url)


def write_fields(fields: Sequence[Field], revision: Revision) -> None:
    """Writes the plain fields first, since a computed one may make their keys obsolete."""
    computed = [each for each in fields if isinstance(each, ComputedField)]
    write_changed([each for each in fields if not isinstance(each, ComputedField)], revision)
    write_changed(reversed(computed), revision)


def rule_fields(draft: Draft, keep: Sequence[str], label: str) -> list[Field]:
    """The fields of each rule under a `keep`, and the choice of a column for a further one."""
    ruled = {header: key for key in draft.keys(*keep) for header in draft.cohort.matching(key)[:1]}
    for header in draft.cohort.matching_any(request.args.getlist(RULE_ON)):
        ruled.setdefault(header, header)
    fields = [
        each
        for header, key in ruled.items()
        for each in keep_fields(draft, header, [*keep, key], f"Keep only patients with {header}")
    ]
    return [*fields, _RuleColumn(draft, keep, label, "one", draft.columns, reveals=True)]


class _RuleColumn(Field):
    """It writes nothing. After a save, the page shows the fields of a rule on that column."""

    name = RULE_ON
    shown = [""]  # noqa: RUF012
    question = ""
    changed = False


def new_name(typed: str, taken: Collection[str], noun: str) -> str:
    if not (name := " ".join(typed.split())):
        raise InputError(f"Give the new {noun} a name.")
    if normalise(name) in map(normalise, taken):
        article = "an" if noun[0] in "aeiou" else "a"
        raise InputError(f"There is {article} {noun} '{name}' already. Choose another name.")
    return name


def forget(revision: Revision, place: Sequence[str], name: str) -> None:
    """Removes a name from the list at a place, or from the keys of the mapping there."""

    def is_it(each: object) -> bool:
        first = next(iter(each), "") if isinstance(each, dict) else each
        return normalise(as_text(first)) == normalise(name)

    old = revision.get(place)
    if isinstance(old, dict):
        for key in list(filter(is_it, old)):
            revision.remove([*place, as_text(key)])
    elif isinstance(old, list):
        old[:] = [each for each in old if not is_it(each)]  # With its aliases.
    elif any(map(is_it, as_list(old))):
        revision.set(place, None)


def texts_in(value: object) -> Iterator[str]:
    """Every key and value within a part of the study, any of which may name a column."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    for each in as_list(value):
        yield from texts_in(each) if isinstance(each, dict | list) else [as_text(each)]
