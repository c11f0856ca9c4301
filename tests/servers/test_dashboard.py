"""The dashboard on real servers, in Chromium."""

import json
import zlib
from contextlib import closing
from sqlite3 import connect

from playwright.sync_api import expect

from tests.browser.conftest import browser, page  # noqa: F401
from tests.browser.driving import SLOW, fill, output, pick, press, run, serving, settle

KEY = "sk-only-in-memory"


def connect_to(tab, address, key=""):
    fill(tab, "Your server", address)
    tab.get_by_label("API key", exact=True).fill(key)
    press(tab, "Connect", exact=True)
    expect(tab.get_by_text(f"Runs on {address}")).to_be_visible()
    settle(tab)


def paste(tab, text):
    press(tab, "Import")
    tab.get_by_role("textbox", name="Paste a request").fill(text)
    press(tab, "Load into the editor")
    expect(tab.get_by_text("Loaded into the editor")).to_be_visible()
    settle(tab)


def all_that_is_stored(home):
    """Each file's bytes, and what the stores have compressed."""
    for path in filter(lambda each: each.is_file(), home.rglob("*")):
        yield path.read_bytes()
    with closing(connect(home / "runs.sqlite")) as database:
        for (packed,) in database.execute("select result from tickets").fetchall():
            yield zlib.decompress(packed)


def test_a_user_connects_picks_a_model_runs_and_proves_a_fix(page, ollama, tmp_path):  # noqa: F811
    no_weights = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    with serving(tmp_path, **no_weights) as server:
        page.goto(server.url)
        page.get_by_text("Model and engine").click()
        fill(page, "Your server", ollama.replace("//", f"//ann:{KEY}@"))
        press(page, "Connect", exact=True)
        expect(page.get_by_text("may hold no user, password or query")).to_be_visible()
        connect_to(page, ollama, KEY)
        pick(page, "Model on the server", "smol")
        expect(page.get_by_role("combobox", name="Precision")).to_have_count(0)
        run(page)
        expect(page.locator(".li-verdict")).to_contain_text("Ollama")
        expect(page.get_by_text("Out of date")).to_be_hidden()
        assert '"weight_kg": 0' in output(page)

        page.reload()
        press(page, "and turn the penalty off")
        proof = page.locator(".li-notice.clean", has_text="$.weight_kg is 2.75.")
        expect(proof).to_be_visible(timeout=SLOW)
        press(page, "Apply", exact=True)
        expect(page.get_by_text('More request keys: {"repeat_penalty": 1}')).to_be_visible()
        expect(page.get_by_text("Out of date")).to_be_visible()
        assert KEY not in page.url + page.content()
    assert not any(KEY.encode() in each for each in all_that_is_stored(tmp_path))


def test_a_pasted_address_is_offered_and_two_servers_are_compared(
    page,  # noqa: F811
    ollama,
    llama_cpp,
    tmp_path,
):
    body = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 4, "min_p": 0.5}
    with serving(tmp_path, "--endpoint", ollama) as server:
        page.goto(server.at("compare"))
        paste(page, f"curl {llama_cpp}/v1/chat/completions -d '{json.dumps(body)}'")
        expect(page.get_by_text(f"The editor stays on {ollama}")).to_be_visible()
        expect(page.get_by_text("Not carried over")).to_have_count(0)
        press(page, "Connect to it")
        expect(page.get_by_text(f"Runs on {llama_cpp}")).to_be_visible()
        expect(page.get_by_role("button", name="Across engines")).to_have_count(0)
        press(page, "Beside another model")
        page.get_by_role("menuitem").last.click()
        heads = page.get_by_role("columnheader")
        expect(heads).to_contain_text(["llama.cpp", "Ollama"], timeout=SLOW)


def test_a_room_runs_on_the_host_s_endpoint_alone(page, ollama, llama_cpp, tmp_path):  # noqa: F811
    with serving(tmp_path, "--code", "ABCD-2345", "--endpoint", ollama, "--model", "smol") as room:
        page.goto(room.url)
        paste(page, f"prompt: Hi\nmax_tokens: 4\nendpoint: {llama_cpp}\nextra_body: {{n: 9}}")
        expect(page.get_by_text(f"This room does not contact {llama_cpp}")).to_be_visible()
        page.get_by_text("Model and engine").click()
        expect(page.get_by_role("combobox", name="Model on the server")).to_be_visible()
        expect(page.get_by_role("textbox", name="Your server")).to_have_count(0)
        run(page)
        expect(page.locator(".li-verdict")).to_contain_text("smol")
