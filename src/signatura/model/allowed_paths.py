"""Keeps a model, which may be a stranger's, from naming files outside the new sheet's folder."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.load import portable
from signatura.problems import DamageError, InputError, Problem
from signatura.study.cohort import CohortSpec
from signatura.study.expression import ExpressionSpec
from signatura.study.images import PLACEHOLDER, cell_for
from signatura.text import normalise


def refuse_outside_paths(cohort: Cohort, stored: CohortSpec, allow: Iterable[str | Path]) -> None:
    """Refuses a `stored` pattern that leads out of the cohort's folder and those in `allow`.

    The user's own patterns are trusted, and so is a path that stands in her sheet.
    """
    folders = [Path(os.path.abspath(each)) for each in (cohort.folder, *allow)]  # noqa: PTH100
    derived = {normalise(name) for name, each in cohort.spec.variables.items() if each.source}
    for image, spec in cohort.spec.images.items():
        theirs = stored.images[image].paths.values() if image in stored.images else ()
        for pattern in set(spec.paths.values()).intersection(theirs):
            pieces = PLACEHOLDER.split(pattern)
            headers = [cohort.matching(name)[:1] for name in pieces[1::2]]
            if not all(headers):
                continue
            cells = cohort.cells[[header for [header] in headers]].to_numpy()
            holes = list(PLACEHOLDER.finditer(pattern))
            own_start = bool(headers) and not pieces[0] and normalise(headers[0][0]) not in derived
            for row in cells:
                pieces[1::2] = [cell_for(at, {at[1]: x}) for at, x in zip(holes, row, strict=True)]
                if all(pieces[1::2]) and _strays(pieces, own_start, folders):
                    raise InputError(
                        Problem(
                            f"The model looks for the image '{image}' at {''.join(pieces)}, "
                            f"outside the sheet's folder {folders[0]}.",
                            "If that is where your images are, give their folder with --allow.",
                            option="--allow",
                        )
                    )


def require_portable(spec: CohortSpec) -> None:
    """Refuses a model that names a sheet, a download, or expression in another folder."""
    given = spec.expression or ExpressionSpec()
    elsewhere = portable(given).file != given.file or PureWindowsPath(given.file or "").drive
    if spec.sheet or given.annotation or given.cdf or elsewhere:
        raise DamageError("it names a file outside the sheet's folder")


def _strays(pieces: Sequence[str], own_start: bool, folders: Sequence[Path]) -> bool:
    # A cell such as `/` or `.` stands for a missing value, and is no path of the user's.
    if own_start and any(sign.isalnum() for sign in pieces[1]):
        rest = PureWindowsPath("".join(["own", *pieces[2:]]))
        if ":" not in str(rest) and not any(part.startswith("..") for part in rest.parts):
            return False
    written = "".join(pieces).replace("\\", "/")
    # `..#1` would be read as a series in the folder `..`.
    ends = (os.path.normpath(folders[0] / each) for each in (written, written.rsplit("#", 1)[0]))
    return not all(any(map(Path(end).is_relative_to, folders)) for end in ends)
