"""Times the evaluation and the report of the breast example.

    python benchmarks/report_time.py [JOBS]

A first run, which is not timed, fills the cache with measurements and fits. The exit code is 1
past 30 s. With one job the CPU time counts, which other work on the machine does not change.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import yaml

from signatura.model.storage import save_model
from signatura.validate.collect.results import study_results
from signatura.workflow.report import save_and_draw
from signatura.workflow.stages.fit import fit_and_evaluate
from signatura.workflow.stages.prepare import prepare

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SIGNATURA_DATA", ROOT.parent / "shared" / "data")).resolve()
LIMIT = 30


def on_data(setting):
    """The study, with each path under `data/` moved to DATA."""
    if isinstance(setting, dict):
        return {key: on_data(value) for key, value in setting.items()}
    if isinstance(setting, list):
        return [on_data(value) for value in setting]
    if isinstance(setting, str) and setting.startswith("data/"):
        return str(DATA / setting.removeprefix("data/"))
    return setting


def main():
    jobs = int(sys.argv[1]) if len(sys.argv) > 1 else None
    clock, unit = (time.process_time, "s of CPU") if jobs == 1 else (time.perf_counter, "s")
    text = (ROOT / "examples" / "breast-ultrasound.yaml").read_text(encoding="utf-8")
    prepared = prepare(on_data(yaml.safe_load(text)), jobs)
    prepared.findings.raise_errors()
    fit_and_evaluate(prepared, jobs)
    with tempfile.TemporaryDirectory() as folder:
        start = clock()
        results = fit_and_evaluate(prepared, jobs)
        evaluated = clock()
        save_model(results.model, Path(folder, "model"))
        save_and_draw(study_results(results), Path(folder), jobs)
        end = clock()
        figures = len(list(Path(folder, "figures").glob("*.png")))
        size = Path(folder, "report.html").stat().st_size / 1e6
    print(f"evaluation: {evaluated - start:.1f} {unit}")
    print(f"report:     {end - evaluated:.1f} {unit} ({figures} figures, a page of {size:.1f} MB)")
    return int(end - start > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
