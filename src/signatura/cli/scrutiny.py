"""The commands that put a result to the test: `audit` and `validate`."""

from pathlib import Path
from typing import Annotated

import typer

import signatura
from signatura.cli import show
from signatura.cli.commands import Allow, Cluster, Jobs, Study, app

Out = Annotated[Path, typer.Option(help="Folder for the report and its tables.")]


@app.command()
def audit(
    study: Study,
    out: Out,
    shuffles: Annotated[int, typer.Option(min=1, help="The least p is 1 / (this + 1).")] = 99,
    repeats: Annotated[
        int | None,
        typer.Option(min=1, max=200, help="Of cross-validation.", show_default="the study's"),
    ] = None,
    confounder: Annotated[
        list[str] | None, typer.Option(help="A further column to test as a confounder.")
    ] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Test a study against shuffled outcomes, the usual shortcuts and confounders."""
    with signatura.on_cluster(cluster):
        found = signatura.audit(
            study,
            out,
            shuffles=shuffles,
            repeats=repeats,
            confounders=confounder or (),
            jobs=jobs,
            announce=show.line,
        )
    chance = found.chance[["outcome", "signature", "value", "mean", "p"]]
    show.table("Against chance", chance.rename(columns={"value": "real", "mean": "shuffled"}))
    wrong = found.shortcuts.rename(columns=lambda name: name.replace("wrong", "WRONG"))
    show.table("What shortcuts would have claimed: WRONG on purpose, never to be quoted", wrong)
    alone = found.confounders.drop_duplicates(["outcome", "confounder"])
    figures = list(map(show.interval, alone["alone"], alone["alone_low"], alone["alone_high"]))
    show.table("Confounders", alone[["outcome", "confounder"]].assign(alone=figures))
    show.line(f"Report: {out / 'report.html'}")


@app.command()
def validate(
    model: Annotated[Path, typer.Argument(help="The `model` folder of a run.")],
    sheet: Annotated[list[Path], typer.Option(help="Your patients. Repeat to join sheets.")],
    out: Out,
    settings: Annotated[
        Path | None, typer.Option(help="A YAML file that says how your sheet differs.")
    ] = None,
    expression: Annotated[Path | None, typer.Option(help="Their gene expression.")] = None,
    allow: Allow = None,
    recalibrate: Annotated[
        bool, typer.Option("--recalibrate", help="Also write a model with risks fitted to them.")
    ] = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Validate another hospital's model on your own patients and their outcomes."""
    with signatura.on_cluster(cluster):
        found = signatura.validate_model(
            model,
            sheet,
            out,
            settings=settings,
            expression=expression,
            allow=allow or (),
            recalibrate=recalibrate,
            jobs=jobs,
        )
    show.warnings(found.warnings)
    for outcome, result in found.outcomes.items():
        for name, lacking in next(iter(result.sets.values())).not_scorable.items():
            show.warnings([f"{name} for {outcome} is not scorable: the sheet lacks {lacking}."])
    rows = found.headlines
    figures = list(map(show.interval, rows["value"], rows["low"], rows["high"]))
    table = rows[["outcome", "signature", "metric"]].assign(**{"value (95% interval)": figures})
    show.table(f"Model {found.model.fingerprint}", table)
    show.line(f"Report: {out / 'report.html'}")
    if recalibrate:
        show.line(f"New model, not yet validated: {out / 'recalibrated-model'}")
