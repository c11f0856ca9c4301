"""How a run and a lesson are seen: bars, table, history, scrolling, and narrow screens."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import bars, press, serving
from tests.scripted import scripted

LONG = 3000
PARCEL = "?run=decimal-in-integer"


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """It has no model, and its own URL opens a long run with every tenth step overridden."""
    home = tmp_path_factory.mktemp("views")
    tokens = [("a", "b") if step % 10 == 0 else "c" for step in range(LONG - 1)]
    scripted("Write.", *tokens).save(home / "long.json")
    offline = {"HF_HUB_CACHE": str(home / "no-models"), "HF_HUB_OFFLINE": "1"}
    with serving(home, "open", str(home / "long.json"), **offline) as started:
        yield started


def token(page, step):
    return page.locator(f'.li-strip [data-step="{step}"]')


def expect_step(page, step):
    expect(page.locator(".li-step b").first).to_have_text(f"Step {step}")
    row = page.locator(".li-steps .chosen")
    expect(row).to_have_attribute("data-step", str(step))
    expect(row).to_be_in_viewport(ratio=0.9)


def test_a_click_needs_no_server(page, server):
    connected = True

    def relay(socket):
        to_server = socket.connect_to_server()
        socket.on_message(lambda message: connected and to_server.send(message))

    page.route_web_socket(re.compile("stream"), relay)
    page.goto(server.at(PARCEL))
    expect_step(page, 8)
    connected = False
    token(page, 2).click()
    expect_step(page, 2)
    assert bars(page)["▶ weight"] == pytest.approx((0.086, 0.98), abs=0.005)
    page.locator('.li-steps [data-step="1"]').click()
    expect_step(page, 1)
    expect(token(page, 1)).to_have_class(re.compile("chosen"))


def test_bars_side_by_side_and_back_in_one_press(page, server):
    page.goto(server.at("?step=8"))  # the run is filled in
    expect(page).to_have_url(re.compile("run=decimal-in-integer"))
    token(page, 7).click()
    expect(page).to_have_url(re.compile("step=7.*run=decimal-in-integer"))
    press(page, "Show", exact=True)
    expect(page).to_have_url(re.compile("step=8"))
    press(page, "Examples")
    page.get_by_role("menuitem", name=re.compile("green")).click()
    expect_step(page, 5)
    assert page.evaluate("history.length") == 3  # with the tab's blank page
    page.go_back()
    expect_step(page, 8)

    cards = page.locator(".li-card b")
    press(page, "Pin", exact=True)
    expect(cards).to_have_text(["Step 8"])
    token(page, 3).click()
    expect(page).to_have_url(re.compile("step=3"))
    expect(cards).to_have_text(["Step 3", "Step 8"])
    page.get_by_text("All overridden steps").click()
    expect(cards).to_have_text(["Step 1", "Step 2", "Step 3", "Step 8"])
    expect(page.locator(".li-steps td:first-child")).to_have_text(["1", "2", "8"])
    page.get_by_text("Log scale", exact=True).click()
    expect(page.locator(".li-bars.log")).to_have_count(4)

    page.go_forward()  # choosing a step has added no entry, which would have dropped this one
    expect_step(page, 5)
    page.go_back()
    expect(page.locator(".li-step")).to_contain_text("Step 3")


def test_a_long_run_is_sent_in_parts(page, server):
    page.goto(server.url)
    token(page, 2500).click()
    expect_step(page, 2500)
    assert "✕ b" in bars(page)
    rows = page.locator(".li-steps [data-step]")
    assert rows.count() < 300
    later = int(rows.last.get_attribute("data-step"))
    rows.last.click()
    expect_step(page, later)
    page.get_by_text("All overridden steps").click()
    expect(page.get_by_text("The bars of 24 of the 300 overridden steps")).to_be_visible()
    expect(rows).to_have_count(300)


def test_a_lesson_scrolls_to_its_answer_and_each_part_is_one_entry(page, server):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(server.at("learn?lesson=valid-but-wrong"))
    press(page, "275", exact=True)
    expect(page.locator(".li-bars")).to_be_in_viewport(ratio=1)
    expect(page.locator(".li-reveal")).to_be_in_viewport(ratio=1)
    press(page, "Next")
    press(page, "One of the three")
    expect(page.locator(".li-bars")).to_be_in_viewport(ratio=1)
    press(page, "Back")
    expect(page.locator(".li-reveal")).to_contain_text("275")
    expect(page.get_by_role("combobox", name="Lesson")).to_be_in_viewport(ratio=1)
    press(page, "Open this run on Inspect")
    expect_step(page, 8)
    assert page.evaluate("history.length") == 5
    page.go_back()
    expect(page.locator(".li-reveal")).to_contain_text("275")


def test_on_a_phone_the_states_follow_a_token_and_stay_readable(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.at("learn?lesson=automaton&part=3"))
    press(page, "Try it on Inspect")
    page.get_by_role("tab", name="States").click()
    lit = page.locator("g.lit text")
    expect(lit).to_have_text("0")
    token(page, 3).click()
    expect(lit).to_have_text("9")
    page.locator(".st-key-wide-states").scroll_into_view_if_needed()
    expect(lit).to_be_in_viewport()
    assert lit.bounding_box()["height"] > 10
    expect(page.locator(".li-views .li-scroll")).to_have_css("box-shadow", re.compile("inset"))
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
