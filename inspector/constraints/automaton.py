"""A regex as a small automaton over characters.

Building one can take for ever, so callers do it in the sandbox.
"""

import re
from dataclasses import dataclass
from typing import Any

from inspector.constraints.patterns import compile_pattern, named_construct, parts_of

MAX_STATES = 500
OTHER = ""  # stands for every character that the pattern does not name
# interegular takes these without complaint, and builds the automaton of another pattern.
_MISREAD = {
    r"\(\?<?[=!]": "a look-ahead or look-behind",
    r"\[:\^?[a-z]+:\]": "a class such as [:alpha:]",
    r"\[\^?\]": "an unescaped ] inside brackets",
    r"(?:\A|\])[^\[\]]*+\[[^\]]*\\[SWD]": r"\S, \W or \D inside brackets",
}


@dataclass(frozen=True)
class Automaton:
    """State 0 is the start. From every state, a final one can be reached."""

    moves: tuple[dict[str, int | None], ...]  # for each state: character -> next state
    finals: frozenset[int]

    def walk(self, text: str, state: int = 0) -> list[int] | None:
        """The states that `text` passes through, from `state` on. None if it leaves the pattern."""
        visited = [state]
        for character in text:
            moves = self.moves[visited[-1]]
            if (target := moves.get(character, moves.get(OTHER))) is None:
                return None
            visited.append(target)
        return visited

    def exits(self, state: int) -> dict[int, list[str]]:
        """Each next state, with the characters that lead there."""
        exits: dict[int, list[str]] = {}
        for character, target in self.moves[state].items():
            if target is not None:
                exits.setdefault(target, []).append(character)
        return exits


def automaton_of(pattern: str) -> Automaton:
    """The smallest automaton whose texts match in full. \\d, \\w and \\s are ASCII."""
    machine = _parsed(pattern).to_fsm()
    if (
        len(machine.states) > 10 * MAX_STATES
        or len((machine := machine.reduce()).states) > MAX_STATES
    ):
        raise ValueError(f"it has over {MAX_STATES} states")
    live = {state for state in machine.states if machine.islive(state)}
    if not live:
        raise ValueError("no text matches it")
    symbols = [(c if isinstance(c, str) else OTHER, key) for c, key in machine.alphabet.items()]
    named = sorted(pair for pair in symbols if len(pair[0]) < 2)  # (?i) makes SS of ß
    order, moves = [machine.initial], []
    for state in order:  # grows as it goes, so states are numbered breadth first
        targets = {c: machine.map.get(state, {}).get(key) for c, key in named}
        order += [to for to in dict.fromkeys(targets.values()) if to in live and to not in order]
        moves.append({c: order.index(to) if to in live else None for c, to in targets.items()})
    finals = frozenset(order.index(state) for state in machine.finals if state in order)
    return Automaton(tuple(moves), finals)


def _parsed(pattern: str) -> Any:
    import interegular

    compile_pattern(pattern)  # interegular has no words for a mistake
    unescaped = re.sub(r"\\([A-Za-z]|.)", lambda e: e[0] if e[1].isalpha() else "x", pattern)
    for construct, name in _MISREAD.items():
        if re.search(construct, unescaped):
            raise ValueError(f"it has {name}")
    bare = (pattern[:-1] if unescaped.endswith("$") else pattern).removeprefix("^")
    try:
        return interegular.parse_pattern(bare)
    except interegular.Unsupported as error:
        what = next(filter(None, map(named_construct, parts_of(bare))), error)
        raise ValueError(f"it uses more than plain states and arrows: {what}") from error
    except interegular.InvalidSyntax as error:  # which has no message of its own
        raise ValueError("its syntax is unusual; put \\ before a literal bracket") from error


def finite_strings(pattern: str, limit: int) -> list[str]:
    """Every text that the pattern matches, or nothing if there are over `limit`."""
    automaton = automaton_of(pattern)
    found: list[str] = []
    frontier = [("", 0)]
    while frontier:
        found += [text for text, state in frontier if state in automaton.finals]
        if any(automaton.moves[state].get(OTHER) is not None for _, state in frontier):
            return []
        frontier = [
            (text + character, target)
            for text, state in frontier
            for character, target in automaton.moves[state].items()
            if target is not None
        ]
        if len(found) + len(frontier) > limit or any(len(text) > 200 for text, _ in frontier):
            return []
    return found
