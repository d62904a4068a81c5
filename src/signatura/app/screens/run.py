"""Run and Results: starting and watching a run or an audit, and the files that they wrote."""

import io
import zipfile
from pathlib import Path

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from signatura.app import jobs
from signatura.app.study import Draft
from signatura.folders import inside

pages = Blueprint("run", __name__)

OUTPUTS = {"run": "results", "audit": "audit"}
DOWNLOADS = {
    "report.html": "Report",
    "tables.docx": "Tables for Word",
    "tables.xlsx": "Tables for Excel",
    "figures": "Figures",
    "metrics.csv": "Metrics",
    "model": "Locked model",
}
PRIVATE = {"predictions.csv": "Predictions", "patients": "Files by patient"}
# Its calculator may run, but as a stranger to the app, and with no network.
REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; frame-ancestors 'self'"
)


@pages.get("/run")
def page() -> str:
    return render_template("run.html", draft=Draft())


@pages.route("/job/<any(run, audit):command>", methods=["GET", "POST"])
def job(command: str) -> ResponseReturnValue:
    draft = Draft()
    out = draft.output(OUTPUTS[command])
    found = jobs.writing_to(out)
    if request.method == "GET":
        finished = (out / "report.html").exists()
        return render_template("job.html", command=command, job=found, out=out, finished=finished)
    if "cancel" not in request.form:
        options = [f"--shuffles={request.form.get('shuffles', 99, type=int)}"] * (
            command == "audit"
        )
        jobs.start(command, draft.file, out, *options)
    elif found:
        found.cancel()
    return redirect(url_for(".page") if command == "run" else url_for(".results", _anchor="audit"))


@pages.get("/results")
def results() -> str:
    draft = Draft()
    report = draft.output("results") / "report.html"
    return render_template(
        "results.html",
        draft=draft,
        finished=report.exists(),
        stale=report.exists() and report.stat().st_mtime < draft.file.stat().st_mtime,
        downloads=DOWNLOADS,
        private=PRIVATE,
    )


@pages.get("/report/<any(run, audit):command>")
def report(command: str) -> ResponseReturnValue:
    response = send_file(_written(command, "report.html"))
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


@pages.get("/download/<name>")
def download(name: str) -> ResponseReturnValue:
    if name not in DOWNLOADS | PRIVATE:
        abort(404)
    if (path := _written("run", name)).is_file():
        return send_file(path, as_attachment=True)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for file in sorted(path.rglob("*")):
            archive.write(inside(file), file.relative_to(path.parent))
    packed.seek(0)
    return send_file(packed, as_attachment=True, download_name=f"{name}.zip")


def _written(command: str, name: str) -> Path:
    path = inside(Draft().output(OUTPUTS[command]) / name)
    return path if path.exists() else abort(404)
