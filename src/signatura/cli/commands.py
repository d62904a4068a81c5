"""The commands. Each imports what it needs when it is called, so that `--help` answers at once."""

import io
import signal
import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

import signatura
from signatura.cli import show
from signatura.problems import DISK_FULL, InputError, worded

app = typer.Typer(
    help="From a patient cohort to a validated, locked prediction model and its report.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Study = Annotated[Path, typer.Argument(help="The study file (YAML).")]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, help="Processes to use. Results never depend on it.", show_default="all"),
]
Cluster = Annotated[
    str | None, typer.Option(help="A Dask scheduler's address or file, to do the work there.")
]
Allow = Annotated[
    list[Path] | None,
    typer.Option(help="A folder outside the sheet's in which the model may look for images."),
]


def _print_version(wanted: bool) -> None:
    if wanted:
        show.line(f"Signatura {metadata.version('signatura')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    recipe: Annotated[str, typer.Argument(help="Which demo to run.")] = "basic",
    out: Annotated[Path, typer.Option(help="Folder for its files.")] = Path("signatura-demo"),
    seed: Annotated[int, typer.Option(min=0, help="Another seed makes another cohort.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Make a synthetic cohort with a known truth, and run a study on it."""
    from signatura.demo import run_demo

    made = run_demo(recipe, out, seed=seed, jobs=jobs)
    show.results(made.results, out / "results")
    show.line(f"\n{made.note}\nIts study file, to start your own from: {made.study}")


@app.command()
def check(study: Study, jobs: Jobs = None) -> None:
    """Show how a study's files are read, and list every problem at once."""
    checked = signatura.check(study, jobs=jobs)
    show.checked(checked)
    if not checked.ok:
        raise InputError(*checked.errors)


@app.command()
def run(
    study: Study,
    out: Annotated[Path, typer.Option(help="Folder for the model, tables and report.")],
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Validate and lock a study's models, and write the report."""
    with signatura.on_cluster(cluster):
        show.results(signatura.run(study, out, jobs=jobs), out)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="The `model` folder of a run.")],
    sheet: Annotated[list[Path], typer.Option(help="The new patients. Repeat to join sheets.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    expression: Annotated[
        Path | None, typer.Option(help="Their expression: a matrix, GEO series or CEL files.")
    ] = None,
    allow: Allow = None,
    jobs: Jobs = None,
) -> None:
    """Score new patients from their raw files."""
    from signatura.report.csv import refuse_to_replace, write_csv

    refuse_to_replace(out, unless_it_has=("signature", "score", "flags", "model"))
    predictions = signatura.predict(
        model, sheet, expression=expression, allow=allow or (), jobs=jobs
    )
    write_csv(predictions, out)
    show.predictions(predictions, out)


@app.command()
def extract(
    image: Annotated[
        Path, typer.Argument(help="An image, or a sheet with Image and Mask columns.")
    ],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    mask: Annotated[str | None, typer.Argument(help="Its mask. A * unites several.")] = None,
    params: Annotated[Path | None, typer.Option(help="A PyRadiomics parameter file.")] = None,
    modality: Annotated[
        str | None, typer.Option(help="us, ct, pet or mr: its defaults in place of PyRadiomics'.")
    ] = None,
    label: Annotated[int | None, typer.Option(min=1, help="Which label of the mask.")] = None,
    structure: Annotated[
        list[str] | None, typer.Option(help="Which structure of an RTSTRUCT or SEG file.")
    ] = None,
    frame: Annotated[int | None, typer.Option(min=1, help="Which frame of a cine loop.")] = None,
    jobs: Jobs = None,
) -> None:
    """Compute radiomic features of one case, or of a batch."""
    from signatura.report.csv import refuse_to_replace, write_csv

    refuse_to_replace(out, unless_it_has=("Problem", "Notes"))
    reading = {"label": label, "structure": structure or (), "frame": frame}
    table = signatura.extract(
        image, mask, params=params, modality=modality, reading=reading, jobs=jobs
    )
    write_csv(table, out)
    failed = table[table["Problem"] != ""]
    show.warnings([f"{i}: {notes}" for i, notes in table[["Image", "Notes"]].to_numpy() if notes])
    show.line(f"Extracted {len(table) - len(failed)} of {len(table)} cases: {out}")
    if len(failed):
        raise InputError(*(f"{i}: {why}" for i, why in failed[["Image", "Problem"]].to_numpy()))


@app.command()
def pet(
    image: Annotated[Path, typer.Argument(help="A PET: its DICOM folder, or a NIfTI in SUV.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    mask: Annotated[str | None, typer.Argument(help="Its lesions. A * unites several.")] = None,
    structure: Annotated[
        list[str] | None, typer.Option(help="Which structure of an RTSTRUCT or SEG file.")
    ] = None,
    keep: Annotated[str | None, typer.Option(help="Which labels, such as 2,5-7, or all.")] = None,
    threshold: Annotated[
        str | None, typer.Option(help="Refine at a share of each lesion's SUVmax (40%) or an SUV.")
    ] = None,
    exclude: Annotated[str | None, typer.Option(help="A mask of normal uptake.")] = None,
    weight_kg: Annotated[str | None, typer.Option(help="In place of the DICOM tag.")] = None,
    height_cm: Annotated[str | None, typer.Option(help="In place of the DICOM tag.")] = None,
    dose_mbq: Annotated[str | None, typer.Option(help="In place of the DICOM tag.")] = None,
    injection_time: Annotated[str | None, typer.Option(help="Such as 10:35.")] = None,
    scan_time: Annotated[str | None, typer.Option(help="When the PET began.")] = None,
) -> None:
    """Measure SUV, MTV, TLG and Dmax. Without a mask, propose lesions to keep or drop."""
    from signatura.report.csv import refuse_to_replace, write_csv

    suv = {"weight_kg": weight_kg, "height_cm": height_cm, "dose_mbq": dose_mbq}
    suv |= {"injection_time": injection_time, "scan_time": scan_time}
    reading = {"structure": structure, "keep": keep, "threshold": threshold, "suv": suv}
    if mask is not None:
        refuse_to_replace(out, unless_it_has=("suv_max", "Notes"))
        table = signatura.pet(image, mask, exclude=exclude, reading=reading)
        write_csv(table, out)
        show.table("PET measures", table.iloc[:, 3:].round(3).melt(var_name="measure"))
        show.warnings([note for note in table["Notes"] if note])
        return
    if structure or keep or exclude:
        raise InputError("--structure, --keep and --exclude need a mask, given after the PET.")
    stem = out.with_name(out.name.removesuffix(".gz")).with_suffix("")
    sheet, labels, picture = (Path(f"{stem}{end}") for end in (".csv", ".nii.gz", ".png"))
    refuse_to_replace(sheet, unless_it_has=("candidate_ml",))
    table = signatura.propose_lesions(image, labels, picture, reading=reading)
    write_csv(table, sheet)
    show.table("Candidates", table.round(1))
    show.line(
        f"Nothing was measured: brain, heart, kidneys and bladder are candidates too. Look at "
        f"{picture}, then name the lesions' numbers:\n"
        f'signatura pet "{image}" "{labels}" --keep NUMBERS --out measures.csv'
    )


@app.command()
def scan(
    folder: Annotated[Path, typer.Argument(help="An export of DICOM files, in any order.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")] = Path("series.csv"),
    export: Annotated[
        Path | None, typer.Option(help="A folder to save each series in as NIfTI, for outlining.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """List the patients and series of a PACS export as a sheet."""
    from signatura.report.csv import refuse_to_replace, write_csv

    refuse_to_replace(out, unless_it_has=())
    series = signatura.scan(folder, export=export, jobs=jobs)
    write_csv(series, out)
    show.table("Series", series[["Patient", "Date", "Modality", "Description", "Size"]].head(40))
    show.warnings([problem for problem in series["Problem"] if problem])
    show.line(f"Listed {len(series)} series: {out}")


@app.command()
def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete them, and no other file.")] = False,
) -> None:
    """Show the measurements and fits that are kept for resuming. They hold patient data."""
    from signatura.cache import cache_folder, cache_sizes, clear_cache

    if clear:
        clear_cache()
    shelves = cache_sizes()
    show.line(f"The cache in {cache_folder()} " + ("holds:" if shelves else "is empty."))
    for shelf, sizes in shelves.items():
        show.line(f"  {shelf}: {len(sizes):,} files, {sum(sizes) / 1e6:,.1f} MB")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="signatura")
    except SystemExit as end:
        if end.code == 128 + signal.SIGINT:
            show.line("Stopped. Finished work is kept: the same command goes on.", stderr=True)
        raise
    except InputError as error:
        show.problems(error.problems)
        sys.exit(2)
    except MemoryError:
        show.problems(["Out of memory. Close other programs, or run again with --jobs 1."])
        sys.exit(1)
    except OSError as error:
        show.problems([worded(error)])
        sys.exit(1 if error.errno in DISK_FULL else 2)
