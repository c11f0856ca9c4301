"""Where an engine parts from its constraint: the cause, and another engine that does not."""

import dataclasses
from typing import Any

import regex

from inspector.constraints.patterns import matches_in_time
from inspector.core.json_paths import JsonPath
from inspector.core.text import quote
from inspector.diagnosis.reading import Reading
from inspector.records.finding import Finding
from inspector.records.trace import Search

OUTLINES_REFERENCE_DEPTH = 3


def allows(reading: Reading, text: str) -> bool:
    """Whether a regex or choices take a whole answer."""
    case = reading.trace.case
    if case.regex is None:
        return text in (case.choices or ())
    try:
        return matches_in_time(regex.fullmatch, case.regex, text)
    except TimeoutError:
        return False


def why_blocked(reading: Reading, path: JsonPath, wanted: Any, got: Any) -> tuple[str | None, str]:
    """The keyword that the engine misread when it blocked a valid value, and a sentence."""
    engine, lookup = reading.trace.enforcer, reading.lookup
    for pattern in lookup.settings(path, "pattern"):
        if not (pattern.startswith("^") and pattern.endswith("$")):
            return "pattern", (
                f"The pattern {quote(pattern)} is not anchored, so it may match anywhere in the "
                f"text, and {engine} makes it match all of it."
            )
    has_alternatives = reading.field(path).options or "|" in (reading.trace.case.regex or "")
    if has_alternatives and str(wanted).startswith(str(got)):
        return None, f"{engine} cannot write a choice that extends an earlier one."
    return None, ""


def why_invalid(reading: Reading, path: JsonPath) -> tuple[str, str] | None:
    """The keyword that made the engine drop the rules at `path`, and a sentence."""
    engine, lookup = reading.trace.engine, reading.lookup
    prefixes = [path[:length] for length in range(len(path) + 1)]
    has_all_of = any(len(each) > 1 for at in prefixes for each in lookup.settings(at, "allOf"))
    if engine == "xgrammar" and has_all_of:
        return "allOf", "xgrammar ignores an allOf of several branches, and all that is in them."
    if is_past_reference_depth(reading, path):
        return "$ref", (
            f"outlines follows references only {OUTLINES_REFERENCE_DEPTH} deep, and leaves out "
            "the keys below that."
        )
    return None


def is_past_reference_depth(reading: Reading, path: JsonPath) -> bool:
    """Whether outlines has stopped following references at the object at `path`."""
    prefixes = (path[:length] for length in range(len(path) + 1))
    depth = sum(len(reading.lookup.settings(at, "$ref")) for at in prefixes)
    return reading.trace.engine == "outlines" and depth > OUTLINES_REFERENCE_DEPTH


def with_better_engine(reading: Reading, finding: Finding, search: Search) -> Finding:
    if finding.severity == "cosmetic" or not (engine := reading.inquiry.engine_for(search)):
        return finding
    message = f"{finding.message} {engine} {'allows' if search.allowing else 'blocks'} it."
    return dataclasses.replace(finding, message=message, better_engine=engine)
