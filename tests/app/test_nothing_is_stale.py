"""Results, the audit and New patient in Chromium: nothing old passes for current."""

import importlib
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urljoin
from zipfile import ZipFile

import pandas as pd
import psutil
import pytest
from filelock import FileLock

import signatura

pytestmark = pytest.mark.slow

STUDY = """\
cohort:
  sheet: patients.csv
  id: Case
  variables:
    Elderly: {from: Age, above: 60, label: Over 60 years}
  images:
    bmode:
      modality: us
      image: scans/{Case}.png
      mask: scans/{Case}_mask.png
      spacing: {column: Pixel, unit: mm}
outcomes:
  pfs: {time: Follow-up, event: Status, positive: Progressed, unit: months, horizons: [1, 12]}
signatures:
  clinical: {columns: [Elderly, Sex, Marker]}
  picture: {radiomics: {images: [bmode], params: radiomics.yaml}}
validation: {folds: 2, repeats: 1}
"""
PARAMETERS = "featureClass: {firstorder: [Mean]}\nsetting: {binWidth: 25}\n"
OTHER_PREDICTORS = STUDY.replace("Elderly, Sex", "LDH, Sex")
AUDITED = STUDY.replace("  picture:", "  # picture:")


@pytest.fixture(scope="module")
def study(shared_folder):
    """Audited, changed, and then run outside the app. It was edited once more during the run."""
    sheet, file = pd.read_csv(shared_folder / "patients.csv"), shared_folder / "study.yaml"
    sheet = sheet.assign(Sex=[1, 2] * 24, Marker=["+", "-", "-"] * 16, Pixel=0.2)
    sheet.to_csv(shared_folder / "patients.csv", index=False)
    (shared_folder / "radiomics.yaml").write_text(PARAMETERS)
    file.write_text(AUDITED)
    signatura.audit(file, shared_folder / "audit", shuffles=1, jobs=1)
    file.write_text(STUDY)
    run = importlib.import_module("signatura.workflow.run")
    fit = run.fit_and_evaluate
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            run,
            "fit_and_evaluate",
            lambda *a: (file.write_text(OTHER_PREDICTORS), fit(*a))[1],
        )
        signatura.run(file, shared_folder / "results", jobs=1)
    file.write_text(STUDY)
    return file


@pytest.fixture
def visit(shared_page, study):
    def go_to(path):
        shared_page.goto(urljoin(shared_page.url, f"{path}?{urlencode({'study': study})}"))
        return shared_page

    return go_to


def verdict(place):
    """What the first notice says, once the comparison has ended."""
    place.locator("[data-freshness]").first.wait_for()
    notice = place.locator("[data-freshness]").first
    return notice.locator(".note, .caution").inner_text()


def look(page, name):
    if kept := os.environ.get("SIGNATURA_SCREENSHOTS"):
        page.screenshot(path=Path(kept, f"{name}.png"), full_page=True)


@contextmanager
def replaced(file, content):
    """With the old date, which must not be what is compared."""
    before, times = file.read_bytes(), file.stat()
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    try:
        yield
    finally:
        file.write_bytes(before)


def test_a_comment_or_a_newer_date_is_no_change(visit, study):
    for file in [*study.parent.glob("scans/*"), study.with_name("patients.csv")]:
        file.touch()
    with (
        replaced(study, f"# A remark\n{STUDY}seed: 0\n"),
        replaced(study.with_name("radiomics.yaml"), f"# A remark\n{PARAMETERS}"),
    ):
        assert "have not changed" in verdict(visit("/results"))


def test_results_tell_what_has_changed(visit, study):
    sheet, scans = study.with_name("patients.csv"), study.with_name("scans")
    changes = [
        (study, OTHER_PREDICTORS, "The study has changed."),  # As it was when the run ended.
        (study, "cohort: [", "can no longer be read"),
        (sheet, "".join(sheet.read_text().splitlines(keepends=True)[:-3]), "A sheet has changed."),
        (scans / "P007_mask.png", (scans / "P007_second.png").read_bytes(), "a mask has changed."),
        (study.with_name("radiomics.yaml"), PARAMETERS.replace("25", "5"), "A parameter file"),
    ]
    for file, content, told in changes:
        with replaced(file, content):
            page = visit("/results")
            assert told in verdict(page)
    look(page, "stale-results")


def test_results_with_no_record_still_open(visit, study):
    record = study.with_name("results") / "provenance.json"
    record.rename(aside := study.with_name("aside"))
    try:
        assert "It is unknown" in verdict(visit("/patient"))
        page = visit("/results")
        assert "It is unknown" in verdict(page)
        assert "before you share" in page.inner_text("main")
        page.frame_locator("iframe").get_by_role("heading", level=1).wait_for()
    finally:
        aside.rename(record)


def test_an_old_audit_is_marked_under_a_new_report(visit, study):
    page = visit("/results")
    assert "have not changed" in verdict(page)
    assert "This audit is out of date" in verdict(page.locator("#audit ~ [data-load]"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download its tables").click()
    assert "audit/chance.csv" in ZipFile(download.value.path()).namelist()
    with replaced(study, AUDITED):
        assert "have not changed" in verdict(visit("/results").locator("#audit ~ [data-load]"))


def submit(page, **texts):
    for name, text in texts.items():
        page.get_by_label(name, exact=True).fill(text)
    page.get_by_role("button", name="Show the risk").click()
    page.locator("#risks").locator(".risk, .error").first.wait_for()
    return page.locator("#risks")


def add_picture(page, study):
    page.get_by_label("bmode: image").set_input_files(study.parent / "scans" / "P007.png")
    page.get_by_label("bmode: mask").set_input_files(study.parent / "scans" / "P007_mask.png")


def test_new_patient_tells_of_a_model_from_another_study(visit, study):
    with replaced(study, OTHER_PREDICTORS):
        page = visit("/patient")
        assert "model are out of date" in verdict(page)
        assert "model are out of date" in verdict(submit(page, Age="70"))


def test_choices_keep_their_order_and_an_emptied_column_is_still_asked_for(visit, study):
    sheet = study.with_name("patients.csv")
    cells = pd.read_csv(sheet).assign(Sex="", Marker=["low", "mid", "high"] * 16)
    variables = "    Sex: {type: percent}\n    Marker: {levels: [low, mid, high], ordered: true}\n"
    with (
        replaced(sheet, cells.to_csv(index=False)),
        replaced(study, STUDY.replace("  images:\n", f"{variables}  images:\n")),
    ):
        page = visit("/patient")
        offered = page.get_by_label("Marker").locator("option").all_inner_texts()
        assert offered[1:] == ["low", "mid", "high"]
        assert page.get_by_label("Sex").is_editable()


def test_a_marker_can_be_minus(visit, study):
    marker = (page := visit("/patient")).get_by_label("Marker")
    assert marker.locator("option").all_inner_texts() == ["(not known)", "+", "-"]
    marker.select_option("-")
    card = submit(page, Age="70", Sex="1").get_by_label("pfs, clinical")
    row = pd.DataFrame([{"Case": "new", "Age": 70, "Sex": 1, "Marker": "-"}])
    wanted = signatura.load_model(study.with_name("results") / "model").predict(row, jobs=1)
    assert float(card.locator("[name=risk_12]").get_attribute("data-value")) == wanted.risk_12[0]
    assert card.get_by_role("alert").count() == 0
    assert "Risk by 1 month\n" in card.inner_text()
    assert "Over 60 years" in card.inner_text()


def test_impossible_values_and_an_empty_form_are_told_plainly(visit, study):
    page = visit("/patient")
    assert "The form is empty" in submit(page).inner_text()
    told = submit(page, Age="700", Sex="1.5").get_by_label("pfs, clinical").get_by_role("alert")
    assert "Age is 700, outside the training range" in told.inner_text()
    assert "Sex is 1.5, but training had only the codes 1 to 2" in told.inner_text()
    size = "(each) => parseFloat(getComputedStyle(each).fontSize)"
    assert told.evaluate(size) > page.locator("body").evaluate(size)
    assert "the form lacks the image 'bmode'" in page.get_by_label("pfs, picture").inner_text()
    assert "*" not in page.inner_text("#risks")
    look(page, "odd-patient")
    add_picture(page, study)
    for pixel, refusal in (("200", "pixels are 200 mm"), ("0", "It must be above zero")):
        risks = submit(page, **{"Pixel, in mm": pixel})
        assert refusal in risks.inner_text()
        assert risks.locator("output").count() == 0


def test_a_second_patient_gets_neither_the_files_nor_the_risks_of_the_first(visit, study):
    page = visit("/patient")
    image, age = page.get_by_label("bmode: image"), page.get_by_label("Age", exact=True)
    add_picture(page, study)
    risks = submit(page, ID="first", Age="70", **{"Pixel, in mm": "0.2"})
    scored = risks.get_by_label("pfs, picture").inner_text()
    age.fill("40")
    assert (risks.inner_text(), image.input_value()) == ("", "")
    look(page, "second-patient")
    page.get_by_role("button", name="It is the same patient").click()
    assert submit(page).get_by_label("pfs, picture").inner_text() == scored

    page.get_by_label("ID", exact=True).fill("second")
    assert (risks.inner_text(), image.input_value(), age.input_value()) == ("", "", "")
    submit(page, Age="50")
    page.get_by_role("button", name="Next patient").click()
    assert (risks.inner_text(), age.input_value()) == ("", "")


def test_a_new_id_that_is_typed_last_removes_what_is_left_of_the_first_patient(visit, study):
    page = visit("/patient")
    add_picture(page, study)
    submit(page, ID="first", Age="70", Sex="1", **{"Pixel, in mm": "0.2"})
    page.get_by_label("Age", exact=True).fill("40")
    page.get_by_role("button", name="It is the same patient").click()
    page.get_by_label("ID", exact=True).press_sequentially("second")
    left = [page.get_by_label(name, exact=True).input_value() for name in ("Age", "Sex")]
    assert (left, page.get_by_label("bmode: image").input_value()) == (["40", ""], "")


def test_a_run_ends_with_an_app_that_is_killed(shared_page, study):
    long = study.with_name("long.yaml")
    long.write_text(AUDITED.replace("2, repeats: 1", "5, repeats: 200"))
    command = [sys.executable, "-m", "signatura", "app", str(study.parent), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = shared_page.context.browser.new_page()
            page.set_default_timeout(120_000)
            page.goto(server.stdout.readline().strip())
            page.goto(urljoin(page.url, f"/run?{urlencode({'study': long})}"))
            page.get_by_label("Jobs at once").evaluate("(jobs) => (jobs.max = jobs.value = 2)")
            page.get_by_role("button", name="Start the run").click()
            page.get_by_text(" left").wait_for()
            family = psutil.Process(server.pid).children(recursive=True)
        finally:
            server.kill()
    page.close()
    assert len(family) >= 3  # The run and its workers.
    left = psutil.wait_procs(family, 10)[1]
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []
    FileLock(study.with_name("long-results") / ".signatura" / "lock").acquire(blocking=False)
