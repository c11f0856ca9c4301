"""JSON Schema: checking one, and validating with one.

No reference is ever fetched: validators get an empty registry.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema
import referencing
import regex
from jsonschema.exceptions import ValidationError, best_match
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from inspector.constraints.patterns import compile_pattern, matches_in_time
from inspector.core.errors import InspectorError
from inspector.core.json_paths import format_path

Schema = dict[str, Any]
_NOTES = {"title", "description", "$schema", "$id", "$comment", "$defs", "definitions"}
_KEYWORDS = {*jsonschema.Draft202012Validator.VALIDATORS, *jsonschema.Draft7Validator.VALIDATORS}


def _pattern(validator: Any, pattern: str, instance: Any, _: Schema) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not matches_in_time(regex.search, pattern, instance):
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
