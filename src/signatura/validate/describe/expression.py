"""Describes gene expression: its batches, and each chosen gene by itself."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from signatura.cohort.expression.samples import (
    Expression,
    shift_between,
    sketches,
    squared_distances,
)
from signatura.learn.preparers.combat import Combat
from signatura.learn.training import Training
from signatura.measure.blocks import ExpressionBlock
from signatura.measure.blocks.columns import CategoryColumn
from signatura.model.genes import GeneValues
from signatura.model.identity import printed_names
from signatura.model.pipeline import Pipeline
from signatura.outcomes import Outcome
from signatura.results.expression import Batches, ChosenGenes, ExpressionSamples, MedianSplit
from signatura.results.records import FitRecord, Screening, SelectionFrequencies
from signatura.stats.intervals import Z_95
from signatura.study.study import APPARENT
from signatura.validate.runs import FittedOutcome, Run

MOST_GENES = 30
"""A signature with more is not shown gene by gene."""
_PRONOUNCED = 0.25
"""The share of a principal component, between batches, from which the samples separate."""


def describe_samples(run: Run) -> ExpressionSamples | None:
    """Describes the samples of all cohorts, which no fit sees; None if the study has none."""
    if ExpressionBlock not in run.patients:
        return None
    expression = run.patients.block(ExpressionBlock).samples
    externals = {
        name: each.block(ExpressionBlock).samples
        for name, each in run.externals.items()
        if ExpressionBlock in each
    }
    shifts = {
        name: shift
        for name, each in externals.items()
        if (shift := shift_between(expression, each))
    }
    # One with other probes would leave none to draw.
    comparable = {
        name: each
        for name, each in {"Development": expression, **externals}.items()
        if not each.probes or expression.place.keys() & each.probes
    }
    steps = [step for plan in run.plans.values() for _, step in plan.preparers]
    combats = [step for step in steps if isinstance(step, Combat)]
    columns = run.patients.columns
    batch = (combats[0].batch if combats else None) or columns.centre
    batches = _batches(comparable, columns.categories.get(batch or ""))
    separate = len(batches.names) > len(comparable) and bool(batches.between.max() > _PRONOUNCED)
    return ExpressionSamples(
        summary=expression.summary,
        shifts=shifts,
        batches=batches,
        uncorrected=separate and not combats,
    )


def _batches(expressions: Mapping[str, Expression], column: CategoryColumn | None) -> Batches:
    """`column` divides the first cohort into batches. Each other cohort is one batch."""
    x = np.vstack(sketches(*expressions.values()))
    labels = [[name] * len(each.present) for name, each in expressions.items()]
    if column:
        labels[0] = [" ".join(map(column.shown, cell or ["unknown"])) for cell in column.cells]
    present = np.concatenate([each.present for each in expressions.values()])
    batch, names = pd.factorize(np.concatenate(labels)[present])

    edges = np.histogram_bin_edges(x, 60)
    densities = {
        str(name): np.histogram(x[batch == number], edges, density=True)[0]
        for number, name in enumerate(names)
    }
    x -= x.mean(axis=0)
    variances, axes = np.linalg.eigh(x @ x.T)
    axes, top = axes[:, :-3:-1], variances[:-3:-1].clip(min=0)
    sums = np.array([np.bincount(batch, axis) for axis in axes.T])
    distances = np.sqrt(squareform(squared_distances(x, x), checks=False).clip(min=0))
    tree = dendrogram(linkage(distances, "ward"), no_plot=True)
    components = pd.DataFrame(axes * np.sqrt(top), columns=["first", "second"]).assign(batch=batch)
    return Batches(
        names=list(densities),
        # In the sheet's order, each dot could be traced to its patient.
        components=components.sort_values("first", ignore_index=True),
        shares=top / variances.sum(),
        between=(sums**2 / np.bincount(batch)).sum(axis=1),
        links=np.dstack([tree["icoord"], tree["dcoord"]]),
        leaves=batch[tree["leaves"]],
        densities=pd.DataFrame(densities, (edges[1:] + edges[:-1]) / 2),
    )


def chosen_genes(result: FittedOutcome) -> dict[str, ChosenGenes]:
    """Analyses the genes of each signature that has few, unless an earlier one has them all."""
    training, shown = result.sets[APPARENT].rows, set[str]()
    outcome, found, columns = training.patient_outcome, {}, result.sets[APPARENT].cohort.columns
    for name, fit in result.fits.items():
        if ExpressionBlock not in fit.signature.pipeline.needs:
            continue
        values = gene_values(fit.signature.pipeline, training, columns).dropna(axis=1, how="all")
        if values.shape[1] > MOST_GENES or shown.issuperset(values.columns):
            continue
        shown.update(values.columns)
        ratios = _with_selection(gene_ratios(values, outcome), fit.record, columns)
        timed = list(ratios["gene"]) if outcome.has_time else []
        found[name] = ChosenGenes(
            ratios=ratios,
            patients=len(values),
            incomplete=int(values.isna().any(axis=1).sum()),
            survival={gene: _median_split(values[gene], outcome) for gene in timed},
        )
    return found


def _with_selection(
    ratios: pd.DataFrame, record: FitRecord, columns: Collection[str]
) -> pd.DataFrame:
    """Adds what the last univariable screen and the last stability selection found of each gene."""
    screens = [each for each in record.of_kind(Screening) if each.kind == "univariable"]
    for found in screens[-1:] + record.of_kind(SelectionFrequencies)[-1:]:
        table = found.table.filter(["fdr", "frequency", "tier"])
        ratios = ratios.join(table.set_axis(printed_names(found.features, columns)), on="gene")
    return ratios


def _median_split(values: "pd.Series[float]", outcome: Outcome) -> MedianSplit:
    known = values.dropna()
    above = pd.Categorical(known > known.median())
    halves = outcome[values.notna().to_numpy()].kaplan_meier(above)
    p = next(iter(halves.log_rank["p"]), None)
    return MedianSplit(halves.curves[["group", "time", "survival"]], p)


def gene_values(
    pipeline: Pipeline, training: Training, columns: Collection[str] = ()
) -> pd.DataFrame:
    """Returns each patient's values of the genes that a signature takes, as its scorer gets them.

    A value that was imputed is NaN: it says nothing of the gene.
    """
    patients = training.patients
    genes = {
        gene for each in pipeline.inputs if isinstance(each, GeneValues) for gene in each.outputs
    }
    features = pipeline.features(patients)
    features = features.columns(features.among(genes))
    measured = pipeline.raw_features(patients).taking(features.identities).values
    names = printed_names(features.identities, columns)
    rows = pd.DataFrame(features.values, columns=names).mask(np.isnan(measured))
    return rows.groupby(patients.owners).agg(patients.pooling)


def gene_ratios(values: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """Regresses the outcome on each gene alone, per SD, among the patients who have a value."""
    rows = []
    for gene, column in values.items():
        known = column.dropna()
        per_sd = known / known.std() if known.std() > 0 else known
        screen = outcome[column.notna().to_numpy()].screen(per_sd.to_numpy()[:, None])
        error = screen.standard_error[0] if np.isfinite(screen.standard_error[0]) else np.nan
        ratios = np.exp(screen.coefficient[0] + Z_95 * error * np.array([0, -1, 1]))
        rows.append((gene, len(known), *ratios, screen.p[0]))
    table = pd.DataFrame(rows, columns=["gene", "patients", "ratio", "low", "high", "p"])
    return table.sort_values("ratio", ascending=False, ignore_index=True)
