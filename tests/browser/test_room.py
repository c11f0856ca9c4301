"""A shared server. With a code it is one on loopback too, so no port faces the network."""

import pytest
from playwright.sync_api import expect

from tests import tiny
from tests.browser.driving import SLOW, fill, free_port, output, press, run, serving

ROUTES = [
    "",
    "learn",
    "compare?run=receipt",
    "_stcore/health",
    "static/js/x.js",
    "media/x",
    "?code=x",
]


@pytest.fixture(scope="module")
def room(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("room"), "--code", "ABCD-2345") as server:
        yield server


def test_without_the_code_no_route_answers_not_even_the_first(page, room):
    assert [page.request.get(room.at(route)).status for route in ROUTES] == [403] * len(ROUTES)
    page.goto(room.at("learn?lesson=person&part=2"))
    opening = """url => new Promise(done => {
        const socket = new WebSocket(url);
        socket.onopen = () => done(true);
        socket.onerror = () => done(false);
    })"""
    socket = room.at("_stcore/stream").replace("http", "ws")
    assert not page.evaluate(opening, socket)
    page.get_by_label("Access code").fill("abcd 2345")
    press(page, "Join")
    expect(page.get_by_role("link", name="Inspect").first).to_be_visible()
    assert page.evaluate(opening, socket)
    expect(page).to_have_url(room.at("learn?lesson=person&part=2"))  # the code is gone from it


def test_visitors_see_their_own_runs_and_come_back_to_them(browser, page, room):
    page.goto(room.url)
    fill(page, "Prompt", "The parcel weighs 9 kg. Reply in JSON with the key weight_kg.")
    run(page)
    link, written = page.url, output(page)
    other = browser.new_context().new_page()
    other.goto(room.url)
    expect(other.get_by_text("Wanted 2.75")).to_be_visible()
    press(other, "Runs")
    expect(other.get_by_text("No runs yet")).to_be_visible()
    other.goto(link)
    expect(other.locator(".li-output")).to_contain_text("9")
    assert output(other) == written

    press(page, "Import")
    pasted = (
        "prompt: Count.\nregex: '[a-z ]{900}'\nengine: llguidance\nmax_tokens: 150\nmodel: /etc"
    )
    page.get_by_role("textbox", name="Paste a request").fill(pasted)
    press(page, "Load into the editor")
    expect(page.get_by_text("This server does not run /etc")).to_be_visible()
    press(page, "Run", exact=True)
    page.wait_for_url(lambda url: url.partition("&")[0] != link.partition("&")[0])
    page.goto("about:blank")
    page.goto(room.at(""))
    expect(page.locator(".li-verdict")).to_contain_text("150 steps", timeout=SLOW)
    expect(page.locator(".li-verdict")).to_contain_text("SmolLM2-135M")


def test_a_private_dashboard_answers_to_loopback_names_only(page, server):
    assert page.request.get(server.url).ok
    assert page.request.get(server.url, headers={"Host": "example.invalid"}).status == 403


def test_each_learner_has_a_copy_of_a_lesson_s_run(browser, page, room):
    other = browser.new_context().new_page()
    for each in (page, other):
        each.goto(room.url.replace("/?", "/learn?lesson=person&"))
        each.get_by_role("radio", name="Exercise").click()
        press(each, "Try it on Inspect")
        expect(each.locator(".li-verdict")).to_be_visible()
    press(page, "Runs")
    page.get_by_role("dialog").get_by_test_id("stDataFrame").click(position={"x": 16, "y": 50})
    press(page, "Delete 1")
    expect(page.get_by_role("button", name="Bring back")).to_be_visible()
    other.reload()
    expect(other.locator(".li-verdict")).to_be_visible()
    other.context.close()


def test_after_a_restart_with_a_new_code_an_open_tab_asks_for_it(page, tmp_path):
    port, model = free_port(), ("--model", str(tiny.folder()))
    with serving(tmp_path, "--code", "first-code", *model, port=port) as server:
        page.goto(server.url)
        fill(page, "Prompt", "Kept.")
        page.get_by_role("tab", name="Fixes").click()
        expect(page.get_by_text("which this server does not run").first).to_be_visible()
        press(page, "Examples")
        expect(page.get_by_role("menuitem", name="275")).to_be_visible()
        expect(page.get_by_role("menuitem", name="Picture:")).to_have_count(0)
    with serving(tmp_path, "--code", "second-code", *model, port=port):
        page.get_by_label("Access code").fill("second-code")
        press(page, "Join")
        expect(page.get_by_role("textbox", name="Prompt", exact=True)).to_have_value("Kept.")
