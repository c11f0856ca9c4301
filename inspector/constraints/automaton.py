"""A regex as a small automaton over characters. Callers run this in the sandbox."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

MAX_STATES = 40  # more cannot be read in a picture
OTHER = ""  # stands for every character that the pattern does not name


@dataclass(frozen=True)
class Automaton:
    """State 0 is the start."""

    moves: tuple[dict[str, int | None], ...]  # for each state: character -> next state
    finals: frozenset[int]

    def walk(self, text: str, state: int = 0) -> list[int] | None:
        """The states that `text` passes through. None if it leaves the pattern."""
        visited = [state]
        for character in text:
            moves = self.moves[visited[-1]]
            if (target := moves.get(character, moves.get(OTHER))) is None:
                return None
            visited.append(target)
        return visited

    def edges(self) -> list[tuple[int, int, str]]:
        """(from, to, label), with runs of characters written as 0-9."""
        edges = []
        for state, moves in enumerate(self.moves):
            for target in sorted({target for target in moves.values() if target is not None}):
                if moves.get(OTHER) == target:
                    barred = _ranges([c for c, to in moves.items() if to != target])
                    edges.append((state, target, f"not {barred}" if barred else "any"))
                else:
                    taken = [c for c, to in moves.items() if to == target]
                    edges.append((state, target, _ranges(taken)))
        return edges


def _ranges(characters: list[str]) -> str:
    codes = sorted(ord(character) for character in characters if character)
    runs = [
        [code for _, code in run] for _, run in groupby(enumerate(codes), lambda p: p[1] - p[0])
    ]
    return "".join(
        f"{chr(run[0])}-{chr(run[-1])}" if len(run) > 3 else "".join(map(chr, run)) for run in runs
    )


def automaton_of(pattern: str, max_states: int = MAX_STATES) -> Automaton:
    import interegular

    bare = pattern.removeprefix("^")
    bare = bare if bare.endswith("\\$") else bare.removesuffix("$")
    machine: Any = interegular.parse_pattern(bare).to_fsm()
    if (
        len(machine.states) > 10 * max_states
        or len((machine := machine.reduce()).states) > max_states
    ):
        raise ValueError(f"it has over {max_states} states")
    live = {state for state in machine.states if machine.islive(state)}
    named = sorted((c if isinstance(c, str) else OTHER, key) for c, key in machine.alphabet.items())
    order, moves = [machine.initial], []
    for state in order:  # grows as it goes, so states are numbered breadth first
        targets = {c: machine.map.get(state, {}).get(key) for c, key in named}
        order += [to for to in dict.fromkeys(targets.values()) if to in live and to not in order]
        moves.append({c: order.index(to) if to in live else None for c, to in targets.items()})
    finals = frozenset(order.index(state) for state in machine.finals if state in order)
    return Automaton(tuple(moves), finals)


def finite_strings(pattern: str, limit: int) -> list[str]:
    """Every text that the pattern matches, or nothing if there are over `limit`."""
    automaton = automaton_of(pattern, max_states=500)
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
