"""The report of a locked model on another hospital's patients."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from signatura.report import words
from signatura.report.outline import Block, Outline, Section, Table, Text, sections
from signatura.report.render import write_outline, write_page
from signatura.report.sections.comparisons import comparisons
from signatura.report.sections.external import shifts, subgroups
from signatura.report.sections.groups import groups
from signatura.report.sections.patients import patients
from signatura.report.sections.performance import performance
from signatura.report.sections.summary import summary
from signatura.report.view import OutcomeView
from signatura.results.outcome import CutOffs, OutsideOutcome
from signatura.results.results import OutsideResults, Recalibration

RECALIBRATED = "recalibrated-model"


def write_outside_report(results: OutsideResults, folder: Path, jobs: int | None = None) -> None:
    """Writes the page, the workbook, the Word file, `figures/` and any new model's card."""
    write_outline(outside_outline(results), folder, jobs)
    if new := results.recalibration:
        section = Section("Recalibration", list(_recalibration(results.fingerprint, new)))
        imprint = _imprint(new.fingerprint, results.version, results.fingerprint)
        card = Outline(f"Model card: {results.title}, recalibrated", imprint, [section])
        write_page(card, folder / RECALIBRATED / "card.html", {})


def outside_outline(results: OutsideResults) -> Outline:
    new = results.recalibration
    offer = (
        "Nothing was fitted to these patients. If risks here are too high or too low, "
        "--recalibrate writes a new model whose risks and cut-offs are fitted to them."
    )
    parts = [
        *(
            (f"Results for {name}", _outcome(OutcomeView(results, name), result))
            for name, result in results.outcomes.items()
        ),
        ("Recalibration", _recalibration(results.fingerprint, new) if new else [Text(offer)]),
    ]
    imprint = _imprint(results.fingerprint, results.version, results.recalibrated_from)
    return Outline(f"Outside validation: {results.title}", imprint, sections(parts))


def _imprint(fingerprint: str, version: str, original: str | None) -> str:
    origin = [f"recalibrated from {original}"] if original else []
    return words.imprint(fingerprint, version, *origin)


def _outcome(outcome: OutcomeView, result: OutsideOutcome) -> list[Section]:
    trained = result.trained_on
    developed = Text(
        f"The model was developed on {words.count(trained.patients, 'patient')} with "
        f"{words.count(trained.events, 'event')}. It holds no trace of who they were, so make sure "
        "that none of them is among these."
    )
    parts: dict[str, Iterable[Block]] = {
        "Summary": summary(outcome),
        "Patients": [developed, *patients(outcome)],
    }
    if outcome.sets_with_curves:
        parts |= {
            "Performance": performance(outcome),
            "Comparisons": comparisons(outcome),
            "Risk groups": groups(outcome),
            "Subgroups": subgroups(outcome, result),
            "Shift in the inputs": shifts(outcome),
        }
    return sections(parts.items())


def _recalibration(original: str, new: Recalibration) -> Iterator[Block]:
    yield Text(
        f"The model {new.fingerprint} is the model {original} with the slope and baseline "
        "of each risk, the thresholds and the cuts between risk groups fitted to another "
        "hospital's patients. Inputs and scores have not changed. Its risks, calls and risk groups "
        "are not validated: those patients cannot test them, and no result in their report is "
        "this model's.",
        "warning",
    )
    lines = (
        {
            "Outcome": each.outcome,
            "Signature": each.signature,
            "Slope before": words.number(each.slope_before),
            "Slope after": words.number(each.slope_after),
            "Gives": words.series(each.risk_columns),
        }
        for each in new.risks
    )
    note = "With a slope of 0, the score told nothing there, and every patient gets the same risk."
    yield Table.of("Recalibrated risks", lines, [note], text_columns=2)
    lines = (
        {
            "Outcome": each.outcome,
            "Signature": each.signature,
            **_cut_off_cells(each.cut_offs_before, "before"),
            **_cut_off_cells(each.cut_offs_after, "after"),
        }
        for each in new.risks
    )
    note = "Cut-offs are scores. Each was chosen again, by the rule that development used."
    yield Table.of("Recalibrated cut-offs", lines, [note], text_columns=2)


def _cut_off_cells(cut_offs: CutOffs, when: str) -> dict[str, str]:
    threshold = "none" if cut_offs.positive is None else words.number(cut_offs.positive)
    cuts = words.series([words.number(cut) for cut in cut_offs.risk_groups])
    return {f"Threshold {when}": threshold, f"Risk groups cut {when}": cuts}
