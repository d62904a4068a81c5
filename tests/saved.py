"""The results of a run or a validation, as they are saved and read back for its report."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from signatura.model.storage import save_model
from signatura.report.outside import outside_outline
from signatura.report.study import report_outline
from signatura.report.subject import StudySubject, Subject
from signatura.results.storage import load_results, save_results
from signatura.validate.scored import Run
from signatura.validate.summarise import outside_results, study_results


@lru_cache(maxsize=4)
def saved_results(found):
    compute = study_results if isinstance(found, Run) else outside_results
    with TemporaryDirectory() as name:
        folder = Path(name)
        save_model(found.model, folder / "model")
        save_results(compute(found), folder)
        return load_results(folder)


def saved_outline(found):
    return (report_outline if isinstance(found, Run) else outside_outline)(saved_results(found))


def saved_subject(found, outcome):
    return (StudySubject if isinstance(found, Run) else Subject)(saved_results(found), outcome)
