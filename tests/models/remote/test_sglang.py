import json

import pytest

from tests.mock_server import (
    HEAD,
    PARCEL,
    POINT,
    PROMPT,
    SCHEMA,
    TURN,
    MockSglang,
    check_the_parcel,
    error,
    parcel,
    pasted,
)

CHAT = "/v1/chat/completions"
SETTINGS = {"temperature": 0, "json_schema": json.dumps(SCHEMA), "min_p": 0.01}
NATIVE = {"text": PROMPT + TURN, "sampling_params": SETTINGS}
OTHER = PARCEL | {HEAD: {"3": 0.9, "2": 0.1}}


def test_a_case_is_exact_where_no_penalty_can_hide(serve, tmp_path):
    server = serve(MockSglang, sampling_defaults="openai")
    trace = parcel(server)
    check_the_parcel(trace, "exact")
    assert trace.rendered_prompt == f"<s>{PROMPT}{TURN}"
    assert trace.steps[POINT].allowed_count == 11  # the digits and "}"
    assert server.sent(CHAT)[0]["response_format"]["json_schema"]["schema"] == SCHEMA
    trace.save(tmp_path / "trace.json")
    assert server.secret not in (tmp_path / "trace.json").read_text()


def test_the_models_own_penalty_bends_no_figure(serve):
    server = serve(MockSglang, config_penalty=1.03)
    check_the_parcel(parcel(server), "bounded")
    check_the_parcel(parcel(server, extra_body={"repetition_penalty": 1}), "exact")


def test_a_temperature_bends_no_figure(serve):
    server = serve(MockSglang, sampling_defaults="openai")
    check_the_parcel(parcel(server, temperature=0.9), "bounded")


def test_the_models_own_penalty_is_found_and_turned_off(serve):
    table = PARCEL | {HEAD + "2": {"2": 0.6, "}": 0.4}, HEAD + "22": {"}": 1.0}}
    trace = parcel(serve(MockSglang, table=table, config_penalty=1.03), "The parcel weighs 22 kg.")
    assert [(f.kind, f.wanted, f.got) for f in trace.serious_findings] == [("penalty", 22, 2)]
    assert trace.steps[POINT].leading.score == pytest.approx(0.6)
    assert trace.try_fixes(trace.fixes()[:1])[0].after.text == HEAD + "22}"


def test_a_block_that_no_penalty_explains_is_a_disagreement(serve):
    table = PARCEL | {'{"weight_kg":': {"2": 0.6, " ": 0.4}}  # the mock's mask wants the space
    trace = parcel(serve(MockSglang, table=table))
    assert [(each.step, each.text) for each in trace.server.disagreements] == [(3, "2")]
    assert trace.server.penalty is None


def test_a_native_request_goes_as_pasted(serve):
    server = serve(MockSglang)
    check_the_parcel(pasted(server, NATIVE), "exact")
    watching = {"return_logprob": True, "top_logprobs_num": 20, "return_text_in_logprobs": True}
    assert server.sent("/generate")[0] == NATIVE | watching


def test_a_what_if_goes_on_under_the_mask(serve):
    trace = parcel(serve(MockSglang))
    assert trace.branch(POINT, mask=False).text == HEAD + "2.75}"
    assert trace.branch(POINT + 1, "}").text == HEAD + "27}"


@pytest.mark.parametrize(
    "options", [{"model": "tuned"}, {"model": "toy", "extra_body": {"lora_path": "tuned"}}]
)
def test_an_adapter_both_writes_and_scores(serve, options):
    check_the_parcel(parcel(serve(MockSglang, table=OTHER, adapter=PARCEL), **options), "bounded")


def test_the_base_never_scores_for_an_adapter(serve):
    server = serve(MockSglang, table=OTHER, adapter=PARCEL, sampling_defaults="openai")
    server.cards = lambda _: {"data": [{"id": "toy", "owned_by": "sglang"}]}
    trace = pasted(server, NATIVE | {"lora_path": "tuned"})
    assert trace.verdict.level == "harmful"
    assert {each.get("lora_path") for each in server.sent("/generate")} == {"tuned"}


def test_behind_a_router_the_outputs_are_compared(serve):
    server = serve(MockSglang)
    for path in ("/generate", "/detokenize", "/server_info", "/model_info"):
        server.cue(error(404), path)
    trace = parcel(server)
    assert (trace.server.sight, trace.verdict.level) == ("output", "harmful")
