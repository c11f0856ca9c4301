"""Whether an output meets its constraint, judged without the engine that wrote it.

A pattern or grammar can take for ever, so callers run this in the sandbox.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from jsonschema.exceptions import best_match

from inspector.constraints.constraint import Constraint
from inspector.constraints.gbnf import to_lark
from inspector.constraints.patterns import compile_pattern
from inspector.constraints.schema import validator_of
from inspector.core.json_paths import JsonPath, format_path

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
    unchecked: tuple[str, ...] = ()  # what could not be run, in whole sentences


def validate(constraint: Constraint, text: str) -> Validation:
    if constraint.kind == "schema":
        return _against_schema(json.loads(constraint.text), text)
    if constraint.kind in ("lark", "gbnf"):
        return _against_grammar(constraint, text)
    if compile_pattern(constraint.pattern).fullmatch(text):
        return Validation(True)
    what = "is not one of the choices" if constraint.kind == "choices" else "does not match"
    return Validation(False, (Problem("$", constraint.kind, f"{text[:80]!r} {what}"),))


def from_pydantic(errors: Sequence[Mapping[str, Any]], text: str) -> Validation:
    """What Pydantic said of `text`. A union gives an error for each branch; a path gets one."""
    output = json.loads(text)
    problems: dict[str, Problem] = {}
    for error in errors[: 10 * MAX_PROBLEMS]:
        path = format_path(_path_of(error, output))
        problems.setdefault(path, Problem(path, "pydantic", error["msg"][:200]))
    return Validation(not problems, tuple(problems.values())[:MAX_PROBLEMS])


def _path_of(error: Mapping[str, Any], output: Any) -> JsonPath:
    """Pydantic's location has union tags among its keys, and a tag may be spelled like a key."""
    location, lacking = error["loc"], ()
    if error["type"] == "missing":  # its input is the object around it
        location, lacking = location[:-1], location[-1:]
    reached: dict[JsonPath, Any] = {(): output}
    for part in location:
        for path, value in list(reached.items()):
            is_key = isinstance(value, dict) and part in value
            is_index = isinstance(value, list) and part in range(len(value))
            if is_key or is_index:
                reached[(*path, part)] = value[part]
    plain = isinstance(error["input"], dict | list | str | int | float | None)
    holding = [path for path, value in reached.items() if plain and value == error["input"]]
    return (*max(holding or reached, key=len), *lacking)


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
    except lark.GrammarError as error:
        message = re.sub(r"\w*Terminal\(('\w+')\)| in <string>:", r"\1", error.args[0])
        raise ValueError(message) from error
    except lark.UnexpectedInput as error:
        at = error.pos_in_stream
        place = "before the end" if at is None or at < 0 else f"at character {at + 1}"
        return Validation(False, (Problem("$", "grammar", f"it leaves the grammar {place}"),))
    return Validation(True)
