import json
import math
import subprocess
import sys
import threading

import pytest

import inspector
from inspector import InspectorError
from tests.mock_server import HEAD, PARCEL, POINT, PROMPT, SCHEMA, MockSglang, Reply, parcel

CHAT = "/v1/chat/completions"
ROWS = [{"n": "1"}, {"n": "2"}]


@pytest.mark.parametrize("gives_logprobs", [True, False])
def test_a_service_is_compared_with_its_unconstrained_answer(serve, gives_logprobs):
    server = serve(gives_logprobs=gives_logprobs)
    trace = parcel(server)
    assert [(f.severity, f.path, f.wanted, f.got) for f in trace.serious_findings] == [
        ("harmful", "$.weight_kg", 2.75, 275)
    ]
    assert all(math.isnan(step.allowed_mass) for step in trace.steps)
    if gives_logprobs:
        assert trace.steps[POINT].generated.score == pytest.approx(0.6)
    constrained, free = server.sent(CHAT)
    added = ("response_format", "logprobs", "top_logprobs")
    assert free == {key: value for key, value in constrained.items() if key not in added}


@pytest.mark.parametrize("gives_logprobs", [True, False])
def test_a_clean_run_gets_no_tick(serve, gives_logprobs):
    server = serve(table=PARCEL | {HEAD + "2": {"}": 1.0}}, gives_logprobs=gives_logprobs)
    verdict = parcel(server, "The parcel weighs 2 kg.").verdict
    assert verdict.level == "unknown"
    assert "no blocked token could be seen" in verdict.headline


def test_what_a_service_cannot_do_is_said(serve):
    server = serve()
    with pytest.raises(InspectorError, match="no place in its requests for a regex"):
        parcel(server, schema=None, regex="[0-9]+")
    with pytest.raises(InspectorError, match="cannot go on from a given text"):
        parcel(server).branch(POINT, mask=False)


def test_a_suite_sends_its_rows_at_once(serve):
    server, together = serve(), threading.Barrier(4, timeout=5)
    server.cue(None, CHAT, lambda _: together.wait() < 0)  # it only holds each request
    inputs = [{"n": str(number)} for number in range(4)]
    result = inspector.check(
        "Together {{n}}: " + PROMPT, schema=SCHEMA, inputs=inputs, endpoint=server.address
    )
    assert [result.trace(row).verdict.level for row in (1, 2, 3, 4)] == ["harmful"] * 4


def test_stored_rows_are_for_one_server_model_and_request(serve):
    def rows_sent(server, model="toy", **options):
        server.log.clear()
        options |= {"schema": SCHEMA, "inputs": ROWS, "endpoint": server.address, "model": model}
        inspector.check("Stored {{n}}: " + PROMPT, **options)
        return len(server.sent(CHAT))

    server = serve(MockSglang, models=("toy", "other"))
    assert [rows_sent(server), rows_sent(server)] == [2, 0]
    assert rows_sent(server, "other") == 2
    assert rows_sent(server, extra_body={"min_p": 0.1}) == 2
    assert rows_sent(serve(MockSglang, models=("toy", "other"))) == 2
    server.weights = "org/retrained"  # under the same name
    assert rows_sent(server) == 2


def test_stored_rows_are_for_one_pasted_request(serve):
    server = serve()
    for bias in (1, 2):
        body = {
            "model": "toy",
            "messages": [{"role": "user", "content": "Pasted {{n}}: " + PROMPT}],
            "max_tokens": 20,
            "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
            "logit_bias": {"7": bias},
        }
        case = inspector.read_request(repr(body)).case
        inspector.check(case, inputs=ROWS, endpoint=server.address)
        assert [each["logit_bias"] for each in server.sent(CHAT)].count({"7": bias}) == 4


def test_a_run_imports_no_model_library(serve):
    code = (
        "import sys, inspector\n"
        f"trace = inspector.run({PROMPT!r}, schema={SCHEMA!r}, endpoint=sys.argv[1])\n"
        "print(trace.verdict.level, *{'torch', 'transformers'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", code, serve(MockSglang).address]
    assert subprocess.check_output(command, text=True).split() == ["harmful"]


def test_a_model_that_declines_did_not_ignore_the_constraint(serve):
    server = serve()
    declined = {"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}
    server.cue(Reply(200, {"choices": [declined]}), "/v1/chat/completions")
    with pytest.raises(InspectorError, match="declined to answer: No"):
        parcel(server)


@pytest.mark.parametrize(
    ("name", "arguments", "level", "headline"),
    [
        ("refund", '{"order": "A17"}', "unknown", "it called refund"),
        ("weigh", '{"weight_kg": 2}', "unknown", "no blocked token could be seen"),
        ("weigh", '{"weight_kg": 2.75}', "harmful", "The output breaks its constraint"),
    ],
)
def test_a_call_is_held_only_to_its_own_tool(serve, name, arguments, level, headline):
    server = serve()
    call = {"function": {"name": name, "arguments": arguments}}
    choice = {"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    server.cue(Reply(200, {"choices": [choice]}), CHAT)
    functions = [{"name": "weigh", "parameters": SCHEMA}, {"name": "refund"}]
    body = {
        "messages": [{"role": "user", "content": PROMPT}],
        "tools": [{"type": "function", "function": each} for each in functions],
    }
    trace = inspector.run(inspector.read_request(json.dumps(body)).case, endpoint=server.address)
    assert trace.verdict.level == level and headline in trace.verdict.headline
    assert trace.evidence.unconstrained is None and len(server.sent(CHAT)) == 1
