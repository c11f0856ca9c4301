import pytest
from playwright.sync_api import expect

from inspector.suite.suite import load_suite
from tests.browser.driving import SLOW, fill, output, press, serving, settle

PROMPT = "The parcel weighs {{kg}} kg. Reply in JSON with the key weight_kg."
TABLE = "KG;label;expected.weight_kg\n2.75;<b>one</b>;2.75\n3;two;3\n"


@pytest.fixture(scope="module")
def room(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("room"), "--code", "parcels") as started:
        yield started


def upload(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode("utf-16")}
    page.get_by_test_id("stMain").locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("button", name=name[:3])).to_be_visible()
    settle(page)


def test_from_an_upload_to_a_fix_that_passes(page, room, tmp_path):
    page.goto(room.url)
    page.get_by_role("link", name="Suite").click()
    expect(page.get_by_text("One run is an anecdote")).to_be_visible()
    fill(page, "Prompt", PROMPT)
    upload(page, "long.csv", "kg\n" + "1\n" * 201)
    press(page, "Run the suite")
    expect(page.get_by_role("alert")).to_contain_text("limit is 200 suite rows")
    press(page, "lon")
    upload(page, "parcels.csv", TABLE)

    page.reload()
    expect(page.get_by_text("2 rows and 3 columns")).to_be_visible()
    press(page, "Run the suite")
    verdict = page.locator(".li-verdict")
    expect(verdict).to_contain_text("fails: 1 of 2 rows has a harmful finding", timeout=SLOW)
    expect(page.get_by_text("a decimal was blocked in 1 of 2 rows")).to_be_visible()
    expect(page.locator(".li-heat i", has_text="✕")).to_have_count(1)

    press(page, "Inspect", exact=True)
    expect(verdict).to_contain_text("The constraint changed the answer")
    expect(page.locator(".li-output [data-step]").first).to_be_visible()
    assert "275" in output(page)
    expect(page.get_by_text("Row 1 of a suite. $.weight_kg: Expected 2.75")).to_be_visible()
    expect(page.get_by_text("Out of date")).to_be_hidden()
    press(page, "Edit this row's case")
    prompt = page.get_by_role("textbox", name="Prompt", exact=True)
    expect(prompt).to_have_value(PROMPT.replace("{{kg}}", "2.75"))
    press(page, "Undo")
    expect(prompt).to_have_value(PROMPT)

    page.get_by_role("link", name="Suite").click()
    expect(verdict).to_contain_text("The suite fails")
    press(page, "Try: Change the type to number")
    expect(page.get_by_text("1 row got better, 0 got worse")).to_be_visible(timeout=SLOW)
    expect(page.get_by_text("$.weight_kg: 275 → 2.75")).to_be_visible()
    fill(page, "Prompt", f"{PROMPT} Be exact.")
    expect(page.get_by_text("You have edited the suite since")).to_be_visible()
    press(page, "Apply")
    expect(verdict).to_contain_text("The suite passes", timeout=SLOW)
    settle(page)

    with page.expect_download() as download:
        press(page, "Suite file")
    download.value.save_as(tmp_path / "suite.yaml")
    suite = load_suite(tmp_path / "suite.yaml")
    assert suite.case.schema["properties"]["weight_kg"]["type"] == "number"
    assert suite.case.prompt.endswith("Be exact.")
    assert [row.cells["KG"] for row in suite.inputs.rows] == ["2.75", "3"]
