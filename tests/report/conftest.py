import shutil

import pytest
from playwright.sync_api import sync_playwright

from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.files.cases import Dataset
from goalpath.report.report_files import write_reports


@pytest.fixture
def reports(tmp_path):
    """Scores runs against cases, given by name, and gives the folder of their reports."""

    def write(cases, runs, unreadable=None):
        scorer = DatasetScorer(Dataset({name: case.named(name) for name, case in cases.items()}, unreadable or {}), [])
        write_reports(tmp_path / "out", map(scorer.score, runs), scorer.results)
        return tmp_path / "out"

    return write


# Playwright keeps an event loop running while it is open, which would break other modules' `asyncio.run`.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a folder's report. The test fails if the page logs, throws, shows a dialog or asks for anything else."""
    pages, noise = [], []

    def open_report(folder, **options):
        address = (folder / "report.html").as_uri()
        page = browser.new_page(**options)
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error))
        page.on("dialog", lambda dialog: (noise.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.partition("#")[0] == address or noise.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert noise == []
