"""Starting the dashboard, and driving it as a user does."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import psutil
from playwright.sync_api import expect

SLOW = 120_000  # ms; the first run loads the model
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
expect.set_options(timeout=30_000)


@dataclass
class Server:
    url: str  # on a shared server, the join link
    process: psutil.Process

    def at(self, path):
        return self.url.partition("?")[0] + path


def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(home, *arguments, command=(sys.executable, "-m", "inspector"), port=0, **environment):
    process = subprocess.Popen(
        [*command, *arguments, "--port", str(port or free_port()), "--no-browser"],
        env=os.environ | {"LOGIT_INSPECTOR_HOME": str(home)} | environment,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        links = (re.search(r"http://127\.0\.0\.1\S+", line) for line in process.stdout)
        yield Server(next(filter(None, links))[0], psutil.Process(process.pid))
    finally:
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            if psutil.pid_exists(each.pid):
                each.kill()
        process.communicate()


def settle(page):
    """Wait until Streamlit has answered the last action."""
    page.wait_for_timeout(350)
    page.wait_for_selector("[data-test-script-state=notRunning]")


def press(page, name, **options):
    page.get_by_role("button", name=name, **options).first.click()


def close_dialog(page):
    """Not with Escape, which is lost while the focus is on its way into the dialog."""
    settle(page)
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)


def fill(page, label, text):
    field = page.get_by_role("textbox", name=label, exact=True)
    field.fill(text)
    field.blur()
    settle(page)


def pick(page, label, option):
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()
    page.evaluate(TWO_FRAMES)  # a scroll's event comes with the next one, and would shut the list
    box.click()
    page.get_by_role("option", name=option).first.click()
    settle(page)


def run(page):
    """Press Run, and wait for the new run's verdict."""
    before = re.search(r"run=[\w-]+", page.url)
    press(page, "Run", exact=True)
    page.wait_for_url(lambda url: "run=" in url and (not before or before[0] not in url))
    settle(page)
    expect(page.locator(".li-verdict")).to_be_visible(timeout=SLOW)
    settle(page)


def output(page):
    return "".join(page.locator(".li-output [data-step]").all_inner_texts()).replace("␣", " ")


def bars(page):
    """Token label -> the lengths of its two bars, from 0 to 1, in the first chart on view."""
    rows = page.locator(".li-bars:visible").first.evaluate(
        """chart => [...chart.rows].slice(1).map(({cells: [name, ...bars]}) =>
            [name.textContent, bars.map(bar => Number(bar.style.getPropertyValue("--w")))])"""
    )
    return {name: tuple(lengths) for name, lengths in rows}
