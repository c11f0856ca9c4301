"""What became of a key that the model wanted, and could not write there."""

from typing import Any

from inspector.core.files import to_json
from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import quote
from inspector.diagnosis.ladder import Ladder, Weighed
from inspector.diagnosis.override import Override, shown
from inspector.diagnosis.prompt_text import asks_for_key, in_words, stated_values, tells
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import Lexeme
from inspector.diagnosis.values import Relation, Source, compare, words
from inspector.records.finding import Blame, Finding, Kind, Severity


def key_finding(override: Override, wanted: list[Lexeme], got: Lexeme | None) -> Finding:
    reading, key = override.reading, wanted[0]
    name = str(key.path[-1])
    if not key.quoted and (found := _text_after_value(override, key)):
        return found
    if got and got.kind == "key" and name.strip("'") == got.value:  # only its quotes differ
        return override.spelling()
    written = next((each for each in reading.lexemes if each.path == key.path), None)
    if written and written.end <= override.offset:
        message = f"Wanted to write the key {quote(name)} a second time."
        return override.finding(Kind.KEY_BLOCKED, "cosmetic", key.path, message)
    value = next((each for each in wanted[1:2] if each.kind == "value"), None)
    story = f"Wanted {quote(name)}: {shown(value)}" if value else f"Wanted {quote(name)}"
    if got and got.kind == "key":
        story += f", got the key {quote(got.value)}"
    details: dict[str, Any] = {
        "wanted_path": format_path(key.path),
        "keyword": "properties",
        "wanted": value.value if value else None,
    }
    if name not in reading.lookup.keys_beside(key.path):
        severity, why = _not_in_schema(override, key.path, value, got)
        message = f"{story}: the schema lacks that key{why}."
        blame: Blame = "schema" if severity == "harmful" else "model"
        return override.finding(
            Kind.KEY_BLOCKED, severity, key.path, message, source=blame, **details
        )
    if got and got.kind == "close" and reading.lookup.is_required(key.path):
        message = f"{story}, which the schema requires and {override.trace.enforcer} blocks."
        return override.finding(
            Kind.ENGINE_GAP, "suspect", key.path, message, source="engine", **details
        )
    severity, outcome = _out_of_order(override, key, value, got, written is not None)
    if severity == "harmful":
        details["supported"] = details["wanted"]
    message = f"{story}: the engine's order of keys rules it out here. {outcome}."
    return override.finding(Kind.KEY_ORDER, severity, key.path, message, **details)


def _homes(reading: Reading, value: Any) -> list[JsonPath]:
    """The fields that hold this value."""
    return [
        path
        for path, written in reading.written.items()
        if compare(value, written).relation is Relation.SAME
    ]


def _not_in_schema(
    override: Override, path: JsonPath, value: Lexeme | None, got: Lexeme | None
) -> tuple[Severity, str]:
    """A schema leaves most of a document out on purpose. That is news only in two cases."""
    reading, case, name = override.reading, override.trace.case, str(path[-1])
    is_elsewhere = f"{to_json(name)}: " in to_json(case.schema)
    if asks_for_key(case, name, reading.lookup.keys_beside(path)) and not is_elsewhere:
        is_given = value is not None and reading.gives(path, value.value)
        if value and is_given and not Source(override.trace.answer).mentions(value.value):
            return "harmful", ", though the prompt asks for it, and its value was lost"
        return "suspect", ", though the prompt asks for it"
    if not (value and got and got.kind == "key" and reading.gives(got.path, value.value)):
        return "cosmetic", ""
    # Under a key that the model was never told of, the value may mean something else.
    is_related = {*words(in_words(got.value))} & {*words(in_words(name))}
    if is_related or tells(case, [got.value]) or got.path not in _homes(reading, value.value):
        return "cosmetic", ""
    ladder = Ladder(reading, got.path, value.value)
    if ladder.is_entailed():
        return "cosmetic", ""
    severity: Severity = "harmful" if ladder.is_denied() else "suspect"
    return severity, f", and its value landed in {format_path(got.path)}"


def _out_of_order(
    override: Override, key: Lexeme, value: Lexeme | None, got: Lexeme | None, written: bool
) -> tuple[Severity, str]:
    reading = override.reading
    if value is None or not reading.gives(key.path, value.value):
        if written or override.trace.stop_reason != "stop":
            return "cosmetic", "It had to wait"
        return "suspect", "It was never written"
    homes, own = _homes(reading, value.value), reading.values.get(key.path)
    if got and got.path in homes and _is_misplaced(reading, value.value, got.path, key.path):
        return "harmful", f"The value landed in {format_path(got.path)}"
    if key.path in homes:
        return "cosmetic", "It came later, with the same value"
    if own:
        return override.weigh(key.path, own.value, value.value).severity, (
            f"It came later, as {shown(own)}"
        )
    return ("cosmetic", "It had to wait") if written else ("harmful", "The value was lost")


def _is_misplaced(reading: Reading, value: Any, landed: JsonPath, meant: JsonPath) -> bool:
    """A value that the input gives twice, or for the other key, may belong there."""
    stated = stated_values(reading.source, str(landed[-1]))
    if any(compare(each, value).relation is Relation.SAME for each in stated):
        return False
    return meant not in _homes(reading, value) or len(reading.source.mentions(value)) < 2


def _text_after_value(override: Override, bare: Lexeme) -> Finding | None:
    """No key, but more of the value before it: a comma had ended that value."""
    reading = override.reading
    before = reading.lexemes[reading.index_at(override.offset) - 1]
    if before.kind != "value":
        return None
    story = f"Wanted to go on with {quote(bare.text)}, but the value had ended at {shown(before)}."
    wanted = f"{before.value}, {bare.text}"
    at_the_break = " ".join([*str(before.value).split()[-2:]]) + f", {bare.text.split()[0]}"
    if reading.gives(before.path, at_the_break):
        weighed = Weighed("harmful", supported=wanted)
    else:
        weighed = override.weigh(before.path, before.value)
    return override.moved(Kind.CUT_SHORT, before.path, story, weighed, wanted=wanted)
