"""The command line: a thin front over the Python API."""

from signatura.cli import schema, scrutiny, start  # noqa: F401 (they add their commands)
from signatura.cli.commands import main

__all__ = ["main"]
