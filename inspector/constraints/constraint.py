"""A constraint as text, and the checks that need no engine."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import regex

from inspector.errors import InspectorError

MAX_CHARACTERS = 1_000_000
MAX_UNROLLED = 100_000
Kind = Literal["schema", "regex", "choices", "lark", "gbnf"]


@dataclass(frozen=True)
class Constraint:
    kind: Kind
    text: str  # JSON for a schema or choices

    @property
    def pattern(self) -> str:
        """The regex of a regex or choices constraint."""
        if self.kind != "choices":
            return self.text
        # Not re.escape, whose `\ ` and `\#` some engines refuse.
        escaped = (re.sub(r"[\\.^$*+?()[\]{}|]", r"\\\g<0>", c) for c in json.loads(self.text))
        return "|".join(escaped)

    @property
    def instruction(self) -> str:
        """The constraint in words, for a prompt."""
        if self.kind == "choices":
            return f"Answer with exactly one of: {', '.join(json.loads(self.text))}."
        form = {"schema": "JSON that follows this schema", "regex": "text that matches this regex"}
        return f"Answer only with {form.get(self.kind, 'text in this grammar')}:\n{self.text}"


def grammar_kind(grammar: str) -> Kind:
    return "gbnf" if re.search(r"^[ \t]*[\w-]+\s*::=", grammar, re.MULTILINE) else "lark"


@lru_cache(maxsize=64)
def check_constraint(constraint: Constraint) -> None:
    if len(constraint.text) > MAX_CHARACTERS:
        raise InspectorError(f"The constraint is over {MAX_CHARACTERS:,} characters.")
    if constraint.kind == "schema":
        from inspector.constraints.schema import check_schema

        check_schema(json.loads(constraint.text))
    elif constraint.kind == "choices":
        choices = json.loads(constraint.text)
        if not choices or "" in choices:
            raise InspectorError("Give at least one choice, and no empty one.")
    elif not constraint.text:
        raise InspectorError(
            f"The {'regex' if constraint.kind == 'regex' else 'grammar'} is empty."
        )
    elif constraint.kind == "regex":
        compile_pattern(constraint.text)


def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    """Python's reading of a pattern, with `\\p{...}` too, which the engines take."""
    if _unrolled_length(pattern) > MAX_UNROLLED:
        raise InspectorError(f"The regex {pattern[:60]!r} repeats over {MAX_UNROLLED:,} times.")
    try:
        return regex.compile(pattern)
    except regex.error as error:
        details = vars(error)  # its stubs lack these attributes
        place = "" if details["pos"] is None else f" at character {details['pos'] + 1}"
        message = f"The regex {pattern[:60]!r} is invalid{place}: {details['msg']}."
        raise InspectorError(message) from None
    except (RecursionError, ValueError, KeyError) as error:
        raise InspectorError(f"The regex {pattern[:60]!r} cannot be read.") from error


def _unrolled_length(pattern: str) -> int:
    """regex writes counted repeats out, so a pattern of a few bytes could take gigabytes."""
    groups, last = [0], 0
    for part in re.finditer(
        r"\\[xu]\{\w+\}|\\.|\[(?:\\.|[^\]\\[])*+\]|\{(\d+)[,\d]*\}|[()]", pattern
    ):
        if part[0] == "(":
            groups.append(1)
        elif part[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif part[1]:
            repeated = last if pattern[part.start() - 1] == ")" else 1
            groups[-1] = min(MAX_UNROLLED + 1, groups[-1] + repeated * int(part[1][:9]))
    return sum(groups)
