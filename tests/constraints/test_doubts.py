"""Schemas that are legal and not what was meant, and those that are refused."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector import InspectorError, make_case
from inspector.constraints.doubts import doubts_about
from inspector.records import trace_file
from inspector.suite.row import Row
from inspector.suite.scorecard import Scorecard
from inspector.suite.standings import Standings
from inspector.suite.suite import suite_from_data
from inspector.views.suite.sentences import headline
from tests.scripted import object_of, scripted

TEXT = {"type": "string"}


def trace_under(schema):
    return scripted("The name is Ann.", '{"name": "', "Ann", '"}', schema=schema)


def with_part(part):
    return {"type": "object", "properties": {"name": TEXT, "a": part}}


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"$defs": {"P": object_of(name="string")}}, '"$ref": "#/$defs/P"'),
        ({"type": "object", "$defs": {"P": TEXT}}, '"$ref": "#/$defs/P"'),
        ({"name": "f", "parameters": object_of(a="string"), "required": ["name"]}, "only what it"),
        ({"title": "Dune", "format": "paperback", "pages": 412}, "an example of the answer"),
        ({"type": "object", "propertys": {"name": TEXT}}, 'at $, "propertys" is no keyword'),
        ({"type": "object", "name": TEXT}, 'Put fields under "properties"'),
        (with_part(TEXT | {"max_length": 3}), '$.properties.a, "max_length" is no keyword'),
        (with_part({"tpye": "string"}), 'Write "type"'),
        (with_part(TEXT | {"choices": ["x"]}), 'Write "enum"'),
        (with_part({"street": "string"}), '"street" does nothing'),
        (with_part({"type": "array", "properties": {"b": TEXT}}), 'under "items"'),
        (with_part(object_of(b="string") | {"required": ["B"]}), 'the key is "b"'),
        ({"properties": {"name": TEXT, "additionalProperties": False}}, "Move it beside"),
    ],
)
def test_a_schema_that_is_looser_than_meant_earns_no_tick(schema, words):
    trace = trace_under(schema)
    assert trace.verdict.level == "unknown" and "schema" in trace.verdict.headline
    assert words in trace.verdict.notes[0]
    assert trace_file.loads(trace_file.dumps(trace)).case.schema == schema


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (TEXT | {"nullable": True}, 'null is blocked. Write "type": ["string", "null"].'),
        ({"enum": ["x"], "nullable": True}, "Add null to the enum."),
        ({"type": "array", "maxLength": 3}, '"maxLength" does nothing'),
    ],
)
def test_an_idle_keyword_is_noted(part, words):
    verdict = trace_under(with_part(part)).verdict
    assert verdict.level == ("unknown" if "nullable" in part else "clean")
    assert "$.properties.a" in verdict.notes[0] and words in verdict.notes[0]


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"type": "object"},
        {"$ref": "#/$defs/group/a", "$defs": {"group": {"a": {"type": "object"}}}},
        with_part({"title": "Anything"}),
        with_part({"type": ["string", "null"], "nullable": True}),
        with_part(TEXT | {"x-enum": [1], "id": "a", "example": "b", "options": {"hidden": True}}),
        with_part({"type": "object", "default": {"propertys": {}}, "propertyOrder": 1}),
        {"properties": {"name": TEXT, "nullable": True, "propertys": TEXT}},
    ],
)
def test_a_sound_schema_is_quiet(schema):
    verdict = trace_under(schema).verdict
    assert (verdict.level, verdict.notes) == ("clean", ())


def test_a_suite_under_such_a_schema_gets_no_plain_tick():
    data = {"prompt": "{{a}}", "schema": {"$defs": {"P": TEXT}}, "inputs": [{"a": "b"}]}
    suite = suite_from_data(data, None)
    rows = (Row(number=1, inputs={"a": "b"}, valid=True),)
    result = Standings(suite, {"base": Scorecard("base", suite.case, "outlines", rows, 1)}, None)
    assert headline(result) == ("unknown", "The suite passes, but the schema allows anything")


def test_a_regex_that_ends_with_a_line_break_is_noted():
    assert "line break" in scripted("Hi", "a\n", regex="a\n").verdict.notes[0]
    assert scripted("Hi", "a\n", regex=r"a\n").verdict.notes == ()


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (with_part({"type": "str"}), '$.properties.a.type: "str" is not a type. Write "string".'),
        (with_part({"type": ["string", None]}), 'Write "null"'),
        (with_part(TEXT | {"required": True}), 'the object around them: "required": ["a"]'),
        (with_part("int"), '$.properties.a: a field needs a schema, such as {"type": "integer"}'),
        ({"properties": {"required": ["a"]}}, 'stands beside "properties"'),
        ({"propertys": {"a": TEXT}}, "Did you mean 'properties' by 'propertys'?"),
        ({"name": "Ann", "age": 30}, "an example of the answer"),
        ({"type": "invoice", "total": 30}, "an example of the answer"),
        ({"name": TEXT, "age": "int"}, 'Put the fields under "properties"'),
    ],
)
def test_a_refused_schema_gets_its_cure(schema, words):
    with pytest.raises(InspectorError) as refused:
        make_case("Hi", schema=schema)
    assert words in str(refused.value)


KEYS = st.sampled_from(["type", "properties", "required", "enum", "anyOf", "nullable", "min", "a"])
LEAVES = st.sampled_from([True, None, 1, "a", "array", "string"])
PARTS = st.recursive(LEAVES, lambda part: st.lists(part) | st.dictionaries(KEYS, part))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(KEYS, PARTS))
def test_a_part_that_its_draft_does_not_check_may_be_anything(part):
    draft = "http://json-schema.org/draft-07/schema#"
    case = make_case("Hi", schema={"$schema": draft, "type": "object", "$defs": {"a": part}})
    assert all(sentence.endswith(".") for sentence in doubts_about(case.constraint))
