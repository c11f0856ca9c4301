"""Expected values: which columns hold them, and whether an output has them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.core.errors import InspectorError
from inspector.core.json_paths import JsonPath, format_path, parse_path
from inspector.diagnosis.prompt_text import field_at
from inspector.diagnosis.values import Relation, compare, is_nothing
from inspector.readers.header import EXPECTED, column_key
from inspector.records.case import Case

Values = Mapping[str, Any]  # an output's plain values, by path


def expected_columns(
    columns: Mapping[str, Sequence[str]], case: Case
) -> dict[str, JsonPath | None]:
    """`expected.weight_kg` -> its field, or None if the schema has no such field."""
    named = {column: found[1] for column in columns if (found := EXPECTED.fullmatch(column))}
    if _is_one_value(case):
        answer = _answer_column({column: columns[column] for column in named}, case)
        return {column: () if column == answer else None for column in named}
    return {
        column: _field(name, case) if name else _whole(columns[column], case)
        for column, name in named.items()
    }


def _is_one_value(case: Case) -> bool:
    lookup = Lookup(case.schema)
    if types := lookup.types(()):
        return not types & {"object", "array"}
    options = lookup.options(())
    return case.schema is None or any(not isinstance(each, dict | list) for each in options)


def _answer_column(columns: Mapping[str, Sequence[str]], case: Case) -> str | None:
    """One value has one column: `expected`, the only one, or the only one that holds options."""
    options = set(map(str, case.choices or Lookup(case.schema).options(())))
    bare = [name for name in columns if column_key(name) == "expected"]
    listing = [name for name, cells in columns.items() if options & set(map(str.strip, cells))]
    found = bare or listing or list(columns)
    if len(found) > 1:
        raise InspectorError(
            f"The answer is one value, and both '{found[0]}' and '{found[1]}' could hold it. "
            "Name the right column 'expected'."
        )
    return found[0] if found else None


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
        cell = "" if path is None else cells[column].strip()
        if path is None or not cell or (cell == "null" and not path):
            continue
        value = _container(cell)
        if isinstance(value, dict) and value:  # a whole object is scored key by key
            given = {format_path((*path, key)): each for key, each in value.items()}
        else:
            given = {format_path(path): cell if value is None else value}
        for at in given.keys() & found.keys():
            if compare(found[at], given[at]).relation is not Relation.SAME:
                raise InspectorError(f"'{column}' and another column expect two values of {at}.")
        found |= given
    return found


def _container(cell: str) -> Any:
    try:
        return json.loads(cell) if cell.startswith(("{", "[")) else None
    except ValueError, RecursionError:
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
