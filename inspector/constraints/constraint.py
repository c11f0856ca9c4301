"""A constraint as text, and the checks that need no engine."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from inspector.constraints.patterns import compile_pattern
from inspector.constraints.schema import check_schema
from inspector.core.errors import InspectorError

MAX_CHARACTERS = 1_000_000
ConstraintKind = Literal["schema", "regex", "choices", "lark", "gbnf"]


@dataclass(frozen=True)
class Constraint:
    kind: ConstraintKind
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


def grammar_kind(grammar: str) -> ConstraintKind:
    return "gbnf" if re.search(r"^[ \t]*[\w-]+\s*::=", grammar, re.MULTILINE) else "lark"


@lru_cache(maxsize=64)
def check_constraint(constraint: Constraint) -> None:
    if len(constraint.text) > MAX_CHARACTERS:
        raise InspectorError(f"The constraint is over {MAX_CHARACTERS:,} characters.")
    if constraint.kind == "schema":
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
