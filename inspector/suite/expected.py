"""Expected values: which columns hold them, and whether an output has them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.core.errors import InspectorError
from inspector.core.json_paths import JsonPath, format_path, parse_path
from inspector.diagnosis.prompt_text import field_at
from inspector.diagnosis.values import Relation, compare, is_nothing
from inspector.readers.table import column_key
from inspector.records.case import Case

COLUMN = re.compile(r"expected(?:[\s_.:-]+(.+))?", re.IGNORECASE)
Values = Mapping[str, Any]  # an output's plain values, by path


def expected_columns(
    columns: Mapping[str, Iterable[str]], case: Case
) -> dict[str, JsonPath | None]:
    """`expected.weight_kg` -> its field, or None if the schema has no such field."""
    named = {column: found[1] for column in columns if (found := COLUMN.fullmatch(column))}
    return {
        column: _field(name, case) if name else _whole(columns[column], case)
        for column, name in named.items()
    }


def _whole(cells: Iterable[str], case: Case) -> JsonPath | None:
    """A plain `expected` holds whole answers, or the value of an object's only key."""
    keys = _keys(case, ())
    if not keys or any(isinstance(_container(cell.strip()), dict) for cell in cells):
        return ()
    return (keys[0],) if len(keys) == 1 else None


def _keys(case: Case, path: JsonPath) -> list[str]:
    listed = Lookup(case.schema).settings(path, "properties") if case.schema else []
    return [key for properties in listed for key in properties]


def _field(name: str, case: Case) -> JsonPath | None:
    if case.schema is None:
        return ()  # the answer is one value, whatever its column is called
    try:
        typed = parse_path(name)
    except InspectorError:
        return None
    path: JsonPath = ()
    for part in typed:
        keys = _keys(case, path)
        if isinstance(part, str) and keys and part not in keys:
            part = next((key for key in keys if column_key(key) == column_key(part)), part)
            if not Lookup(case.schema).parts((*path, part)):
                return None
        path = (*path, part)
    return path


def expectations(cells: Mapping[str, str], fields: Mapping[str, JsonPath | None]) -> dict[str, Any]:
    """A row's expected values by path. An empty cell expects nothing."""
    found: dict[str, Any] = {}
    for column, path in fields.items():
        cell = cells[column].strip()
        if path is None or not cell or (cell == "null" and not path):
            continue
        value = _container(cell)
        if isinstance(value, dict) and value:  # a whole object is scored key by key
            found |= {format_path((*path, key)): each for key, each in value.items()}
        else:
            found[format_path(path)] = cell if value is None else value
    return found


def _container(cell: str) -> Any:
    try:
        return json.loads(cell) if cell.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def has_value(values: Values, path: str, wanted: Any, case: Case) -> bool:
    """Whether the output says `wanted` at `path`. A list must have the same items, in order."""
    leaves = dict(_leaves(wanted, parse_path(path)))
    inside = {at for at in values if at == path or at.startswith((f"{path}.", f"{path}["))}
    if not inside:
        return not leaves or (path in leaves and is_nothing(wanted))
    return inside == leaves.keys() and all(
        _same(value, values[at], at, case) for at, value in leaves.items()
    )


def _same(wanted: Any, got: Any, path: str, case: Case) -> bool:
    """With no entailment model: a gate must not turn on a judgement."""
    field = field_at(case, Lookup(case.schema), parse_path(path))
    if isinstance(got, str) and got in field.options:
        return str(wanted) == got  # the grades A and A- are two options, though they read alike
    return compare(wanted, got, field).relation is Relation.SAME


def _leaves(value: Any, path: JsonPath) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for name, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(child, (*path, name))
    else:
        yield format_path(path), value
