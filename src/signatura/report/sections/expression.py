"""Gene expression: its batches and the chosen genes."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from signatura.cohort.expression.samples import shift_between
from signatura.learn.preparers.combat import Combat
from signatura.report import words
from signatura.report.figures.expression import batches, survival_grid
from signatura.report.figures.forest import Mark, forest
from signatura.report.outline import Block, Figure, Table, Text
from signatura.report.subject import Subject, records
from signatura.results.records import Screening, SelectionFrequencies
from signatura.study.study import APPARENT, VALIDATION
from signatura.validate.expression import Batches, gene_ratios, gene_values
from signatura.validate.results import Results

_MOST_GENES = 30
_PRONOUNCED = 0.25
_CHOSEN_HERE = (
    "These genes were selected on these same patients, so their effects are overstated and their "
    "p-values test nothing."
)


def samples(results: Results) -> Iterator[Block]:
    cohorts = {
        "Development" if name in (APPARENT, VALIDATION) else name: each.members.patients.records
        for outcome in results.outcomes.values()
        for name, each in outcome.sets.items()
    }
    (_, development), *externals = cohorts.items()
    if not (expression := development.expression):
        return
    yield Text(f"{expression.summary} Any control, or row with no gene or several, was left out.")
    for name, each in externals:
        if each.expression and (shift := shift_between(expression, each.expression)):
            yield Text(f"{name}: {shift}", "warning")
    # One with other probes would leave none to draw.
    comparable = {
        name: each
        for name, each in cohorts.items()
        if each.expression
        and (not each.expression.probes or expression.place.keys() & each.expression.probes)
    }
    steps = [step for plan in results.plans.values() for _, step in plan.preparers]
    combats = [step for step in steps if isinstance(step, Combat)]
    found = Batches.of(comparable, (combats[0].batch if combats else None) or development.centre)
    legend = "All samples before any correction, on up to 5,000 probes; clustered by Ward's method."
    if len(found.names) > 1:
        shares = words.series(f"{share:.0%}" for share in found.between)
        legend += f" Batches account for {shares} of the first two components."
    yield Figure("Samples by batch", legend, partial(batches, found))
    if len(found.names) > len(comparable) and found.between.max() > _PRONOUNCED and not combats:
        yield Text(
            "The samples part by batch, and no signature corrects for it. A gene may predict only "
            "because it tells the batch. Compare with `prepare: {combat: COLUMN}`.",
            "warning",
        )


def chosen_genes(subject: Subject) -> Iterator[Block]:
    """Of each signature with few genes, unless an earlier one has them all."""
    training, shown = subject.result.sets[APPARENT].members, set[str]()
    outcome = training.patient_outcome
    for name, fit in subject.result.fits.items():
        if not fit.signature.pipeline.needs.expression:
            continue
        values = gene_values(fit.signature.pipeline, training).dropna(axis=1, how="all")
        if values.shape[1] > _MOST_GENES or shown.issuperset(values.columns):
            continue
        shown.update(values.columns)
        of = subject.of(name)
        table = gene_ratios(values, outcome)
        selected = fit.record.funnel[-1][1] < fit.record.funnel[0][1]
        selected |= bool(subject.results.plans[name].upstream)
        caveat = _CHOSEN_HERE if selected else "These are the locked model's training patients."
        if lacking := values.isna().any(axis=1).sum():
            caveat = (
                f"A gene's result leaves out the patients who have no value of it ({lacking:,} of "
                f"{len(values):,} lack one or more). {caveat}"
            )
        screens = [each for each in fit.record.of_kind(Screening) if each.kind == "univariable"]
        for screen in screens[-1:]:
            table = table.join(screen.table.set_axis(screen.features)["fdr"], on="gene")
        for stability in fit.record.of_kind(SelectionFrequencies)[-1:]:
            table = table.join(stability.table.set_axis(stability.features), on="gene")
        axis = f"{subject.ratio_title} per SD"
        marks = [Mark.ratio(row.gene, row) for row in records(table)]
        yield Figure(
            f"The genes {of}, one at a time",
            f"Unadjusted, with 95% intervals. {caveat}",
            partial(forest, {"": marks}, axis, ratios=True),
        )
        yield _gene_table(f"The genes {of}", axis, table, marks, caveat)
        if subject.has_time:
            panels = {}
            for gene in table["gene"]:
                known = values[gene].dropna()
                above = pd.Categorical(known > known.median())
                halves = outcome[values[gene].notna().to_numpy()].kaplan_meier(above)
                panels[gene] = "".join(map(words.p_is, halves.log_rank["p"])), halves.curves
            yield Figure(
                f"Survival by each gene {of}",
                f"Kaplan-Meier curves, with the log-rank test. {caveat}",
                partial(survival_grid, panels, subject.time_label),
            )


def _gene_table(
    title: str, axis: str, table: pd.DataFrame, marks: list[Mark], caveat: str
) -> Table:
    columns = {
        "Gene": table["gene"],
        "Patients": table["patients"].map("{:,}".format),
        f"{axis} (95% CI)": [mark.text for mark in marks],
    }
    columns["p"] = table["p"].map(words.p_value)
    if "fdr" in table:
        columns["FDR among all genes"] = table["fdr"].map(words.p_value)
    if "tier" in table:
        columns |= {"Selected in": table["frequency"].map("{:.0%}".format), "Tier": table["tier"]}
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(title, list(columns), rows, [caveat], table, folded=True)
