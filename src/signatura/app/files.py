"""The files and folders that the app offers, and how it names them."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from signatura.folders import given_folders, is_inside
from signatura.workflow.init.files import MOST_FILES, walk

STUDIES = (".yaml", ".yml")
MOST_LISTED = 300


def files_ending(*endings: str) -> list[Path]:
    """The files with these endings under the given folders, the shallowest first."""
    found = (path for folder in given_folders() for path in islice(walk(folder), MOST_FILES))
    wanted = {path for path in found if path.suffix.lower() in endings and is_inside(path)}
    return sorted(wanted, key=lambda path: (len(path.parts), path))[:MOST_LISTED]


def top_folders() -> list[Path]:
    """The given folders, and those right below them."""
    below = [path for each in given_folders() for path in sorted(each.glob("[!.]*/"))]
    return [*given_folders(), *below[:MOST_LISTED]]


def shown_path(path: Path) -> str:
    """The path as the app shows it, which starts at the given folder that holds it."""
    for folder in given_folders():
        with suppress(ValueError):
            return path.relative_to(folder.parent).as_posix()
    return str(path)
