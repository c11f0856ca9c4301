"""JSON as people write it: with comments or a trailing comma, and with no key lost."""

import json
import re
from typing import Any

import rapidjson

from inspector.core.errors import InspectorError

Pairs = list[tuple[str, Any]]
_PART = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*+:)?|[{}]|//.*|/\*(?s:.*?)\*/')


class _RepeatedKey(Exception):
    pass


def _object(pairs: Pairs) -> dict[str, Any]:
    made = dict(pairs)
    if len(made) < len(pairs):
        for key, value in pairs:
            if value is not made[key] and value != made[key]:
                raise _RepeatedKey(key)
    return made


class _Commented(rapidjson.Decoder):
    """Not JSON5, which would read the pattern "\\d" as "d" and say nothing."""

    def start_object(self) -> Any:
        return []

    def end_object(self, pairs: Any) -> Any:
        return _object(pairs)


def opens_like_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "[", "//", "/*"))


def parse_json(text: str) -> Any:
    try:
        return _loads(text)
    except _RepeatedKey as repeated:
        key = repeated.args[0]
        raise repeated_key(key, _line_of_repeat(text, key)) from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        message = f"Not valid JSON at {place}: {error.msg.removesuffix(' at')}.{_way_out(error)}"
        raise InspectorError(message) from error


def repeated_key(key: str, line: int) -> InspectorError:
    return InspectorError(
        f"Line {line} gives '{key:.60}' a second time, so the first value would be lost. Keep one."
    )


def _loads(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as strict:
        try:
            return _Commented(parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)(text)
        except rapidjson.JSONDecodeError as error:
            if strict.doc[strict.pos : strict.pos + 1] not in ("/", "]", "}"):
                raise strict from None  # no comment or trailing comma stopped it
            offset, _, reason = str(error).removeprefix("Parse error at offset ").partition(": ")
            position = len(text.encode()[: int(offset)].decode(errors="ignore"))
            raise json.JSONDecodeError(reason.rstrip("."), text, position) from None


def _way_out(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 5]
    if not error.doc[error.pos :].strip():
        return " The text ends before a bracket is closed."
    if rest.startswith("\\"):
        return " Write each backslash twice."
    if rest.startswith(("'", "“", "”", "„")):
        return ' JSON takes only straight double quotes (").'
    if rest.startswith(("True", "False", "None")):
        return " JSON writes true, false and null."
    return ""


def _line_of_repeat(text: str, key: str) -> int:
    """The parsers' hooks are told no positions."""
    has_key: list[bool] = []  # for each open object
    for part in _PART.finditer(text):
        if part[0] == "{":
            has_key.append(False)
        elif part[0] == "}":
            has_key.pop()
        elif part[2] and json.loads(part[1]) == key:
            if has_key[-1]:
                return text.count("\n", 0, part.start()) + 1
            has_key[-1] = True
    return 1
