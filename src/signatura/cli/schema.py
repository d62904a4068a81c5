"""The command `schema`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from signatura.cli import show
from signatura.cli.commands import app
from signatura.problems import InputError


@app.command()
def schema(
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("study.schema.json"),
) -> None:
    """Write the study file's JSON Schema, with which an editor completes and checks keys."""
    from signatura.workflow.schema import study_schema

    if out.exists():
        raise InputError(f"{out} exists already. Remove it, or choose another name.")
    out.write_text(json.dumps(study_schema(), indent=1), encoding="utf-8")
    show.line(f"Wrote {out}. Make this the first line of a study file beside it:")
    show.line(f"# yaml-language-server: $schema={out.name}")
