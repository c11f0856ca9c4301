import pytest

import inspector
from inspector import InspectorError
from inspector.core.addresses import KEY_VARIABLE
from inspector.core.tasks import Running, Stop, Watcher, answer
from inspector.decoding import runs
from tests.mock_server import (
    DROP,
    HANG,
    HEAD,
    POINT,
    PROMPT,
    SCHEMA,
    MockServer,
    MockSglang,
    MockTgi,
    Reply,
    error,
    parcel,
)

CHAT = "/v1/chat/completions"


def is_constrained(body):
    return "response_format" in body


def listed(server):
    return [each.get("top_logprobs", 0) for each in server.sent(CHAT) if is_constrained(each)]


def test_no_server(serve):
    server = serve()
    server.close()
    with pytest.raises(InspectorError, match=f"Could not connect to {server.address}.*running"):
        parcel(server)


@pytest.mark.parametrize("face", [MockServer, MockTgi])  # TGI lists its model with no key
def test_a_key_is_missing_or_wrong(serve, monkeypatch, face):
    server = serve(face, key="right")
    with pytest.raises(InspectorError, match=rf"\(401\).*Give a key, in {KEY_VARIABLE} or"):
        parcel(server)
    monkeypatch.setenv(KEY_VARIABLE, "wrong")
    with pytest.raises(InspectorError, match=r"\(401\).*did not accept the key"):
        parcel(server)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(404), r"/v1/chat/completions was not found \(404\)\.$"),
        (Reply(200, b"data: {}\n\n"), "answered with a stream"),
        (Reply(200, b"<html>"), "whole JSON"),
        (Reply(200, {"choices": []}), "could not be read"),
        (Reply(200, [1]), "could not be read"),
        (error(400, "This model's maximum context length is 8 tokens."), "context length is 8"),
    ],
)
def test_a_fault_that_is_not_the_constraints_costs_one_request(serve, reply, message):
    server = serve()
    server.cue(reply, CHAT, is_constrained)
    with pytest.raises(InspectorError, match=message):
        parcel(server)
    assert len(server.sent(CHAT)) == 1


@pytest.mark.parametrize(
    "reply", [error(400, "No way"), error(500, "No way"), Reply(200, {"error": "No way"})]
)
def test_an_error_for_every_request_is_no_refusal(serve, reply):
    server = serve()
    server.cue(reply, CHAT)
    with pytest.raises(InspectorError, match="No way"):
        parcel(server)
    assert len(server.sent(CHAT)) <= 12


def test_a_wrong_model_is_named_with_the_right_ones(serve):
    with pytest.raises(InspectorError, match=r"other does not exist\. It has toy\."):
        parcel(serve(), model="other")


@pytest.mark.parametrize("times", [1, 2, 4, 6])
def test_a_passing_fault_is_no_refusal_and_is_forgotten(serve, times):
    server = serve()
    server.cue(error(500), CHAT, times=times)
    assert [each.got for each in parcel(server).serious_findings] == [275]
    parcel(server)
    assert listed(server)[-1] == 20


@pytest.mark.parametrize("status", [400, 500])
def test_a_refused_constraint_is_a_finding(serve, status):
    server = serve()
    server.cue(error(status, "uniqueItems is not supported"), CHAT, is_constrained)
    trace = parcel(server)
    (finding,) = trace.serious_findings
    assert (finding.kind, finding.severity) == ("constraint-refused", "harmful")
    assert "“uniqueItems is not supported”" in finding.message
    assert trace.text == HEAD + "2.75}"


def test_a_refusal_is_quoted_and_not_that_of_logprobs(serve):
    server = serve()
    server.cue(error(400, "No logprobs"), CHAT, lambda body: "logprobs" in body)
    server.cue(error(400, "No schemas"), CHAT, is_constrained)
    assert parcel(server).server.refusal == "No schemas"


def test_logprobs_refused_only_beside_a_constraint_are_no_refusal_of_it(serve):
    server = serve()
    server.cue(error(400, "Not both"), CHAT, lambda b: is_constrained(b) and "logprobs" in b)
    assert [each.got for each in parcel(server).serious_findings] == [275]


@pytest.mark.parametrize(
    ("status", "most", "asked"), [(400, 5, [20, 5, 5]), (403, 0, [20, 5, 0, 0])]
)
def test_a_limit_on_logprobs_is_learnt_once(serve, status, most, asked):
    server = serve()
    server.cue(error(status, "Too many logprobs"), CHAT, lambda b: b.get("top_logprobs", 0) > most)
    for _ in range(2):
        assert [each.got for each in parcel(server).serious_findings] == [275]
    assert listed(server) == asked
    assert len(server.sent(CHAT)) == len(asked) + 2  # an unconstrained answer for each run


def test_a_what_if_keeps_to_the_limit_on_logprobs(serve):
    server = serve(MockSglang)
    server.cue(error(400), when=lambda b: b.get("top_logprobs", b.get("top_logprobs_num", 0)) > 5)
    assert parcel(server).branch(POINT, mask=False).text == HEAD + "2.75}"


def test_an_ignored_constraint_is_a_finding(serve):
    trace = parcel(serve(masks=False))
    assert [(f.kind, f.severity) for f in trace.serious_findings] == [
        ("constraint-ignored", "harmful")
    ]


@pytest.mark.parametrize(
    ("face", "dies"),
    [
        (MockServer, lambda body: "messages" in body and not is_constrained(body)),
        (MockSglang, lambda body: "input_ids" in body),
        (MockSglang, lambda body: "input_ids" in body and "logprob_start_len" not in body),
        (MockTgi, lambda body: "parameters" in body),
    ],
)
def test_the_answer_outlives_its_server(serve, face, dies):
    server = serve(face)
    server.cue(DROP, when=dies)
    trace = parcel(server)
    assert trace.text == HEAD + "275}"
    assert "cut the connection" in str(trace.verdict)
    assert trace.verdict.headline == "The server stopped answering before its output was examined"


@pytest.mark.parametrize("path", [CHAT, "/generate"])
def test_a_stop_closes_the_connection_and_keeps_what_is_finished(serve, path):
    server = serve(MockSglang)
    server.cue(HANG, path)
    case = inspector.make_case(PROMPT, schema=SCHEMA, endpoint=server.address)
    running = Running(runs.run(case, True, Watcher()))
    while not server.waiting.is_set():
        running.resume(answer(running.queries))
    if path == CHAT:
        with pytest.raises(Stop):
            running.resume(Stop())
    else:
        running.resume(Stop())
        while not running.done:
            running.resume(answer(running.queries))
        assert (running.result.text, running.result.stop_reason) == (HEAD + "275}", "stopped")
    assert server.hung_up.wait(5)


def test_a_suite_stops_soon_and_goes_on_from_its_finished_rows(serve):
    server = serve()
    inputs = [{"n": str(number)} for number in range(16)]
    options = {"schema": SCHEMA, "endpoint": server.address, "inputs": inputs, "concurrency": 1}

    def row_of(body):
        return int(body["messages"][0]["content"].split()[1])

    server.cue(DROP, CHAT, lambda body: row_of(body) >= 3)
    with pytest.raises(InspectorError, match=r"cut the connection.*run the suite again"):
        inspector.check("Dying {{n}} weighs 2.75 kg.", **options)
    assert max(map(row_of, server.sent(CHAT))) == 10
    server.cues.clear(), server.log.clear()
    result = inspector.check("Dying {{n}} weighs 2.75 kg.", **options)
    assert set(map(row_of, server.sent(CHAT))) == set(range(3, 16))
    assert not any(row.error for row in result.base.rows)
