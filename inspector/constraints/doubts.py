"""What a constraint says that is legal, and almost surely not meant. Nothing here changes it."""

import difflib
import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from inspector.constraints.constraint import Constraint
from inspector.constraints.keywords import (
    DEFINITIONS,
    NAMING,
    OTHERS,
    RULES,
    describes_a_field,
    meant_keyword,
)
from inspector.constraints.mistakes import what_was_meant
from inspector.constraints.schema import Schema
from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import counted, quote

MAX_LISTED = 3
MAX_COMPARED = 200  # names of one object, in the search for a misspelt one
_ALLOWS_ANYTHING = "the schema allows anything"
_LOSES_A_RULE = "a rule of the schema is not applied"
_WRAPPED_IN = ("parameters", "schema", "input_schema")
_HOLDERS = (
    *("items", "prefixItems", "additionalProperties", "contains"),
    *("anyOf", "oneOf", "allOf", "if", "then", "else", "not"),
)
# The types that a keyword bears on.
_APPLIES_TO = {
    "properties": ("object",),
    **dict.fromkeys(("items", "minItems", "maxItems"), ("array",)),
    **dict.fromkeys(("minLength", "maxLength", "pattern"), ("string",)),
    **dict.fromkeys(("minimum", "maximum"), ("integer", "number")),
}


class _Doubt(NamedTuple):
    sentence: str
    slip: str = ""  # if the mask is not the one that was meant, so that a clean run proves nothing


def doubts_about(constraint: Constraint | None) -> list[str]:
    """In sentences that name the place and the cure, the gravest first."""
    sentences = [doubt.sentence for doubt in _doubts(constraint)]
    if len(sentences) > MAX_LISTED + 1:
        more = counted(len(sentences) - MAX_LISTED, "more such place")
        sentences[MAX_LISTED:] = [f"The schema has {more}."]
    return sentences


def slip_in(constraint: Constraint | None) -> str:
    """Why no run under it earns a tick, as a clause. Empty if one may."""
    return next((doubt.slip for doubt in _doubts(constraint)), "")


@lru_cache(maxsize=16)
def _doubts(constraint: Constraint | None) -> tuple[_Doubt, ...]:
    if constraint and constraint.kind == "regex" and constraint.text.endswith("\n"):
        sentence = "The regex ends with a line break, so the answer must too. If meant, write \\n."
        return (_Doubt(sentence),)
    if constraint is None or constraint.kind != "schema":
        return ()
    schema = json.loads(constraint.text)
    found = list(_of_root(schema))
    for path, part in _parts((), schema):
        found += _of_part(path, part)
    return tuple(sorted(found, key=lambda doubt: not doubt.slip))


def _parts(path: JsonPath, part: Any) -> Iterator[tuple[JsonPath, Schema]]:
    if isinstance(part, list):
        for index, item in enumerate(part):
            yield from _parts((*path, index), item)
    elif isinstance(part, dict):
        yield path, part
        for key, value in part.items():
            if key in _HOLDERS:
                yield from _parts((*path, key), value)
            elif key in NAMING and isinstance(value, dict):
                for name, child in value.items():
                    yield from _parts((*path, key, name), child)


def _of_root(schema: Schema) -> Iterator[_Doubt]:
    rules = schema.keys() & (RULES - {"format"})
    only_defines = rules == {"type"} and "object" in _types(schema) and schema.keys() & DEFINITIONS
    if (rules and not only_defines) or not schema.keys() - {"$schema"}:
        return  # {} is the way to say "anything"
    cure = what_was_meant(schema)
    for key in DEFINITIONS:
        if isinstance(named := schema.get(key), dict) and named:
            reference = quote(f"#/{key}/{list(named)[-1]}")
            cure = f'Nothing uses its {key}: add one as the answer, such as "$ref": {reference}.'
    yield _Doubt(f"The schema has no rule, so it allows anything. {cure}", _ALLOWS_ANYTHING)


def _of_part(path: JsonPath, part: Schema) -> Iterator[_Doubt]:
    at = f"In the schema at {format_path(path)},"
    strays = [key for key in part if key not in RULES and key not in OTHERS]
    meant = {key: keyword for key in strays if (keyword := meant_keyword(key, part))}
    for key, keyword in meant.items():
        sentence = f'{at} {quote(key)} is no keyword, and does nothing. Write "{keyword}".'
        yield _Doubt(sentence, _LOSES_A_RULE)
    groups_definitions = path[-2:-1] in (("$defs",), ("definitions",)) and "type" not in part
    if not meant and not groups_definitions and (fields := _stray_fields(part, strays)):
        sentence = f'{at} {quote(fields[0])} does nothing. Put fields under "properties".'
        yield _Doubt(sentence, _LOSES_A_RULE)
    for key in (key for key in _WRAPPED_IN if "properties" not in part):
        if isinstance(part.get(key), dict) and "properties" in part[key]:
            sentence = f'{at} "{key}" does nothing. Give only what it holds, with all its keywords.'
            yield _Doubt(sentence, _LOSES_A_RULE)
    if _types(part) == {"string"} and (unfit := _other_than_text(_listed(part, "enum"))):
        yield _Doubt(f"{at} the option {quote(unfit[0])} is not a string. Put it in quotes.")
    yield from _of_keys(at, part)
    if part.get("nullable") is True and (cure := _way_to_null(part)):
        sentence = f'{at} "nullable" is ignored by the engines, so null is blocked. {cure}'
        yield _Doubt(sentence, 'null is blocked in spite of "nullable"')
    if types := _types(part):
        for keyword in (key for key in part if key in _APPLIES_TO):
            if types.isdisjoint(_APPLIES_TO[keyword]):
                yield _idle(at, keyword, part["type"])


def _other_than_text(options: list[Any]) -> list[Any]:
    return [option for option in options if isinstance(option, int | float)]


def _stray_fields(part: Schema, strays: list[str]) -> list[str]:
    """Only in a part that has no other word on its fields."""
    is_open = part.keys() & RULES <= {"type", "required"} and _types(part) <= {"object"}
    fields = [key for key in strays if not key.startswith(("x-", "_", "$"))]
    is_described = fields and all(describes_a_field(part[key]) for key in fields)
    return fields if is_open and is_described else []


def _of_keys(at: str, part: Schema) -> Iterator[_Doubt]:
    listed, required = part.get("properties"), part.get("required")
    if required is True:  # valid in draft 3 alone
        cure = 'List the key in the "required" of the object around it.'
        yield _Doubt(f'{at} "required": true is ignored by the engines. {cure}', _LOSES_A_RULE)
    if not isinstance(listed, dict):
        return
    if listed.get("additionalProperties") is False:
        sentence = f'{at} "additionalProperties" is inside "properties". Move it beside that.'
        yield _Doubt(sentence, _LOSES_A_RULE)
    if not isinstance(required, list) or len(listed) + len(required) > MAX_COMPARED:
        return
    optional = {name.lower()[:60]: name for name in listed if name not in required}
    for name in (name for name in required if isinstance(name, str) and name not in listed):
        if close := difflib.get_close_matches(name.lower()[:60], optional, 1, 0.8):
            key = quote(optional[close[0]])
            sentence = f'{at} "required" has {quote(name)}, but the key is {key}. Spell them alike.'
            yield _Doubt(sentence, _LOSES_A_RULE)


def _listed(part: Schema, keyword: str) -> list[Any]:
    """A part may be of any shape: a draft checks only the keywords that it knows."""
    value = part.get(keyword, [])
    return value if isinstance(value, list) else [value]


def _types(part: Schema) -> set[str]:
    return {name for name in _listed(part, "type") if isinstance(name, str)}


def _way_to_null(part: Schema) -> str:
    """Empty if null is allowed as it is, or may be."""
    types, lacks_option = _types(part), "enum" in part and None not in _listed(part, "enum")
    if types and "null" not in types:
        in_enum = ", and add null to the enum" if lacks_option else ""
        return f'Write "type": {quote([*sorted(types), "null"])}{in_enum}.'
    if lacks_option:
        return "Add null to the enum."
    branches = _listed(part, "anyOf") + _listed(part, "oneOf")
    has_null = any(isinstance(each, dict) and "null" in _types(each) for each in branches)
    if not types and not has_null and part.keys() & {"$ref", "allOf", "anyOf", "oneOf"}:
        return 'Write "anyOf": [..., {"type": "null"}].'
    return ""


def _idle(at: str, keyword: str, kind: Any) -> _Doubt:
    if kind == "array" and keyword == "properties":
        sentence = f'{at} "properties" does nothing for an array. Put it under "items".'
        return _Doubt(sentence, _LOSES_A_RULE)
    own = " or ".join(_APPLIES_TO[keyword])
    return _Doubt(f'{at} "{keyword}" does nothing: it is for {own}, and the type is {quote(kind)}.')
