"""Chromium, for the tests of the report as a reader meets it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.report.samples import DESKTOP, PHONE

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("testing the report in a browser needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a model's report. No page may log an error, load a second file or scroll sideways."""
    pages, problems, path = [], [], tmp_path / "report.html"

    def show(model, width=DESKTOP, scripts=True, at="", **options):
        model.report(path, overwrite=True, **options)
        page = browser.new_page(
            viewport={"width": width, "height": 800},
            offline=True,
            java_script_enabled=scripts,
            has_touch=width == PHONE,
        )
        page.set_default_timeout(15_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        own = path.as_uri(), "data:", "blob:"
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.goto(path.as_uri() + at)
        pages.append(page)
        return page

    yield show
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
        assert not any(word in page.inner_text("body") for word in ("NaN", "undefined", "null"))
        page.close()
    assert not problems
