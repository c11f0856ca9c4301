"""The page against a bare Streamlit page, and against the API: python -m benchmarks.pages"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

import inspector
from benchmarks import inputs
from benchmarks.measuring import machine, print_ratio, timed
from tests.browser.driving import chromium_path, fill, free_port, serving, settle

BARE = """
import plotly.graph_objects as go, streamlit as st
st.session_state.n = st.session_state.get("n", 0) + 1
st.button("Next")
bars = go.Bar(x=list(range(10)), y=[st.session_state.n + i for i in range(10)])
st.plotly_chart(go.Figure(bars), key="chart")
"""
# In the page, so that Playwright's own waits are not timed.
UNTIL_CHANGED = """async ([target, watched]) => {
  const read = (found = document.querySelector(watched)) =>
    found && JSON.stringify(found.data ?? (found.id || found.innerHTML));
  const before = read(), started = performance.now();
  document.querySelector(target).click();
  while (!read() || read() === before) await new Promise((go) => setTimeout(go, 5));
  await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));  // once it is painted
  return (performance.now() - started) / 1000;
}"""
CHART = ".js-plotly-plot"
BARS = ".li-bars"
BARE_BARS = f"{CHART} .bars"


@contextmanager
def bare_page(folder):
    (script := folder / "bare.py").write_text(BARE)
    flags = [
        f"--server.port={(port := free_port())}",
        "--server.address=127.0.0.1",
        "--server.headless=true",
    ]
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        script,
        *flags,
        "--browser.gatherUsageStats=false",
    ]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if b"http" in line)
        yield f"http://127.0.0.1:{port}"
        process.kill()


def first_screen(browser, url, bars=BARS):
    page = browser.new_context(viewport={"width": 1280, "height": 900}).new_page()
    seconds, _ = timed(lambda: (page.goto(url), page.wait_for_selector(bars)))
    return seconds, page


def clicks(page, targets, watched):
    page.wait_for_timeout(1000)
    return median(
        (page.evaluate(UNTIL_CHANGED, [target, watched]), settle(page))[0] for target in targets
    )


def run_against_api(page, name, cases):
    pairs = []
    for case in cases:
        fill(page, "Prompt", case["prompt"])
        fill(page, "JSON Schema or Pydantic", json.dumps(case["schema"]))
        time.sleep(1)
        on_page = page.evaluate(UNTIL_CHANGED, [".st-key-run button", ".li-verdict"])
        settle(page)
        time.sleep(1)
        pairs.append(
            (
                on_page,
                timed(
                    lambda case=case: inspector.run(case["prompt"], schema=case["schema"]).findings
                )[0],
            )
        )
    on_page, api = map(median, zip(*pairs[1:], strict=True))  # the first warms both
    print_ratio(f"Run against the API, {name}", on_page, api)


def main():
    print(machine())
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), playwright.chromium.launch(executable_path=chromium_path())
        inspector.run(**inputs.long_output(1000)).save(folder / "long.json")
        with (
            serving(folder, "open", str(folder / "long.json")) as server,
            bare_page(folder) as bare,
        ):
            first_screen(browser, server.url)[1].close()
            time.sleep(15)  # the model loads
            urls = {
                "bare": bare,
                "first screen": server.at("?run=decimal-in-integer"),
                "1,000 steps": server.url,
            }
            times = {label: [] for label in urls}
            for _ in range(5):
                for label, url in urls.items():
                    seconds, page = first_screen(browser, url, BARE_BARS if url == bare else BARS)
                    times[label].append(seconds)
                    page.context.close()
            for label, each in times.items():
                print(f"{label}: {median(each):.2f} s, {median(each) / median(times['bare']):.2f}x")
            page = first_screen(browser, bare, BARE_BARS)[1]
            theirs = clicks(page, ["[data-testid=stButton] button"] * 15, CHART)
            page = first_screen(browser, server.url)[1]
            tokens = [f'.li-strip [data-step="{step}"]' for step in range(10, 1000, 66)]
            ours = clicks(page, tokens, BARS)
            print_ratio("click to new bars", ours, theirs)
            run_against_api(page, "an extraction", [inputs.extraction(seed) for seed in range(6)])
            story = inputs.record(story={"type": "string", "pattern": "^[A-Za-z ,.]+#$"})
            prompts = [f"{inputs.order(seed)} Tell a long story about it." for seed in range(4)]
            run_against_api(
                page, "512 tokens", [{"prompt": text, "schema": story} for text in prompts]
            )


if __name__ == "__main__":
    main()
