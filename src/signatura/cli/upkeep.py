"""The commands that look after an editor and the cache."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from signatura.cli import show
from signatura.problems import InputError
from signatura.prose import count

SCHEMA = Path("study.schema.json")


def schema(
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")] = SCHEMA,
) -> None:
    """Write the study file's JSON Schema, for an editor.

    With it, an editor completes and checks the keys as you type.
    """
    from signatura.workflow.schema import study_schema

    if out.exists():
        raise InputError(f"{out} exists already. Remove it, or choose another name.")
    out.write_text(json.dumps(study_schema(), indent=1), encoding="utf-8")
    show.line(f"Wrote {out}. Make this the first line of a study file beside it:")
    show.line(f"# yaml-language-server: $schema={out.name}")


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete them, and no other file.")] = False,
) -> None:
    """Show or clear the work that is kept for resuming.

    These measurements and fits hold patient data.
    """
    from signatura.cache import LIMIT, cache_folder, cache_limit, cache_sizes, clear_cache

    if clear:
        clear_cache()
    namespaces = cache_sizes()
    show.line(f"The cache in {cache_folder()} " + ("holds:" if namespaces else "is empty."))
    for namespace, sizes in namespaces.items():
        show.line(f"  {namespace}: {count(len(sizes), 'file')}, {sum(sizes) / 1e6:,.1f} MB")
    show.line(f"Its limit is {cache_limit() / 1e9:g} GB, which {LIMIT} changes.")
