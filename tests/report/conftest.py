"""A synthetic study with awkward names, run once for all tests of the report."""

import shutil

import pytest
from report_study import study_in

import signatura


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """The results, and the folder that holds `sheet.csv` and `out/`."""
    folder = tmp_path_factory.mktemp("private folder")
    return signatura.run(study_in(folder), folder / "out", jobs=1), folder


@pytest.fixture(scope="module")
def page(run):
    """The report in Chromium, with no network. `page.faults` lists errors, dialogs and requests."""
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if chromium is None:
        pytest.skip("Chromium is not installed")
    address = (run[1] / "out" / "report.html").as_uri()
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(offline=True)
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("dialog", lambda dialog: (page.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == address or page.faults.append(asked.url))
        page.goto(address)
        yield page
        browser.close()
