"""The main job."""

from pathlib import Path

from signatura.model.storage import save_model
from signatura.report.csv import write_csv
from signatura.study.file import StudyLike
from signatura.validate.scored import Run
from signatura.validate.summarise import study_results
from signatura.workflow.carry_out import carry_out
from signatura.workflow.output import writing_to
from signatura.workflow.patient_files import write_patient_files
from signatura.workflow.prepare import prepare
from signatura.workflow.provenance import FILE, Provenance
from signatura.workflow.report import REPORT_FILES, save_and_draw

_ALWAYS_WRITTEN = (
    *REPORT_FILES,
    *("metrics.csv", "predictions.csv", "model/model.json", "model/card.html", FILE),
)


def run(study: StudyLike, out: str | Path | None = None, *, jobs: int | None = None) -> Run:
    """Validates and locks every signature of a study, and writes the results to `out`.

    `study` is a study file, or its content as a mapping. Without `out`, nothing is written.
    `jobs` processes are used, by default one for each core; the results do not depend on it.
    A user's mistakes raise one `InputError` that lists them all.
    """
    prepared = prepare(study, jobs)
    prepared.findings.raise_errors()
    if out is None:
        return carry_out(prepared, jobs)
    with writing_to(Path(out), _ALWAYS_WRITTEN) as folder:
        Provenance.of(prepared).save(folder)
        results = carry_out(prepared, jobs)
        save_model(results.model, folder / "model")
        write_csv(results.metrics, folder / "metrics.csv")
        write_csv(results.predictions, folder / "predictions.csv")
        save_and_draw(study_results(results), folder, jobs)
        write_patient_files(prepared, results.model.needs, folder / "patients", jobs)
    return results
