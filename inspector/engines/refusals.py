"""Why an engine refused a constraint, in the terms of whoever wrote the constraint.

The cause comes from the constraint, and from putting parts of it to the same engine. Those tries
only explain: no mask ever comes from them.
"""

import dataclasses
import json
import re
from collections.abc import Callable
from typing import Any

from inspector.constraints.constraint import Constraint
from inspector.constraints.gbnf import check_gbnf
from inspector.core.json_paths import format_path
from inspector.core.text import one_line, quote
from inspector.engines.engine import Engine, Rules, TokenizerGap
from inspector.engines.regex_faults import regex_fault
from inspector.engines.schema_faults import Culprit, contradiction, culprit_in

# How the engines say where a grammar is at fault.
_PLACED = (
    r"at line (?P<line>\d+), column \d+: (?P<what>.*)",
    r'^(at )?(?P<line>\d+)\(\d+\): (?P<what>.*?)( \(at ".*)?$',
    r"GBNF to Lark: (?P<what>.*?) at line (?P<line>\d+),",
)
_OWN_PLACE = re.compile(r"^at \d+\(\d+\): ")  # in llguidance's translation of GBNF or a regex


def gist(error: BaseException) -> str:
    """The message, without a C++ log prefix, an excerpt with carets, or a plea to file an issue."""
    text = re.sub(r"\[[\d:]+\] \S+:\d+: ", "", str(error).split("Stack trace")[0])
    text = re.sub(r"(?s)(invalid regex .*)?regex parse error:.*\nerror: ", "", text)
    text = re.split(r"\n *\d+ \| |\n.*\n *\^|Make sure it is valid", text)[0]
    text = re.sub(r"\S{100,}", "…", text)
    return one_line(text, 400).rstrip(".") or type(error).__name__


def cause_of(engine: Engine, rules: Rules, words: str) -> str:
    """`words` are the gist of the engine's own message, and are given where nothing is found."""
    constraint = rules.constraint
    if constraint.kind == "schema":
        return _in_schema(engine, rules, words) or words
    if constraint.kind in ("lark", "gbnf"):
        return _in_grammar(constraint, words)
    words = _OWN_PLACE.sub("", words)
    if constraint.kind == "regex":
        refuses = _refuser(engine, rules, lambda sample: Constraint("regex", sample))
        return regex_fault(constraint.text, refuses, in_schema=False) or words
    return words


def _refuser(
    engine: Engine, rules: Rules, around: Callable[[str], Constraint]
) -> Callable[[str], bool]:
    def refuses(sample: str) -> bool:
        error = _error(engine.compile, rules, around(sample))
        return error is not None and not isinstance(error, TokenizerGap)

    return refuses


def _error(ask: Callable[[Rules], Any], rules: Rules, part: Constraint) -> BaseException | None:
    try:
        ask(dataclasses.replace(rules, constraint=part))
    except BaseException as error:  # a Rust panic is not an Exception
        return error
    return None


def _as_constraint(schema: Any) -> Constraint:
    return Constraint("schema", json.dumps(schema))


def _in_schema(engine: Engine, rules: Rules, words: str) -> str | None:
    def refusal(schema: Any) -> str | None:
        error = _error(engine.read, rules, _as_constraint(schema))
        return gist(error) if error else None

    culprit = culprit_in(json.loads(rules.constraint.text), refusal)
    if culprit is None:
        return None
    place = f"at {format_path(culprit.path)}" if culprit.path else "at the top of the schema"
    if never := contradiction(culprit):
        return f"{place}, {never}"
    refuses = _refuser(
        engine, rules, lambda sample: _as_constraint({"type": "string", "pattern": sample})
    )
    if "pattern" in culprit.keywords:
        pattern = culprit.rule["pattern"]
        if fault := regex_fault(pattern, refuses, in_schema=True):
            return f"{place}, in the pattern `{one_line(pattern, 60)}`, {fault}"
    is_untyped = culprit.keywords and "type" not in culprit.rule
    if is_untyped and refusal(culprit.rule | {"type": "string"}) is None:
        return f"{place}, it cannot take a value that is given no `type`"
    return f"{place}, it cannot take {_spelled(culprit)} ({one_line(words, 120)})"


def _spelled(culprit: Culprit) -> str:
    _, rule, keywords = culprit
    named = " with ".join(f"`{key}: {quote(rule[key], 30)}`" for key in keywords[:4])
    return named or f"`{quote(rule)}`"


def _in_grammar(constraint: Constraint, words: str) -> str:
    grammar = constraint.text
    if constraint.kind == "gbnf":
        try:
            check_gbnf(grammar)
        except ValueError as error:
            return str(error)
        words = _OWN_PLACE.sub("", words)
    elif re.search(r"^[ \t]*<[\w -]+>[ \t]*::=", grammar, re.MULTILINE):
        return "its rules are named like `<name>`. GBNF has no angle brackets, and starts at `root`"
    lines = grammar.split("\n")
    placed = next(filter(None, (re.search(form, words) for form in _PLACED)), None)
    if not placed or not 0 < int(placed["line"]) <= len(lines):
        return words
    line, what = one_line(lines[int(placed["line"]) - 1], 60), one_line(placed["what"])
    if constraint.kind == "gbnf" and line.startswith("|") and what == "Expected name":
        what = "a rule goes on over a line break. Put its alternatives in parentheses"
    return f"on line {placed['line']} (`{line}`), {what}"
