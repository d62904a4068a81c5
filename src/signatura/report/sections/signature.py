"""One locked signature: how it came about, its formula, and how to apply it by hand."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import isnan

import numpy as np
import pandas as pd

from signatura.arrays import Floats
from signatura.learn.record import Fit
from signatura.report import words
from signatura.report.figures.features import effects, selection
from signatura.report.figures.nomogram import nomogram as draw_nomogram
from signatura.report.outline import Block, Figure, Table, Text
from signatura.report.sections.calculator import calculator
from signatura.report.sections.records import recorded
from signatura.report.sections.regression import AFTER_SELECTION
from signatura.report.subject import Subject, records
from signatura.results.records import PenaltyChoice
from signatura.study.study import APPARENT
from signatura.validate.explain.features import (
    Coefficients,
    choice_shares,
    variable_of,
)
from signatura.validate.explain.nomogram import marks_over_training, nomogram
from signatura.validate.explain.shap import shap_values, untraceable
from signatura.validate.explain.terms import LinearForm, linear_form

MOST_AXES, MOST_DRAWN, MOST_LISTED = 12, 15, 60


@dataclass(frozen=True)
class Explained:
    subject: Subject
    name: str

    @property
    def fit(self) -> Fit:
        return self.subject.result.fits[self.name]

    @property
    def of(self) -> str:
        return self.subject.of(self.name)

    @cached_property
    def x(self) -> Floats:
        """The features of the training rows."""
        patients = self.subject.result.sets[APPARENT].members.patients
        return self.fit.signature.pipeline.features(patients).values

    @cached_property
    def shares(self) -> "pd.Series[float]":
        return choice_shares(
            self.subject.result.choices(self.name), self.subject.results.cohort.columns
        )

    def _variable(self, feature: str) -> str:
        return variable_of(feature, self.subject.results.cohort.columns)

    def blocks(self) -> Iterator[Block]:
        signature = self.fit.signature
        yield self._story()
        yield from self._selection()
        fits = self.subject.result.fits
        yield from recorded(self.subject, self.name, {n: each.record for n, each in fits.items()})
        if not signature.pipeline.names:
            return
        per_sd = None
        if found := self.subject.coefficients.get(self.name):
            per_sd = found.table["per_sd"].to_numpy()
            yield self._coefficients(found)
        yield self._effects(per_sd)
        if form := linear_form(signature, self.subject.results.cohort):
            yield self._formula(form)
            yield self._nomogram(form)
            yield calculator(self.subject, self.name, form)
        else:
            yield Text(
                "This score is no weighted sum of its inputs as they were measured, so it has no "
                "formula, nomogram or calculator. `signatura predict` applies it.",
                "note",
            )

    def _story(self) -> Text:
        record, resamples = self.fit.record, self.subject.result.resamples
        kept, offered = record.funnel[-1][1], words.count(record.funnel[0][1], "candidate feature")
        sentences = [f"The locked model is {record.method}. It uses {kept} of {offered}."]
        choices = self.subject.result.choices(self.name)
        learners = Counter(choice.learner for choice in choices)
        if learners.keys() - {record.learner}:
            used = words.series(f"{name} ({times})" for name, times in learners.most_common())
            sentences.append(f"The fits of validation used {used}.")
        sentences += [note.text for note in record.notes]
        noted = Counter(note for choice in choices for note in choice.notes)
        for note, times in noted.most_common():
            if note.is_failure or (note not in record.notes and times >= len(choices) / 5):
                sentences.append(f"In {times} of {len(resamples)} validation fits: {note.text}")
        return Text(" ".join(sentences))

    def _selection(self) -> Iterator[Figure]:
        record = self.fit.record
        if len(record.funnel) > 2 or record.of_kind(PenaltyChoice):
            locked = set(map(self._variable, self.fit.signature.pipeline.names))
            shares = {
                self.subject.feature_label(str(name)): (share, name in locked)
                for name, share in self.shares.head(MOST_DRAWN).items()
            }
            funnel = [(words.title(step), n) for step, n in record.funnel]
            legend = "Counts are of the locked model." + " Its features are blue." * bool(shares)
            yield Figure(f"Feature selection {self.of}", legend, partial(selection, funnel, shares))

    def _coefficients(self, found: Coefficients) -> Table:
        subject, shares, table = self.subject, self.shares, found.table.copy()
        tested, plan = not found.untested, subject.results.plans[self.name]
        selected = len(self.fit.record.funnel) > 2 or bool(plan.upstream)
        variables = table["feature"].map(self._variable)
        table["share_of_fits"] = variables.map(shares).fillna(0 if len(shares) else np.nan)
        ratio = f"Pooled {subject.outcome.ratio_name}" if found.imputations else subject.ratio_title
        lines = []
        for row in records(table):
            line = {"Feature": subject.feature_label(row.feature)}
            line["Coefficient"] = words.significant(row.coefficient, 4)
            line["Per SD"] = words.number(row.per_sd)
            if tested:
                line[f"{ratio} (95% CI)"] = words.ratio(row.ratio, row.low, row.high)
                line["p"] = words.p_value(row.p) + "†" * selected
            if len(shares):
                line["Kept in validation"] = f"{row.share_of_fits:.0%}"
            lines.append(line)
        notes = [] if tested else [f"No intervals or p-values are given: {found.untested}."]
        if found.imputations:
            notes.append(
                "Ratios, intervals and p-values are pooled by Rubin's rules over "
                f"{found.imputations} imputations from the model's features and the outcome. The "
                "coefficients are those of the locked model, which fills each gap with one value: "
                "they serve to predict, and can differ from the logarithms of the ratios."
            )
        if len(shares) and (variables != table["feature"]).any():
            notes.append("A category counts as kept where a fit kept any of its levels.")
        if "scores" in dict(plan.sources):
            notes.append("Another signature's score enters in SDs of its training scores.")
        if tested and selected:
            notes.append(AFTER_SELECTION)
        title = f"Coefficients {self.of}"
        return Table.of(title, lines, notes, table, most=MOST_LISTED, folded=len(lines) > 20)

    def _effects(self, per_sd: Floats | None) -> Figure:
        signature = self.fit.signature
        scorer, seed = signature.scorer, self.subject.results.study.seed
        shap = shap_values(scorer, self.x, signature.risk.regression, seed)
        top = np.argsort(-np.abs(shap.values).mean(axis=0), kind="stable")[:MOST_DRAWN]
        labels = [self.subject.feature_label(signature.pipeline.names[each]) for each in top]
        per_sd = None if per_sd is None else per_sd[top]
        dots = untraceable(shap.values[:, top], self.x[shap.rows][:, top])
        legend = (
            f"SHAP values ({shap.method}) of {words.count(len(shap.rows), 'training row')}. Over "
            f"all features, a row's values add up to its {shap.quantity} less the base value of "
            f"{words.number(shap.base)}."
        )
        if len(top) < self.x.shape[1]:
            legend += f" The {len(top)} most important of {self.x.shape[1]} features are shown."
        draw = partial(effects, labels, per_sd, *dots, shap.quantity)
        return Figure(f"Effects of the features {self.of}", legend, draw)

    def _formula(self, form: LinearForm) -> Text:
        def signed(value: float) -> str:
            return f"{'−' if value < 0 else '+'} {words.significant(abs(value), 6)}"

        if len(form.terms) > MOST_LISTED:
            return Text("The formula is too long to print; the workbook has its terms.", "note")
        lines = [f"score = {words.significant(form.constant, 6)}"]
        for term in form.terms:
            label = self.subject.feature_label(term.name)
            levels = [f"{signed(v)} if {label} is {k}" for k, v in term.levels.items() if v]
            lines += [f"      {each}" for each in levels or [f"{signed(term.slope)} × {label}"]]
        risk = self.fit.signature.risk
        slope = "" if risk.slope == 1 else f"{words.significant(risk.slope, 6)} × "
        shape = "1 − exp(−exp({}))" if self.subject.has_time else "1 / (1 + exp(−({})))"
        for column, offset in risk.offsets.items():
            shifted = f"{slope}score {signed(offset)}" if abs(offset) > 5e-6 else f"{slope}score"
            value = words.NOT_ESTIMABLE if isnan(offset) else shape.format(shifted)
            lines.append(f"{self.subject.risk_labels[column].lower()} = {value}")
        return Text("\n".join(lines), "formula")

    def _nomogram(self, form: LinearForm) -> Block:
        if len(form.terms) > MOST_AXES:
            return Text(
                f"No nomogram is drawn: it would have {len(form.terms)} axes, and more than "
                f"{MOST_AXES} cannot be read. A signature that takes this one under `scores` "
                "shows it as one axis.",
                "note",
            )
        scales = nomogram(form, self.fit.signature.risk, marks_over_training(form.terms))
        labels = {term.name: self.subject.feature_label(term.name) for term in form.terms}
        legend = "Read each value's points on the top scale, add them, and look below the total."
        if any(term.upstream for term in form.terms):
            legend += " Scores are as `signatura predict` prints them."
        draw = partial(draw_nomogram, scales, labels, self.subject.risk_labels)
        return Figure(f"Nomogram {self.of}", legend, draw)
