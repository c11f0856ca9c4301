"""Whether given bytes may follow a text. It stands in for a server's mask, and needs no tokenizer.

These functions run in the sandbox.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from inspector.constraints.constraint import Constraint

_LEADING_BYTES = range(0x80, 0xF5)
_SPACE = b" \t\r\n"


@dataclass(frozen=True)
class Dialect:
    """A constraint as one server reads it."""

    constraint: Constraint
    whitespace: str | None = None  # a regex for a gap in JSON; None for any


class Piece(NamedTuple):
    text: bytes
    ends: bool = False  # a stop token
    goes_on: bool = False  # with part of a character, whose bytes are not known


class Place(NamedTuple):
    written: bytes | None  # None where the text ends, or has not been chosen yet
    candidates: Sequence[Piece]


def allowed_along(dialect: Dialect, before: bytes, places: Sequence[Place]) -> list[str]:
    """For each place, "1", "0" or "?" for each candidate. It ends where the text is blocked."""
    matcher = _compiled(dialect).deep_copy()
    is_json = dialect.constraint.kind == "schema"
    found: list[str] = []
    written: bytes | None = before
    is_blank = True
    for place in places:
        if written is None:
            break
        # Engines differ on whitespace around JSON, and llguidance takes none.
        rest = written.lstrip(_SPACE) if is_json and is_blank else written
        taken = matcher.try_consume_tokens(list(rest))
        is_padding = is_json and matcher.is_accepting() and not rest[taken:].strip(_SPACE)
        if taken < len(rest) and not is_padding:
            break
        is_blank = is_blank and not written.strip(_SPACE)
        found.append("".join(_flag(matcher, each, is_blank, is_json) for each in place.candidates))
        written = place.written
    return found


def _flag(matcher: Any, piece: Piece, is_blank: bool, is_json: bool) -> str:
    if piece.ends:
        return "1" if matcher.is_accepting() else "0"
    text = piece.text.lstrip(_SPACE) if is_json and is_blank else piece.text
    taken = _taken(matcher, text)
    if taken < len(text):
        is_padding = is_json and not text[taken:].strip(_SPACE) and _ends(matcher, text[:taken])
        return "?" if is_padding else "0"
    if piece.goes_on:
        takes_some = any(_taken(matcher, text + bytes([each])) > taken for each in _LEADING_BYTES)
        return "?" if takes_some else "0"
    return "1" if text == piece.text else "?"


def _taken(matcher: Any, text: bytes) -> int:
    return 0 if matcher.is_stopped() or not text else matcher.validate_tokens(list(text))


def _ends(matcher: Any, text: bytes) -> bool:
    ahead = matcher.deep_copy()
    ahead.try_consume_tokens(list(text))
    return ahead.is_accepting()


def forced_bytes(dialect: Dialect, before: bytes) -> bytes:
    """What must come next, if the constraint leaves no choice."""
    matcher = _compiled(dialect).deep_copy()
    matcher.try_consume_tokens(list(before.lstrip(_SPACE) if dialect.whitespace else before))
    return matcher.compute_ff_bytes()


@cache
def _bytes() -> Any:
    from llguidance import LLTokenizer

    return LLTokenizer("byte")


@lru_cache(maxsize=16)
def _compiled(dialect: Dialect) -> Any:
    from llguidance import LLMatcher, grammar_from

    constraint = dialect.constraint
    if constraint.kind == "schema":
        options: Any = {"lenient": True, "coerce_one_of": True}
        if dialect.whitespace:
            options["whitespace_pattern"] = dialect.whitespace
        schema = _closed(json.loads(constraint.text))
        grammar = LLMatcher.grammar_from_json_schema(schema, defaults=options)
    elif constraint.kind in ("lark", "gbnf"):
        grammar = grammar_from(constraint.kind, constraint.text)
    else:
        grammar = grammar_from("regex", constraint.pattern)
    matcher = LLMatcher(_bytes(), grammar, log_level=0)
    if matcher.is_error():
        raise ValueError(matcher.get_error())
    return matcher


def _closed(rule: Any, is_part: bool = False) -> Any:
    """Servers' engines allow only the keys that an object names, unless it says otherwise."""
    if isinstance(rule, list):
        return [_closed(each, is_part) for each in rule]
    if not isinstance(rule, dict):
        return rule
    closed: dict[str, Any] = {}
    for key, value in rule.items():
        if key in ("properties", "$defs", "definitions") and isinstance(value, dict):
            closed[key] = {name: _closed(inner) for name, inner in value.items()}
        else:
            closed[key] = value if key in ("const", "enum") else _closed(value, key == "allOf")
    if closed.get("properties") and not is_part and "allOf" not in closed:
        closed.setdefault("additionalProperties", False)
    return closed
