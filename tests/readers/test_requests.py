import base64
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inspector.core.errors import InspectorError
from inspector.readers.requests.body import MAX_CHARACTERS
from inspector.readers.requests.paste import is_request
from inspector.records.settings import ANY_JSON, DEFAULT_MODEL, MAX_TOKENS, MODELS, Message
from inspector.request import read_request

SCHEMA = {"type": "object", "properties": {"kg": {"type": "integer"}}}
TEXT = json.dumps(SCHEMA)
GRAMMAR = 'root ::= "a"'
USER = {"role": "user", "content": "Hi"}
CHAT = {"messages": [USER]}
STRICT = {"name": "x", "strict": True, "schema": SCHEMA}
TOOL = {"name": "weigh", "strict": True, "parameters": SCHEMA}
SHAPES = [
    ("openai", CHAT | {"response_format": {"type": "json_schema", "json_schema": STRICT}}, SCHEMA),
    ("openai", CHAT | {"response_format": {"type": "json_object"}}, ANY_JSON),
    ("openai", CHAT | {"tools": [{"type": "function", "function": TOOL}]}, SCHEMA),
    ("openai", CHAT | {"functions": [TOOL], "function_call": {"name": "weigh"}}, SCHEMA),
    ("openai", {"input": "Hi", "text": {"format": {"type": "json_schema", **STRICT}}}, SCHEMA),
    ("openai", {"input": [USER], "tools": [{"type": "function", **TOOL}]}, SCHEMA),
    ("vllm", CHAT | {"guided_json": TEXT}, SCHEMA),
    ("vllm", CHAT | {"extra_body": {"guided_choice": ["a", "b"]}}, ("a", "b")),
    ("vllm", CHAT | {"structured_outputs": {"regex": "a+"}}, "a+"),
    ("vllm", CHAT | {"structured_outputs": {"json_object": True}}, ANY_JSON),
    ("vllm", {"prompt": ["Hi"], "structured_outputs": {"grammar": GRAMMAR}}, GRAMMAR),
    ("sglang", {"text": "Hi", "sampling_params": {"json_schema": TEXT}}, SCHEMA),
    ("sglang", CHAT | {"ebnf": GRAMMAR}, GRAMMAR),
    ("tgi", {"inputs": "Hi", "parameters": {"grammar": {"type": "json", "value": TEXT}}}, SCHEMA),
    ("tgi", CHAT | {"response_format": {"type": "regex", "value": "a+"}}, "a+"),
    ("tgi", CHAT | {"response_format": {"type": "json_object", "value": SCHEMA}}, SCHEMA),
    ("tgi", CHAT | {"response_format": {"type": "json_schema", "value": STRICT}}, SCHEMA),
    ("llama.cpp", {"prompt": "Hi", "json_schema": SCHEMA, "grammar": ""}, SCHEMA),
    ("llama.cpp", CHAT | {"grammar": GRAMMAR}, GRAMMAR),
    ("llama.cpp", CHAT | {"response_format": {"type": "json_object", "schema": SCHEMA}}, SCHEMA),
    ("ollama", CHAT | {"format": SCHEMA}, SCHEMA),
    ("ollama", {"prompt": "Hi", "format": "json"}, ANY_JSON),
]


def read(body):
    return read_request(json.dumps(body))


def dropped(body):
    return " ".join(read(body).dropped)


@pytest.mark.parametrize(("server", "body", "constraint"), SHAPES)
def test_each_servers_shape(server, body, constraint):
    case = read(body).case
    assert (case.server, case.prompt) == (server, "Hi")
    assert (case.schema or case.regex or case.choices or case.grammar) == constraint
    assert case.chat_template == ("messages" in body or "input" in body or server == "ollama")
    assert is_request(body) or "grammar" in body  # messages and grammar are a case's keys too


def test_a_request_that_carries_over_drops_nothing():
    settings = {"temperature": 0.5, "top_k": 4, "top_p": 0.9, "seed": 0, "max_tokens": 20}
    noise = {"stream": True, "n": 1, "presence_penalty": 0, "stop": None, "user": "me"}
    request = read(
        CHAT | {"guided_regex": "a", "guided_decoding_backend": "guidance"} | settings | noise
    )
    assert request.dropped == ()
    assert request.case.to_dict().items() >= (settings | {"engine": "llguidance"}).items()


def test_what_is_lost_is_listed_without_its_value():
    extras = {"stop": ["SECRET"], "frequency_penalty": 1, "n": 2, "x_key": "SECRET"}
    request = read(CHAT | extras | {"api_key": "SECRET", "max_tokens": 10**9})
    assert request.case.max_tokens == MAX_TOKENS
    assert "SECRET" not in repr(request)
    for word in (*extras, "token limit", "no temperature", "no constraint"):
        assert word in " ".join(request.dropped)


def test_sentinels_mean_unset():
    options = {"top_k": 0, "seed": -1, "num_predict": -1, "temperature": -1}
    assert read(CHAT | {"options": options}).case.to_dict() == {"prompt": "Hi", "server": "ollama"}


def test_tgi_is_greedy_unless_asked():
    assert "temperature" not in dropped({"inputs": "Hi"})
    assert "temperature" in dropped({"inputs": "Hi", "parameters": {"do_sample": True}})
    assert read({"inputs": "Hi", "parameters": {"temperature": 0.5}}).case.temperature == 0.5


def test_the_model_is_only_noted_unless_it_is_ours():
    case = read(CHAT | {"model": "gpt-4o"}).case
    assert (case.model, case.requested_model) == (DEFAULT_MODEL, "gpt-4o")
    case = read(CHAT | {"model": MODELS[1]}).case
    assert (case.model, case.requested_model, case.server) == (MODELS[1], None, None)


def test_roles_and_parts():
    parts = [{"type": "text", "text": "a"}, {"type": "input_text", "text": "b"}]
    answer = {"role": "assistant", "content": "Yes"}
    turns = [{"role": "developer", "content": "S"}, USER, answer, USER | {"content": parts}]
    case = read({"messages": turns}).case
    assert (case.system, case.prompt) == ("S", "a\nb")
    assert case.history == (Message("user", "Hi"), Message("assistant", "Yes"))


def test_a_last_assistant_turn_is_a_prefill_only_where_the_server_continues_it():
    body = {"messages": [USER, {"role": "assistant", "content": "Sure: "}]}
    for extra in ({"continue_final_message": True}, {"format": "json"}):
        case = read(body | extra).case
        assert case.prefill == case.constrain_after == "Sure: "
    assert read(body).case.prefill == ""
    assert "last assistant turn" in dropped(body)


def test_only_embedded_pictures_are_taken(tmp_path):
    Image.new("RGB", (2, 2)).save(buffer := io.BytesIO(), "png")
    (path := tmp_path / "a.png").write_bytes(buffer.getvalue())
    encoded = base64.b64encode(buffer.getvalue()).decode()
    urls = [f"data:image/png;base64,{encoded}", "https://example.invalid/a?SECRET", str(path)]
    parts = ["Hi", *({"type": "image_url", "image_url": {"url": url}} for url in urls)]
    request = read({"messages": [USER | {"content": parts}]})
    assert request.case.images == (urls[0],)
    assert sum("Picture" in sentence for sentence in request.dropped) == 2
    assert "SECRET" not in repr(request) + request.case.to_yaml()
    assert len(read({"messages": [USER | {"images": [encoded]}]}).case.images) == 1


def test_the_chosen_tool_is_the_schema():
    tools = [{"function": {"name": "other"}}, {"function": TOOL}]
    body = CHAT | {"tools": tools, "tool_choice": {"function": {"name": "weigh"}}}
    assert read(body).case.schema == SCHEMA
    assert "other than weigh" in dropped(body)
    assert read(body | {"tool_choice": "none"}).case.schema is None


def test_yaml_comments_and_markdown():
    assert read_request(f"// POST /v1/chat\n{json.dumps(CHAT)}").case.prompt == "Hi"
    assert read_request("prompt: Hi\nguided_regex: a+\n").case.regex == "a+"
    assert read_request(f"\ufeffTry:\r\n```json\r\n{json.dumps(CHAT)}\r\n```").case.prompt == "Hi"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ("{}", "no prompt"),
        ("[1]", "must be an object"),
        ("hello()", "No request was found"),
        ('{"prompt": "Hi"\n"a": 1}', "Not valid JSON at line 2"),
        ('{"prompt": "Hi", "guided_choice": ["a" "b"]}', "Not valid JSON"),
        ('{"prompt": "Hi", "top_k": "3"}', "top_k must be a number"),
        ('{"prompt": "Hi", "guided_json": "{a"}', "guided_json: Not valid JSON"),
        ('{"messages": [{"content": "Hi"}]}', "Message 1: role must be text"),
        ('{"prompt": "Hi", "response_format": {"type": "json_schema"}}', "has no schema"),
        ("[" * 100_000, "nests"),
        (" " * (MAX_CHARACTERS + 1), "over 10,000,000"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_names_its_cause(text, message):
    with pytest.raises(InspectorError, match=message):
        read_request(text)


@pytest.mark.parametrize(
    "data",
    [
        {"prompt": "Hi", "regex": "a", "temperature": 1, "max_tokens": 3, "model": "m"},
        {"prompt": "Hi", "temprature": 1},
        {"prompt": "Hi", "schema": SCHEMA, "stop": "x"},
        {"version": 1, **CHAT},
        SCHEMA | {"format": "x"},
    ],
)
def test_cases_and_schemas_are_not_requests(data):
    assert not is_request(data)


def places(data):
    for key, value in list(data.items() if isinstance(data, dict) else enumerate(data)):
        yield data, key
        yield from places(value) if isinstance(value, dict | list) else ()


ODD_VALUES = [None, True, 0, -1, 1.5, 10**400, float("nan"), "", "x", "\ud800", [], [[]], {}, [{}]]
KEYS = ["seed", "top_p", "top_k", "max_tokens", "temperature", "images", "system", "tool_choice"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(SHAPES), st.randoms(use_true_random=True))
def test_damaged_bodies_give_a_case_or_a_message(shape, random):
    body = json.loads(json.dumps(shape[1] | {random.choice(KEYS): None}))
    holder, key = random.choice(list(places(body)))
    holder[key] = random.choice(ODD_VALUES)
    is_request(body)
    with suppress(InspectorError):
        read(body)
