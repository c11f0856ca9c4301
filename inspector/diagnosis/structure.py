"""What one overridden step did to a JSON answer."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import quote
from inspector.diagnosis import gaps
from inspector.diagnosis.grounds import Grounds
from inspector.diagnosis.inquiry import Unanswered
from inspector.diagnosis.intent import Divergence, diverge
from inspector.diagnosis.keys import key_finding
from inspector.diagnosis.ladder import (
    CONTRADICTED,
    NO,
    SURE,
    UNDECIDED,
    UNJUDGED,
    UNSEEN,
    YES,
    Weighed,
)
from inspector.diagnosis.override import Override, shown
from inspector.diagnosis.scanner import Lexeme
from inspector.diagnosis.values import Source, is_nothing
from inspector.records.finding import SEVERITIES, Blame, Finding, Kind
from inspector.records.trace import Search

WEIGHED_VALUES = 12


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
    if gaps.is_past_reference_depth(reading, got.path) and got.kind == "close":
        return override.spelling()  # the invalid output tells of it
    if wanted is None or wanted.kind == "close":
        return _forced_on(override, got)
    if wanted.kind == "key":
        return key_finding(override, divergence.wanted, got)
    if got.kind == "close":
        if got.text == "}":  # no list is there, so no item was lost
            return override.spelling()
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
    what = {"`": "a code fence", "<": "a tag"}.get(text[0], "other text")
    return override.finding(Kind.PREAMBLE, "cosmetic", (), f"Wanted {what} first: {quote(text)}.")


def _knock_on(override: Override, divergence: Divergence) -> Finding | None:
    """Other whitespace, or other tokens, after which the model freely wrote another value."""
    reading, got = override.reading, divergence.got
    later = range(override.probe.step + 1, reading.step_at(divergence.got_offset) + 1)
    if not divergence.wanted or got is None or not got.kind == divergence.wanted[0].kind == "value":
        return None
    wanted = divergence.wanted[0]
    if not wanted.complete or any(override.trace.steps[step].status != "agreed" for step in later):
        return None
    weighed = override.weigh(got.path, got.value, wanted.value)
    if weighed.severity == "cosmetic":
        return None
    story = (
        f"With {override.blocked} it would have written {shown(wanted)}. That spelling is "
        f"blocked, and it went on to write {shown(got)}."
    )
    kind = override.spelling().kind
    return override.moved(kind, got.path, story, weighed, wanted=wanted.value, got=got.value)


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
    weighed = override.weigh(path, got.value, wanted.value)
    kind = Kind.VALUE_BLOCKED
    if weighed.severity == "cosmetic":
        pass
    elif keyword == "maxLength":
        kind = Kind.CUT_SHORT
    elif closed_early and keyword in (None, "minLength", "pattern", "format"):
        kind = Kind.FORCED_ON
    elif keyword is None and wanted.quoted and re.search(r'(?<!\\)"', wanted.text[1:-1]):
        kind, why = Kind.CUT_SHORT, "a quote that it did not escape ended the string"
    elif keyword is None and override.schema is not None and _is_json(wanted):
        return _engine_gap(override, wanted, got, story, weighed)
    elif keyword is None and override.schema is not None:
        why = f"{override.blocked} is not JSON there"
    details = {"keyword": keyword, "wanted": wanted.value, "got": got.value}
    return override.moved(kind, path, f"{story}: {why}.", weighed, **details)


def _engine_gap(
    override: Override, wanted: Lexeme, got: Lexeme, story: str, weighed: Weighed
) -> Finding:
    reading = override.reading
    keyword, cause = gaps.why_blocked(reading, got.path, wanted.value, got.value)
    why = f"{override.trace.enforcer} blocks {override.blocked}, which the schema allows"
    finding = override.moved(
        Kind.ENGINE_GAP,
        got.path,
        f"{story}: {why}. {cause}".strip(),
        weighed,
        source="engine",
        keyword=keyword,
        wanted=wanted.value,
        got=got.value,
    )
    text = reading.text[reading.start : got.start] + wanted.text
    return gaps.with_better_engine(reading, finding, Search(text, whole=False, allowing=True))


def _could_not_close(override: Override, divergence: Divergence, got: Lexeme) -> Finding | None:
    """The value was fine, but its closing token also began what may not follow."""
    wanted, *rest = divergence.wanted
    if not rest:
        return None
    if rest[0].kind == "key":
        cause = key_finding(override, rest, None)
    elif rest[0].kind == "value" and isinstance(got.path[-1], int):
        cause = _item_dropped(override, rest, got.path[:-1])
    else:
        message = f"{override.blocked} is blocked, as more must follow."
        cause = override.finding(Kind.FORCED_ON, "cosmetic", got.path, message)
    at = divergence.shared
    story = f"Wanted to end at {shown(wanted, at)}, and had to write {shown(got, at)}."
    cause = dataclasses.replace(cause, message=f"{story} {cause.message}")
    if cause.kind is Kind.KEY_ORDER:
        cause = dataclasses.replace(cause, path=format_path(got.path))
    weighed = override.weigh(got.path, got.value, wanted.value)
    if weighed.severity == "cosmetic":
        return cause
    if cause.kind not in (Kind.KEY_ORDER, Kind.CUT_SHORT):
        cause = dataclasses.replace(cause, kind=Kind.FORCED_ON, path=format_path(got.path))
    if cause.severity == "harmful":
        return cause
    message = f"{cause.message} {weighed.because}".strip()
    return dataclasses.replace(
        cause, severity=weighed.severity, message=message, unjudged=weighed.unjudged
    )


def _forced_on(override: Override, got: Lexeme) -> Finding:
    if got.kind == "close" or not got.path:
        return override.spelling()
    reading, parent = override.reading, got.path[:-1]
    value = reading.values.get(got.path)
    if in_list := isinstance(got.stack[-1].child, int):
        what, more = "list", "another item"
        keyword = "minItems" if reading.lookup.settings(parent, "minItems") else None
    else:
        what, more = "object", f"a value for {format_path(got.path)}"
        keyword = "required" if reading.lookup.is_required(got.path) else None
    story = (
        f"Wanted to close the {what} with {override.blocked}, and {keyword or 'the constraint'} "
        f"made it write {more}{f': {shown(value)}' if value else ''}."
    )
    if in_list and value and _pads(override, value):
        return override.finding(Kind.FORCED_ON, "harmful", parent, story, keyword=keyword)
    weighed = _worst_inside(override, got.path)
    if weighed.severity == "cosmetic" and value and not is_nothing(value.value):
        weighed = _filled_in(override, value, in_list) or weighed
    return override.moved(
        Kind.FORCED_ON, parent if in_list else got.path, story, weighed, keyword=keyword
    )


def _filled_in(override: Override, value: Lexeme, in_list: bool) -> Weighed | None:
    """The model was done, and then took a value from the input: perhaps another field's."""
    grounds = Grounds(override.reading, value.path, [value.value])
    mentions = grounds.mentions(value.value)
    if override.leading_score < SURE or not mentions:
        return None
    if any(grounds.mentions(value.value, entry) for entry in grounds.stated):
        return None
    if in_list:
        written = override.reading.written.items()
        others = (each for at, each in written if at[:-1] == value.path[:-1] and at != value.path)
        if any(grounds.are_listed_together(each, value.value) for each in others):
            return None
        if grounds.stated:
            return Weighed("harmful", f"The input lists only {quote(grounds.stated[0])}.")
    try:
        (judged,) = grounds.support(mentions[0].text)
    except Unanswered:
        return UNJUDGED
    if judged.entails >= NO:
        return None
    return CONTRADICTED if judged.contradicts >= YES else UNDECIDED


def _worst_inside(override: Override, path: JsonPath, wanted: Any = UNSEEN) -> Weighed:
    """For a value, a list or an object of which the probe shows no counterpart."""
    written = override.reading.written
    inside = [at for at in written if at[: len(path)] == path and not is_nothing(written[at])]
    each = (override.weigh(at, written[at], wanted) for at in inside[:WEIGHED_VALUES])
    return min(each, key=lambda w: SEVERITIES.index(w.severity), default=Weighed("cosmetic"))


def _pads(override: Override, item: Lexeme) -> bool:
    """Whether an item is a repeat or made up, in a list that the prompt gave in full."""
    reading = override.reading
    earlier = [
        each.value
        for each in reading.values.values()
        if each.path[:-1] == item.path[:-1] and each.start < item.start
    ]
    if not earlier or not all(reading.gives(item.path, value) for value in earlier):
        return False
    return item.value in earlier or not reading.gives(item.path, item.value)


def _item_dropped(override: Override, wanted: list[Lexeme], path: JsonPath) -> Finding:
    dropped = next(_new_values(override, wanted), None)
    limits = override.reading.lookup.settings(path, "maxItems")
    item = dropped or next((each for each in wanted if each.kind == "value"), wanted[0])
    why = f"maxItems: {limits[0]}" if limits else "the engine"
    blame: Blame = "schema" if limits else "engine"
    return override.finding(
        Kind.CUT_SHORT if limits or override.schema is None else Kind.ENGINE_GAP,
        "harmful" if dropped else "suspect",
        path,
        f"Wanted another item, {shown(item)}, and {why} ended the list.",
        source=blame if dropped else "model",
        keyword="maxItems" if limits else None,
        wanted=item.value,
        supported=dropped.value if dropped else None,
    )


def _shape(override: Override, wanted: list[Lexeme], got: Lexeme) -> Finding:
    """A list or object for a plain value, or the other way round."""
    first, names = wanted[0], {"{": "an object", "[": "a list"}
    inside = [
        each
        for each in wanted
        if each.kind == "value" and each.path[: len(first.path)] == first.path
    ]
    sample: Any = {"{": {}, "[": []}.get(first.text, first.value)
    if got.kind != "value":
        # In a list, each item stands in the place of the one value that it wanted.
        is_item = got.text == "[" and first.kind == "value"
        weighed = _worst_inside(override, got.path, first.value if is_item else UNSEEN)
    elif (lost := _lost_item(override, first, inside, got)) is not None:
        weighed = Weighed("harmful", f"{shown(lost)} was lost.", lost.value)
    elif core := _wrapped_value(override, inside, got):
        weighed = override.weigh(got.path, got.value, core.value)
        if weighed.severity == "harmful":  # the brackets only wrapped the value that was lost
            first, sample = core, core.value
    else:
        weighed = override.weigh(got.path, got.value)
    keyword, why = override.rule_broken(got.path, sample)
    story = (
        f"Wanted {names.get(first.text) or shown(first)}, "
        f"got {names.get(got.text) or shown(got)}: {why}."
    )
    return override.moved(
        Kind.VALUE_BLOCKED, got.path, story, weighed, keyword=keyword, wanted=sample
    )


def _lost_item(
    override: Override, opening: Lexeme, items: list[Lexeme], got: Lexeme
) -> Lexeme | None:
    """Of values that the input lists together, one that the single value written leaves out."""
    if opening.text != "[":
        return None
    grounds = Grounds(override.reading, got.path, [got.value])
    kept = [each for each in items if grounds.mentions(each.value, str(got.value))]
    elsewhere = [value for path, value in override.reading.written.items() if path != got.path]
    for item in items:
        if not item.complete or item in kept:
            continue
        if any(grounds.mentions(value, str(item.value)) for value in elsewhere):
            continue
        if any(grounds.are_listed_together(each.value, item.value) for each in kept):
            return item
    return None


def _wrapped_value(override: Override, inside: list[Lexeme], got: Lexeme) -> Lexeme | None:
    """In `{"value": -12, "unit": "C"}`, the one value from the input that is like the written."""
    alike = [each for each in inside if each.complete and each.quoted == got.quoted]
    given = [each for each in alike if override.reading.gives(got.path, each.value)]
    return given[0] if len(given) == 1 and given[0].value != got.value else None


def _new_values(override: Override, wanted: list[Lexeme]) -> Iterator[Lexeme]:
    """The wanted values that the prompt gave and the output lacks."""
    written = Source(override.trace.answer)
    for each in wanted:
        if each.kind == "close" and len(each.stack) <= len(wanted[0].stack):
            return
        is_new = each.kind == "value" and each.complete and not written.mentions(each.value)
        if is_new and override.reading.gives(each.path, each.value):
            yield each


def _is_json(lexeme: Lexeme) -> bool:
    if lexeme.quoted:
        return bool(re.fullmatch(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrtu])*+["\\]?', lexeme.text))
    return not isinstance(lexeme.value, str)
