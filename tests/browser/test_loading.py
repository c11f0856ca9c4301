"""A press just after a load counts, though the page is then telling the server which tab it is."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import close_dialog, fill, press, serving
from tests.browser.test_keeping import field

# A busy browser handles input before its timers. This one holds back those that are set as the page
# names its earlier id, until the next click.
BUSY = """
const [stringify, set, held] = [JSON.stringify, setTimeout, []];
JSON.stringify = (value, ...rest) => {
    if (value?.earlier && !window.busy) {
        window.busy = true;
        window.setTimeout = (then) => held.push(then);
        queueMicrotask(() => (window.setTimeout = set));
    }
    return stringify(value, ...rest);
};
addEventListener("click", () => held.splice(0).forEach((then) => set(then)), true);
"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """It has no model."""
    home = tmp_path_factory.mktemp("loading")
    with serving(home, HF_HUB_CACHE=str(home / "no-models"), HF_HUB_OFFLINE="1") as started:
        yield started


def visit(page, server):
    page.goto(server.url)
    page.wait_for_function("sessionStorage.getItem('logit-inspector-tab')")


def come_back_busy(page, server):
    page.add_init_script(BUSY)
    page.goto(server.url)
    page.wait_for_function("window.busy")


@pytest.mark.parametrize(
    ("role", "name", "answer"),
    [("button", "Import", "Or open a file"), ("tab", "Prompt", "As the model read it")],
)
def test_a_click_that_goes_with_the_tab_s_id_is_answered(page, server, role, name, answer):
    visit(page, server)
    come_back_busy(page, server)
    page.get_by_role(role, name=name).first.click()
    expect(page.get_by_text(answer)).to_be_visible()


def test_a_press_outlives_the_change_to_the_tab_s_own_draft(page, server):
    visit(page, server)
    fill(page, "Prompt", "Mine.")
    page.goto("about:blank")
    page.context.clear_cookies()  # so the next load starts on the draft that was changed last
    other = page.context.new_page()
    visit(other, server)
    fill(other, "Prompt", "Another tab's.")
    come_back_busy(page, server)
    expect(field(page, "Prompt")).to_have_value("Another tab's.")
    press(page, "Import")
    expect(page.get_by_text("Or open a file")).to_be_visible()
    close_dialog(page)
    expect(field(page, "Prompt")).to_have_value("Mine.")
