"""A pattern's automaton: where a run stands in it, where each token leads, and its picture."""

import codecs
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from inspector.constraints.automaton import OTHER, Automaton
from inspector.core.errors import InspectorError
from inspector.core.text import percent, shortened
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import Candidate
from inspector.views.charts import ALLOWED
from inspector.views.tokens import is_partial, label, legible

HEADER = ("Token", "Its way through the states", "The engine", "Before mask", "After mask")
SAYS = {True: "allows it", False: "✕ blocks it", None: "? not known"}
BLOCKED_ROWS = 3
ALLOWED_ROWS = 5
UNFOLDED_STATES = 18
ROW = 10  # states side by side
MAX_DRAWN_STATES = 40
MAX_LABEL = 28
IN_WORDS = {"␣": "space", "⏎": "new line"}  # alone, these signs are lost against an arrow
INK = "#80868b"  # reads on light and dark alike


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
        """The likeliest allowed tokens, the likeliest others, and the one that was written."""
        step = self.trace.steps[self.step]
        others = [each for each in step.candidates if not each.allowed][:BLOCKED_ROWS]
        allowed = [each for each in step.candidates if each.allowed][:ALLOWED_ROWS]
        shown = {each.token for each in (*others, *allowed, step.generated)}
        return [self._row(each) for each in step.candidates if each.token in shown]

    def _row(self, each: Candidate) -> list[str]:
        written = each.token == self.trace.steps[self.step].token
        name = label(self.trace, each.token)
        return [
            f"▶ {name}" if written else name,
            self._way(each.token),
            SAYS[each.allowed],
            percent(each.score),
            str(each.constrained),
        ]

    def _way(self, token: int) -> str:
        if token in self.trace.special_tokens:
            final = self.state in self.automaton.finals
            return f"not text; the output {'may' if final else 'may not'} end at {self.state}"
        characters = self._characters(token)
        if not characters or ("\ufffd" in characters and is_partial(self.trace, token)):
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


class Arrow(NamedTuple):
    states: tuple[int, ...]  # from, any that are folded into it, to
    label: str


def automaton_dot(automaton: Automaton, lit: int | None, path: Sequence[int] = ()) -> str:
    """`lit` is the current state, and `path` the states that one token passes through."""
    kept = {*path[:1], *path[-1:]}
    if lit is not None:
        kept.add(lit)
    drawn = arrows(automaton, kept)
    depths = _depths(drawn)
    if len(depths) > MAX_DRAWN_STATES:
        raise InspectorError(
            f"This pattern has {len(automaton.moves)} states, too many to read in a picture."
        )
    lines = [
        "graph [rankdir=LR bgcolor=transparent ranksep=0.22 nodesep=0.22 pad=0.05]",
        f'node [fontname=Helvetica fontsize=13 width=0.42 fixedsize=true color="{INK}"]',
        f'edge [fontname=Courier fontsize=15 arrowsize=0.7 color="{INK}"]',
        'start [shape=plain fixedsize=false width=0 label="start "]',
        "start -> 0",
    ]
    blue = f'color="{ALLOWED}" penwidth=2.5'
    for state in depths:
        shape = "doublecircle" if state in automaton.finals else "circle"
        look = blue if state in path else ""
        if state == lit:
            look = f'{blue} style=filled fillcolor="{ALLOWED}" fontcolor=white class=lit'
        lines.append(f"{state} [shape={shape} {look}]")
    crossed = set(pairwise(path))
    for arrow in drawn:
        look = f"{blue} class=crossed" if arrow.states[:2] in crossed else ""
        if depths[arrow.states[0]] // ROW != depths[arrow.states[-1]] // ROW:
            look += " constraint=false"  # a long pattern wraps like a line of text
        ends = f"{arrow.states[0]} -> {arrow.states[-1]}"
        lines.append(f'{ends} [label="{_escaped(arrow.label)}" {look}]')
    return "digraph {\n" + "\n".join(lines) + "\n}"


def arrows(automaton: Automaton, kept: Collection[int] = ()) -> list[Arrow]:
    """In a large automaton, a stretch that spells one text is one arrow. `kept` states stay."""
    exits = [automaton.exits(state) for state in range(len(automaton.moves))]
    folded = _spelling_states(automaton) - set(kept) if len(exits) > UNFOLDED_STATES else set()
    found = []
    for state in sorted(set(range(len(exits))) - folded):
        for target, characters in exits[state].items():
            states = [state, target]
            text = _label(characters, automaton.moves[state])
            while states[-1] in folded:
                ((following, (character,)),) = exits[states[-1]].items()
                states.append(following)
                text += _sign(character)
            found.append(Arrow(tuple(states), text))
    return found


def _depths(drawn: list[Arrow]) -> dict[int, int]:
    """How many arrows each drawn state is from the start."""
    depths, frontier = {0: 0}, [0]
    for state in frontier:
        for target in (arrow.states[-1] for arrow in drawn if arrow.states[0] == state):
            if target not in depths:
                depths[target] = depths[state] + 1
                frontier.append(target)
    return depths


def _spelling_states(automaton: Automaton) -> set[int]:
    """Those that one character alone leads into, and one character alone leads out of."""
    moves = [
        (state, character, target)
        for state, targets in enumerate(automaton.moves)
        for character, target in targets.items()
        if target is not None
    ]
    leaving = Counter(state for state, _, _ in moves)
    entering = Counter(target for _, _, target in moves)
    open_ended = {end for state, c, target in moves if c == OTHER for end in (state, target)}
    passed = {state for state in leaving if leaving[state] == entering[state] == 1}
    return passed - open_ended - automaton.finals - {0}


def _label(characters: list[str], named: Iterable[str]) -> str:
    if OTHER not in characters:
        return _ranges(characters)
    barred = _ranges(set(named) - set(characters))
    return f"not {barred}" if barred else "any"


def _ranges(characters: Iterable[str]) -> str:
    """0–9 a b c. The dash is not a hyphen, which may be one of the characters."""
    parts = []
    for _, run in groupby(enumerate(sorted(characters)), lambda pair: ord(pair[1]) - pair[0]):
        signs = [_sign(character) for _, character in run]
        parts += [f"{signs[0]}–{signs[-1]}"] if len(signs) > 3 else signs
    return " ".join(parts)


def _sign(character: str) -> str:
    return legible(character.encode(errors="surrogatepass"))


def _escaped(text: str) -> str:
    """Graphviz reads backslashes, and &entities; too."""
    text = shortened(IN_WORDS.get(text, text), MAX_LABEL)
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
