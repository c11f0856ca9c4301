"""Edits to a constraint, so that it allows what the input supports."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from inspector.constraints.edits import Action, Edit, type_of
from inspector.core.files import to_json
from inspector.core.json_paths import JsonPath, parse_path
from inspector.core.text import quote, shared_start
from inspector.diagnosis.grounds import is_escape
from inspector.diagnosis.ladder import SHORT_WORDS
from inspector.diagnosis.override import LISTS
from inspector.diagnosis.prompt_text import tells
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.values import (
    Field,
    Relation,
    code_like_options,
    compare,
    is_nothing,
    words,
)
from inspector.records.finding import Finding, Kind

DROPPABLE = {
    *("minLength", "minItems", "pattern", "format", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}
ESCAPE = "other"


class Proposal(NamedTuple):
    title: str
    edit: Edit
    addition: str = ""  # the model must be told of a way out, or it will not take it


def proposals(reading: Reading, finding: Finding) -> Iterator[Proposal]:
    path, keyword = parse_path(finding.field), finding.keyword
    if keyword == "reasoning":
        yield Proposal(f"Put {quote(path[-1])} first", Edit(Action.MOVE_FIRST, path))
    elif keyword == "additionalProperties":
        yield Proposal("Let the object take any keys", Edit(Action.OPEN_OBJECT, path))
    elif keyword == "properties":
        yield from _about_keys(finding, path)
    elif finding.kind is Kind.RUNAWAY:
        yield from _bounds(reading, finding, path)
    elif finding.kind is Kind.GUESS or keyword == "required" or _wanted_nothing(finding):
        yield from _ways_out(reading, path)
    elif keyword in LISTS:
        yield from _about_options(reading, finding, path)
    elif keyword == "type":
        yield from _retyped(reading, finding, path)
    elif keyword in ("maxLength", "maxItems"):
        least = len(str(finding.wanted)) if keyword == "maxLength" else 5
        bound = 2 * max([least, *reading.lookup.settings(path, keyword)])
        yield Proposal(f"Raise {keyword} to {bound}", Edit(Action.SET, path, keyword, bound))
    elif keyword in DROPPABLE:
        yield Proposal(f"Drop {keyword}", Edit(Action.DROP, path, keyword))


def _wanted_nothing(finding: Finding) -> bool:
    return finding.is_mapping and is_nothing(finding.wanted)


def _ways_out(reading: Reading, path: JsonPath) -> Iterator[Proposal]:
    if path:
        yield _null(reading, path, "is not given")
        if reading.lookup.is_required(path):
            yield Proposal(f"Make {quote(path[-1])} optional", Edit(Action.MAKE_OPTIONAL, path))


def _null(reading: Reading, path: JsonPath, when: str) -> Proposal:
    is_told = tells(reading.trace.case, ["null"])
    addition = "" if is_told else f"If {reading.field(path).key} {when}, write null."
    return Proposal("Allow null", Edit(Action.ALLOW_NULL, path), addition)


def _about_options(reading: Reading, finding: Finding, path: JsonPath) -> Iterator[Proposal]:
    """Only for a value of the input that no option stands for."""
    field = reading.field(path)
    if finding.source != "schema":
        return
    if (option := new_option(finding.supported, field)) is not None:
        title = f"Add {quote(option)} to the enum" if path else f"Add the choice {quote(option)}"
        yield Proposal(title, Edit(Action.ADD_OPTION, path, value=option))
    if any(map(is_escape, field.options)):
        return
    if all(isinstance(each, str) and any(map(str.isalpha, each)) for each in field.options):
        escape = in_style(ESCAPE, field.options)
        listed = ", ".join(map(to_json, field.options))
        addition = f"If {field.key or 'the answer'} is none of {listed}, write {to_json(escape)}."
        edit = Edit(Action.ADD_OPTION, path, value=escape)
        yield Proposal(f"Add {quote(escape)} for what fits no option", edit, addition)
    if path:
        yield _null(reading, path, "fits none of its options")


def new_option(value: Any, field: Field) -> Any:
    """The value as its siblings are spelled. None for what is no label, such as a sentence."""
    if not all(isinstance(each, str) for each in field.options):
        return value
    value = str(value)
    if len(words(value)) > SHORT_WORDS or re.search(r"[.!?,;] |[.!?]$", value):
        return None
    styled = code_like_options(value, field) or in_style(value, field.options)
    return None if styled in field.options else styled


def in_style(text: str, siblings: Sequence[str]) -> str:
    shared = re.match(r".*[-_]", shared_start(siblings)) if siblings[1:] else None
    start = shared[0] if shared and not text.lower().startswith(shared[0][:-1].lower()) else ""
    joined = " ".join(siblings)
    if re.fullmatch(r"[\w -]+", text):
        separator = max(" _-", key=lambda mark: sum(mark in each for each in siblings))
        is_camel = re.search(r"[a-z][A-Z]", joined) and not any(separator in o for o in siblings)
        parts = re.split(r"[ _-]+", text)
        if is_camel:
            first = parts[0].capitalize() if joined[0].isupper() else parts[0].lower()
            return first + "".join(part.capitalize() for part in parts[1:])
        text = separator.join(parts)
    if joined.islower():
        text = text.lower()
    elif joined.isupper():
        text = text.upper()
    elif all(each[:1].isupper() for each in siblings):
        text = text[:1].upper() + text[1:]
    return start + text


def _retyped(reading: Reading, finding: Finding, path: JsonPath) -> Iterator[Proposal]:
    """Only where the present type cannot hold the input's value."""
    value, types = finding.supported, reading.lookup.types(path)
    if value is None or (finding.source == "model" and "integer" in types):
        return
    number = re.fullmatch(r"\W*(-?\d+[.,]\d+)\D*", str(value))
    as_number = float(number[1].replace(",", ".")) if number else None
    is_decimal = compare(value, as_number).relation is Relation.SAME and "integer" in types
    name = "number" if is_decimal else type_of(value)
    if name not in types:
        yield Proposal(f"Change the type to {name}", Edit(Action.RETYPE, path, value=name))


def _about_keys(finding: Finding, path: JsonPath) -> Iterator[Proposal]:
    if finding.kind is not Kind.KEY_ORDER:
        kind = "string" if finding.wanted is None else type_of(finding.wanted)
        yield Proposal(f"Add the key {quote(path[-1])}", Edit(Action.ADD_KEY, path, value=kind))
        return
    # The damaged field came first in the model's mind; otherwise the wanted key did.
    damaged = parse_path(finding.path)
    first = damaged if damaged[:-1] == path[:-1] else path
    yield Proposal(f"Put {quote(first[-1])} first", Edit(Action.MOVE_FIRST, first))
    yield Proposal("Require every key", Edit(Action.REQUIRE_ALL, path[:-1]))


def _bounds(reading: Reading, finding: Finding, path: JsonPath) -> Iterator[Proposal]:
    value = reading.values.get(path)
    if finding.keyword == "maxItems":
        distinct = len({each.text for at, each in reading.values.items() if at[:-1] == path})
        bound = max(5, distinct)
        edit = Edit(Action.SET, path, "maxItems", bound)
        yield Proposal(f"Bound the list at {bound} items", edit)
    elif value and value.quoted:
        length = 20 * math.ceil((reading.trace.offsets[finding.step] - value.start + 1) / 20)
        edit = Edit(Action.SET, path, "maxLength", length)
        yield Proposal(f"Bound the text at {length} characters", edit)
