"""Cases, schemas, grammars and patterns, in the forms that people have them in."""

import json
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from inspector import InspectorError, load_case, make_case
from inspector.constraints.validation import validate
from inspector.readers.case_file import read_case
from inspector.readers.compiled_patterns import pattern_text
from inspector.readers.schema_text import read_schema
from inspector.suite.suite import suite_from_data

SCHEMA = {"type": "object", "properties": {"url": {"const": "http://a/*b*/,}"}}}
TEXT = json.dumps(SCHEMA)
BODY = json.dumps({"messages": [{"role": "user", "content": "Hi"}], "guided_json": SCHEMA})
CASE = f"prompt: Hi\nschema: {TEXT}\n"
NAMED = {"name": "a", "strict": True, "schema": SCHEMA}
FUNCTION = {"name": "a", "description": "b", "parameters": SCHEMA}


@pytest.mark.parametrize(
    "text",
    [
        f"curl localhost:8000/v1 -H \"Content-Type: application/json\" -d '{BODY}'",
        f"client.chat.completions.create(**{BODY})",
        f"{'#' * 40}\ncurl localhost:8000/v1 -d '{BODY}'",
        f"prompt: str = 'Hi'\nclient.completions.create(prompt=prompt, guided_json={TEXT})",
        f"model: str\na, b = client.completions.create(prompt='Hi', guided_json={TEXT})",
        f"note: 'Like\n```\na: b\n```\n'\n{CASE}",
        f"name: x = 5\n{CASE}",
        f"```yaml\n{CASE}```",
        f"```yaml\n{CASE}",
        f"Here is the case:\n\n~~~\n{CASE}~~~\nGood luck!",
        f"```yaml\n{CASE}note: |\n  ```\n  a\n  ```\n```",
        f"note: |\n  ```\n  a: b\n  ```\n{CASE}",
        f"note: |\n  curl -d x\n{CASE}",
        f"prompt: Hi\nschema: '{TEXT}'",
        f'// A case\n{{"prompt": "Hi", "schema": {json.dumps(TEXT)},}}',
    ],
)
def test_a_case_or_request_is_read(text):
    case = read_case(text).case
    assert (case.prompt, case.schema) == ("Hi", SCHEMA)


@pytest.mark.parametrize(
    "wrapped",
    [
        NAMED,
        {"type": "json_schema", "json_schema": NAMED},
        {"response_format": {"type": "json_schema", "json_schema": NAMED}},
        {"format": {"type": "json_schema", **NAMED}},
        FUNCTION,
        {"type": "function", **FUNCTION},
        [{"type": "function", "function": FUNCTION}],
        {"name": "a", "description": "b", "input_schema": SCHEMA},
    ],
)
def test_a_wrapped_schema_is_read_at_every_door(wrapped):
    suite = {"prompt": "{{a}}", "schema": wrapped, "inputs": [{"a": "b"}]}
    assert read_schema(json.dumps(wrapped)) == {"schema": SCHEMA}
    assert make_case("Hi", schema=wrapped).schema == SCHEMA
    assert read_case(json.dumps({"prompt": "Hi", "schema": wrapped})).case.schema == SCHEMA
    assert suite_from_data(suite, None).case.schema == SCHEMA


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "name": "a", "schema": SCHEMA},
        {"properties": {"name": {"type": "string"}, "schema": SCHEMA}},
        {"name": "a", "parameters": SCHEMA, "required": ["a"]},
        {"name": {"type": "string"}, "parameters": SCHEMA},
    ],
)
def test_a_schema_is_not_taken_for_a_wrapper(schema):
    assert read_schema(json.dumps(schema)) == {"schema": schema}


@pytest.mark.parametrize(
    "text",
    [
        f"// A link\n{TEXT[:-1]}, /* no more */\n}}",
        f"The schema:\n```json\n{TEXT}\n```\nThat is all.",
        json.dumps(TEXT),
        f"# A link\n{TEXT}",
    ],
)
def test_a_schema_s_text_is_read(text):
    assert read_schema(text) == {"schema": SCHEMA}


def test_yaml_may_have_a_line_like_python():
    schema = read_schema("type: string\ndescription: |\n  The\n  class A (first):\n")["schema"]
    assert schema["description"] == "The\nclass A (first):\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{ // é\n"title": "é" "a": 1}', "line 2, column 14: Missing a comma"),
        ('{ // a\n"pattern": "\\d"}', "line 2, column 13.*backslash twice"),
        (json.dumps([FUNCTION, FUNCTION]), "2 tools"),
        ("class A(BaseModel):\n  a: float = Field(gt='0')", "^Line 2: .*field a: a limit must"),
    ],
)
def test_a_bad_schema_names_its_place(text, cause):
    with pytest.raises(InspectorError, match=cause):
        read_schema(text)


@pytest.mark.parametrize("read", [read_case, read_schema])
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('id,text\n1,"Note: a, b"\n2,c\n', "a table"),
        ("id;text\n1;a b\n", "a table"),
        ("Please read the parcel's weight.", "plain text"),
        ("<!DOCTYPE html>\n<script>\nx = 1\n</script>", "HTML"),
        ('{"prompt": "a"}\n{"prompt": "b"}\n', "JSON Lines"),
        ("PK\x03\x04\x14\x00", "not a text file"),
    ],
)
def test_another_kind_of_text_is_named(read, text, kind):
    with pytest.raises(InspectorError, match=kind):
        read(text)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\x89PNG\r\n\x1a\n\0\0", "not a text file"), (b"seed: 1\nprompt: K\xf6ln", "Line 2.*UTF-8")],
)
def test_bytes_that_are_not_text_are_named(tmp_path, data, cause):
    (tmp_path / "case.yaml").write_bytes(data)
    with pytest.raises(InspectorError, match=cause):
        load_case(tmp_path / "case.yaml")


@pytest.mark.parametrize(
    "address",
    [
        "https://json-schema.org/draft-07/schema#",
        "http://json-schema.org/draft-07/schema",
        "https://json-schema.org/draft/07/schema",
        "https://json-schema.org/draft-06/schema",
        "https://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft/2019-09/schema#",
    ],
)
def test_a_draft_is_known_by_any_spelling(address):
    schema = {"$schema": address, "items": [{"type": "integer"}], "additionalItems": False}
    case = make_case("Hi", schema=schema)
    assert case.schema == schema
    assert [validate(case.constraint, text).valid for text in ("[1]", "[1, 2]")] == [True, False]


def test_an_old_draft_s_address_may_stand_on_a_new_schema():
    schema = {"$schema": "https://json-schema.org/draft-04/schema#", "exclusiveMinimum": 1}
    assert validate(make_case("Hi", schema=schema).constraint, "1").valid is False


def test_a_grammar_or_a_pattern_may_be_a_file(tmp_path, monkeypatch):
    grammar = 'start: "yes" | "no"\n'
    (tmp_path / "answer.lark").write_text(grammar)
    (tmp_path / "case.yaml").write_text("prompt: Hi\ngrammar: answer.lark")
    (tmp_path / "year.txt").write_bytes(b"\\d{4}\r\n")
    assert load_case(tmp_path / "case.yaml").grammar == grammar
    monkeypatch.chdir(tmp_path)
    assert make_case("Hi", grammar="answer.lark").grammar == grammar
    assert make_case("Hi", grammar='start: "a.b"').grammar == 'start: "a.b"'
    assert make_case("Hi", regex=tmp_path / "year.txt").regex == r"\d{4}"
    with pytest.raises(InspectorError, match="'grammar' names a file"):
        read_case("prompt: Hi\ngrammar: answer.lark")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (re.compile("\\d{4}  # year\n [ #] \\  \\#", re.X), r"\d{4}[ #] #"),
        (re.compile(r"(?x) a b", re.S), "(?s)ab"),
        (re.compile(r"\d\W[\w.]", re.A), "[0-9][^0-9A-Z_a-z][0-9A-Z_a-z.]"),
        (re.compile("ké", re.A | re.I), "[kK]é"),
        (re.compile("a b", re.I), "(?i)a b"),
    ],
)
def test_a_compiled_pattern_is_spelled_without_flags_that_engines_lack(pattern, text):
    assert make_case("Hi", regex=pattern).regex == text


PIECES = [
    *"aKé1,-^#{}*| \n",
    *("{2}", "(a)", "(?:k)", "(?#c)", r"\1", r"\d", r"\D", r"\w", r"\S", r"\b", r"\x41", r"\ "),
    *(r"\#", "[^a]", "[]k]", "[-a]", "[a-]", r"[\W1]", r"[^\d #]", "[^^a]", "[J-L]"),
]


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join),
    st.sampled_from([re.X, re.A, re.A | re.I, re.X | re.A | re.I]),
)
def test_a_compiled_pattern_means_the_same(source, flags):
    try:
        compiled = re.compile(source, flags)
    except re.error:
        assume(False)
    letters = "aAkK\u212aéÉ1٣ \xa0\n#-]^{,}"
    sample = "".join(a + b + c for a in letters for b in letters for c in "aK1")
    spelled = re.compile(pattern_text(compiled))
    assert [m.span() for m in spelled.finditer(sample)] == [
        m.span() for m in compiled.finditer(sample)
    ]


def test_a_request_in_json_may_stand_under_remarks():
    body = '{"model": "m", "messages": [{"role": "user", "content": "Hi"}]}'
    assert read_case(f"{'#' * 60}\n# a parcel\n{body}").case.prompt == "Hi"


@pytest.mark.parametrize("grammar", ["start: WORD %import common.WORD", "root ::= [0-9] # v1.2"])
def test_a_grammar_of_one_line_is_no_file(grammar):
    assert make_case("Hi", grammar=grammar).grammar == grammar


def test_a_lone_field_is_no_wrapper_and_a_tool_may_have_annotations():
    with pytest.raises(InspectorError, match='under "properties"'):
        make_case("Hi", schema={"text": {"type": "string"}})
    schema = {"type": "object", "properties": {}}
    tool = {"name": "f", "inputSchema": schema, "annotations": {}, "outputSchema": {}}
    assert make_case("Hi", schema=tool).schema == schema
