import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from inspector.core.errors import InspectorError
from inspector.request import read_request


class Parcel(BaseModel):
    kg: int


HEAD = """\
import json, os
from pydantic import BaseModel
class Parcel(BaseModel):
    kg: int
weight = 2.75
text = f"It weighs {weight} kg"
messages = [{"role": "user", "content": text}]
schema = Parcel.model_json_schema()
"""
CALLS = [
    ("openai", "client.beta.chat.completions.parse(messages=messages, response_format=Parcel)"),
    ("openai", "OpenAI(api_key='SECRET').responses.parse(input=text, text_format=Parcel)"),
    (
        "openai",
        "client.chat.completions.create(messages=messages, extra_headers={'k': key('SECRET')},\n"
        "    tools=[openai.pydantic_function_tool(Parcel)])",
    ),
    (
        "sglang",
        "client = OpenAI(base_url=f'http://{host}:30000/v1', api_key=os.environ['SECRET'])\n"
        "async def main():\n"
        "    await client.chat.completions.create(messages=messages, response_format=Parcel)",
    ),
    (
        "vllm",
        "options = dict(extra_body={'guided_json': json.dumps(schema)})\n"
        "client.completions.create(prompt='It weighs {} kg'.format(weight), **options)",
    ),
    (
        "llama.cpp",
        "payload = {'prompt': text}\npayload['json_schema'] = schema\n"
        "requests.post(url, json=payload, headers={'Authorization': 'SECRET'}).json()",
    ),
    (
        "ollama",
        "from ollama import chat\nturns = []\nturns.append(messages[0])\n"
        "chat('llama3', turns, format=schema)",
    ),
    ("ollama", "ollama.generate(model='llama3', prompt=text, format=schema)"),
    (
        "tgi",
        "client = InferenceClient('http://me:SECRET@localhost:3000')\n"
        "client.text_generation(text, grammar={'type': 'json', 'value': schema})",
    ),
    (
        "tgi",
        "grammar = {'type': 'json', 'value': schema}\n"
        "predictor.predict({'inputs': text, 'parameters': {'grammar': grammar}})",
    ),
    (
        "tgi",
        "body = {'messages': messages, 'response_format': {'type': 'json', 'value': schema}}\n"
        "runtime.invoke_endpoint(EndpointName=name, Body=json.dumps(body).encode('utf-8'))",
    ),
    ("vllm", "body = {'prompt': text, 'stream': False, 'guided_json': schema}"),
]


@pytest.mark.parametrize(("server", "call"), CALLS)
def test_each_sdk(server, call):
    request = read_request(HEAD + call)
    assert request.case.server == server
    assert request.case.prompt == "It weighs 2.75 kg"
    closed = re.search(r"_format=Parcel\b(?!\.)|function_tool", call)  # as OpenAI's SDK sends it
    extra = {"additionalProperties": False} if closed else {}
    assert request.case.schema == Parcel.model_json_schema() | extra
    assert "SECRET" not in repr(request)


def test_a_bare_dict():
    assert read_request("{'prompt': 'Hi', 'stream': False,}").case.prompt == "Hi"


def test_a_name_has_the_value_it_had_at_the_call():
    source = "text = 'a'\ntext += 'b'\nc.responses.create(input=text)\ntext = 'c'"
    assert read_request(source).case.prompt == "ab"


def test_settings_that_need_a_run_are_listed():
    request = read_request("c.responses.create(input='Hi', model=os.getenv('M'), top_p=args.p)")
    assert request.dropped[:2] == (
        "model is left out: line 1 gives no literal value.",
        "top_p is left out: line 1 gives no literal value.",
    )


def test_the_sdks_stricter_schema_is_listed():
    request = read_request(HEAD.replace("kg: int", "kg: int = 1") + CALLS[0][1])
    assert "every field required" in request.dropped[0]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("c.responses.create(input=question)", "Line 1: question is not defined"),
        ("c.responses.create(input=open('SECRET').read())", r"Line 1: open\(...\).read"),
        ("q = 'a'\ndef ask(q):\n c.responses.create(input=q)", "Line 3: q cannot be read"),
        ("q = 'a'\nfor q in all:\n c.responses.create(input=q)", "Line 3: q cannot be read"),
        ("q = 'a'\nif x: q += 'b'\nc.responses.create(input=q)", "set at line 2"),
        ("m = [1]\ndel m[0]\nc.responses.create(input=m)", "Line 2: This changes m"),
        (HEAD + "ollama.chat('m', messages, format=Parcel)", "Write Parcel.model_json_schema"),
        ("c.responses.create(api_key='SECRET, input='a')", "Not valid Python at line 1"),
    ],
)
def test_names_the_line_that_cannot_be_read(source, message):
    with pytest.raises(InspectorError, match=message) as caught:
        read_request(source)
    assert "SECRET" not in str(caught.value)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(CALLS), st.randoms(use_true_random=True))
def test_damaged_scripts_give_a_case_or_a_message(call, random):
    words = re.findall(r"'[^'\n]*'|\w+|\W", HEAD + call[1])
    names = [place for place, word in enumerate(words) if re.match(r"\w|'.", word)]
    words[random.choice(names)] = random.choice([words[random.choice(names)], "None", "[]", "{}"])
    with suppress(InspectorError):
        read_request("".join(words))
