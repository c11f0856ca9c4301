import json
import logging
import traceback

import pytest

import inspector
from inspector import InspectorError
from inspector.core.addresses import KEY_VARIABLE
from inspector.models.remote import http
from inspector.suite.row_store import RowStore
from tests.mock_server import POINT, PROMPT, SCHEMA, MockSglang, Reply, error, parcel

CHAT = "/v1/chat/completions"
KEY = "sk-hunter2"
NOT_CHOSEN = "never contacted unless you choose it"


def test_a_key_goes_only_in_its_header_to_its_address(serve):
    server, other = serve(MockSglang, key=KEY), serve()
    http.use_keys({server.address: KEY})
    parcel(server), parcel(other)
    for got in server.log:
        assert got.headers.pop("authorization") == f"Bearer {KEY}"
    assert KEY not in repr([server.log, other.log])
    assert not any("authorization" in got.headers for got in other.log)


def test_a_given_key_comes_before_the_environments(serve, monkeypatch):
    server = serve(key=KEY)
    monkeypatch.setenv(KEY_VARIABLE, "another")
    http.use_keys({server.address: f" {KEY}\n"})
    assert parcel(server).valid


def test_a_key_with_a_line_break_is_not_sent_or_shown(serve, monkeypatch):
    server = serve()
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\nmore")
    with pytest.raises(InspectorError, match="line break") as raised:
        parcel(server)
    assert KEY not in str(raised.value)
    assert not server.log


@pytest.mark.parametrize(("path", "status"), [("/v1/models", 302), (CHAT, 307)])
def test_a_redirect_is_not_followed(serve, path, status):
    server, other = serve(), serve()
    server.cue(error(status, Location=other.address + path), path)
    with pytest.raises(InspectorError, match="redirect"):
        parcel(server)
    assert not other.log


def test_plain_http_passes_no_proxy(serve, monkeypatch):
    server, proxy = serve(), serve()
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.address)
    http._client.cache_clear()  # a client reads them when it is made
    assert parcel(server).valid
    assert not proxy.log


@pytest.mark.parametrize(
    "reply",
    [
        *(error(status, f"Bad key {KEY}") for status in (200, 400, 401, 404, 429, 500)),
        Reply(422, {"detail": [{"input": f'{KEY}"'}]}),
        Reply(400, f"{'x' * 590} {KEY}".encode()),
    ],
)
def test_an_echoed_key_is_in_no_error(serve, monkeypatch, reply):
    server = serve()
    monkeypatch.setenv(KEY_VARIABLE, f'{KEY}"' if reply.status == 422 else KEY)
    server.cue(reply, CHAT)
    with pytest.raises(InspectorError) as raised:
        parcel(server)
    assert KEY[:6] not in "".join([repr(raised.value), *traceback.format_exception(raised.value)])


def test_a_key_is_stored_nowhere(serve, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    server = serve(key=KEY)
    server.cue(error(400, f"{KEY} may use no schema"), CHAT, lambda b: "response_format" in b)
    trace = parcel(server)
    assert trace.server.refusal == "[key] may use no schema"
    trace.save(tmp_path / "trace.json")
    result = inspector.check(
        "Keyed {{n}}", schema=SCHEMA, inputs=[{"n": "1"}], endpoint=server.address
    )
    result.save(tmp_path / "result.json")
    texts = [each.read_text() for each in tmp_path.iterdir()]
    stored = [result.base.rows, RowStore().body(result.base.rows[0].key)]
    assert KEY not in repr([texts, stored, trace, vars(trace), result, caplog.text])


@pytest.mark.parametrize("shape", ["http://me:{key}@{host}", "http://{host}/v1?api_key={key}"])
def test_an_address_with_a_secret_is_refused(serve, shape):
    server = serve()
    with pytest.raises(InspectorError, match="no user, password or query") as raised:
        parcel(server, endpoint=shape.format(key=KEY, host=server.address.removeprefix("http://")))
    assert KEY not in str(raised.value)
    assert not server.log


@pytest.mark.parametrize("prefix", ["", "/team/llm"])
def test_an_address_may_be_spelt_in_any_way(serve, prefix):
    server = serve(prefix=prefix)
    address = server.address
    for given in (f"{address}/v1/", address + CHAT, address.removeprefix("http://")):
        assert parcel(server, endpoint=given, probes=False).server.address == address
    assert {each.path for each in server.log} == {f"{prefix}/v1/models", prefix + CHAT}


def test_a_paste_is_only_offered_and_loses_its_secrets(serve, tmp_path):
    named, chosen = serve(), serve()
    body = {
        "model": "toy",
        "messages": [{"role": "user", "content": PROMPT}],
        "max_tokens": 20,
        "api_key": KEY,
        "metadata": {"hf_token": KEY},
    }
    url = named.address.replace("//", f"//me:{KEY}@") + f"{CHAT}?key={KEY}"
    paste = f"curl '{url}' -H 'Authorization: Bearer {KEY}' -d '{json.dumps(body)}'"
    case = inspector.read_request(paste).case
    assert (case.endpoint, case.offered_address) == (None, named.address)
    inspector.run(case, endpoint=chosen.address).save(tmp_path / "trace.json")
    assert KEY not in repr([case, chosen.log, (tmp_path / "trace.json").read_text()])
    assert not named.log


def test_a_case_file_is_only_offered(serve, tmp_path):
    server, path = serve(), tmp_path / "case.yaml"
    path.write_text(f"prompt: Hi\nendpoint: {server.address}\nendpoint_offered: false\n")
    case = inspector.load_case(path)
    for attempt in (
        lambda: inspector.run(case, max_tokens=9),
        lambda: inspector.run_many([case]),
        lambda: inspector.replay("Hello", case),
    ):
        with pytest.raises(InspectorError, match=NOT_CHOSEN):
            attempt()
    assert not server.log
    assert inspector.run(case, endpoint=server.address).server.model == "toy"


def test_a_saved_trace_is_only_offered(serve, tmp_path):
    server, path = serve(MockSglang), tmp_path / "trace.json"
    parcel(server).save(path)
    server.log.clear()
    trace = inspector.load(path)
    for attempt in (
        lambda: trace.branch(POINT, mask=False),
        lambda: trace.look_up(POINT, "."),
        lambda: inspector.run(trace.case),
    ):
        with pytest.raises(InspectorError, match=NOT_CHOSEN):
            attempt()
    assert not any(trial.after for trial in trace.try_fixes())
    assert not server.log
    assert inspector.load(path, endpoint=server.address).branch(POINT, mask=False).server


def test_a_suite_file_and_its_variants_are_only_offered(serve, tmp_path):
    named, chosen, path = serve(), serve(), tmp_path / "suite.json"
    suite = {"prompt": "Filed {{n}}", "schema": SCHEMA, "inputs": [{"n": "1"}]}
    variants = {"elsewhere": {"endpoint": named.address}, "shorter": {"max_tokens": 30}}
    path.write_text(json.dumps(suite | {"endpoint": named.address, "variants": variants}))
    for options in (
        {},
        {"variant": "shorter"},
        {"endpoint": chosen.address, "variant": "elsewhere"},
    ):
        with pytest.raises(InspectorError, match=NOT_CHOSEN):
            inspector.check(path, **options)
    inspector.check(path, endpoint=chosen.address)
    assert not named.log
    assert {each["max_tokens"] for each in chosen.sent(CHAT)} > {30}


def test_a_baseline_is_not_run_again(serve, tmp_path):
    earlier, chosen, path = serve(), serve(), tmp_path / "result.json"
    options = {"schema": SCHEMA, "inputs": [{"n": "1"}]}
    inspector.check("Saved {{n}}", endpoint=earlier.address, **options).save(path)
    earlier.log.clear()
    inspector.check("Saved {{n}}", endpoint=chosen.address, baseline=path, **options).changes()
    assert not earlier.log
