"""The report of a study, and its model's card."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from signatura.report.outline import Block, Outline, Section
from signatura.report.render import write_outline, write_page
from signatura.report.sections.card import card
from signatura.report.sections.checklists import checklists
from signatura.report.sections.expression import chosen_genes, samples
from signatura.report.sections.groups import groups
from signatura.report.sections.learners import learners, signatures_by_fold
from signatura.report.sections.methods import methods
from signatura.report.sections.patients import patients
from signatura.report.sections.performance import comparisons, performance
from signatura.report.sections.regression import regression
from signatura.report.sections.selectors import readers
from signatura.report.sections.signature import Explained
from signatura.report.sections.summary import summary
from signatura.report.subject import Subject
from signatura.validate.results import Results


def write_report(results: Results, folder: Path, jobs: int | None = None) -> None:
    """Writes the page, the workbook, the Word file, `figures/` and `model/card.html`."""
    write_outline(report_outline(results), folder, jobs)
    (folder / "model").mkdir(exist_ok=True)
    title = f"Model card: {results.study.name}"
    outline = Outline(title, _imprint(results), card(_subjects(results)))
    write_page(outline, folder / "model" / "card.html", {})


def report_outline(results: Results) -> Outline:
    subjects = _subjects(results)
    sections = [
        Section("Summary", _filled((f"Outcome: {each.name}", summary(each)) for each in subjects)),
        *_filled([("Reproducibility", readers(results))]),
        *_filled([("Gene expression", samples(results))]),
        *map(_outcome, subjects),
        Section("Methods", list(methods(subjects))),
        Section("Checklists", list(checklists(subjects))),
    ]
    return Outline(results.study.name, _imprint(results), sections)


def _outcome(subject: Subject) -> Section:
    parts = [
        ("Patients", patients(subject)),
        ("Regression", regression(subject)),
        ("Performance", performance(subject)),
        ("Comparisons", [*comparisons(subject), *signatures_by_fold(subject)]),
        *(
            (f"Learners: {subject.label(name)}", learners(subject, name))
            for name in subject.result.fits
        ),
        ("Risk groups", groups(subject)),
        ("Chosen genes", chosen_genes(subject)),
        *(
            (f"Signature: {subject.label(name)}", Explained(subject, name).blocks())
            for name in subject.result.fits
        ),
    ]
    return Section(f"Results for {subject.name}", _filled(parts))


def _filled(parts: Iterable[tuple[str, Iterable[Block]]]) -> list[Section]:
    sections = (Section(title, list(blocks)) for title, blocks in parts)
    return [section for section in sections if section.blocks]


def _subjects(results: Results) -> list[Subject]:
    return [Subject(results, name) for name in results.outcomes]


def _imprint(results: Results) -> str:
    return (
        f"Model {results.model.fingerprint} · seed {results.study.seed} · "
        f"Signatura {version('signatura')}"
    )
