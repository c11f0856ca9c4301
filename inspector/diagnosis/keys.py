"""What became of a key that the model wanted, and could not write there."""

import re
from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.core.json_paths import format_path
from inspector.core.text import quote
from inspector.diagnosis.meaning import Source, same_meaning, words
from inspector.diagnosis.override import SHORT_WORDS, Override, shown
from inspector.diagnosis.scanner import Lexeme
from inspector.records.finding import Finding, Kind, Severity


def key_finding(override: Override, wanted: list[Lexeme], got: Lexeme | None) -> Finding:
    reading, key = override.reading, wanted[0]
    name, parent = str(key.path[-1]), key.path[:-1]
    if not key.quoted and (found := _text_after_value(override, key)):
        return found
    written = next((each for each in reading.lexemes if each.path == key.path), None)
    if written and written.end <= override.offset:
        message = f"Wanted to write the key {quote(name)} a second time."
        return override.finding(Kind.KEY_BLOCKED, "cosmetic", key.path, message)
    value = next((each for each in wanted[1:2] if each.kind == "value"), None)
    story = f"Wanted {quote(name)}" + (f": {shown(value)}" if value else "")
    story += f", got the key {quote(got.value)}" if got and got.kind == "key" else ""
    details: dict[str, Any] = {"wanted_path": format_path(key.path), "keyword": "properties"}
    details["wanted"] = value.value if value else None
    schema = override.schema or {}
    if not any(name in properties for properties in Lookup(schema).settings(parent, "properties")):
        if why := _why_missed(override, name, value, got):
            message = f"{story}: the schema's properties lack that key{why}"
            return override.finding(
                Kind.KEY_BLOCKED, "suspect", key.path, message, source="schema", **details
            )
        message = f"{story}: the schema lacks that key, and nothing that the prompt gave was lost."
        return override.finding(Kind.KEY_BLOCKED, "cosmetic", key.path, message, **details)
    required = [
        names for names in Lookup(schema).settings(parent, "required") if isinstance(names, list)
    ]
    if got and got.kind == "close" and any(name in names for names in required):
        message = f"{story}, which the schema requires and {override.trace.case.engine} blocks."
        return override.finding(
            Kind.ENGINE_GAP, "suspect", key.path, message, source="engine", **details
        )
    severity, outcome = _out_of_order(override, key, value, got, written is not None)
    message = f"{story}: the engine's order of keys rules it out here. {outcome}."
    return override.finding(Kind.KEY_ORDER, severity, key.path, message, source="engine", **details)


def _why_missed(override: Override, name: str, value: Lexeme | None, got: Lexeme | None) -> str:
    """The end of a sentence, or nothing if the key is no loss."""
    reading, case, spelled = override.reading, override.trace.case, re.escape(name)
    asking = rf"""\b(keys?|fields?)\b[^.\n]{{0,300}}\b{spelled}\b|["'`]{spelled}["'`]"""
    if name and re.search(asking, f"{case.system or ''}\n{case.prompt}"):
        return ", though the prompt asks for it."
    if (
        value is None
        or len(words(value.value)) > SHORT_WORDS
        or not override.lost(value.value, None, None)
    ):
        return ""
    homes = [path for path, each in reading.values.items() if same_meaning(value.value, each.value)]
    if not homes and not Source(override.trace.answer).gives(value.value):
        return ", so its value was lost."
    # Under a key that the model was never told of, the value may mean something else.
    if got and got.kind == "key" and got.path in homes:
        related = {*words(got.value)} & {*words(name)} or reading.source.gives(got.value)
        return "" if related else f", and its value landed in {format_path(got.path)}."
    return ""


def _out_of_order(
    override: Override, key: Lexeme, value: Lexeme | None, got: Lexeme | None, written: bool
) -> tuple[Severity, str]:
    reading = override.reading
    if value is None or not override.lost(value.value, None, None):
        if written or override.trace.stop_reason != "stop":
            return "cosmetic", "It had to wait"
        return "suspect", "It was never written"
    homes = [path for path, each in reading.values.items() if same_meaning(value.value, each.value)]
    # A value that the prompt gives twice may belong in two fields.
    if (
        got
        and got.path in homes
        and (key.path not in homes or reading.source.count(value.value) < 2)
    ):
        return "harmful", f"The value landed in {format_path(got.path)}"
    if key.path in homes:
        return "cosmetic", "It came later, with the same value"
    if (own := reading.values.get(key.path)) and reading.source.gives(own.value):
        return "suspect", f"It came later, as {shown(own)}"
    if written and not own:
        return "cosmetic", "It had to wait"
    return "harmful", "The value was lost"


def _text_after_value(override: Override, bare: Lexeme) -> Finding | None:
    """No key, but more of the value before it: a comma had ended that value."""
    reading = override.reading
    before = reading.lexemes[reading.index_at(override.offset) - 1]
    if before.kind != "value":
        return None
    wanted = f"{before.value}, {bare.text}"
    lost = override.lost(wanted, before.value, None, len(before.text))
    message = (
        f"Wanted to go on with {quote(bare.text)}, but the value had ended at {shown(before)}."
    )
    return override.finding(
        Kind.CUT_SHORT, "harmful" if lost else "suspect", before.path, message, wanted=wanted
    )
