"""What the steps of a fit recorded. A new named table needs a function and a line in `SHOWN`."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import takewhile

import pandas as pd

from signatura.learn.record import Fit
from signatura.report import words
from signatura.report.figures.features import penalty
from signatura.report.outline import Block, Figure, Table
from signatura.report.sections import networks
from signatura.report.sections.habitats import habitat_centres, habitat_counts
from signatura.report.sections.selectors import counts, stability, votes
from signatura.report.subject import Subject, first, records
from signatura.validate.explain.features import selection_table


def _penalty(subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    validation = tables["penalty_validation"]
    chosen = first(validation[validation["chosen"]])
    dotted = "Dotted: the least loss, or one standard error from it. "
    dotted = "" if chosen.minimum and chosen.one_se else dotted
    return Figure(
        f"Penalty {of}",
        f"The dashed line is the chosen λ of {words.significant(chosen.penalty)}, which keeps "
        f"{words.count(chosen.features, 'feature')}. {dotted}Bars are standard errors.",
        partial(penalty, validation, tables["penalty_path"]),
    )


def search(subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    table = tables["search"].sort_values("concordance", ascending=False, kind="stable")
    settings = table.drop(columns=["concordance", "chosen"])
    rows = [
        [*map(str, values), words.number(figure)]
        for values, figure in zip(records(settings), table["concordance"], strict=True)
    ]
    header = [*map(words.title, settings.columns), subject.metric]
    note = "The first row was chosen. These figures of inner folds served to tune, and are no test."
    return Table(f"Random search {of}", header, rows, [note], table, 0, folded=True)


def _screen(step: str, subject: Subject, of: str, fit: Fit) -> Block:
    table = selection_table(step, fit)
    ratio, tested = table.attrs.get("ratio"), not table["imputed"].all()
    lines = []
    for row in records(table):
        line = {"Variable": subject.feature_label(row.variable)}
        if ratio and tested:
            shown = "–" if row.imputed else words.ratio(row.ratio, row.low, row.high)
            line[f"{words.capital(ratio)} (95% CI)"] = shown
        if tested:
            line["p"] = words.p_value(row.p)
        if ratio and not table["imputed"].any():
            line["FDR"] = words.p_value(row.fdr)
        lines.append(line | {"Kept": "yes" if row.kept else "no"})
    notes = ["These p-values served to select, and test nothing."] if tested else []
    if ratio and tested:
        notes.append("A ratio is for one unit more; a category of several levels has none.")
    if table["imputed"].any():
        notes.append(
            "Selection filled each gap with one value. No ratio or p that rests on such values is "
            "valid, so those are left out. The rows are in the order of the p-values that it used."
        )
    title = f"{words.capital(step)} selection {of}"
    return Table.of(title, lines, notes, table, most=30, folded=True)


_SCREENS = ("univariable", "multivariable")
SHOWN: dict[str, Callable[[Subject, str, Mapping[str, pd.DataFrame]], Block]] = {
    "penalty_path": _penalty,
    "habitat_counts": habitat_counts,
    "habitat_centres": habitat_centres,
    "rfe_counts": partial(counts, "RFE"),
    "mrmr_counts": partial(counts, "mRMR"),
    "vote": votes,
    "backbones": networks.backbones,
    "learning_curves": networks.learning_curves,
    "grad_cam": networks.grad_cam,
    "stability": stability,
    "search": search,
}


def recorded(subject: Subject, of: str, fit: Fit) -> Iterator[Block]:
    """In the order of the steps. `of` ends a title, as in `of radiomics for pfs`.

    A step that several signatures share is shown with the first of them.
    """
    tables = fit.record.tables
    everyones = [each.record.tables for each in subject.result.fits.values()]
    earlier = list(takewhile(lambda each: each is not tables, everyones))
    for name, table in tables.items():
        if any(name in each and table.equals(each[name]) for each in earlier):
            continue
        if name in _SCREENS:
            yield _screen(name, subject, of, fit)
        elif name in SHOWN:
            yield SHOWN[name](subject, of, tables)
