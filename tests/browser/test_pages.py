"""Inspect, Compare and Engines, in Chromium, on the real model."""

import json
import re

import pytest
from playwright.sync_api import expect

import inspector
from tests.browser.driving import (
    SLOW,
    bars,
    close_dialog,
    fill,
    output,
    pick,
    press,
    run,
    serving,
    settle,
)
from tests.scripted import HOSTILE, hostile_trace, judged, moved, object_of

SCHEMA = "JSON Schema or Pydantic"
PROMPT = "The shelf is 1.85 m tall. Reply in JSON with the key height_m."


def example(page, server, title, path=""):
    page.goto(server.at(path))
    press(page, "Examples")
    page.get_by_role("menuitem", name=re.compile(title)).click()
    settle(page)
    expect(page.locator(".li-verdict")).to_be_visible()


def load(page, text):
    press(page, "Import")
    page.get_by_role("textbox", name="Paste a request").fill(text)
    press(page, "Load into the editor")
    expect(page.get_by_text("Loaded into the editor")).to_be_visible()


def open_trace(page, server, trace, path):
    trace.save(path)
    page.goto(server.url)
    press(page, "Import")
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(path)


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    settle(page)


def test_it_opens_on_a_recorded_run_with_no_model_and_no_network(page, tmp_path):
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2].partition(":")[0]))
    with serving(tmp_path, HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1") as server:
        page.goto(server.url)
        expect(page.get_by_text("Wanted 2.75, got 275")).to_be_visible()
        expect(page.locator(".li-bars, .li-steps")).to_have_count(2)
        assert not any("torch" in part.path for part in server.process.memory_maps())
        listening = [
            each.laddr.ip for each in server.process.net_connections() if each.status == "LISTEN"
        ]
        assert listening == ["127.0.0.1"]
        press(page, "Run", exact=True)
        expect(page.get_by_role("alert")).to_contain_text("could not be downloaded", timeout=SLOW)
    assert hosts == {"127.0.0.1"}


def test_the_fix_for_the_first_finding_gives_2_75(page, server):
    example(page, server, "275")
    press(page, "Try: Change the type to number")
    expect(page.get_by_text("The finding went away. $.weight_kg is 2.75.")).to_be_visible(
        timeout=SLOW
    )
    press(page, "Apply")
    expect(page.get_by_role("textbox", name=SCHEMA)).to_have_value(re.compile('"number"'))


def test_a_typed_case_runs_and_its_bars_hold_the_model_s_numbers(page, server):
    schema = object_of(height_m="integer")
    example(page, server, "275")
    fill(page, "Prompt", PROMPT)
    fill(page, SCHEMA, json.dumps(schema))
    run(page)
    expected = inspector.run(PROMPT, schema=schema)
    assert output(page) == expected.text + "■"
    page.locator(".li-output [data-step]").nth(2).click()
    expect(page.locator(".li-step")).to_contain_text("Step 2")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".li-step")).to_contain_text("Step 3")
    settle(page)
    step = expected.steps[3].generated
    assert bars(page)[f"▶ {expected.token_text(step.token)}"] == pytest.approx(
        (step.score, step.constrained_score), abs=1e-4
    )

    page.get_by_role("textbox", name="Prompt", exact=True).fill("Half a thought")  # and never left
    page.wait_for_timeout(1500)
    page.reload()
    expect(page.locator(".li-step")).to_contain_text("Step 3")
    page.get_by_role("link", name="Learn").click()
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    settle(page)
    page.get_by_role("link", name="Inspect").first.click()
    expect(page.get_by_role("textbox", name="Prompt", exact=True)).to_have_value("Half a thought")
    expect(page.locator(".li-output")).to_contain_text("height")


def test_a_pasted_class_and_a_pasted_request_each_run(page, server):
    example(page, server, "275")
    fill(page, SCHEMA, "class Parcel(BaseModel):\n    weight_kg: float = Field(gt=0)")
    run(page)
    assert "2.75" in output(page)
    body = {
        "model": "Qwen/Qwen3-8B",
        "messages": [{"role": "user", "content": PROMPT}],
        "temperature": 0,
    }
    body |= {"structured_outputs": {"json": object_of(height_m="number")}, "presence_penalty": 1}
    load(page, f"curl http://localhost:8000/v1/chat/completions -d '{json.dumps(body)}'")
    expect(page.get_by_text("presence_penalty")).to_be_visible()
    run(page)
    assert "1.85" in output(page)
    expect(page.locator(".li-verdict")).to_contain_text("xgrammar")
    notes = ["your request names Qwen/Qwen3-8B", "Not as in your request: presence_penalty"]
    expect(page.locator(".li-note")).to_contain_text(notes)
    expect(page.locator(".li-verdict")).to_contain_text("not run as given")


def test_bad_input_is_named_and_kept_and_a_long_run_can_be_stopped(page, server):
    example(page, server, "275")
    fill(page, SCHEMA, '{"type": }')
    press(page, "Run", exact=True)
    expect(page.get_by_role("alert")).to_contain_text("line 1, column 10")
    expect(page.get_by_role("textbox", name=SCHEMA)).to_have_value('{"type": }')
    pick(page, "Constraint", "Regex")
    fill(page, "Regex", r"(\d,)+x{2}y")
    load(page, "prompt: Count.\nregex: '[a-z ]{5000}'\nengine: llguidance\nmax_tokens: 5000")
    press(page, "Run", exact=True)
    expect(page.locator(".li-whole span").nth(3)).to_be_visible(timeout=SLOW)
    page.reload()
    page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    expect(page.locator(".li-verdict")).to_contain_text("Stopped before the end")


def test_what_if_look_up_and_the_table(page, server):
    example(page, server, "green")
    page.get_by_text("Without the constraint").click()
    expect(page.locator(".li-notice")).to_contain_text('"green"', timeout=SLOW)
    page.get_by_text("What if", exact=True).click()
    press(page, "Lift the mask here")
    expect(page.locator(".li-run")).to_contain_text("green")
    expect(page.locator(".li-run")).to_be_in_viewport(ratio=1)
    page.locator(".li-run").click(trial=True)  # nothing covers it
    page.get_by_text("Look up", exact=True).click()
    fill(page, "A token or text at step 5", "yellow")
    expect(page.get_by_role("row", name=re.compile("5 yellow"))).to_contain_text("blocked")
    with page.expect_download() as download:
        press(page, "Download CSV")
    assert download.value.path().read_text("utf-8").startswith("\ufeffstep,generated_token,")


def test_the_receipt_picture_runs_with_findings(page, server):
    example(page, server, "a receipt")
    run(page)
    expect(page.locator(".li-finding.harmful")).to_contain_text("12.75")


def test_compare_and_engines(page, server):
    example(page, server, "275")
    page.get_by_role("link", name="Compare").click()
    press(page, "Across approaches")
    expect(page.locator(".li-run")).to_have_count(5, timeout=SLOW)
    expect(page.get_by_role("row", name="$.weight_kg").first).to_contain_text("275")
    press(page, "Sample with")
    expect(page.get_by_role("row", name="valid as")).to_contain_text("of 20", timeout=SLOW)
    page.get_by_role("link", name="Engines").click()
    press(page, "Run the case on every engine")
    expect(page.get_by_role("row", name="lm-format-enforcer")).to_contain_text("yes", timeout=SLOW)
    fill(page, "An output that you expect, or got in production", '{"weight_kg": 2.75}')
    press(page, "Check it")
    expect(page.get_by_role("cell", name="“.”")).to_have_count(4)
    page.locator(".li-output [data-step]").nth(1).click()
    expect(page.get_by_test_id("stDataFrame").locator("table")).to_contain_text("blocked")
    press(page, "Replay it")
    expect(page.locator(".li-verdict")).to_contain_text("replay")


def test_markup_stays_text_in_the_page_and_in_the_report(page, server, tmp_path):
    alarms = []
    page.on("dialog", lambda dialog: alarms.append(dialog.message))
    page.on("request", lambda request: request.url.endswith("/x") and alarms.append(request.url))
    in_a_fix = moved("Tag: <script>", "tag", {"enum": ["x", "y"]}, "<script>", "x")
    open_trace(page, server, judged(in_a_fix, false=["x"]), tmp_path / "fix.json")
    expect(page.get_by_role("button", name="Try:").first).to_contain_text(re.compile("<.?script"))
    open_trace(page, server, hostile_trace(), tmp_path / "trace.json")
    expect(page.locator(".li-output")).to_contain_text("</script>")
    for name in ("Along the run", "Fields", "Heatmap", "Fixes", "Prompt", "Export"):
        tab(page, name)
        assert (
            page.locator(".katex, [data-testid=stMain] img, [data-testid=stException]").count() == 0
        )
    with page.expect_download() as download:
        press(page, "HTML report")
    download.value.save_as(tmp_path / "report.html")

    press(page, "Runs")
    page.get_by_role("dialog").get_by_test_id("stDataFrame").click(position={"x": 16, "y": 50})
    deleted = page.url
    press(page, "Delete 1")
    press(page, "Bring back 1 deleted run")
    expect(page.get_by_role("button", name="Bring back")).to_be_hidden()
    close_dialog(page)
    expect(page.locator(".li-output")).to_contain_text("</script>")
    press(page, "Runs")
    page.get_by_role("dialog").get_by_test_id("stDataFrame").click(position={"x": 16, "y": 50})
    press(page, "Delete 1")
    expect(page.get_by_role("button", name="Bring back")).to_be_visible()
    page.goto(deleted)
    expect(page.get_by_text("No run has this link")).to_be_visible()

    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("#output [data-step]").nth(2).click()
    assert f"▶ {HOSTILE[0]}" in bars(page)
    assert alarms == []


def test_one_click_rules_a_mapping_and_the_case_keeps_it(page, server):
    example(page, server, "275")
    fill(page, "Prompt", "The van is green. Reply in JSON with the key color.")
    fill(page, SCHEMA, json.dumps(object_of(color={"enum": ["red", "blue"]})))
    run(page)
    verdict = page.locator(".li-verdict")
    expect(verdict).to_contain_text("The constraint changed the answer")
    press(page, "It's right")
    expect(verdict).to_contain_text("did not change the answer")
    expect(page.get_by_text(re.compile('You ruled "green" → "(red|blue)" right'))).to_be_visible()
    run(page)
    expect(verdict).to_contain_text("did not change the answer")
    press(page, "Forget")
    settle(page)
    run(page)
    expect(verdict).to_contain_text("The constraint changed the answer")
