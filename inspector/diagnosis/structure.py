"""What one overridden step did to a JSON answer."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import quote
from inspector.diagnosis.intent import Divergence, diverge
from inspector.diagnosis.keys import key_finding
from inspector.diagnosis.meaning import Source, is_number, same_meaning
from inspector.diagnosis.override import Override, shown
from inspector.diagnosis.scanner import Lexeme, read_value
from inspector.records.finding import Finding, Kind, Severity


def in_json(override: Override) -> Finding:
    reading, probe = override.reading, override.probe
    if reading.outside(override.offset):
        return _around(override)
    divergence = diverge(reading, probe)
    if not isinstance(divergence, Divergence) or divergence.got is None:
        return override.spelling()
    wanted, got = divergence.wanted[0] if divergence.wanted else None, divergence.got
    if not divergence.direct:
        return _knock_on(override, divergence) or override.spelling()
    if wanted is None or wanted.kind == "close":
        return _forced_on(override, got)
    if wanted.kind == "key":
        return key_finding(override, divergence.wanted, got)
    if got.kind == "close":
        return _item_dropped(override, divergence.wanted, got.path)
    if wanted.kind == got.kind == "value":
        return _value(override, divergence, got)
    return _shape(override, divergence.wanted, got)


def _around(override: Override) -> Finding:
    text, root = override.probe.text.strip(), override.reading.lexemes[0]
    if not text or (text[0] == root.text and override.offset <= root.start):
        return override.spelling()
    if override.offset > root.start:
        message = f"Wanted to go on after the answer, with {override.blocked}."
        return override.finding(Kind.LAYOUT, "cosmetic", (), message)
    what = "a code fence" if text[0] == "`" else "a tag" if text[0] == "<" else "other text"
    return override.finding(Kind.PREAMBLE, "cosmetic", (), f"Wanted {what} first: {quote(text)}.")


def _knock_on(override: Override, divergence: Divergence) -> Finding | None:
    """Other whitespace, or other tokens, after which the model freely wrote another value."""
    reading, got = override.reading, divergence.got
    later = range(override.probe.step + 1, reading.step_at(divergence.got_offset) + 1)
    if not divergence.wanted or got is None or not got.kind == divergence.wanted[0].kind == "value":
        return None
    wanted = divergence.wanted[0]
    agreed = all(override.trace.steps[step].status == "agreed" for step in later)
    if not (agreed and wanted.complete) or same_meaning(wanted.value, got.value):
        return None
    lost = override.lost(wanted.value, got.value, None) and not reading.source.gives(got.value)
    message = (
        f"With {override.blocked} it would have written {shown(wanted)}. That spelling is "
        f"blocked, and it went on to write {shown(got)}."
    )
    kind = override.spelling().kind
    return override.finding(
        kind, "harmful" if lost else "suspect", got.path, message, wanted=wanted.value
    )


def _value(override: Override, divergence: Divergence, got: Lexeme) -> Finding:
    wanted, path = divergence.wanted[0], got.path
    keyword, why = override.rule_broken(path, wanted.value)
    closed_early = wanted.complete and got.text.startswith(wanted.text.removesuffix('"'))
    # An unfinished text might yet have met these, and a raw line break is not their doing.
    if keyword in ("minLength", "format") and not (wanted.complete and _is_json(wanted)):
        keyword, why = None, f"{override.blocked} is blocked"
    if closed_early and keyword is None and (found := _could_not_close(override, divergence, got)):
        return found
    story = f"Wanted {shown(wanted, divergence.shared)}, got {shown(got, divergence.shared)}"
    details = {"keyword": keyword, "wanted": wanted.value}
    if same_meaning(wanted.value, got.value):
        message = f"{story}, which means the same: {why}."
        return override.finding(Kind.VALUE_BLOCKED, "cosmetic", path, message, **details)
    lost = override.lost(wanted.value, got.value, keyword, divergence.shared - 1)
    # Behind a blocked quote, it may have found a value that the prompt gives just as well.
    requoted = wanted.quoted and not got.quoted and is_number(read_value(wanted.value))
    lost = lost and not (requoted and override.reading.source.gives(got.value))
    # Another model might have written the same thing in the form that the schema asks for.
    only_form = requoted or keyword in ("format", "pattern", None)
    kind, source = Kind.VALUE_BLOCKED, "schema" if lost and not only_form else "model"
    if keyword == "maxLength":
        kind = Kind.CUT_SHORT
    elif closed_early and keyword in (None, "minLength", "pattern", "format"):
        kind = Kind.FORCED_ON
    elif keyword is None and wanted.quoted and re.search(r'(?<!\\)"', wanted.text[1:-1]):
        kind, source, why = (
            Kind.CUT_SHORT,
            "model",
            "a quote that it did not escape ended the string",
        )
    elif keyword is None and override.schema is not None and _is_json(wanted):
        kind, source = Kind.ENGINE_GAP, "engine"
        why = f"{override.trace.case.engine} blocks {override.blocked}, which the schema allows"
    elif keyword is None and override.schema is not None:
        why = f"{override.blocked} is not JSON there"
    severity: Severity = "harmful" if lost else "suspect"
    return override.finding(kind, severity, path, f"{story}: {why}.", source=source, **details)


def _could_not_close(override: Override, divergence: Divergence, got: Lexeme) -> Finding | None:
    """The value was fine, but its closing token also began what may not follow."""
    wanted, *rest = divergence.wanted
    if not rest:
        return None
    damaged = not same_meaning(wanted.value, got.value)
    if rest[0].kind == "key":
        cause = key_finding(override, rest, None)
    elif rest[0].kind == "close":
        message = f"{override.blocked} is blocked, as more must follow."
        cause = override.finding(Kind.FORCED_ON, "cosmetic", got.path, message)
    else:
        cause = _item_dropped(override, rest, got.path[:-1])
    at = divergence.shared
    story = f"Wanted to end at {shown(wanted, at)}, and had to write {shown(got, at)}."
    cause = dataclasses.replace(cause, message=f"{story} {cause.message}")
    if cause.kind == Kind.KEY_ORDER:
        cause = dataclasses.replace(cause, path=format_path(got.path))
    if not damaged:
        return cause
    if cause.kind not in (Kind.KEY_ORDER, Kind.CUT_SHORT):
        cause = dataclasses.replace(cause, kind=Kind.FORCED_ON, path=format_path(got.path))
    lost = cause.severity == "harmful" or override.lost(wanted.value, got.value, None)
    return dataclasses.replace(cause, severity="harmful" if lost else "suspect")


def _forced_on(override: Override, got: Lexeme) -> Finding:
    if got.kind == "close" or not got.path:
        return override.spelling()
    parent, value = got.path[:-1], override.reading.values.get(got.path)
    if in_list := isinstance(got.stack[-1].child, int):
        what, keyword, more = "list", "minItems", "another item"
    else:
        what, keyword, more = "object", "required", f"a value for {format_path(got.path)}"
    settings = Lookup(override.schema or {}).settings(parent, keyword)
    named = in_list or any(isinstance(names, list) and got.path[-1] in names for names in settings)
    rule = keyword if settings and named else None
    message = (
        f"Wanted to close the {what} with {override.blocked}, and {rule or 'the constraint'} "
        f"made it write {more}{f': {shown(value)}' if value else ''}."
    )
    severity: Severity = "harmful" if in_list and value and _pads(override, value) else "suspect"
    path = parent if in_list else got.path
    return override.finding(Kind.FORCED_ON, severity, path, message, keyword=rule)


def _pads(override: Override, item: Lexeme) -> bool:
    """Whether an item is a repeat or made up, in a list that the prompt gave in full."""
    values, gives = override.reading.values.values(), override.reading.source.gives
    earlier = [v.value for v in values if v.path[:-1] == item.path[:-1] and v.start < item.start]
    return (
        bool(earlier)
        and all(map(gives, earlier))
        and (item.value in earlier or not gives(item.value))
    )


def _item_dropped(override: Override, wanted: list[Lexeme], path: JsonPath) -> Finding:
    dropped = next(_new_values(override, wanted), None)
    limits = Lookup(override.schema or {}).settings(path, "maxItems")
    item = dropped or next((each for each in wanted if each.kind == "value"), wanted[0])
    why = f"maxItems: {limits[0]}" if limits else "the engine"
    return override.finding(
        Kind.CUT_SHORT if limits or override.schema is None else Kind.ENGINE_GAP,
        "harmful" if dropped else "suspect",
        path,
        f"Wanted another item, {shown(item)}, and {why} ended the list.",
        source="engine" if not limits else "schema" if dropped else "model",
        keyword="maxItems" if limits else None,
        wanted=item.value,
    )


def _shape(override: Override, wanted: list[Lexeme], got: Lexeme) -> Finding:
    """A list or object for a plain value, or the other way round."""
    first, names = wanted[0], {"{": "an object", "[": "a list"}
    inside = [
        each
        for each in wanted
        if each.kind == "value" and each.path[: len(first.path)] == first.path
    ]
    gives = override.reading.source.gives
    numbers = (each for each in inside if is_number(each.value) and gives(each.value))
    if first.text == "{" and is_number(got.value) and not gives(got.value):
        first = next(numbers, first)  # the object only wrapped the number that was lost
    sample: Any = {"{": {}, "[": []}.get(first.text, first.value)
    keyword, why = override.rule_broken(got.path, sample)
    written = Source(override.trace.answer)
    severity: Severity = "suspect"
    unwrapped = first.text == "{" and got.kind == "value" and gives(got.value)
    if first is not wanted[0]:
        severity = "harmful"
    elif unwrapped or (inside and all(written.gives(each.value) for each in inside)):
        severity = "cosmetic"
    elif first.text != "{" and len(got.text) > 1 and any(_new_values(override, inside)):
        severity = "harmful"
    story = (
        f"Wanted {names.get(first.text) or shown(first)}, got {names.get(got.text) or shown(got)}"
    )
    return override.finding(
        Kind.VALUE_BLOCKED, severity, got.path, f"{story}: {why}.", keyword=keyword, wanted=sample
    )


def _new_values(override: Override, wanted: list[Lexeme]) -> Iterator[Lexeme]:
    """The wanted values that the prompt gave and the output lacks."""
    written = Source(override.trace.answer)
    for each in wanted:
        if each.kind == "close" and len(each.stack) <= len(wanted[0].stack):
            return
        is_new = each.kind == "value" and each.complete and not written.gives(each.value)
        if is_new and override.reading.source.gives(each.value):
            yield each


def _is_json(lexeme: Lexeme) -> bool:
    if lexeme.quoted:
        return bool(re.fullmatch(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrtu])*+["\\]?', lexeme.text))
    return not isinstance(lexeme.value, str)
