"""An edit changes one field of a schema."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.constraints.edits import Action, Edit, edited_schema
from inspector.constraints.equivalence import are_alike
from inspector.constraints.lookup import Lookup
from inspector.constraints.schema import check_schema, validator_of

INTEGER, TEXT, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}
NUMBER = {"type": "number"}


def record(**properties):
    return {"type": "object", "properties": properties}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def edit(action, value=None, keyword="", path=("a",)):
    return Edit(Action[action], path, keyword, value)


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        (INTEGER | {"minimum": 0}, edit("RETYPE", "number"), NUMBER | {"minimum": 0}),
        ({"type": ["integer", "string"]}, edit("RETYPE", "number"), {"type": ["number", "string"]}),
        ({"anyOf": [INTEGER, TEXT]}, edit("RETYPE", "number"), {"anyOf": [NUMBER, TEXT]}),
        ({"anyOf": [NUMBER, NULL]}, edit("RETYPE", "integer"), {"anyOf": [INTEGER, NULL]}),
        ({"anyOf": [NUMBER, TEXT]}, edit("RETYPE", "integer"), {"anyOf": [NUMBER, TEXT]}),
        (
            {"type": ["integer", "null"], "minimum": 0, "default": 1, "title": "A"},
            edit("RETYPE", "string"),
            {"type": ["string", "null"], "title": "A"},
        ),
        (
            {"anyOf": [INTEGER | {"minimum": 0}, NULL], "default": None},
            edit("RETYPE", "string"),
            {"anyOf": [TEXT, NULL], "default": None},
        ),
        (
            {"type": ["integer", "boolean"]},
            edit("RETYPE", "string"),
            {"type": ["integer", "boolean", "string"]},
        ),
        ({"oneOf": [record(), record(b=TEXT)]}, edit("RETYPE", "string"), TEXT),
        ({"enum": [1, 2]}, edit("RETYPE", "string"), TEXT),
        ({}, edit("RETYPE", "string"), TEXT),
        (TEXT, edit("ALLOW_NULL"), {"type": ["string", "null"]}),
        ({"const": "x"}, edit("ALLOW_NULL"), {"enum": ["x", None]}),
        ({"anyOf": [TEXT, NULL]}, edit("ALLOW_NULL"), {"anyOf": [TEXT, NULL]}),
        ({"oneOf": [TEXT, INTEGER]}, edit("ALLOW_NULL"), {"oneOf": [TEXT, INTEGER, NULL]}),
        (
            {"allOf": [TEXT], "title": "A"},
            edit("ALLOW_NULL"),
            {"anyOf": [{"allOf": [TEXT]}, NULL], "title": "A"},
        ),
        ({"const": "x"} | TEXT, edit("ADD_OPTION", "y"), {"enum": ["x", "y"]} | TEXT),
        ({"enum": ["x"]}, edit("ADD_OPTION", "x"), {"enum": ["x"]}),
        (
            {"enum": ["x"]} | TEXT,
            edit("ADD_OPTION", 1),
            {"enum": ["x", 1], "type": ["string", "integer"]},
        ),
        (
            TEXT | {"oneOf": [{"const": "x"}, {"const": "y"}]},
            edit("ADD_OPTION", "z"),
            TEXT | {"oneOf": [{"const": "x"}, {"const": "y"}, {"const": "z"}]},
        ),
        (
            {"anyOf": [TEXT, NULL]},
            edit("SET", 9, "maxLength"),
            {"anyOf": [TEXT | {"maxLength": 9}, NULL]},
        ),
        ({"maxLength": 1} | TEXT, edit("SET", 9, "maxLength"), {"maxLength": 9} | TEXT),
        ({"format": "date"} | TEXT, edit("DROP", keyword="format"), TEXT),
        (
            {"prefixItems": [INTEGER, INTEGER], "items": INTEGER},
            edit("RETYPE", "number", path=("a", 1)),
            {"prefixItems": [INTEGER, NUMBER], "items": INTEGER},
        ),
        (
            {"additionalProperties": INTEGER},
            edit("RETYPE", "number", path=("a", "any")),
            {"additionalProperties": NUMBER},
        ),
        (
            record(b=TEXT) | {"required": ["b"]},
            edit("MAKE_OPTIONAL", path=("a", "b")),
            record(b=TEXT),
        ),
        (record(b=TEXT), edit("ADD_KEY", "integer", path=("a", "c")), record(b=TEXT, c=INTEGER)),
        (record(b=TEXT, c=TEXT), edit("MOVE_FIRST", path=("a", "c")), record(c=TEXT, b=TEXT)),
        (record(b=TEXT), edit("REQUIRE_ALL"), record(b=TEXT) | {"required": ["b"]}),
        ({"additionalProperties": False}, edit("OPEN_OBJECT"), {"additionalProperties": True}),
    ],
)
def test_each_edit_to_the_letter(before, change, after):
    schema = record(a=before, z=before)
    untouched = json.dumps(schema)
    assert json.dumps(edited_schema(schema, [change])) == json.dumps(record(a=after, z=before))
    assert json.dumps(schema) == untouched


def test_a_definition_is_copied_only_if_another_field_uses_it():
    definitions = {"Box": record(kg=ref("Kg")), "Kg": INTEGER}
    change = [edit("RETYPE", "number", path=("a", "kg"))]
    alone = record(a=ref("Box"))
    assert edited_schema(alone | {"$defs": definitions}, change) == alone | {
        "$defs": definitions | {"Kg": NUMBER}
    }
    shared = edited_schema(record(a=ref("Box"), b=ref("Box")) | {"$defs": definitions}, change)
    assert shared == record(a=ref("Box2"), b=ref("Box")) | {
        "$defs": definitions | {"Box2": record(kg=ref("Kg2")), "Kg2": NUMBER}
    }


@pytest.mark.parametrize("keys", [("kind", "n"), ("n", "kind")])
def test_only_the_branch_that_was_taken_changes(keys):
    pets = {name: record(kind={"const": name}, n=INTEGER) for name in ("cat", "dog")}
    mapping = {name: f"#/$defs/{name}" for name in pets}
    union = {"oneOf": [ref("cat"), ref("dog")], "discriminator": {"mapping": mapping}}
    schema = record(a={"items": union}, b=ref("dog")) | {"$defs": pets}
    written = {("a", 0, key): {"kind": "dog", "n": 1}[key] for key in keys}
    after = edited_schema(schema, [edit("RETYPE", "number", path=("a", 0, "n"))], written)
    assert after["$defs"] == pets | {"dog2": record(kind={"const": "dog"}, n=NUMBER)}
    assert after["properties"]["a"]["items"] == {
        "oneOf": [ref("cat"), ref("dog2")],
        "discriminator": {"mapping": mapping | {"dog": "#/$defs/dog2"}},
    }


def test_a_reference_to_itself_ends():
    schema = record(a=ref("A")) | {"$defs": {"A": {"anyOf": [ref("A"), INTEGER]}}}
    assert "number" in str(edited_schema(schema, [edit("RETYPE", "number"), edit("ALLOW_NULL")]))
    assert are_alike(schema, record(a=INTEGER))


LEAVES = [
    INTEGER | {"minimum": 1},
    TEXT | {"maxLength": 2},
    {"type": ["integer", "string"]},
    {"anyOf": [INTEGER, NULL]},
    {"enum": ["x", 1]},
]
REFERENCES = [ref("A"), ref("B"), ref("Leaf"), {"$ref": "#"}, {"$ref": "#/properties/a"}]
REFERENCES += [{"$ref": "#/$defs/A/properties/b"}]
VALUES = [0, 1, 1.5, "x", "long", None, True]
leaves = st.sampled_from(LEAVES)
references = st.sampled_from(REFERENCES[:4])
nested = st.one_of(
    st.sampled_from(REFERENCES).map(lambda part: {"type": "array", "items": part}),
    references.map(lambda part: {"anyOf": [part, NULL]}),
    st.builds(record, a=leaves, b=st.sampled_from(REFERENCES)),
)
records = st.builds(record, a=leaves | references | nested, b=leaves | references | nested)
schemas = st.builds(
    lambda root, a, b, leaf: root | {"$defs": {"A": a, "B": b, "Leaf": leaf}},
    records,
    records,
    records,
    leaves,
)
CHANGES = [
    ("RETYPE", "number", ""),
    ("RETYPE", "boolean", ""),
    ("ALLOW_NULL", None, ""),
    ("ADD_OPTION", "long", ""),
    ("SET", 9, "maxLength"),
    ("DROP", None, "minimum"),
]


def paths_of(schema):
    found, level = [], [()]
    for _ in range(3):
        level = [
            (*path, step)
            for path in level
            for step in ("a", "b", 0)
            if Lookup(schema).parts((*path, step))
        ]
        found += level
    return found


def accepts(validator, path, value):
    for step in reversed(path):
        value = [value] if step == 0 else {step: value}
    return validator.is_valid(value)


@settings(derandomize=True, max_examples=250, deadline=None, database=None)
@given(schemas, st.sampled_from(CHANGES), st.data())
def test_every_other_path_accepts_and_rejects_what_it_did(schema, change, data):
    paths = paths_of(schema)
    edited_path = data.draw(st.sampled_from(paths))
    after = edited_schema(schema, [edit(*change, path=edited_path)])
    check_schema(after)
    old, new = validator_of(schema), validator_of(after)
    for path in paths:
        if path[: len(edited_path)] != edited_path:
            for value in VALUES:
                assert accepts(old, path, value) == accepts(new, path, value), (path, value)
    wanted = {"ALLOW_NULL": None, "ADD_OPTION": "long"}
    if change[0] in wanted:
        assert accepts(new, edited_path, wanted[change[0]])
    if change[1] == "boolean":
        assert accepts(new, edited_path, True)
