"""JSON Schema: checking one, and validating with one.

No reference is ever fetched: validators get an empty registry.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema
import referencing
import regex
from jsonschema.exceptions import ValidationError, best_match
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from inspector.constraints.keywords import RULES
from inspector.constraints.mistakes import explained, what_was_meant
from inspector.constraints.patterns import compile_pattern, matches_in_time
from inspector.core.errors import InspectorError

Schema = dict[str, Any]
_NOTES = {"title", "description", "$schema", "$id", "$comment", "$defs", "definitions"}
_DRAFT = re.compile(r"json-schema\.org/draft[-/]?(\d{4}-\d\d|\d\d?)\b")
_LATEST = jsonschema.Draft202012Validator
_DIALECTS = {
    "3": jsonschema.Draft3Validator,
    "4": jsonschema.Draft4Validator,
    "6": jsonschema.Draft6Validator,
    "7": jsonschema.Draft7Validator,
    "2019-09": jsonschema.Draft201909Validator,
}


def _pattern(validator: Any, pattern: str, instance: Any, _: Schema) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not matches_in_time(regex.search, pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


@cache
def _with_timed_patterns(dialect: Any) -> Any:
    return jsonschema.validators.extend(dialect, {"pattern": _pattern})


def _dialect(schema: Schema) -> Any:
    """By the draft that `$schema` names, whatever its scheme and its ending."""
    named = schema.get("$schema")
    draft = _DRAFT.search(named) if isinstance(named, str) else None
    dialect = _DIALECTS.get(draft[1].lstrip("0"), _LATEST) if draft else _LATEST
    # Generators put an old draft's address, loosely spelled, on schemas that are written for today.
    is_old = dialect in (jsonschema.Draft3Validator, jsonschema.Draft4Validator)
    is_loose = is_old and not str(named).startswith("http://json-schema.org/draft-0")
    if is_loose and _fault_by(dialect, schema) and not _fault_by(_LATEST, schema):
        return _LATEST
    return dialect


def _fault_by(dialect: Any, schema: Schema) -> ValidationError | None:
    return best_match(dialect(dialect.META_SCHEMA).iter_errors(schema))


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
    if schema.keys() - _NOTES and not schema.keys() & RULES:
        keys = ", ".join(list(schema)[:5])
        raise InspectorError(
            f"This is not a JSON Schema: none of its keys ({keys}) is a schema keyword, so it "
            f"would allow anything. {what_was_meant(schema)}"
        )
    try:
        dialect = _dialect(schema)
        if error := _fault_by(dialect, schema):
            raise InspectorError(explained(error, schema))
        root = specification_with(dialect.ID_OF(dialect.META_SCHEMA)).create_resource(schema)
        _check_parts(root, referencing.Registry().resolver_with_root(root))
    except RecursionError as error:
        raise InspectorError("The schema nests too deeply to check.") from error


def _check_parts(part: Any, resolver: Any) -> None:
    if not isinstance(part.contents, dict):
        return
    if isinstance(reference := part.contents.get("$ref"), str):
        try:
            resolver.lookup(reference)
        except Unresolvable, ValueError, TypeError, AttributeError:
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
