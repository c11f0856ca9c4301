"""Whether an output meets its constraint, judged without the engine that wrote it.

A pattern or grammar can take for ever, so callers run this in the sandbox.
"""

import json
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from jsonschema.exceptions import best_match

from inspector.constraints.constraint import Constraint
from inspector.constraints.gbnf import to_lark
from inspector.constraints.patterns import compile_pattern
from inspector.constraints.schema import validator_of
from inspector.core.json_paths import format_path

MAX_PROBLEMS = 20


@dataclass(frozen=True)
class Problem:
    path: str
    keyword: str
    message: str


@dataclass(frozen=True)
class Validation:
    valid: bool | None = None  # None: no constraint, or the validator could not tell
    problems: tuple[Problem, ...] = ()
    valid_inside: bool = False  # valid JSON stands within other text, such as a code fence
    unchecked: tuple[str, ...] = ()  # what could not be run, in sentences


def validate(constraint: Constraint, text: str) -> Validation:
    if constraint.kind == "schema":
        return _against_schema(json.loads(constraint.text), text)
    if constraint.kind in ("lark", "gbnf"):
        return _against_grammar(constraint, text)
    if compile_pattern(constraint.pattern).fullmatch(text):
        return Validation(True)
    what = "is not one of the choices" if constraint.kind == "choices" else "does not match"
    return Validation(False, (Problem("$", constraint.kind, f"{text[:80]!r} {what}"),))


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def _against_schema(schema: dict[str, Any], text: str) -> Validation:
    validator = validator_of(schema)
    try:
        value = _DECODER.decode(text)
    except ValueError as error:
        problem = Problem("$", "syntax", f"it is not JSON ({error})")
        return Validation(False, (problem,), _holds_valid_json(validator, text))
    errors = [best_match([error]) for error in islice(validator.iter_errors(value), MAX_PROBLEMS)]
    problems = tuple(
        Problem(format_path(tuple(error.absolute_path)), str(error.validator), error.message[:200])
        for error in errors
    )
    return Validation(not problems, problems)


def _holds_valid_json(validator: Any, text: str) -> bool:
    opening = re.search(r"[{\[]", text)
    try:
        return bool(opening and validator.is_valid(_DECODER.raw_decode(text, opening.start())[0]))
    except ValueError:
        return False


def _against_grammar(constraint: Constraint, text: str) -> Validation:
    import lark

    grammar = constraint.text
    if constraint.kind == "gbnf":
        grammar = to_lark(grammar)
    # lark would read any file that an %import names; its own terminals are enough here.
    if re.search(r"%import(?!\s+(common|unicode)\b)", grammar):
        raise ValueError("only `common` and `unicode` can be imported")
    try:
        lark.Lark(grammar, lexer="dynamic_complete").parse(text)
    except lark.UnexpectedInput as error:
        at = error.pos_in_stream
        place = "before the end" if at is None or at < 0 else f"at character {at + 1}"
        return Validation(False, (Problem("$", "grammar", f"it leaves the grammar {place}"),))
    return Validation(True)
