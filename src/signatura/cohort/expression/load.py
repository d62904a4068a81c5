"""From a cohort's `expression` settings to a row of values for each of its rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Bools, Floats, Ints
from signatura.cache import digest
from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.affymetrix import read_cdf, read_cel
from signatura.cohort.expression.annotation import annotate, gene_of
from signatura.cohort.expression.assay import (
    HIGHEST_LOG,
    LOOKS,
    TREATMENTS,
    Assay,
    Chip,
    LogTransform,
    apparent_scale,
)
from signatura.cohort.expression.barcodes import Barcode
from signatura.cohort.expression.geo import ACCESSION, on_disk
from signatura.cohort.expression.matching import Match, Samples
from signatura.cohort.expression.matrix import Matrix, read_matrix
from signatura.cohort.expression.names import numbered, without_dates
from signatura.cohort.expression.samples import Expression
from signatura.cohort.expression.strays import without_strays
from signatura.cohort.files import reading
from signatura.cohort.grids import split_tab
from signatura.cohort.joining import identifiers
from signatura.folders import inside
from signatura.parallel import map_tasks
from signatura.problems import Findings, InputError, listing
from signatura.stats.rma import correct_background
from signatura.study.expression import ExpressionSpec, Scale

_CEL = re.compile(r"(?!\._).*\.cel(\.gz)?", re.IGNORECASE)  # macOS leaves `._` files beside them.
PLACE = ("cohort", "expression")
_MISSING_CODES = (-99, -999, -9999)


@dataclass(frozen=True, eq=False)
class _Read:
    assay: Assay
    probes: list[str]
    values: tuple[NDArray[Any], ...]
    """An array for each row of the cohort, which is NaN where it has no sample."""
    match: Match
    symbols: list[str] = field(default_factory=list)
    platform: str = ""
    sizes: Ints = field(default_factory=lambda: np.zeros(0, dtype=int))


def has_expression(cohort: Cohort) -> bool:
    file = cohort.spec.expression and cohort.spec.expression.file
    return bool(file and (ACCESSION.fullmatch(file.upper()) or _exists(_path(cohort, file))))


def find_given(file: str | Path) -> str:
    """Returns the absolute path of a file or GEO accession that a user gives for scoring."""
    if not _exists(path := on_disk(Path(file))):
        raise InputError(f"{file}: there is no such file or folder. Correct the path.")
    return str(path.absolute())


def portable(spec: ExpressionSpec) -> ExpressionSpec:
    """Returns the settings as a model stores them, with no local folder and no GEO accession."""
    path = PureWindowsPath(spec.file or "")
    if ACCESSION.fullmatch(path.name.upper()):
        return spec.at(None)
    return spec.at(path.name) if path.root or ".." in path.parts else spec


def load_expression(
    cohort: Cohort, findings: Findings, jobs: int | None, like: Assay | None = None
) -> Expression:
    """Loads a cohort's expression. For an external cohort, `like` is the development assay."""
    spec = cohort.spec.expression
    if spec is None or spec.file is None:
        raise InputError("the cohort has none. Add `expression: {file: ...}` to it.")
    path, samples = _path(cohort, spec.file), _samples(cohort, spec, optional=like is not None)
    raw = path.is_dir() or bool(_CEL.fullmatch(path.name))
    kinds = ("a matrix", "CEL files")
    if like is not None and raw != isinstance(like, Chip):
        raise InputError(
            f"{path.name}: the model was developed on {kinds[not raw]}, so it cannot score "
            f"{kinds[raw]}, whose values would be on another scale. Give {kinds[not raw]}."
        )
    if like is None and (spec.scale if raw else spec.cdf):
        idle = "scale" if raw else "cdf"
        findings.warn(
            f"`{idle}` has no effect on {kinds[raw]}. Delete it.", "expression", place=PLACE
        )
    if raw:
        cdf = _path(cohort, spec.cdf) if spec.cdf else None
        read = _read_arrays(path, samples, cdf, like, findings, jobs)
    else:
        transform, matrix = _read_matrix(on_disk(path), samples, cohort, spec, like, findings)
        values = _moved_into_rows(matrix.values)
        read = _Read(
            transform, matrix.probes, values, matrix.match, matrix.symbols, matrix.platform
        )
    present = _present(read.values)
    if absent := list(compress(cohort.ids, ~present)):
        warning = f"{path.name} has no sample for {listing(absent)}. Their genes are imputed."
        findings.warn(" ".join(filter(None, [warning, read.match.unmatched()])))
    _warn_of_shared_patients(cohort, samples, findings)

    probes = numbered(read.probes)
    genes = _genes(read, cohort, spec, findings) if like is None else []
    meaning = digest(read.assay, read.sizes, repr([probes, genes]))
    digests = tuple(digest(meaning, row) if present[i] else "" for i, row in enumerate(read.values))
    return Expression(read.values, tuple(probes), tuple(genes), read.sizes, read.assay, digests)


def _present(values: Iterable[NDArray[Any]]) -> Bools:
    return np.array([not np.isnan(row).all() for row in values])


def _exists(path: Path) -> bool:
    return split_tab(path)[0].exists()


def _path(cohort: Cohort, name: str) -> Path:
    path = cohort.folder / name.replace("\\", "/")
    inside(split_tab(path)[0])
    return inside(path)


def _samples(cohort: Cohort, spec: ExpressionSpec, *, optional: bool) -> Samples:
    left_out = [each for exclusion in cohort.exclusions for each in exclusion.ids]
    if spec.sample and (cohort.matching(spec.sample) or not optional):
        names = identifiers(cohort.cells[cohort.header(spec.sample)].tolist())
        return Samples(names, spec.sample, left_out)
    return Samples(cohort.ids, cohort.spec.id, left_out)


def _warn_of_shared_patients(cohort: Cohort, samples: Samples, findings: Findings) -> None:
    owners: dict[str, set[str]] = {}
    for name, patient in zip(samples.names, cohort.patients, strict=True):
        if barcode := Barcode.of(name):
            owners.setdefault(barcode.patient.upper(), set()).add(patient)
    if shared := [patient for patient, each in owners.items() if len(each) > 1]:
        findings.warn(
            f"several rows are samples of {listing(shared, 3)}, and count as different patients. "
            "Name their column as the cohort's `patient`, or `keep` one of each.",
            "expression",
            place=PLACE,
        )


def _read_matrix(
    file: Path,
    samples: Samples,
    cohort: Cohort,
    spec: ExpressionSpec,
    like: Assay | None,
    findings: Findings,
) -> tuple[LogTransform, Matrix]:
    like = like if isinstance(like, LogTransform) else None
    matrix = read_matrix(
        file, samples, findings, like.library if like else (), cohort.spec.encoding
    )
    if like is None:
        _refuse_impossible(matrix, file.name, spec.scale)
    for row in matrix.values:
        row[np.isinf(row)] = np.nan
    genes = without_strays(matrix, cohort, findings, scoring=like is not None)
    if like is None:  # A model chooses for itself: its gene MET may be named like an outcome here.
        matrix = genes
    rows = zip(samples.names, genes.values, strict=True)
    if not (given := dict(compress(rows, _present(genes.values)))):
        raise InputError(f"{file.name} has no values for these samples. Check the file.")

    stated = spec.scale or (like.scale if like and like.stated else None)
    look = apparent_scale(
        given, file.name, like.look if like and spec.scale is None else None, stated
    )
    probes = numbered(matrix.probes)
    if like and spec.scale in (None, like.scale):
        scaling = like
        if spec.scale is None:
            like.require(look, file.name)
    else:
        scaling = LogTransform.choose(look, spec.scale, probes)
        if spec.scale is None and scaling.scale != "log":
            findings.warn(
                f"{file.name} seems to hold {LOOKS[look]}, which are {TREATMENTS[scaling.scale]}. "
                "State `scale` (log, linear or counts) to confirm or change that."
            )
        elif spec.scale == "log" and look in ("linear", "counts"):
            findings.warn(f"{file.name} seems to hold {LOOKS[look]}, but its `scale` says log.")
    scaling.take_logs(matrix.values, probes, file.name)
    return scaling, matrix


def _moved_into_rows(table: Floats) -> tuple[Floats, ...]:
    """Moves each row into an array of its own, and shrinks the table meanwhile to save memory.

    The table is destroyed, so no other array may be a view of it.
    """
    table, rows = np.require(table, requirements=["C", "OWNDATA"]), []
    while len(table):
        rows.append(table[-1].copy())
        table.resize((len(table) - 1, table.shape[1]), refcheck=False)
    return tuple(reversed(rows))


def _refuse_impossible(matrix: Matrix, file: str, scale: Scale | None) -> None:
    """Refuses infinite values, codes for missing such as -99, and negative counts."""
    lows, highs = np.fmin.reduce(matrix.values), np.fmax.reduce(matrix.values)
    if infinite := list(compress(matrix.probes, np.isinf(lows) | np.isinf(highs))):
        raise InputError(
            f"{file} has infinite values for {listing(infinite, 3)}, such as the logarithm of zero "
            "gives. Give the values before the logarithm, or log2(1 + value), or empty the cells."
        )
    logged = scale == "log" or (scale is None and not (highs > HIGHEST_LOG).any())
    if logged and (coded := list(compress(matrix.probes, np.isin(lows, _MISSING_CODES)))):
        raise InputError(
            f"{file} has -99, -999 or -9999 among the values of {listing(coded, 3)}. If that means "
            "missing, empty those cells."
        )
    if scale == "counts" and (negative := list(compress(matrix.probes, lows < 0))):
        raise InputError(
            f"{file} has negative values for {listing(negative, 3)}, so it holds no counts. "
            "Correct them, or the `scale`."
        )


def _read_arrays(
    path: Path,
    samples: Samples,
    cdf: Path | None,
    like: Assay | None,
    findings: Findings,
    jobs: int | None,
) -> _Read:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    files = [inside(file) for file in files if _CEL.fullmatch(file.name)]
    if not files:
        raise InputError(
            f"{path} has no CEL file. Unpack any archive in it. If it has a file of counts for "
            "each sample, join them into one table, with a column for each sample."
        )
    match = samples.among([file.name for file in files])
    if not match.candidates:
        raise InputError(
            f"{path} has no CEL file named as the samples {listing(samples.names, 3)}. "
            + match.advice()
        )
    places = match.resolve(path.name, findings)
    files = [files[place] for place in places.values()]
    probe_sets: dict[str, Ints] = {}
    if isinstance(like, Chip):
        chip = like
    elif cdf is None:
        raise InputError("CEL files need their chip's layout. Give its CDF file as `cdf`.")
    else:
        layout, name = read_cdf(cdf), read_cel(files[0]).chip
        if not name:
            findings.warn(f"{files[0].name} names no chip. Check that {cdf.name} is its layout.")
        # Chips of one size differ in layout, and only its file's name says which a CDF is for.
        # HG_U95Av2 and HG-U133A_2 are other chips than HG_U95A and HG-U133A.
        if not re.search(rf"{_letters(name)}(?!v?2(?!\d))", _letters(cdf.name)):
            raise InputError(
                f"{files[0].name} is of the chip {name}, which is not in the name of {cdf.name}. "
                f"Give that chip's CDF or, if this is it, rename it {name}.cdf."
            )
        probe_sets = layout.probe_sets
        cells = np.concatenate(list(probe_sets.values())).astype(np.int32)
        chip = Chip(name=name, shape=layout.shape, cells=cells)
    signals = map_tasks(partial(_signal, chip), files, jobs=jobs, title="Reading CEL files")
    if refusals := [p for each in signals if isinstance(each, InputError) for p in each.problems]:
        raise InputError(*refusals)
    by_row = dict(zip(places, map(np.asarray, signals), strict=True))
    blank = np.full(len(chip.cells), np.nan, np.float32)
    values = tuple(by_row.get(row, blank) for row in range(len(samples.names)))
    sizes = np.array([len(cells) for cells in probe_sets.values()], dtype=int)
    return _Read(chip, list(probe_sets), values, match, sizes=sizes)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _signal(chip: Chip, file: Path) -> NDArray[np.float32] | InputError:
    try:
        cel = read_cel(file)
        if (cel.chip, cel.intensities.shape) != (chip.name, chip.shape):
            return InputError(
                f"{file.name} is of the chip {cel.chip} {cel.intensities.shape}, and not "
                f"{chip.name} {chip.shape}. One model takes one kind of chip: leave it out."
            )
        with reading(file, "CEL file"):
            perfect = cel.intensities.ravel()[chip.cells].astype(float)
            return correct_background(perfect).astype(np.float32)
    except InputError as error:
        return error


def _genes(read: _Read, cohort: Cohort, spec: ExpressionSpec, findings: Findings) -> list[str]:
    probes = read.probes
    if spec.annotation:
        file = on_disk(_path(cohort, spec.annotation))
        genes = annotate(probes, file, findings, cohort.spec.encoding, read.platform)
    else:
        symbols = read.symbols or [""] * len(probes)
        symbols = without_dates(symbols, PureWindowsPath(spec.file or "").name, findings)
        genes = list(map(gene_of, probes, symbols))
    return ["" if p.startswith("AFFX") else gene for p, gene in zip(probes, genes, strict=True)]
