"""Describes the samples of gene expression, and how far they separate by batch."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from signatura.cohort.expression.samples import (
    Expression,
    shared_probe_values,
    shift_between,
    squared_distances,
)
from signatura.learn.preparers.combat import Combat
from signatura.measure.blocks import ExpressionBlock
from signatura.measure.blocks.columns import CategoryColumn
from signatura.results.expression import Batches, ExpressionSamples
from signatura.validate.runs import Run

_PRONOUNCED = 0.25
"""The share of a principal component, between batches, from which the samples separate."""


def describe_samples(run: Run) -> ExpressionSamples | None:
    """Describes the samples of all cohorts, which no fit sees; None if the study has none."""
    if ExpressionBlock not in run.dataset:
        return None
    expression = run.dataset.block(ExpressionBlock).samples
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
    columns = run.dataset.columns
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
    """Compares the batches. `column` gives those of the first cohort. Each other cohort is one."""
    x = np.vstack(shared_probe_values(*expressions.values()))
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
