"""Restricts a process and its child processes to the folders in `SIGNATURA_FOLDERS`."""

import os
from pathlib import Path

from signatura.problems import InputError, listing

VARIABLE = "SIGNATURA_FOLDERS"


class OutsideError(InputError):
    pass


def given_folders() -> list[Path]:
    """Returns the allowed folders, or an empty list if there is no restriction."""
    return [Path(each).resolve() for each in os.environ.get(VARIABLE, "").split(os.pathsep) if each]


def is_inside(path: Path) -> bool:
    if not (folders := given_folders()):
        return True
    # Windows would log on to another computer merely to resolve a path there.
    if "\0" in str(path) or path.absolute().drive.lower() not in {f.drive.lower() for f in folders}:
        return False
    return any(map(Path(os.path.realpath(path)).is_relative_to, folders))


def inside(path: Path) -> Path:
    """Returns `path`, or raises `OutsideError` if it or a link in it leaves the allowed folders."""
    if not is_inside(path):
        raise OutsideError(
            f"{path} leads outside {listing(given_folders())}. Move it there, or start the app "
            "with its folder too."
        )
    return path
