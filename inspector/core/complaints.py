"""What Pydantic refused in a user's data, in the words of the user's file."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from inspector.core.text import quote

# By how the type of Pydantic's error begins.
_KINDS = {
    "string": "text",
    "bytes": "text",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "tuple": "a list",
    "list": "a list",
    "frozen_set": "a list",
    "dict": "a mapping of keys to values",
    "dataclass": "a mapping of keys to values",
}
_LIMITS = {
    "greater_than": "be over {gt:,}",
    "greater_than_equal": "be at least {ge:,}",
    "less_than": "be under {lt:,}",
    "less_than_equal": "be at most {le:,}",
    "too_short": "have {min_length:,} or more items",
    "too_long": "have at most {max_length:,} items",
    "string_too_long": "have at most {max_length:,} characters",
    "string_pattern_mismatch": "match {pattern}",
    "string_unicode": "be text without half characters (lone surrogates)",
    "literal_error": "be {expected}",
    "enum": "be {expected}",
}


def complaint(error: ValidationError, data: Any, adapter: TypeAdapter[Any]) -> str:
    placed = [(_place(each, data), each) for each in error.errors()]
    unknown = [pair for pair in placed if pair[1]["type"] == "unexpected_keyword_argument"]
    if unknown:  # a misspelt key is also a missing one
        *around, key = unknown[0][0]
        close = difflib.get_close_matches(str(key).lower(), set(_keys(adapter.core_schema)), 1)
        hint = f" Did you mean '{close[0]}'?" if close and close[0] != key else ""
        return _at(around, f"Unknown key '{key}'.{hint}")
    # A union has an error for each branch. The one that got furthest says most.
    start = placed[0][0]
    place, first = max(
        (pair for pair in placed if pair[0][: len(start)] == start),
        key=lambda pair: (len(pair[0]), pair[1]["type"] in _LIMITS),
    )
    if first["type"] == "missing":
        return _at(place[:-1], f"The key '{place[-1]}' is missing.")
    if first["type"] in _LIMITS:
        return _at(place, _broken_limit(first))
    wanted = [_kind(each["type"]) for at, each in placed if at == place]
    if not all(wanted):
        return _at(place, f"{first['msg'].removeprefix('Value error, ').rstrip('.')}.")
    hint = " Put it in quotes." if wanted == ["text"] and first["input"] is not None else ""
    kinds = " or ".join(dict.fromkeys(wanted))
    return _at(place, f"It must be {kinds}, not {_shown(first['input'])}.{hint}")


def _place(error: Mapping[str, Any], data: Any) -> list[Any]:
    """Pydantic's location, without the names that it gives to a union's branches."""
    place = []
    for part in error["loc"]:
        is_key = isinstance(data, Mapping) and part in data
        is_index = isinstance(data, list | tuple) and part in range(len(data))
        if is_key or is_index:
            place.append(part)
            data = data[part]
    return [*place, error["loc"][-1]] if error["type"] == "missing" else place


def _at(place: list[Any], sentence: str) -> str:
    names = [f"item {part + 1}" if isinstance(part, int) else str(part) for part in place]
    return f"{', '.join(names)}: {sentence}" if names else sentence


def _broken_limit(error: Mapping[str, Any]) -> str:
    limits = {
        name: int(limit) if isinstance(limit, float) and limit.is_integer() else limit
        for name, limit in error.get("ctx", {}).items()
    }
    return f"It must {_LIMITS[error['type']].format(**limits)}, not {_shown(error['input'])}."


def _kind(error_type: str) -> str:
    return next((kind for start, kind in _KINDS.items() if error_type.startswith(start)), "")


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"a list of {len(value):,}"
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, str | int | float | None):
        return quote(value, 40).encode(errors="backslashreplace").decode()
    return f"a {type(value).__name__}"


def _keys(core_schema: Any) -> Iterator[str]:
    """Of a record, and of the records inside it."""
    if isinstance(core_schema, dict):
        if core_schema.get("type") == "dataclass-field":
            yield core_schema["name"]
        yield from _keys(list(core_schema.values()))
    elif isinstance(core_schema, list):
        for part in core_schema:
            yield from _keys(part)
