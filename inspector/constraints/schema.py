"""JSON Schema: checking one, validating with one, and finding the part that rules a path.

No reference is ever fetched: validators get an empty registry.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import jsonschema
import referencing
import regex
from jsonschema.exceptions import ValidationError, best_match
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from inspector.constraints.patterns import compile_pattern
from inspector.core.errors import InspectorError
from inspector.core.json_paths import JsonPath, format_path

Schema = dict[str, Any]
MATCH_SECONDS = 2.0
_NOTES = {"title", "description", "$schema", "$id", "$comment", "$defs", "definitions"}
_KEYWORDS = {*jsonschema.Draft202012Validator.VALIDATORS, *jsonschema.Draft7Validator.VALIDATORS}


def _pattern(validator: Any, pattern: str, instance: Any, _: Schema) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not regex.search(pattern, instance, timeout=MATCH_SECONDS):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


@cache
def _with_timed_patterns(dialect: Any) -> Any:
    return jsonschema.validators.extend(dialect, {"pattern": _pattern})


def _dialect(schema: Schema) -> Any:
    named = schema if isinstance(schema.get("$schema"), str) else {}
    return jsonschema.validators.validator_for(named, default=jsonschema.Draft202012Validator)


def validator_of(schema: Schema) -> Any:
    # Without "$schema", a "#" reference cannot switch back to the stock validator.
    body = {key: value for key, value in schema.items() if key != "$schema"}
    return _with_timed_patterns(_dialect(schema))(
        body, registry=referencing.Registry(), format_checker=jsonschema.FormatChecker()
    )


def check_schema(schema: Schema) -> None:
    if "prompt" in schema or "messages" in schema:
        raise InspectorError(
            "This is a case or a request, not a schema: as a schema it would allow anything. "
            "Open it as a case, or give only its schema."
        )
    if schema.keys() - _NOTES and not schema.keys() & _KEYWORDS:
        keys = ", ".join(list(schema)[:5])
        inner = " Its 'schema' key holds one." if "schema" in schema else ""
        raise InspectorError(
            f"This is not a JSON Schema: none of its keys ({keys}) is a schema keyword, so it "
            f'would allow anything.{inner} A schema looks like {{"type": "object", ...}}.'
        )
    dialect = _dialect(schema)
    try:
        if error := best_match(dialect(dialect.META_SCHEMA).iter_errors(schema)):
            place = format_path(tuple(error.absolute_path))
            raise InspectorError(f"The schema is invalid at {place}: {error.message[:200]}.")
        root = referencing.Resource.from_contents(schema, default_specification=DRAFT202012)
        _check_parts(root, referencing.Registry().resolver_with_root(root))
    except RecursionError as error:
        raise InspectorError("The schema nests too deeply to check.") from error


def _check_parts(part: Any, resolver: Any) -> None:
    if not isinstance(part.contents, dict):
        return
    if isinstance(reference := part.contents.get("$ref"), str):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError, AttributeError):
            why = "is not in the schema" if reference[:1] == "#" else "is never fetched"
            raise InspectorError(
                f"The reference {reference!r} {why}. Put its definition under $defs."
            ) from None
    for pattern in (part.contents.get("pattern"), *part.contents.get("patternProperties", ())):
        if isinstance(pattern, str):
            compile_pattern(pattern)
    for child in part.subresources():
        _check_parts(
            child, resolver.in_subresource(child) if isinstance(child.contents, dict) else resolver
        )


def parts_at(schema: Schema, path: JsonPath) -> list[Schema]:
    """The parts of `schema` that may rule the value at `path`, references and unions opened."""
    parts = _opened(schema, [schema])
    for name in path:
        parts = _opened(schema, [_child(part, name) for part in parts])
    return parts


def _child(part: Schema, name: str | int) -> Any:
    if isinstance(name, str):
        return part.get("properties", {}).get(name, part.get("additionalProperties"))
    leading = part.get("prefixItems", part.get("items"))
    return leading[name] if isinstance(leading, list) and name < len(leading) else part.get("items")


def _opened(root: Schema, pending: list[Any]) -> list[Schema]:
    resolver = referencing.Registry().resolver_with_root(DRAFT202012.create_resource(root))
    parts: dict[int, Schema] = {}
    while pending:
        part = pending.pop(0)
        if not isinstance(part, dict) or id(part) in parts:
            continue
        parts[id(part)] = part
        if "$ref" in part:
            try:
                pending.append(resolver.lookup(part["$ref"]).contents)
            except Unresolvable:  # relative to an inner $id, which only the validator follows
                continue
        for key in ("allOf", "anyOf", "oneOf"):
            pending += part.get(key, [])
    return list(parts.values())


def keyword_values(schema: Schema, path: JsonPath, keyword: str) -> list[Any]:
    return [part[keyword] for part in parts_at(schema, path) if keyword in part]


def broken_rule(schema: Schema, path: JsonPath, value: Any) -> tuple[str, Any] | None:
    """The keyword that `value` would break at `path`, with its setting. None if it is allowed."""
    if path:
        parents = parts_at(schema, path[:-1])
        rules = [c for part in parents if isinstance(c := _child(part, path[-1]), dict)]
    else:
        rules = [schema]
    types = keyword_values(schema, path, "type")
    only_whole = "integer" in str(types) and "number" not in str(types)
    if isinstance(value, float) and only_whole and not keyword_values(schema, path, "enum"):
        return "type", "integer"  # JSON Schema takes 9.0 for an integer, and no engine writes it
    validator = validator_of(schema)
    try:
        errors = [list(validator.evolve(schema=rule).iter_errors(value)) for rule in rules]
    except (Unresolvable, TimeoutError, RecursionError, regex.error):
        return None
    if not errors or not all(errors):
        return None
    error = _most_telling(errors[0])
    return str(error.validator), error.validator_value


def _most_telling(errors: Sequence[ValidationError]) -> ValidationError:
    """In a union, the branch of the value's own type says most. An enum says more than a type."""
    unions = [error for error in errors if error.context]
    if unions:
        branches = [_most_telling([error]) for error in unions[0].context or ()]
        return min(branches, key=lambda e: (e.validator == "type", e.validator_value == "null"))
    return min(errors, key=lambda error: (len(error.path), error.validator != "enum"))
