import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import chromium_path, serving


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive the tests that use it
def browser():
    path = chromium_path()
    assert path, "No Chromium on PATH. Install it, or set CHROMIUM, to run the browser tests."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("dashboard")) as started:
        yield started


@pytest.fixture
def page(browser):
    """A new visitor's tab. No page may show an exception."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    tab = context.new_page()
    yield tab
    assert tab.get_by_test_id("stException").count() == 0
    context.close()
