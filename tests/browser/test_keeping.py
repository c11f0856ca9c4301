"""Typed work is never lost, what runs is what is shown, and a result stays with its case."""

import json
import re

from playwright.sync_api import expect

from tests.browser.driving import SLOW, fill, free_port, output, press, run, serving, settle
from tests.browser.test_pages import SCHEMA, example, load, tab
from tests.browser.test_suite_page import upload
from tests.scripted import object_of

CAR = """from typing import Literal
from pydantic import BaseModel

class Car(BaseModel):
    # what the paint shop has
    color: Literal["red", "blue", "pink"]
"""
ENDLESS = "prompt: Count.\nregex: '[a-z ]{9000}'\nengine: llguidance\nmax_tokens: 6000"
TEXT = "An output that you expect, or got in production"


def field(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def go_to(page, name):
    page.get_by_role("link", name=name).first.click()
    settle(page)


def marks(page):
    return page.locator(".li-stale:visible")


def test_apply_patches_what_is_typed_and_undo_outlives_a_reload(page, server):
    example(page, server, "green")
    fill(page, "Prompt", "My own words about a van.")
    fill(page, SCHEMA, CAR)
    tab(page, "Fixes")
    press(page, "Apply")
    patched = CAR.replace('"pink"', '"pink", "green"')
    expect(field(page, SCHEMA)).to_have_value(patched)
    expect(field(page, "Prompt")).to_have_value("My own words about a van.")

    press(page, "Examples")
    page.get_by_role("menuitem", name=re.compile("275")).click()
    expect(field(page, "Prompt")).to_have_value(re.compile("parcel"))
    page.reload()
    for schema in (patched, CAR):
        press(page, "Undo")
        expect(field(page, SCHEMA)).to_have_value(schema)
    press(page, "Redo")
    expect(field(page, SCHEMA)).to_have_value(patched)


def test_two_tabs_keep_their_own_text_and_their_own_upload(page, server):
    example(page, server, "275")
    other = page.context.new_page()
    other.goto(server.url)
    for each, name in ((page, "first"), (other, "second")):
        go_to(each, "Suite")
        fill(each, "Prompt", f"The {name} weighs {{{{kg}}}} kg.")
        upload(each, f"{name}.csv", f"kg,{name}\n1,x\n")
    fill(other, SCHEMA, json.dumps(object_of(only_there="number")))
    for each, name in ((page, "first"), (other, "second")):
        each.reload()
        expect(field(each, "Prompt")).to_have_value(f"The {name} weighs {{{{kg}}}} kg.")
        expect(each.get_by_role("columnheader", name=name)).to_be_visible()
    expect(field(page, SCHEMA)).to_have_value(re.compile("weight_kg"))
    assert other.get_by_test_id("stException").count() == 0


def test_the_rules_keep_their_comments_and_outlive_back(page, server):
    example(page, server, "275")
    go_to(page, "Suite")
    tab(page, "Variants and rules")
    label = "Variants, accepted findings and thresholds (YAML)"
    fill(page, label, "variants: xgrammar")
    press(page, "Compare the engines")
    expect(page.get_by_role("alert")).to_contain_text("Mend")
    rules = "# ours\nvariants:\n  cold: {temperature: 0}  # to be safe"
    fill(page, label, rules)
    press(page, "Compare the engines")
    expect(field(page, label)).to_have_value(re.compile(f"^{re.escape(rules)}\n  outlines:"))
    field(page, label).fill("# typed just before Back")
    page.go_back()
    expect(page.locator(".li-verdict")).to_be_visible()
    go_to(page, "Suite")
    tab(page, "Variants and rules")
    expect(field(page, label)).to_have_value("# typed just before Back")


def test_a_setting_counts_as_it_is_shown(browser, server):
    page = browser.new_context(has_touch=True, viewport={"width": 1280, "height": 1100}).new_page()
    example(page, server, "275")
    page.get_by_text("Sampling", exact=True).click()
    fill(page, "Top-p", "0")
    press(page, "Run", exact=True)
    expect(page.get_by_role("alert")).to_contain_text("must be over 0")
    fill(page, "Top-p", "")  # the error did not shut the expander
    fill(page, "Top-k", "50")
    field(page, "Token limit").fill("3")
    page.get_by_role("button", name="Run", exact=True).tap()
    expect(page.locator(".li-verdict")).to_contain_text("3 steps", timeout=SLOW)
    expect(page.locator(".li-case-line")).to_contain_text("top_k: 50")
    fill(page, "Top-k", "")
    run(page)
    expect(page.locator(".li-case-line")).not_to_contain_text("top_k")

    commented = f"{field(page, SCHEMA).input_value()} // mine"
    fill(page, SCHEMA, commented)
    fill(page, "Prompt", "Something else.")
    press(page, "Put this case in the editor")
    expect(field(page, "Prompt")).to_have_value(re.compile("parcel"))
    expect(field(page, SCHEMA)).to_have_value(commented)
    expect(page.get_by_test_id("stSidebar").get_by_text("Engine: ")).to_have_count(0)
    page.context.close()


def test_a_second_run_leaves_the_first_in_sight(page, server):
    page.goto(server.url)
    load(page, ENDLESS)
    page.get_by_role("button", name="Run", exact=True).dblclick(delay=150)
    expect(page.locator(".li-whole span").nth(3)).to_be_visible(timeout=SLOW)
    press(page, "Examples")
    page.get_by_role("menuitem", name=re.compile("275")).click()
    others = page.locator("[class*=st-key-job-top]")
    expect(others).to_have_count(1)
    press(page, "Runs")
    listed = page.get_by_role("dialog").locator("[class*=st-key-job-list]")
    expect(listed).to_contain_text("A run of “Count.”")
    listed.get_by_role("button", name="Stop").click()
    expect(others).to_contain_text("Finished")


def test_results_are_marked_when_the_case_changes_and_outlive_the_server(page, tmp_path):
    port = free_port()
    with serving(tmp_path, port=port) as server:
        page.goto(server.at("engines"))
        press(page, "Run the case on every engine")
        expect(page.get_by_role("row", name="xgrammar")).to_contain_text("275", timeout=SLOW)
        fill(page, TEXT, '{"weight_kg": 3}')
        press(page, "Check it")
        expect(page.get_by_text("The validator says: valid.")).to_be_visible()
        expect(marks(page)).to_have_count(0)
        fill(page, TEXT, "{}")
        expect(marks(page)).to_have_count(1)
        press(page, "Put that text back")
        expect(marks(page)).to_have_count(0)
        fill(page, SCHEMA, json.dumps(object_of(weight_kg="string")))
        expect(marks(page)).to_have_count(3)
        press(page, "Undo")
        expect(marks(page)).to_have_count(0)

        other = page.context.new_page()
        other.goto(server.url)
        for _ in range(2):
            run(other)
        written = output(other)
        go_to(other, "Compare")
        for count in (1, 2):
            other.get_by_role("combobox", name="Stored runs").click()
            other.get_by_role("option", name=written[:8]).first.click()
            expect(other.locator(".li-run")).to_have_count(count)
            other.keyboard.press("Escape")
        load(other, ENDLESS)
        press(other, "Run", exact=True)
        expect(other.locator(".li-whole span").nth(3)).to_be_visible(timeout=SLOW)

    with serving(tmp_path, port=port):
        expect(other.get_by_text("the server was restarted")).to_be_visible()
        go_to(other, "Compare")
        expect(other.locator(".li-run")).to_have_count(2)
        # That tab was idle, and has not reloaded.
        expect(page.locator("[data-test-connection-state=CONNECTED]")).to_be_attached()
        settle(page)
        press(page, "Redo")
        expect(marks(page)).to_have_count(3)
        press(page, "Undo")
        expect(marks(page)).to_have_count(0)
        page.reload()
        expect(page.get_by_role("row", name="xgrammar").first).to_contain_text("275")
        expect(page.get_by_text("The validator says: valid.")).to_be_visible()
        expect(field(page, "Prompt")).to_have_value(re.compile("parcel"))
        expect(marks(page)).to_have_count(0)
