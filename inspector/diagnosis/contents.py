"""What an answer holds, spelled so that two spellings are equal only where the values are."""

from dataclasses import dataclass
from decimal import Decimal

from inspector.core.files import to_json
from inspector.core.json_paths import JsonPath
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import Lexeme

UNFINISHED = "(unfinished)"
FILLED = {"{": "{…}", "[": "[…]"}


@dataclass(frozen=True)
class Contents:
    """Two are equal when only layout, key order or the text around the JSON differs."""

    values: dict[JsonPath, str]  # whole; an empty object or array is a value too
    containers: dict[JsonPath, str]  # those that hold something

    def at(self, path: JsonPath) -> str | None:
        """None where the answer has nothing."""
        return self.values.get(path, self.containers.get(path))


def contents_of(reading: Reading) -> Contents:
    if not reading.structured:
        return Contents({(): _whole_answer(reading)}, {})
    found: dict[JsonPath, str] = {}
    for lexeme in reading.lexemes:
        path = lexeme.path
        if lexeme.kind == "key" and lexeme.complete:
            if path in found:  # as JSON parsers have it, the last of two equal keys counts
                found = {at: text for at, text in found.items() if at[: len(path)] != path}
            found[path] = UNFINISHED
        elif lexeme.kind == "open":
            found[path] = f"{lexeme.text} {UNFINISHED}"
        elif lexeme.kind == "close":
            found[path] = "{}" if found[path].startswith("{") else "[]"
        elif lexeme.kind == "value":
            found[path] = _spelled(lexeme)
    parents = {path[:-1] for path in found if path}
    return Contents(
        values={path: text for path, text in found.items() if path not in parents},
        containers={path: FILLED.get(found[path][0], found[path]) for path in parents},
    )


def _whole_answer(reading: Reading) -> str:
    trace = reading.trace
    if trace.case.schema is not None and reading.lexemes:
        return _spelled(reading.lexemes[0])
    text = to_json(trace.answer)  # outside JSON, the whitespace at its ends is part of it
    return text if trace.stop_reason == "stop" else f"{text} {UNFINISHED}"


def _spelled(lexeme: Lexeme) -> str:
    """What is not JSON, such as `2.75 kg` or `True`, stays as it was written."""
    if not lexeme.complete:
        return f"{lexeme.text} {UNFINISHED}"
    value = lexeme.value
    fits_a_float = isinstance(value, float) and Decimal(repr(value)) == Decimal(lexeme.text)
    return to_json(value) if lexeme.quoted or fits_a_float else lexeme.text
