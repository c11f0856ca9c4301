"""Take the README's screenshot: python -m scripts.screenshot"""

import tempfile

from playwright.sync_api import sync_playwright

from inspector.core.home import DASHBOARD
from tests.browser.driving import chromium_path, serving

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        serving(home) as server,
        sync_playwright() as driver,
    ):
        browser = driver.chromium.launch(executable_path=chromium_path())
        page = browser.new_page(viewport={"width": 1280, "height": 740})
        page.goto(server.url)
        page.wait_for_selector(".li-bars")
        page.wait_for_timeout(2000)
        page.screenshot(path=DASHBOARD / "docs" / "inspect.png")
