"""The lessons in a browser, on a machine with no model and no network."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import bars, fill, output, pick, press, serving, settle


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("learn")
    (home / "lessons").mkdir()
    (home / "lessons" / "draft.yaml").write_text("title: Not finished")
    with serving(home, HF_HUB_CACHE=str(home / "no-models"), HF_HUB_OFFLINE="1") as started:
        yield started
        loaded = " ".join(each.path for each in started.process.memory_maps())
        assert "libtorch" not in loaded


@pytest.fixture(autouse=True)
def offline(page):
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), refuse)
    yield
    assert outside == []


def lit_state(page):
    return page.locator("g.lit text")


def test_a_lesson_from_prediction_to_exercise(page, server):
    page.goto(server.at("learn?lesson=valid-but-wrong"))
    expect(page.get_by_text("What weight comes out?")).to_be_visible()
    expect(page.get_by_text("A lesson was left out. draft.yaml")).to_be_visible()
    expect(page.locator(".li-reveal, .li-output")).to_have_count(0)

    press(page, "3", exact=True)
    expect(page.locator(".li-reveal")).to_contain_text("Not quite. The answer: 275")
    expect(page.locator(".li-bars")).to_be_visible()
    assert '"weight_kg": 275' in output(page)
    wanted, after_the_mask = bars(page)["✕ ."]
    assert after_the_mask == 0
    expect(page.locator(".li-reveal")).to_contain_text(f"decimal point ({wanted:.0%})")

    press(page, "Next")
    press(page, "One of the three")
    expect(page.locator(".li-reveal")).to_contain_text("Right")
    page.goto(server.at("learn"))  # the place and the prediction are kept
    expect(page.locator(".li-reveal")).to_contain_text("Right: One of the three")
    assert page.url.endswith("learn?lesson=valid-but-wrong&part=2")

    page.get_by_text("Exercise", exact=True).click()
    page.get_by_text("Show a recorded answer").click()
    expect(page.locator(".li-run")).to_contain_text("2.75")
    press(page, "Try it on Inspect")
    expect(page.locator(".li-verdict")).to_contain_text("changed the answer")
    prompt = page.get_by_role("textbox", name="Prompt", exact=True)
    expect(prompt).to_have_value("The parcel weighs 2.75 kg. Reply in JSON with the key weight_kg.")


def test_the_teaching_vocabulary_follows_the_mask_and_the_sampler(page, server):
    page.goto(server.at("learn?lesson=next-token&part=1"))
    expect(page.get_by_text("teaching vocabulary")).to_be_visible()
    page.locator(".st-key-lesson-mask").get_by_text("very").click()
    expect(page.locator(".li-bars")).to_contain_text("✕ very")
    shares = bars(page)
    assert shares["dog"][1] == pytest.approx(shares["dog"][0] / (1 - shares["✕ very"][0]), abs=1e-4)

    page.get_by_text("The draw").click()
    page.get_by_role("slider", name="Top-k").press("Home")
    settle(page)
    press(page, "Draw 100 times")
    expect(page.locator(".li-table td")).to_have_text(["0", "100", "0", "0", "0", "0"])


def test_a_typed_pattern_is_drawn_and_so_is_a_run_on_inspect(page, server):
    page.goto(server.at("learn?lesson=no-such-lesson&part=x"))
    pick(page, "Lesson", "From a pattern")
    expect(lit_state(page)).to_have_text("0")
    expect(page.get_by_role("button", name="␣hours").first).to_be_disabled()
    press(page, "12", exact=True)
    press(page, "␣hours")
    expect(lit_state(page)).to_have_text("9")
    expect(page.locator("g.crossed")).to_have_count(len(" hours"))

    fill(page, "Pattern (press Enter)", "(a")
    expect(page.get_by_text("This pattern cannot be drawn")).to_be_visible()
    fill(page, "Pattern (press Enter)", r'<"\\&')
    expect(page.locator("g.edge text")).to_have_text(["<", '"', "\\", "&"])
    expect(lit_state(page)).to_have_text("0")

    page.get_by_text("Exercise", exact=True).click()
    press(page, "Try it on Inspect")
    expect(page.get_by_role("textbox", name="Regex")).to_have_value("[0-9]+ (days|hours)")
    page.get_by_role("tab", name="States").click()
    expect(lit_state(page)).to_have_text("0")
    page.get_by_role("slider", name="States at step").press("End")
    expect(lit_state(page)).to_have_text("9")
    expect(page.locator(".li-step")).to_contain_text("Step 3")
