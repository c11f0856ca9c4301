"""Sentences to add to a prompt, so that the model wants what the constraint allows."""

from collections.abc import Iterator
from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.constraints.schema import Schema
from inspector.core.files import to_json
from inspector.core.json_paths import JsonPath, parse_path
from inspector.records.case import Case
from inspector.records.finding import Finding, Kind

TYPES = {
    "integer": "a whole number, rounded if need be",
    "number": "a plain number, with no unit or quotes",
    "boolean": "true or false",
    "string": "one string",
    "array": "a list",
    "object": "an object",
}
LIMITS = {
    "maxLength": "at most {} characters long",
    "minLength": "at least {} characters long",
    "maxItems": "a list of at most {} items",
    "minItems": "a list of at least {} items",
    "minimum": "at least {}",
    "maximum": "at most {}",
    "multipleOf": "a multiple of {}",
    "pattern": "text that matches {}",
    "format": "in the {} format",
}
EXAMPLE_DEPTH = 4


def additions(case: Case, finding: Finding) -> Iterator[tuple[str, str]]:
    """(title, sentence)"""
    if case.schema is None:
        if case.choices and case.constraint:
            yield "State the allowed values", case.constraint.instruction
        yield "Ask for the answer only", "Reply with the answer only, and no other words."
        return
    if finding.kind == Kind.PREAMBLE:
        yield "Ask for JSON only", "Reply with JSON only, and no other text."
    elif finding.kind in (Kind.RUNAWAY, Kind.TRUNCATED):
        yield "Ask for a short answer", "Keep it short, and do not repeat yourself."
    elif finding.kind == Kind.CUT_SHORT and finding.keyword is None:
        yield "Ask for other quotes", "Inside a string, write ' in place of \"."
    else:
        yield from _about_the_field(
            case.schema, finding, parse_path(finding.wanted_path or finding.path)
        )
    yield "Show an example", f"Use this shape: {to_json(_example(case.schema, ()))}"


def _about_the_field(schema: Schema, finding: Finding, path: JsonPath) -> Iterator[tuple[str, str]]:
    name = next((part for part in reversed(path) if isinstance(part, str)), "The answer")
    keyword = finding.keyword or ""
    settings = Lookup(schema).settings(path, keyword)
    if keyword in ("properties", "required") and finding.kind != Kind.GUESS:
        keys = [key for each in Lookup(schema).settings(path[:-1], "properties") for key in each]
        yield "State the keys", f"Use exactly these keys, in this order: {', '.join(keys)}."
    elif options := [each for enum in Lookup(schema).settings(path, "enum") for each in enum]:
        listed = ", ".join(map(to_json, options))
        yield "State the allowed values", f"{name} must be one of {listed}."
    elif keyword == "type" and settings and str(settings[0]) in TYPES:
        yield "State the type", f"{name} must be {TYPES[settings[0]]}."
    elif keyword in LIMITS and settings:
        yield f"State the {keyword}", f"{name} must be {LIMITS[keyword].format(settings[0])}."


def _example(schema: Schema, path: JsonPath) -> Any:
    part = {
        key: value for each in reversed(Lookup(schema).parts(path)) for key, value in each.items()
    }
    kind = part["type"][0] if isinstance(part.get("type"), list) else part.get("type")
    if len(path) >= EXAMPLE_DEPTH:
        return "..."
    if "properties" in part:
        return {name: _example(schema, (*path, name)) for name in list(part["properties"])[:20]}
    if kind == "array":
        return [_example(schema, (*path, 0))]
    if "enum" in part:
        return " or ".join(map(str, part["enum"][:12]))
    return {"integer": 0, "number": 0.0, "boolean": False, "null": None}.get(str(kind), "...")
