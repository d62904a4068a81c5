"""The report of a locked model on another hospital's patients."""

from collections.abc import Iterable, Iterator, Sequence
from math import isnan

from signatura.model.model import Model
from signatura.report import words
from signatura.report.outline import Block, Outline, Section, Table, Text, sections
from signatura.report.sections.comparisons import comparisons
from signatura.report.sections.external import shifts, subgroups
from signatura.report.sections.groups import groups
from signatura.report.sections.patients import patients
from signatura.report.sections.performance import performance
from signatura.report.sections.summary import summary
from signatura.report.subject import Subject
from signatura.validate.results import Results


def outside_outline(results: Results, columns: Sequence[str], new: Model | None) -> Outline:
    """`columns` make the subgroups. `new` is the recalibrated model, if one was made."""
    offer = (
        "Nothing was fitted to these patients. If risks here are too high or too low, "
        "--recalibrate writes a new model whose risks are fitted to them."
    )
    parts = [
        *((f"Results for {n}", _outcome(Subject(results, n, columns))) for n in results.outcomes),
        ("Recalibration", _recalibration(results.model, new) if new else [Text(offer)]),
    ]
    title = f"Outside validation: {results.model.name}"
    return Outline(title, _imprint(results.model), sections(parts))


def recalibrated_card(old: Model, new: Model) -> Outline:
    section = Section("Recalibration", list(_recalibration(old, new)))
    return Outline(f"Model card: {new.name}, recalibrated", _imprint(new), [section])


def _imprint(model: Model) -> str:
    origin = [f"recalibrated from {model.recalibrated_from}"] if model.recalibrated_from else []
    return words.imprint(model.fingerprint, *origin)


def _outcome(subject: Subject) -> list[Section]:
    trained = subject.results.model.outcomes[subject.name]
    developed = Text(
        f"The model was developed on {words.count(trained.patients, 'patient')} with "
        f"{words.count(trained.events, 'event')}. It holds no trace of who they were, so make sure "
        "that none of them is among these."
    )
    parts: dict[str, Iterable[Block]] = {
        "Summary": summary(subject),
        "Patients": [developed, *patients(subject)],
    }
    if subject.drawn_sets:
        parts |= {
            "Performance": performance(subject),
            "Comparisons": comparisons(subject),
            "Risk groups": groups(subject),
            "Subgroups": subgroups(subject, subject.outside),
            "Shift in the inputs": shifts(subject),
        }
    return sections(parts.items())


def _recalibration(old: Model, new: Model) -> Iterator[Block]:
    yield Text(
        f"The model {new.fingerprint} is the model {old.fingerprint} with the slope and baseline "
        "of each risk fitted to another hospital's patients. Inputs, scores and risk groups are as "
        "on the original's card. Its risks are not validated: those patients cannot test them, and "
        "every figure of their report is the original's.",
        "warning",
    )
    lines = (
        {
            "Outcome": outcome,
            "Signature": name,
            "Slope before": words.number(old.outcomes[outcome].signatures[name].risk.slope),
            "Slope after": words.number(each.risk.slope),
            "Gives": words.series(
                k for k, offset in each.risk.offsets.items() if not isnan(offset)
            ),
        }
        for outcome, name, each in new.signatures()
    )
    note = "With a slope of 0, the score told nothing there, and every patient gets the same risk."
    yield Table.of("Recalibrated risks", lines, [note], text_columns=2)
