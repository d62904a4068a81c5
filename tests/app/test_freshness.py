"""Results are compared with the study's files again only once a file has been touched."""

import time

from signatura.workflow.output.provenance import Provenance
from signatura.workflow.stages.prepare import prepare

STUDY = """\
cohort: {sheet: patients.csv, id: Case}
outcomes: {pfs: {label: Status, positive: Progressed}}
signatures: {clinical: {columns: [Age]}}
"""


def test_untouched_files_are_not_read_again(client, folder, monkeypatch):
    study, sheet, reads = folder / "study.yaml", folder / "patients.csv", []
    study.write_text(STUDY)
    (folder / "results").mkdir()
    (folder / "results" / "report.html").touch()
    Provenance.of(prepare(study, jobs=1)).save(folder / "results")

    def counted(*given, **named):
        reads.append(given)
        time.sleep(0.3)  # Listing the files must be the quicker way.
        return prepare(*given, **named)

    def visit():
        return client.get("/results", query_string={"study": study}).text

    monkeypatch.setattr("signatura.workflow.output.provenance.prepare", counted)
    monkeypatch.setattr("signatura.app.freshness.CLOCK_STEP", 0)
    monkeypatch.setattr("signatura.app.freshness.TIMEOUT", 60)
    assert ["have not changed" in visit() for _ in range(3)] == [True] * 3
    assert len(reads) == 1
    sheet.write_text(sheet.read_text().replace("oval", "OVAL", 1))
    assert "A sheet has changed" in visit()
