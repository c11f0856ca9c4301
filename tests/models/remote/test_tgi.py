import pytest

from inspector.core.tasks import drive
from inspector.models.remote.routes import CHAT
from inspector.models.remote.tgi import Tgi
from tests.mock_server import (
    HEAD,
    PARCEL,
    POINT,
    PROMPT,
    SCHEMA,
    TURN,
    MockTgi,
    Reply,
    check_the_parcel,
    parcel,
    pasted,
)

GRAMMAR = {"type": "json", "value": SCHEMA}
REPEATING = PARCEL | {HEAD: {"2": 0.6, "3": 0.4}, HEAD + "2": {"}": 1.0}, HEAD + "3": {"}": 1.0}}


def native(prompt=PROMPT, **parameters):
    return {"inputs": prompt + TURN, "parameters": {"grammar": GRAMMAR, **parameters}}


def test_a_case_is_exact(serve):
    server = serve(MockTgi)
    trace = parcel(server)
    check_the_parcel(trace, "exact")
    (sent,) = server.sent(CHAT.path)
    assert (sent["response_format"], sent["top_logprobs"]) == (GRAMMAR, 5)
    assert trace.steps[-1].allowed_count == 1
    assert all(each["inputs"].startswith(PROMPT) for each in server.sent("/generate"))  # one <s>


def test_a_prompt_that_generate_cannot_be_given_is_not_scored(serve):
    server = serve(MockTgi, opening="")
    trace = parcel(server)
    assert (trace.server.sight, trace.verdict.level) == ("output", "harmful")
    assert not server.sent("/generate")


def test_a_case_with_no_template_keeps_its_constraint(serve):
    check_the_parcel(parcel(serve(MockTgi), PROMPT + TURN, chat_template=False), "exact")


@pytest.mark.parametrize(
    ("settings", "sight"),
    [({}, "exact"), ({"return_full_text": True}, "exact"), ({"temperature": 0.9}, "bounded")],
)
def test_a_native_request_goes_as_pasted(serve, settings, sight):
    server = serve(MockTgi)
    check_the_parcel(pasted(server, native(**settings)), sight)
    assert server.sent("/generate")[0] == native(**settings, details=True, top_n_tokens=5)


def test_an_adapter_both_writes_and_scores(serve):
    server = serve(MockTgi, table=REPEATING, adapter=PARCEL)
    check_the_parcel(pasted(server, native(adapter_id="tuned")), "exact")


def test_a_penalty_is_found_and_turned_off(serve):
    body = native("It weighs 2 kg.", repetition_penalty=1.03)
    trace = pasted(serve(MockTgi, table=REPEATING), body)
    assert [(f.kind, f.wanted, f.got) for f in trace.serious_findings] == [("penalty", 2, 3)]
    assert trace.try_fixes(trace.fixes()[:1])[0].after.text == HEAD + "2}"


def test_a_presence_penalty_of_zero_is_a_penalty(serve):
    server = serve(MockTgi, table=REPEATING)
    trace = parcel(server, "It weighs 2 kg.", extra_body={"presence_penalty": 0})
    assert "presence_penalty 0" in trace.server.penalty.description
    assert trace.server.penalty.off == {"presence_penalty": -1}


def test_a_what_if_goes_on(serve):
    assert parcel(serve(MockTgi)).branch(POINT, mask=False).text == HEAD + "2.75}"


def test_a_schema_with_no_properties_is_refused(serve):
    (finding,) = parcel(serve(MockTgi), schema={"type": "object"}).serious_findings
    assert finding.kind == "constraint-refused"
    assert "must have a 'properties' field" in finding.message


def test_a_written_token_is_found_in_a_list_that_drops_its_space(serve):
    listed = [{"token": "kg", "logprob": -0.1}, {"token": "kg", "logprob": -3.0}]
    logprobs = {"content": [{"token": " kg", "logprob": -0.1, "top_logprobs": listed}]}
    server = serve(MockTgi)
    server.cue(Reply(200, {"choices": [{"message": {"content": " kg"}, "logprobs": logprobs}]}))
    (position,) = drive(Tgi(address=server.address).write(CHAT, {"top_logprobs": 2})).positions
    assert [each.token.text for each in position.listed] == [" kg", "kg"]
