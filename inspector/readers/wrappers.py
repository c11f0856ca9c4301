"""The schema inside what a server's API wraps around it: a response format, or a tool."""

from typing import Any

from inspector.constraints.keywords import RULES, TYPES
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.records.settings import ANY_JSON

_HOLDERS = {
    *("response_format", "text", "format", "json_schema", "schema", "value"),
    *("tools", "functions", "function", "parameters", "input_schema", "inputSchema"),
}
_LABELS: dict[str, type] = {
    **dict.fromkeys(("name", "title", "description"), str),
    **dict.fromkeys(("cache_control", "annotations", "outputSchema", "_meta"), dict),
    "strict": bool,
}
_FIELD_NAMES = ("text", "value", "format")  # a schema that lacks "properties" may have these
# No JSON Schema has one of these as its type, or an object as its format.
_TYPES = (None, "json_schema", "json_object", "json", "function", "custom")


def unwrapped(data: Any) -> Any:
    """Anything else comes back as it is. No valid schema is taken for a wrapper."""
    inner = data
    while (held := _held(inner)) is not None:
        inner = held
    if inner == {"type": "json_object"}:
        return ANY_JSON
    # A document may have a key called "value" or "text" too.
    return inner if isinstance(inner, dict) and inner.keys() & RULES else data


def _held(data: Any) -> Any:
    if isinstance(data, list) and data and all(map(_is_tool, data)):
        if len(data) > 1:
            raise InspectorError(f"These are {len(data)} tools. Give the one whose schema to use.")
        return data[0]
    if not isinstance(data, dict) or data.get("type") not in _TYPES:
        return None
    keys = [
        key
        for key, value in data.items()
        if key != "type" and not (key in _LABELS and isinstance(value, _LABELS[key] | None))
    ]
    if len(keys) != 1 or keys[0] not in _HOLDERS:
        return None
    held = data[keys[0]]
    if len(data) == 1 and keys[0] in _FIELD_NAMES and _is_one_field(held):
        return None
    if isinstance(held, str) and held.lstrip().startswith("{"):
        return files.parse_data(held)
    return held if isinstance(held, dict | list) else None


def _is_one_field(rule: Any) -> bool:
    return isinstance(rule, dict) and rule.get("type") in TYPES and "properties" not in rule


def _is_tool(data: Any) -> bool:
    return isinstance(data, dict) and _held(data) is not None
