"""Why a schema is refused, and what to write in its place."""

from typing import Any

from jsonschema.exceptions import ValidationError

from inspector.constraints.keywords import (
    OTHERS,
    RULES,
    TYPES,
    describes_a_field,
    meant_keyword,
    type_meant,
)
from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import quote

_SHAPE = '{"type": "object", "properties": {"name": {"type": "string"}}}'
_MAPS = ("properties", "$defs", "definitions")


def what_was_meant(schema: dict[str, Any]) -> str:
    """For an object that was given as a schema, and rules nothing."""
    for key in schema:
        if keyword := meant_keyword(key, schema):
            return f"Did you mean '{keyword}' by '{key}'?"
    if "schema" in schema:
        return "Its 'schema' key may hold one: give just that."
    if all(describes_a_field(value) for key, value in schema.items() if key not in OTHERS):
        return f'Put the fields under "properties", as in {_SHAPE}.'
    return f"If this is an example of the answer, describe its fields instead, as in {_SHAPE}."


def explained(error: ValidationError, schema: dict[str, Any]) -> str:
    """`error` is the meta-schema's."""
    path = tuple(error.absolute_path)
    cause = _cause(path, error.instance) or _in_json_s_words(error)
    strays = schema.keys() - RULES - OTHERS
    if path[:1] in (("type",), ("items",), ("title",)) and strays and "properties" not in schema:
        cause += f" {what_was_meant(schema)}"
    return f"The schema is invalid at {format_path(path)}: {cause}"


def _in_json_s_words(error: ValidationError) -> str:
    if error.validator != "type":
        return f"{error.message[:200]}."
    return f"its type must be {quote(error.validator_value)}, not {quote(error.instance, 40)}."


def _cause(path: JsonPath, value: Any) -> str | None:
    names = [part for part in path if isinstance(part, str)]
    keyword, shown = names[-1] if names else "", quote(value, 40)
    if len(path) > 1 and path[-2] in _MAPS and path[-3:-2] != ("properties",):
        if keyword == "required" and isinstance(value, list):
            return '"required" stands beside "properties", and not inside it.'
        meant = type_meant(value) or "string"
        return f'a field needs a schema, such as {{"type": "{meant}"}}, and not {shown}.'
    if keyword == "type":
        return _wrong_type(value)
    if keyword == "required" and isinstance(value, bool):
        return (
            '"required" is a list of keys, and stands in the object around them: '
            f'"required": [{quote(names[-2] if len(names) > 2 else "name")}].'
        )
    if keyword == "items" and isinstance(value, list):
        return '"items" is one schema for all items. A list with one for each is "prefixItems".'
    if keyword == "items" and (meant_type := type_meant(value)):
        return f'write {{"type": "{meant_type}"}}, and not {shown}.'
    if keyword.startswith("exclusiveM") and isinstance(value, bool):
        return f'"{keyword}" takes the limit itself, as in "{keyword}": 0.'
    return None


def _wrong_type(value: Any) -> str | None:
    listed = value if isinstance(value, list) else [value]
    for name in (name for name in listed if name not in TYPES):
        meant = "null" if name is None else type_meant(name)
        cure = f'Write "{meant}".' if meant else f"The types are {', '.join(TYPES)}."
        return f"{quote(name, 40)} is not a type. {cure}"
    return None
