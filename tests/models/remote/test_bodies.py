"""What is sent: a case in the server's own form, and a paste as it was, but for its edits."""

import json

import pytest

import inspector
from inspector.models.remote.bodies import request_for
from inspector.models.remote.llama_cpp import LlamaCpp
from inspector.models.remote.ollama import Ollama
from inspector.models.remote.vllm import Vllm
from tests.mock_server import SCHEMA

AT = {"address": "http://127.0.0.1:1", "model": "big"}
VLLM, LLAMA_CPP, OLLAMA = Vllm(**AT), LlamaCpp(**AT), Ollama(**AT)
USER = {"role": "user", "content": "Weigh it.", "name": "ann"}
BODY = {
    "model": "big",
    "messages": [{"role": "developer", "content": "Be brief."}, USER],
    "guided_json": json.dumps(SCHEMA),
    "stop": ["\n\n"],
    "mirostat": 2,
    "chat_template_kwargs": {"enable_thinking": False},
}


def pasted(body):
    return inspector.read_request(body if isinstance(body, str) else json.dumps(body)).case


def test_a_paste_gains_only_what_asks_for_log_probabilities():
    request = request_for(pasted(BODY), VLLM)
    added = {"logprobs": True, "top_logprobs": 20, "return_token_ids": True}
    assert (request.watched(20), request.gaps) == (BODY | added, ())


def test_an_edit_is_made_where_the_paste_had_it():
    schema = SCHEMA | {"required": []}
    case = pasted(BODY).replace(prompt="Weigh it again.", schema=schema, max_tokens=9)
    assert request_for(case, VLLM).body == BODY | {
        "messages": [BODY["messages"][0], USER | {"content": "Weigh it again."}],
        "guided_json": json.dumps(schema),
        "max_tokens": 9,
    }


def test_another_kind_of_constraint_takes_the_servers_form():
    body = request_for(pasted(BODY).replace(choices=["a", "b"]), VLLM).body
    assert body["structured_outputs"] == {"choice": ["a", "b"]} and "guided_json" not in body


def test_a_route_that_the_server_lacks_is_sent_as_a_case_with_its_differences():
    native = {"model": "big", "messages": [USER], "format": SCHEMA, "options": {"mirostat": 2}}
    assert request_for(pasted(native), OLLAMA).body == native
    request = request_for(pasted(native), LLAMA_CPP)
    assert request.route.path == "/v1/chat/completions"
    assert request.body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert "mirostat is not applied." in request.gaps


def test_what_ollamas_openai_route_would_drop_goes_to_its_own():
    case = inspector.make_case("Hi", schema=SCHEMA, temperature=0.5, top_k=5)
    request = request_for(case, OLLAMA)
    assert (request.route.path, request.body["format"]) == ("/api/chat", SCHEMA)
    assert request.settings == {"temperature": 0.5, "top_p": 1, "top_k": 5, "num_predict": 512}


def test_a_call_of_the_sdk_becomes_the_body_that_it_sends():
    call = """
class Parcel(BaseModel):
    kg: int
client = OpenAI(base_url="http://gpu:8000/v1", api_key="sk-secret")
client.chat.completions.parse(
    model="big", messages=[{"role": "user", "content": "Hi"}], response_format=Parcel,
    extra_body={"min_p": 0.1}, extra_headers={"X-Key": "sk-secret"}, timeout=5)
"""
    case = pasted(call)
    body = request_for(case, VLLM).body
    assert body.keys() == {"model", "messages", "response_format", "min_p"}
    assert body["response_format"]["json_schema"].keys() == {"name", "schema", "strict"}
    assert (case.offered_address, case.endpoint) == ("http://gpu:8000", None)


@pytest.mark.parametrize(
    ("server", "options", "words"),
    [
        (OLLAMA, {"regex": "a+"}, "no place in its requests for a regex"),
        (LLAMA_CPP, {"grammar": 'start: "a"'}, "GBNF"),
        (VLLM, {"schema": SCHEMA, "beams": 2}, "beam search"),
        (VLLM, {"schema": SCHEMA, "prefill": '{"'}, "starts its mask after the prefill"),
    ],
)
def test_what_a_server_cannot_do_is_refused_before_it_is_sent(server, options, words):
    with pytest.raises(inspector.InspectorError, match=words):
        request_for(inspector.make_case("Hi", **options), server)
