"""Edits to a schema, so that it allows what the model wanted."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.constraints.schema import Schema
from inspector.core.json_paths import JsonPath, parse_path
from inspector.core.text import quote
from inspector.diagnosis.meaning import amounts
from inspector.diagnosis.reading import Reading
from inspector.records.finding import Finding, Kind

DROPPABLE = {
    *("minLength", "minItems", "pattern", "format", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}
Edit = tuple[
    str, JsonPath, Callable[[Schema], Any]
]  # a title, and what to do to each part at a path


def edited_schemas(
    reading: Reading, schema: Schema, finding: Finding
) -> Iterator[tuple[str, Schema]]:
    path = parse_path(finding.wanted_path or finding.path)
    for title, at, edit in _edits(reading, schema, finding, path):
        edited = copy.deepcopy(schema)
        for part in Lookup(edited).parts(at):
            edit(part)
        yield title, edited


def _edits(reading: Reading, schema: Schema, finding: Finding, path: JsonPath) -> Iterator[Edit]:
    wanted, keyword = finding.wanted, finding.keyword
    if finding.kind == Kind.GUESS or (finding.kind == Kind.VALUE_BLOCKED and wanted is None):
        yield "Allow null", path, _allow_null
    if keyword == "properties":
        yield from _key_edits(schema, finding, path)
    elif keyword == "required" and path:
        yield f"Make {quote(path[-1])} optional", path[:-1], lambda part: _unrequire(part, path[-1])
    elif finding.kind == Kind.RUNAWAY:
        yield from _bounds(reading, finding, path)
    elif keyword in ("enum", "const") and wanted not in (None, [], {}):
        yield f"Add {quote(wanted)} to the enum", path, lambda part: _add_option(part, wanted)
    elif keyword == "type" and wanted is not None:
        integer = "integer" in str(Lookup(schema).settings(path, "type"))
        decimal = any(number % 1 for number in amounts(wanted) if abs(number) < 10**15)
        name = "number" if integer and decimal else _type_of(wanted)
        if name not in Lookup(schema).settings(path, "type"):
            yield f"Change the type to {name}", path, lambda part: _retype(part, name)
    elif keyword in ("maxLength", "maxItems"):
        least = len(str(wanted)) if keyword == "maxLength" else 5
        bound = 2 * max(least, *Lookup(schema).settings(path, keyword), 0)
        yield (
            f"Raise {keyword} to {bound}",
            path,
            lambda part: keyword in part and part.update({keyword: bound}),
        )
    elif keyword in DROPPABLE:
        yield f"Drop {keyword}", path, lambda part: part.pop(keyword, None)


def _key_edits(schema: Schema, finding: Finding, path: JsonPath) -> Iterator[Edit]:
    name, parent = str(path[-1]), path[:-1]

    def properties(
        change: Callable[[dict[str, Any]], dict[str, Any]], require: bool = False
    ) -> Any:
        def edit(part: Schema) -> None:
            if "properties" in part:
                part["properties"] = change(part["properties"])
                if require:
                    part["required"] = list(part["properties"])

        return edit

    if finding.kind != Kind.KEY_ORDER:
        new = {name: {"type": _type_of(finding.wanted)} if finding.wanted is not None else {}}
        yield f"Add the key {quote(name)}", parent, properties(lambda old: old | new)
        return
    # The damaged field came first in the model's mind; otherwise the wanted key did.
    damaged = parse_path(finding.path)
    first = str(damaged[-1]) if damaged[:-1] == parent else name
    move = properties(lambda old: ({first: old[first]} if first in old else {}) | old)
    yield f"Put {quote(first)} first", parent, move
    yield "Require every key", parent, properties(lambda old: old, require=True)


def _bounds(reading: Reading, finding: Finding, path: JsonPath) -> Iterator[Edit]:
    value = reading.values.get(path)
    if finding.keyword == "maxItems":
        distinct = len({each.text for at, each in reading.values.items() if at[:-1] == path})
        bound = max(5, distinct)
        yield f"Bound the list at {bound} items", path, lambda part: part.update(maxItems=bound)
    elif value and value.quoted:
        length = 20 * math.ceil((reading.trace.offsets[finding.step] - value.start + 1) / 20)
        yield (
            f"Bound the text at {length} characters",
            path,
            lambda part: part.update(maxLength=length),
        )


def _type_of(value: Any) -> str:
    names = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
    return names.get(type(value), "string")


def _retype(part: Schema, name: str) -> None:
    if (old := part.get("type", "null")) != "null":
        part["type"] = [name, "null"] if isinstance(old, list) and "null" in old else name


def _allow_null(part: Schema) -> None:
    if "enum" in part:
        part["enum"] = [*part["enum"], None]
    if isinstance(old := part.get("type"), str | list):
        part["type"] = list(dict.fromkeys([*([old] if isinstance(old, str) else old), "null"]))


def _add_option(part: Schema, value: Any) -> None:
    if "const" in part:
        part["enum"] = [part.pop("const")]
    if "enum" in part:
        part["enum"] = [*part["enum"], value]
        if part.get("type") not in (None, "number", _type_of(value)):
            del part["type"]  # the enum says it all


def _unrequire(part: Schema, name: str | int) -> None:
    if isinstance(part.get("required"), list):
        part["required"] = [each for each in part["required"] if each != name]
