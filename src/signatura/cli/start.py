"""The commands that a study starts from: `init` and `app`."""

from pathlib import Path
from typing import Annotated

import typer

import signatura
from signatura.cli import show
from signatura.cli.commands import app
from signatura.extras import require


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


@app.command("app")
def browser_app(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(help="The only folders that it may read.", show_default="this one"),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1.", show_default="any free one")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the link in the browser.")] = True,
) -> None:
    """Do a whole study in the browser. No data leaves this computer."""
    require("flask", "psutil", "waitress")
    from signatura.app.server import serve

    def announce(link: str) -> None:
        show.line(f"{link}\nSignatura works while this window is open. Ctrl-C ends it.")

    serve(folders or [Path()], port, browser, announce)
