"""A compiled pattern as a text that means the same to an engine, which knows no (?x) or (?a)."""

import re
import string
from collections.abc import Iterator

from inspector.core.errors import InspectorError

_ESCAPE = r"\\(?:N\{[^}]*+\}|x..|u....|U........|0[0-7]{0,2}|[0-7]{3}|\d\d?|.)"
_PART = re.compile(
    rf"""{_ESCAPE} | \[\^?+\]?+(?:\\.|[^\]\\])*+\] | \(\?\#(?:\\.|[^)\\])*+\)
    | \(\?(?:P<\w++>|P=\w++\)|\(\w++\)|[a-zA-Z-]++[:)]) | \{{(?:[0-9]++,?+|,)[0-9]*+\}} | .""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT = re.compile(r"(?s)#(?:\\.|[^\n\\])*+")
_ASCII_CLASSES = {
    "d": "0-9",
    "w": "0-9A-Z_a-z",
    "s": r"\t-\r ",
    "D": "\\x00-/:-\U0010ffff",
    "W": "\\x00-/:-@\\[-\\^`{-\U0010ffff",
    "S": "\\x00-\\x08\\x0e-\\x1f!-\U0010ffff",
}
_BLANKS = {" ": " ", "#": "#", "\n": r"\n", "\t": r"\t"}


def pattern_text(pattern: re.Pattern[str]) -> str:
    if not isinstance(pattern.pattern, str):
        raise InspectorError("The regex is compiled from bytes. Compile it from text.")
    text = re.sub(r"\A(?:\(\?[aimsux]+\))+", "", pattern.pattern)  # they are among its flags
    flags = pattern.flags
    if flags & (re.VERBOSE | re.ASCII):
        parts = list(_parts(text, is_verbose=bool(flags & re.VERBOSE)))
        if flags & re.ASCII:
            parts = [_in_ascii(part, bool(flags & re.IGNORECASE)) for part in parts if part]
            flags &= ~re.IGNORECASE
        text = "".join(parts)
    letters = "".join(name for name in "ims" if flags & getattr(re, name.upper()))
    return f"(?{letters}){text}" if letters else text


def _parts(text: str, is_verbose: bool) -> Iterator[str]:
    position = 0
    while position < len(text):
        if is_verbose and (comment := _COMMENT.match(text, position)):
            position = comment.end()
            continue
        found = _PART.match(text, position)
        part = found[0] if found else text[position]
        position += len(part)
        if re.fullmatch(r"\(\?[ms-]*+[aiux][a-z-]*+:", part):
            raise InspectorError(
                f"With re.X or re.A, the group {part}...) cannot be put to an engine. "
                "Give the regex as text, without flags."
            )
        if not (part.startswith("(?#") or re.fullmatch(r"\(\?[a-z]++\)", part)):
            yield _compact(part) if is_verbose else part


def _compact(part: str) -> str:
    """Spelled so that it does not join its neighbour once the blanks between them are gone."""
    if part in tuple(string.whitespace):
        return ""
    if part == "{":
        return r"\{"
    if re.fullmatch(r"\\\d\d?", part):
        return f"(?:{part})"
    return _BLANKS.get(part[1:], part) if part[0] == "\\" else part


def _in_ascii(part: str, ignores_case: bool) -> str:
    if part in (r"\b", r"\B"):
        return f"(?a:{part})"
    if part[0] == "\\" and part[1] in _ASCII_CLASSES:
        negation = "^" if part[1].isupper() else ""
        return f"[{negation}{_ASCII_CLASSES[part[1].lower()]}]"
    if part[0] == "[":
        return _class_in_ascii(part, ignores_case)
    if not ignores_case:
        return part
    if re.fullmatch(r"\(\?P=\w+\)|(\(\?:)?\\[1-9]\d?\)?", part):  # a group's text, again
        return f"(?ai:{part})"
    is_character = part.isalpha() or re.match(r"\\[NxuU0-7]", part)
    letters = _letters(part, re.IGNORECASE) if is_character else ""
    return f"[{letters}]" if letters else part


def _class_in_ascii(part: str, ignores_case: bool) -> str:
    negation = "^" if part[1] == "^" else ""
    members = part[1 + len(negation) : -1]
    if ignores_case:
        listed = f"[\\{members}]" if members[0] == "^" else f"[{members}]"
        others = set(_letters(listed, re.IGNORECASE)) - set(_letters(listed, 0))
        # As ranges, which a dash beside them cannot join.
        added = "".join(f"{letter}-{letter}" for letter in sorted(others))
        members = added + (f"\\{members}" if members[0] in "]-" else members)
    members = re.sub(r"(?s)\\(.)", lambda escape: _ASCII_CLASSES.get(escape[1], escape[0]), members)
    return f"[{negation}{members}]"


def _letters(atom: str, flags: int) -> str:
    return "".join(re.findall(atom, string.ascii_letters, flags | re.ASCII))
