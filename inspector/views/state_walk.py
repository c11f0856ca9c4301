"""Where a run stands in its pattern's automaton, and where each token would take it."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from inspector.constraints.automaton import Automaton
from inspector.core.text import percent
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import Candidate
from inspector.views.tokens import label, legible

HEADER = ("Token", "Its way through the states", "The engine", "Before the mask", "After it")
BLOCKED_ROWS, ALLOWED_ROWS = 3, 5


def pattern_of(trace: Diagnosed) -> str | None:
    constraint = trace.case.constraint
    return constraint.pattern if constraint and constraint.kind in ("regex", "choices") else None


def way(automaton: Automaton, state: int, text: str) -> str:
    """The states that `text` crosses from `state`, or the character at which it is stuck."""
    if path := automaton.walk(text, state):
        return " → ".join(map(str, path))
    good = next(n for n in range(len(text), -1, -1) if automaton.walk(text[:n], state))
    stuck = legible(text[good].encode())
    return f"{way(automaton, state, text[:good])}, then no arrow for “{stuck}”"


@dataclass(frozen=True)
class Walk:
    """A run just before one step. The mask shown is the engine's own, never this automaton's."""

    automaton: Automaton
    trace: Diagnosed
    step: int
    state: int
    pending: bytes  # the start of a character that the next token may finish

    def path(self, token: int) -> Sequence[int]:
        return self.automaton.walk(self._characters(token), self.state) or ()

    def rows(self) -> list[list[str]]:
        """The likeliest blocked and allowed tokens, and the one that was written."""
        step = self.trace.steps[self.step]
        blocked = [each for each in step.candidates if not each.allowed][:BLOCKED_ROWS]
        allowed = [each for each in step.candidates if each.allowed][:ALLOWED_ROWS]
        shown = {*blocked, *allowed, step.generated}
        return [self._row(each) for each in step.candidates if each in shown]

    def _row(self, each: Candidate) -> list[str]:
        written = each.token == self.trace.steps[self.step].token
        return [
            "▶ " * written + label(self.trace, each.token),
            self._way(each.token),
            "allows it" if each.allowed else "✕ blocks it",
            percent(each.score),
            percent(each.constrained_score),
        ]

    def _way(self, token: int) -> str:
        if token in self.trace.special_tokens:
            final = self.state in self.automaton.finals
            return f"not text; the output {'may' if final else 'may not'} end at {self.state}"
        if not (characters := self._characters(token)):
            return "only part of a character"
        return way(self.automaton, self.state, characters)

    def _characters(self, token: int) -> str:
        return _whole_characters(self.pending + self.trace.piece(token))[0]


def walk_to(automaton: Automaton, trace: Diagnosed, step: int) -> Walk | None:
    """None where the pattern does not hold: before its start, or once the text has left it."""
    if step < trace.answer_step:
        return None
    written = b"".join(trace.piece(each.token) for each in trace.steps[trace.answer_step : step])
    text, pending = _whole_characters(written)
    path = automaton.walk(text)
    return Walk(automaton, trace, step, path[-1], pending) if path else None


def _whole_characters(data: bytes) -> tuple[str, bytes]:
    text, used = codecs.utf_8_decode(data, "replace", False)
    return text, data[used:]
