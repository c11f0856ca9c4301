import ast
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.records.case import Case
from inspector.request import read_request, to_python, to_request

TURNS = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]
WIDE = {"type": "object", "properties": {f"key{n}": {"default": None} for n in range(9)}}
CASES = [
    {"schema": WIDE, "system": "Be brief", "history": TURNS, "requested_model": "gpt-4o"},
    {"any_json": True, "temperature": 0.7, "top_k": 5, "top_p": 1.0, "seed": 0, "max_tokens": 9},
    {"regex": r"\d+", "chat_template": False},
    {"choices": ["yes", "no"], "beams": 3},
    {"grammar": 'root ::= "a"\n', "prefill": "So: ", "constrain_after": "So: "},
]


def run_by(script):
    call = ast.parse(script).body[1].value
    arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    return Case.from_dict({"prompt": ast.literal_eval(call.args[0]), **arguments})


@pytest.mark.parametrize("fields", CASES)
def test_both_exports_read_back(fields):
    case = Case.from_dict({"prompt": "Hi", **fields})
    request = read_request(json.dumps(to_request(case)))
    assert request.case.replace(server=None) == case
    assert request.dropped == ()
    assert run_by(to_python(case)) == case


def test_the_script_is_short():
    assert to_python(Case(prompt="Hi", choices=("a", "b"), note="x")) == (
        'import inspector\n\ntrace = inspector.run(\n    "Hi",\n    choices=["a", "b"],\n)\n'
        "print(trace.text)\n"
    )


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("'\"\\\n\r`\u2028")))
def test_any_text_survives(text):
    case = Case.from_dict({"prompt": "a" + text, "schema": {"const": text}})
    assert run_by(to_python(case)) == case
    exported = json.dumps(to_request(case), ensure_ascii=False)
    assert read_request(exported).case.replace(server=None) == case
