"""Reads a study's `cohort` and `outcomes` into a `Cohort`."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from signatura.arrays import Ints
from signatura.cohort.cohort import Cohort, Column
from signatura.cohort.grids import frame_grid, read_grids
from signatura.cohort.images.blank import has_blank_mask
from signatura.cohort.joining import identifiers, join, renamed, renamed_by_alias
from signatura.cohort.outcomes import read_outcome
from signatura.cohort.parsed import Values
from signatura.cohort.selection import KeptRows
from signatura.cohort.sheets import Sheet, find_sheet
from signatura.cohort.variables import Variables
from signatura.problems import Findings, InputError, did_you_mean, listing
from signatura.study.cohort import CohortSpec, ColumnType, Keep
from signatura.study.outcomes import OutcomeSpec
from signatura.text import Headers, is_missing, meaning, natural_order, normalise

MANY_ROWS = 20
"""Fewer rows than this may all be in one band by chance."""


def load_cohort(
    spec: CohortSpec,
    outcomes: Mapping[str, OutcomeSpec],
    folder: Path,
    findings: Findings,
    *,
    used: Collection[str] = (),
    spec_reused: bool = False,
    frame: pd.DataFrame | None = None,
    eligible: Keep | None = None,
) -> Cohort:
    """Reads, joins and filters the sheets, whose paths are relative to `folder`.

    Problems go to `findings`, and an outcome that has one is left out. An `InputError` is raised
    only if no rows can be read.

    Args:
        used: Names or patterns of further columns in which an unreadable cell is an error.
        spec_reused: The spec was written for another sheet, so what it says of absent columns is
            skipped.
        frame: A table to read in place of the sheets.
        eligible: The `keep` rules of a locked model.
    """
    paths = [folder / sheet.replace("\\", "/") for sheet in spec.sheet]
    id_columns = [spec.id, *filter(None, [spec.patient])]
    in_paths = [name for image in spec.images.values() for name in image.columns]
    names = [*id_columns, *spec.columns, *used, *in_paths]
    names += [name for outcome in outcomes.values() for name in (*outcome.columns, *outcome.keep)]
    sheets = _read_sheets(spec, paths, frame, names, findings, spec_reused=spec_reused)
    may_repeat = spec.patient is not None and (
        spec_reused or normalise(spec.patient) == normalise(spec.id)
    )
    joined = join(sheets, spec.id, findings, may_repeat=may_repeat)
    variables = Variables(joined, spec, names, _forced_types(spec, outcomes), findings)
    _declare(variables, spec, spec_reused=spec_reused)
    spec = _without_absent(
        spec, variables, may_lack_centre=spec_reused, may_lack_patient=spec_reused and not outcomes
    )

    id_columns = [variables.find(name) for name in id_columns if variables.has(name)]
    variables.cells[id_columns[-1]] = patients = identifiers(variables.cells[id_columns[-1]])
    kept = KeptRows(variables, patients, _row_order(variables, patients), spec_reused)
    kept.keep(spec.keep, id_columns)
    ineligible = kept.keep_eligible(eligible or {})
    if outcomes:  # A new patient is never left out silently: her empty mask is refused.
        _leave_out_without_lesion(kept, spec, paths[0].parent if frame is None else folder)
    rows = kept.rows
    _check_patients(variables, id_columns[-1], rows)

    for pattern in [*used, *spec.geometry_columns, *filter(None, [spec.centre])]:
        for name in variables.headers.matching(pattern):
            variables.require(name, rows)
    _check_bands(variables, rows, spec_reused=spec_reused)
    for name in filter(variables.has, in_paths):
        variables.require_unique(variables.find(name))
    read = {name: read_outcome(name, each, kept, id_columns) for name, each in outcomes.items()}
    columns = {name: _column(variables, name, rows) for name in variables.cells}
    cells = np.array(list(variables.cells.values()), dtype=object).T[rows]
    return Cohort(
        spec=spec,
        folder=paths[0].parent if frame is None else folder,
        ids=tuple(variables.ids[row] for row in rows),
        patients=tuple(patients[row] for row in rows),
        cells=pd.DataFrame(cells, columns=list(variables.cells), dtype=object),
        table=pd.DataFrame({name: values for name, (_, values) in columns.items()}),
        columns={name: column for name, (column, _) in columns.items()},
        exclusions=(*joined.exclusions, *kept.exclusions),
        outcomes={name: outcome for name, outcome in read.items() if outcome is not None},
        ineligible=ineligible,
    )


def _read_sheets(
    spec: CohortSpec,
    paths: list[Path],
    frame: pd.DataFrame | None,
    names: list[str],
    findings: Findings,
    *,
    spec_reused: bool,
) -> list[Sheet]:
    key = [
        spec.id,
        *(old for old, new in spec.rename.items() if normalise(new) == normalise(spec.id)),
    ]
    sheets, unread = [], Findings()
    if frame is not None:
        sheets.append(find_sheet([frame_grid(frame)], "the DataFrame", key, findings))
    elif not paths:
        raise InputError(
            "the cohort has none. Give a CSV or Excel file.",
            heading="sheet",
            place=("cohort", "sheet"),
        )
    for path in paths if frame is None else ():
        with unread.collecting():
            sheets.append(find_sheet(read_grids(path, spec.encoding), path.name, key, findings))
    unread.raise_errors()
    sheets = [renamed_by_alias(sheet, [*names, *spec.rename]) for sheet in sheets]
    known = [name for sheet in sheets for name in sheet.columns]
    headers = Headers(known)
    for old in spec.rename:
        if not (spec_reused or headers.named(old)):
            problem = f"no sheet has a column '{old}'. {did_you_mean(old, known)}"
            findings.error(problem, "rename", place=("cohort", "rename"))
    return [renamed(sheet, spec.rename) for sheet in sheets]


def _declare(variables: Variables, spec: CohortSpec, *, spec_reused: bool) -> None:
    for name in sorted(spec.variables, key=lambda name: len(spec.sources(name))):
        variable = spec.variables[name]
        if spec_reused and not variables.has(variable.source or name):
            if variables.has(name):  # The sheet gives the derived column itself.
                variables.declare(name, variable.model_copy(update={"source": None}))
            continue
        with variables.findings.collecting(
            f"variables.{name}", place=("cohort", "variables", name)
        ):
            if variable.source and variables.has(name) and not spec_reused:
                raise InputError("the sheet has such a column already. Choose another name.")
            variables.declare(name, variable)
            _check_missing(variable.missing, variables.cells[variables.find(name)])
            if variable.reference and not (variable.levels or spec_reused):
                variables.require_values(variables.find(name), [variable.reference], all_occur=True)


def _check_missing(missing: Sequence[str], cells: Sequence[str]) -> None:
    """Refuses `missing: 99, 999`, which is one text to YAML and so would match neither code."""
    held = set(map(meaning, set(cells))) if missing else set()
    for value in missing:
        parts = re.split(r" *[,，、;；] *", value)
        if meaning(value) not in held and held.intersection(map(meaning, filter(None, parts))):
            raise InputError(
                f"`missing` has the one value '{value}'. Write several as [{', '.join(parts)}]."
            )


def _without_absent(
    spec: CohortSpec, variables: Variables, *, may_lack_centre: bool, may_lack_patient: bool
) -> CohortSpec:
    """Returns the spec with `patient` and `centre` spelt as in the table, or cleared if absent."""
    found: dict[str, str | None] = {}
    for key, name, may_lack in (
        ("patient", spec.patient, may_lack_patient),
        ("centre", spec.centre, may_lack_centre),
    ):
        found[key] = None
        if name and (variables.has(name) or not may_lack):
            with variables.findings.collecting(key, place=("cohort", key)):
                found[key] = variables.find(name)
    return spec.model_copy(update=found)


def _leave_out_without_lesion(kept: KeptRows, spec: CohortSpec, folder: Path) -> None:
    variables = kept.variables
    for name, image in spec.images.items():
        if image.empty_mask == "leave_out" and all(map(variables.has, image.columns)):
            columns = {each: variables.cells[variables.find(each)] for each in image.columns}
            blank = np.zeros(len(variables.ids), bool)
            for row in kept.rows:
                cells = {each: column[row] for each, column in columns.items()}
                blank[row] = has_blank_mask(image, cells, folder)
            if blank[kept.rows].all():
                raise InputError("all its masks are empty, so no row is left.", image=name)
            kept.leave_out(blank, f"no lesion was seen on the image '{name}'")


def _row_order(variables: Variables, patients: Sequence[str]) -> Ints:
    ids = variables.ids
    # Rows that share an ID are told apart by their cells.
    ties = list(variables.cells.values()) if len(set(ids)) < len(ids) else []
    keys = [
        (natural_order(patient), natural_order(each), cells)
        for patient, each, *cells in zip(patients, ids, *ties, strict=True)
    ]
    return np.array(sorted(range(len(ids)), key=keys.__getitem__), dtype=np.int64)


def _check_patients(variables: Variables, name: str, rows: Ints) -> None:
    variables.require_unique(name)
    ids, patients = variables.ids, variables.cells[name]
    if nameless := [ids[r] for r in rows if patients[r] != ids[r] and is_missing(patients[r])]:
        lacks = (
            f"names no patient for {listing(nameless)}. Fill it in, so that no patient is used for "
            "both training and testing."
        )
        variables.findings.error(variables.problem(name, lacks))
    owner = {ids[row]: patients[row] for row in rows}
    if shared := {ids[row]: None for row in rows if owner[ids[row]] != patients[row]}:
        variables.findings.error(
            variables.problem(name, f"gives several patients for {listing(shared)}. Correct it.")
        )


def _check_bands(variables: Variables, rows: Ints, *, spec_reused: bool) -> None:
    """Reports `cuts` that divide nobody. In a later sheet that can be true, so it only warns."""
    for name, cells in variables.cells.items():
        variable = variables.spec(name)
        bands = [cells[row] for row in rows if cells[row]] if variable.cuts else []
        if variable.source and len(bands) >= MANY_ROWS and len(set(bands)) == 1:
            report = variables.findings.warn if spec_reused else variables.findings.error
            report(
                f"every value of '{variable.source}' is in the band '{bands[0]}' of '{name}'. Are "
                "the `cuts` in the unit of that column?",
                place=("cohort", "variables", name),
            )


def _forced_types(spec: CohortSpec, outcomes: Mapping[str, OutcomeSpec]) -> dict[str, ColumnType]:
    """Returns the types that follow from the roles of columns, such as a date for `start`."""
    types: dict[str | None, ColumnType] = dict.fromkeys(spec.geometry_columns, "number")
    types |= dict.fromkeys(spec.box_columns, "quantity")
    for outcome in (part for each in outcomes.values() for part in (each, *each.parts.values())):
        types |= dict.fromkeys([outcome.start, outcome.last_seen, *outcome.events], "date")
        types[outcome.time] = "number"
    types |= dict.fromkeys([spec.id, spec.patient, spec.centre], "category")
    return {name: each for name, each in types.items() if name}


def _column(variables: Variables, name: str, rows: Ints) -> tuple[Column, Values]:
    parsed, variable = variables.read(name), variables.spec(name)
    values, words = parsed.values[rows], parsed.words
    if isinstance(values, pd.Categorical) and not variable.levels:
        values = values.remove_unused_categories()
    if variable.source and variable.limits:
        words = f"whether {variable.source} is {variable.words}: {words}"
    elif variable.source and variable.cuts:
        cuts = listing(f"{cut:.15g}" for cut in variable.cuts)
        words = f"{variable.source} cut at {cuts} (a cut is in the {variable.at_cut} band): {words}"
    if parsed.odd:
        cells = variables.recoded(name)
        odd = sum(cells[row] in parsed.odd for row in rows)
        words += f"; {odd} could not be read" if odd else ""
    reference = variable.reference or next(iter(variable.levels), None)
    label = variable.label or name
    return Column(name, parsed.kind, label, words, reference, parsed.type, parsed.yes_no), values
