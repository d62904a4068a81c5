"""The commands that a study starts from: `init` and `app`."""

from pathlib import Path
from typing import Annotated

import typer

import signatura
from signatura.cli import show
from signatura.cli.commands import app


@app.command()
def init(
    sheet: Annotated[list[Path], typer.Argument(help="The patients. Several sheets are joined.")],
    recipe: Annotated[str, typer.Option(help="The method to start from.")] = "basic",
    out: Annotated[Path, typer.Option(help="The study file to write.")] = Path("study.yaml"),
    files: Annotated[
        Path | None, typer.Option(help="The folder of the images.", show_default="the sheet's")
    ] = None,
) -> None:
    """Write a study file from a sheet's real columns and the files beside it."""
    questions = signatura.init(sheet, out, recipe=recipe, files=files)
    show.line(f"Wrote {out}. Its outcomes, predictors and images are proposals: read them.")
    for question in questions:
        show.line(f"  {question}", "yellow")
    first = "Replace each DECIDE with your answer, then" if questions else "Then"
    show.line(f'{first} run: signatura check "{out}"')
