"""A regex as a GBNF grammar, for llama.cpp, which takes no regex."""

import re
from typing import Any

from inspector.core.errors import InspectorError

_parser: Any = vars(re)["_parser"]
# ASCII, as in JSON Schema's patterns.
_CLASSES = {
    "CATEGORY_DIGIT": "0-9",
    "CATEGORY_WORD": "0-9A-Z_a-z",
    "CATEGORY_SPACE": r" \x09-\x0D",
}


class _Unsupported(Exception):
    pass


def regex_as_gbnf(pattern: str) -> str:
    try:
        parsed = _parser.parse(pattern)
        if parsed.state.flags != re.UNICODE:
            raise _Unsupported
        return f"root ::= {_sequence(parsed)}\n"
    except _Unsupported, re.error, KeyError:
        raise InspectorError(
            "llama.cpp takes no regex, and this one cannot be written as a grammar for it: it has "
            "flags, look-around, references or Unicode classes. Give a GBNF grammar."
        ) from None


def _sequence(items: Any) -> str:
    return " ".join(filter(None, (_item(str(kind), value) for kind, value in items))) or '""'


def _item(kind: str, value: Any) -> str:
    match kind:
        case "LITERAL":
            return f'"{_character(value)}"'
        case "NOT_LITERAL":
            return f"[^{_character(value)}]"
        case "ANY":
            return r"[^\n]"
        case "IN":
            return _set(value)
        case "BRANCH":
            return f"({' | '.join(map(_sequence, value[1]))})"
        case "SUBPATTERN" if not (value[1] or value[2]):
            return f"({_sequence(value[3])})"
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, inner = value
            return f"({_sequence(inner)}){{{least},{'' if most == _parser.MAXREPEAT else most}}}"
        case "AT" if "BOUNDARY" not in str(value):
            return ""  # the whole answer must match anyway
    raise _Unsupported


def _set(members: Any) -> str:
    if len(members) == 1 and "_NOT_" in str(members[0][1]):
        return f"[^{_CLASSES[str(members[0][1]).replace('_NOT_', '_')]}]"
    parts = []
    for kind, value in members:
        match str(kind):
            case "NEGATE":
                parts.append("^")
            case "LITERAL":
                parts.append(_character(value))
            case "RANGE":
                parts.append("-".join(map(_character, value)))
            case _:
                parts.append(_CLASSES[str(value)])
    return f"[{''.join(parts)}]"


def _character(code: int) -> str:
    return chr(code) if code > 127 or chr(code).isalnum() else rf"\x{code:02X}"
