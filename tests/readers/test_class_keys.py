"""What a case keeps of the Pydantic class behind its schema."""

import ast
import subprocess
import sys
import textwrap
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel

from inspector import InspectorError, load_case, make_case, read_request, to_python, to_request
from inspector.dashboard.ui import form
from inspector.readers.python.reader import schema_keys
from inspector.records.case import Case
from inspector.suite.plan import Pin, Plan
from inspector.suite.suite import make_suite
from tests.readers.test_pydantic_source import IMPORTS, SOURCES
from tests.readers.test_sdk import CALLS, HEAD

MODELS = '''\
from pydantic import AfterValidator, BaseModel, Field

LIMIT = 30  # kg
def trimmed(text): return text.strip()

# What we ship.
class Box(BaseModel):
    """A "box"."""
    kg: int = Field(le=LIMIT)  # whole
    code: Annotated[str, AfterValidator(trimmed)] = Field(pattern=r"\\d")
'''
SDK_CALL = HEAD + CALLS[0][1]


class Crate(BaseModel):
    kg: int  # net


def test_every_door_keeps_the_source_to_the_letter(tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    (tmp_path / "case.yaml").write_text("prompt: Hi\nschema: models.py:Box")
    (tmp_path / "suite.yaml").write_text("prompt: '{{a}}'\nschema: models.py\ninputs: [{a: b}]")
    typed = form.fields_of(Case(prompt="Hi")) | {"kind": "schema", "schema": MODELS}
    for case in (
        make_case("Hi", schema=MODELS),
        make_case("Hi", schema=f"{tmp_path}/models.py:Box"),
        load_case(tmp_path / "case.yaml"),
        make_suite(tmp_path / "suite.yaml").case,
        form.case_of(typed),
    ):
        assert (case.schema_source, case.schema_class) == (MODELS, "Box")
        assert form.fields_of(case)["schema"] == MODELS
        case.save(tmp_path / "saved.yaml")
        assert load_case(tmp_path / "saved.yaml") == case


@pytest.mark.parametrize("call", [call for _, call in CALLS])
def test_a_call_keeps_its_class_and_nothing_else(call):
    case = read_request(HEAD + call).case
    assert case.schema_class == "Parcel"
    kept = [line for line in case.schema_source.split("\n") if line and "import " not in line]
    assert kept == ["class Parcel(BaseModel):", "    kg: int"]


def test_a_schema_that_the_script_changed_is_not_the_classs():
    source = HEAD + "schema['required'] = []\n" + CALLS[-1][1]
    assert read_request(source).case.schema_class is None


def test_a_real_class_brings_its_source():
    case = make_case("Hi", schema=Crate)
    assert case.schema_class == "Crate"
    assert case.schema_source.endswith("\n\nclass Crate(BaseModel):\n    kg: int  # net\n")


@pytest.mark.parametrize("name", SOURCES)
def test_what_is_kept_reads_back_the_same(name):
    keys = schema_keys(IMPORTS + "KEY = 'SECRET'\n" + textwrap.dedent(SOURCES[name]))
    assert "SECRET" not in keys["schema_source"]
    assert schema_keys(keys["schema_source"], "M") == keys


@pytest.mark.parametrize(
    "paste",
    [
        "key = 'SECRET'; N = 3\nclass M(BaseModel):\n a: int = N",
        "N = 3; key = 'SECRET'\nclass M(BaseModel):\n a: int = N\nlogin('SECRET')  # SECRET",
        "def main():\n c = C('SECRET')\n class M(BaseModel):\n  a: str = '''x\n  y'''\n c.go()",
        "class S(BaseModel):\n k: str = 'SECRET'\nclass M(BaseModel):\n a: int",
        "C = {'api_key': 'SECRET', 'n': 3}\nclass M(BaseModel):\n a: int = C['n']",
        "C = {'n': 3}\nC['token'] = 'SECRET'\nclass M(BaseModel):\n a: int = C['n']",
        "K = 'SECRET'\nclass M(BaseModel):\n a: int\n def f(self): C(K, api_key='SECRET')",
        "# sk-SECRET0123456789abcdef\nclass M(BaseModel):\n a: int",
        "def f(a, b): ...\nN = 3\nf(N, 'SECRET')\nclass M(BaseModel):\n a: int = N",
        "My key is SECRET.\n```python\nclass M(BaseModel):\n a: int\n```",
    ],
)
def test_a_key_is_never_stored(paste):
    case = make_case("Hi", schema=paste)
    assert "class M(" in case.schema_source
    assert "SECRET" not in case.to_yaml()


def test_a_new_constraint_takes_the_class_away():
    case = make_case("Hi", schema=Crate)
    assert case.replace(prompt="Ho").schema_digest == case.schema_digest
    for changes in ({"regex": "a"}, {"schema": {}}, {"schema": None}, {"any_json": True}):
        assert not [key for key in case.replace(**changes).to_dict() if "schema_" in key]
    assert case.replace(**schema_keys(MODELS)) == make_case("Hi", schema=MODELS)
    with pytest.raises(InspectorError, match="schema_source needs a schema"):
        make_case("Hi", schema_source=MODELS)


def test_the_form_gives_back_the_case_that_it_was_given():
    edited_in_a_file = make_case(
        "Hi", schema={"type": "object", "title": "A"}, schema_source=MODELS
    )
    for case in (read_request(SDK_CALL).case, make_case("Hi", schema=Crate), edited_in_a_file):
        assert form.case_of(form.fields_of(case)) == case
    assert form.fields_of(edited_in_a_file)["schema"].startswith("{")


def test_objects_that_the_sdk_closed_stay_closed_when_the_class_is_edited():
    fields = form.fields_of(read_request(SDK_CALL).case)
    edited = form.case_of(fields | {"schema": fields["schema"].replace("int", "float")})
    assert edited.schema["properties"]["kg"]["type"] == "number"
    assert edited.schema["additionalProperties"] is False
    other = form.case_of(fields | {"schema": MODELS})
    assert other.schema == schema_keys(MODELS)["schema"]


def arguments_of(script):
    call = ast.parse(script).body[1].value
    return {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}


@pytest.mark.parametrize("source", [MODELS, MODELS + "    x: str = '''a'''", MODELS + "# \u2028"])
def test_the_script_passes_the_source(source):
    case = make_case("Hi", schema=source)
    assert arguments_of(to_python(case)) == {"schema": source, "schema_class": "Box"}
    assert to_request(case) == to_request(make_case("Hi", schema=case.schema))


def test_the_script_keeps_what_the_sdk_added():
    case = read_request(SDK_CALL).case
    assert make_case(case.prompt, **arguments_of(to_python(case))) == case


CHECKED = """
import re, inspector, rules
from enum import Enum
from pydantic import BaseModel, field_validator
CODES = {"a", "b", "c"}
WORD = re.compile("x+")
def helper(value): return value < 10
class Kind(Enum):
    A = "a"
class M(BaseModel):
    n: int
    kind: Kind
    @field_validator("n")
    @classmethod
    def check(cls, value):
        assert value > 0 and helper(value) and rules.allows(value) and CODES and WORD
        return value
"""


def test_the_digest_follows_the_code_that_a_validator_reaches(tmp_path):
    variants = [
        CHECKED,
        CHECKED.replace("> 0", "> 1"),
        CHECKED.replace("< 10", "< 11"),
        CHECKED.replace('"c"', '"d"'),
        CHECKED.replace("x+", "y+"),
        CHECKED + "rules.LIMIT = 2",
    ]
    (tmp_path / "rules.py").write_text("LIMIT = 1\ndef allows(value): return value != LIMIT")
    report = "\nprint(inspector.make_case('Hi', schema=M).schema_digest)\n"
    (tmp_path / "app.py").write_text("".join(variant + report for variant in variants))
    command = [sys.executable, str(tmp_path / "app.py")]
    first, second = (subprocess.check_output(command, text=True).split() for _ in range(2))
    assert first == second
    assert len(set(first)) == len(variants)


def test_a_suite_stores_rows_under_the_validators_that_judged_them():
    def key_of(limit):
        class Box(BaseModel):
            kg: Annotated[int, AfterValidator(lambda kg: min(kg, limit))]

        suite = make_suite("{{a}}", schema=Box, inputs=[{"a": "b"}])
        return Plan(suite.case, suite.inputs).keys(Pin())

    assert key_of(1) == key_of(1) != key_of(2)
