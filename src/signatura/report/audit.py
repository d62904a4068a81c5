"""The report of an audit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from math import isnan
from typing import Any

import pandas as pd

from signatura.report import words
from signatura.report.figures.audit import among_shuffles, learning_curve
from signatura.report.figures.canvas import Series
from signatura.report.outline import Block, Figure, Outline, Section, Table, Text, sections
from signatura.report.rows import first_row, grouped, rows_of
from signatura.report.sections.by_set import no_interval
from signatura.results.audit import Audit

SHORTCUTS = {
    "selection": "Its features selected before splitting",
    "best_features": "The best {best_features} features picked before splitting",
    "stacking": "In-sample scores stacked",
    "learner": "The learner chosen on the test patients",
    "best_split": "The best split kept",
    "cut_off": "The cut-off taken from the test patients*",
}


def audit_outline(audit: Audit) -> Outline:
    parts = ((f"Outcome: {name}", _AuditSections(audit, name).sections()) for name in audit.metrics)
    imprint = words.imprint(audit.fingerprint, version("signatura"), f"seed {audit.seed}")
    return Outline(f"Audit: {audit.name}", imprint, sections(parts))


@dataclass(frozen=True)
class _AuditSections:
    audit: Audit
    outcome: str

    @property
    def metric(self) -> str:
        return words.METRICS[self.audit.metrics[self.outcome]]

    def sections(self) -> list[Section]:
        questions = {
            "Could it be chance?": (self._chance, self.audit.chance),
            "What shortcuts would have claimed": (self._shortcuts, self.audit.shortcuts),
            "Could it be a confounder?": (self._confounders, self.audit.confounders),
            "Would more patients help?": (self._learning, self.audit.learning),
        }
        return sections((title, say(self._own(table))) for title, (say, table) in questions.items())

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["outcome"] == self.outcome]

    def _chance(self, table: pd.DataFrame) -> Iterator[Block]:
        for row in rows_of(table):
            yield Text(_verdict(row), "answer", lead=self.audit.labels[row.signature])
        lines = (
            {
                "Signature": self.audit.labels[row.signature],
                "Real": words.number(row.value),
                "Shuffled: mean (95% range)": words.estimate(row.mean, row.low, row.high),
                "Shuffles": str(row.shuffles),
                "p": words.p_value(row.p),
                "Adjusted p": words.p_value(row.p_adjusted),
            }
            for row in rows_of(table)
        )
        notes = [
            f"The real outcomes and each shuffle went through "
            f"{self.audit.validation.method}, with every learned step repeated.",
            "p is the share of these runs, the real one included, that did at least as well as it.",
            "The adjusted p compares it with the best signature of each shuffle.",
        ]
        title = f"{self.metric} for {self.outcome}, on real and shuffled outcomes"
        yield Table.of(title, lines, notes, table)
        real = dict(zip(table["signature"], table["value"], strict=True))
        shuffles, series = self._own(self.audit.shuffles), Series.by_name(self.audit.labels)
        yield Figure(
            title,
            "Each dot is one shuffle, and the diamond is the real figure.",
            partial(among_shuffles, real, shuffles, series, self.metric),
        )

    def _shortcuts(self, table: pd.DataFrame) -> Iterator[Block]:
        if table.empty:
            yield Text("No shortcut could be tried on these signatures.", "note")
            return
        yield Text(
            "Each shortcut lets test patients into the model. Shuffled outcomes hold nothing to "
            "find, so whatever it gains on them is leakage. Never quote these figures as results.",
            "warning",
            lead="The figures marked WRONG are wrong on purpose.",
        )
        rows: list[list[str]] = []
        for (signature,), part in grouped(table, "signature"):
            rows.append([self.audit.labels[signature]])
            for row in sorted(rows_of(part), key=lambda row: list(SHORTCUTS).index(row.shortcut)):
                estimates = row.wrong, row.sound, row.wrong_shuffled, row.sound_shuffled
                shortcut = SHORTCUTS[row.shortcut].format(best_features=self.audit.best_features)
                rows.append([shortcut, *map(words.number, estimates)])
        header = ["Shortcut", "Real: WRONG", "Real: sound", "Shuffled: WRONG", "Shuffled: sound"]
        notes = [
            "Sound: by the study's procedure. Shuffled: the mean of up to "
            f"{self.audit.shuffles_with_shortcuts} shuffles. Only the shortcuts that apply are "
            "listed."
        ]
        splits = f"of {self.audit.hold_outs} random hold-outs" if self.audit.hold_outs else "fold"
        explained = {
            "best_features": "The best features go into a plain regression.",
            "best_split": f"The best split is the best {splits}.",
            "cut_off": f"* The {self.metric} of two risk groups; Youden's cut-off against that of "
            "training.",
        }
        notes += [text for key, text in explained.items() if key in set(table["shortcut"])]
        title = f"WRONG on purpose: the {self.metric} for {self.outcome} by the usual shortcuts"
        yield Table(title, header, rows, notes, table)

    def _confounders(self, table: pd.DataFrame) -> Iterator[Block]:
        labels = self.audit.labels
        if table.empty:
            yield Text(
                "No centre, scanner, pixel size, lesion size or pattern of missing values varies "
                "in what the study reads. Name other columns with --confounder.",
                "note",
            )
            return
        rows: list[list[str]] = []
        for (name,), part in grouped(table, "confounder"):
            own = first_row(part)
            alone = words.estimate(own.alone, own.alone_low, own.alone_high)
            if own.alone_low > 0.5:
                adding = [labels[row.signature] for row in rows_of(part) if row.gain_low > 0]
                verdict = f"Shown to add to it: {words.series(adding) or 'no signature'}."
                yield Text(f"alone reaches {alone}. {verdict}", "warning", lead=name)
            rows.append([f"{name}: alone {alone}"])
            for row in rows_of(part):
                both = words.estimate(row.both, row.both_low, row.both_high)
                gain = words.estimate(row.gain, row.gain_low, row.gain_high)
                rows.append([labels[row.signature], both, gain, words.p_value(row.p)])
        if not (table["alone_low"] > 0.5).any():
            yield Text("None of these is shown to foretell the outcome alone.")
        note = (
            "With 95% intervals. Each is a regression, validated on the study's splits, alone and "
            "beside a signature's cross-fitted score. Pixel and lesion sizes, if any, enter as "
            "logarithms. A confounder that is among a signature's inputs, as size is among "
            "radiomics', may be sound biology."
        )
        header = ["With the signature", f"{self.metric} of both", "Gain", "p"]
        notes = [note, *no_interval(table["gain"], table["gain_low"])]
        yield Table(f"Confounders of {self.outcome}", header, rows, notes, table)

    def _learning(self, table: pd.DataFrame) -> Iterator[Block]:
        title = f"Learning curve for {self.outcome}"
        legend = (
            "The same test patients, scored by models of fewer training patients, with 95% "
            "intervals. A curve that still rises at its end would gain from more."
        )
        if (own := self.audit.curve_validation) != self.audit.validation:
            legend += f" In place of the bootstrap, this uses {own.method}."
        yield Figure(
            title,
            legend,
            partial(learning_curve, table, Series.by_name(self.audit.labels), self.metric),
        )
        rows = [
            [
                self.audit.labels[name],
                *map(words.estimate, part["value"], part["low"], part["high"]),
            ]
            for (name,), part in grouped(table, "signature")
        ]
        sizes = table["patients"][:: len(rows)]
        header = ["Signature", *(words.count(size, "patient") for size in sizes)]
        yield Table(title, header, rows, numbers=table, folded=True)


def _verdict(row: Any) -> str:
    if isnan(row.value):
        return "could not be evaluated."
    verdict = "Chance alone could give that" if row.p > 0.05 else "That is beyond chance"
    if row.shuffles < 19:
        verdict = f"With {words.count(row.shuffles, 'shuffle')}, chance cannot be ruled out"
    return (
        f"reaches {words.number(row.value)}, against a mean of {words.number(row.mean)} on "
        f"shuffled outcomes. {verdict} ({words.p_is(row.p)})."
    )
