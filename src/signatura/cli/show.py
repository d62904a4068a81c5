"""What the commands print. Users' text is never taken for markup."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from signatura.validate.results import Results
    from signatura.workflow.check import Checked

_MOST_COLUMNS = 80
_MOST_WARNINGS = 10


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    return console


def line(text: str, style: str = "", stderr: bool = False) -> None:
    _console(stderr).print(text, style=style, soft_wrap=True)


def table(title: str, frame: pd.DataFrame) -> None:
    if frame.empty:
        return
    drawn = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
    for name, kind in frame.dtypes.items():
        drawn.add_column(
            str(name), justify="right" if kind.kind in "if" else "left", overflow="fold"
        )
    for row in frame.itertuples(index=False):
        drawn.add_row(*map(_cell, row))
    _console().print(drawn)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return (
            "" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        )
    return str(value)


def problems(messages: Sequence[str]) -> None:
    for message in messages:
        line(f"Error: {message}", "red", stderr=True)
    if len(messages) > 1:
        line(f"{len(messages)} problems.", stderr=True)


def warnings(messages: Sequence[str]) -> None:
    for message in messages:
        line(f"Warning: {message}", "yellow", stderr=True)


def checked(found: Checked) -> None:
    columns = found.columns
    if len(columns) > _MOST_COLUMNS:
        shown = columns.sort_values("used", ascending=False, kind="stable").head(_MOST_COLUMNS)
        table(f"How the columns were read ({_MOST_COLUMNS} of {len(columns):,})", shown)
        table("All columns", columns["reading"].value_counts().head(10).reset_index())
    else:
        table("How the columns were read", columns)
    table("Left out", found.exclusions)
    table("Outcomes", found.outcomes)
    table("Images", found.images)
    warnings(found.warnings)
    for advice in found.advice:
        line(advice)
    if found.ok:
        line(f"No problems. The study needs {found.fits:,} fits.", "green")


def results(found: Results, folder: Path) -> None:
    warnings(found.warnings[:_MOST_WARNINGS])
    if (more := len(found.warnings) - _MOST_WARNINGS) > 0:
        line(f"{more} more warnings are in {folder / 'patients' / 'warnings.txt'}", stderr=True)
    for outcome, rows in found.headlines.groupby("outcome", sort=False):
        texts = rows.assign(text=list(map(interval, rows["value"], rows["low"], rows["high"])))
        wide = texts.pivot(index="signature", columns="set", values="text")
        result = found.outcomes[str(outcome)]
        apparent, *validated = result.sets
        wide = wide.reindex(index=rows["signature"].unique(), columns=[*validated, apparent])
        metric = {"auc": "AUC", "c_index": "C-index"}[rows["metric"].iloc[0]]
        table(f"{outcome}: {metric} (95% interval)", wide.fillna("not scorable").reset_index())
        for name in result.fits:
            if failed := sum(name in split.failures for split in result.resamples):
                warnings([f"{name} failed in {failed} of {len(result.resamples)} splits."])
    line(f"Report: {folder / 'report.html'}\nModel:  {folder / 'model'}")


def interval(value: float, low: float, high: float) -> str:
    if math.isnan(value):
        return "not estimable"
    return f"{value:.3f}" + ("" if math.isnan(low) else f" ({low:.3f} to {high:.3f})")


def predictions(scored: pd.DataFrame, file: Path) -> None:
    warnings(scored.attrs["warnings"])
    unscored = scored[scored["score"].isna()].groupby(["signature", "flags"])["id"].nunique()
    warnings(
        [f"{row[0]} is {row[1]} ({row[2]} patients)." for row in unscored.reset_index().to_numpy()]
    )
    if flagged := scored.loc[scored["score"].notna() & (scored["flags"] != ""), "id"].nunique():
        warnings([f"{flagged} patients have imputed or unusual values: see the column `flags`."])
    line(f"Scored {scored.loc[scored['score'].notna(), 'id'].nunique()} patients: {file}")
