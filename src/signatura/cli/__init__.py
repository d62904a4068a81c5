"""The command line: a thin front over the Python API."""

from signatura.cli import scrutiny  # noqa: F401 (adds its commands)
from signatura.cli.commands import main

__all__ = ["main"]
