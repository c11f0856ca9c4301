"""What outlines would spend on a regex, foreseen by counting, so that every machine agrees.

It makes the regex a DFA, and then tries every token in every state. A regex's length says little
of either: `.{1,200}` is short, and can match a string's closing quote, which multiplies the states
of all that follows. So the states are counted here, over characters, until the budget is spent.
"""

import re
import string
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import regex

from inspector.constraints.patterns import Part, parts_of

# Nanoseconds of one core, fitted to outlines-core 0.2.14. Only their ratio to the budget matters.
PER_TOKEN = 5  # tried in one state
PER_WORD_TOKEN = 46  # more in a state that allows words, where most tokens are stored
PER_THREAD = 800  # a place in the regex that a state stands for, times its width
PER_NODE = 2_000  # and for each character of the regex
# The DFA reads bytes, so a class that goes beyond ASCII takes this many states for one character.
WIDTHS = {r"\\[wWpP]": 300, r"\\[dD]": 40, r"^\.|^\[\^|\\[sS]|[^\x00-\x7f]": 8}
MATCH = 0
State = tuple[int, ...]  # nodes, the preferred first


class Repeat(NamedTuple):
    body: Tree
    least: int
    most: int | None


Tree = str | Repeat | list[list["Tree"]]  # one character or class; a repeat; alternatives


class OverBudget(Exception):
    pass


def is_affordable(pattern: str, tokens: int, seconds: float) -> bool:
    try:
        _Estimate(pattern, tokens, seconds * 1e9).count_states()
    except OverBudget:
        return False
    return True


def _alternatives(parts: Iterator[Part]) -> list[list[Tree]]:
    """Up to the end of the group. What matches no character is left out."""
    branches: list[list[Tree]] = [[]]
    for kind, text, _ in parts:
        branch = branches[-1]
        if kind == "close":
            break
        if kind == "bar":
            branches.append([])
        elif kind == "open":
            branch.append(_alternatives(parts))
        elif kind == "repeat" and branch:
            branch.append(Repeat(branch.pop(), *_bounds(text)))
        elif kind in ("character", "escape", "set"):
            branch.append(text)
    return branches


def _bounds(repeat: str) -> tuple[int, int | None]:
    if repeat[0] != "{":
        return {"*": (0, None), "+": (1, None), "?": (0, 1)}[repeat[0]]
    least, comma, most = repeat.strip("{}?+").partition(",")
    if not comma:
        return int(least), int(least)
    return int(least or 0), int(most) if most else None


class _Estimate:
    def __init__(self, pattern: str, tokens: int, budget: float) -> None:
        self.tokens, self.left = tokens, budget
        self.spend(PER_NODE * len(pattern))
        alphabet = sorted({*map(chr, range(128)), *"é€", *pattern})
        self.bits = {character: 1 << index for index, character in enumerate(alphabet)}
        self.reading, self.closure = cache(self._reading), cache(self._closure)
        # A node reads one of some characters, or none, and leads on to others.
        self.reads, self.widths, self.targets = [0], [1], [list[int]()]
        self.start = self.build(_alternatives(parts_of(pattern)), MATCH)

    def spend(self, cost: float) -> None:
        self.left -= cost
        if self.left < 0:
            raise OverBudget

    def _reading(self, atom: str) -> tuple[int, int]:
        """The characters that it matches, as bits, and its width."""
        matched = regex.findall(atom, "".join(self.bits)) if atom[0] in ".[\\" else [atom]
        width = next((width for kind, width in WIDTHS.items() if re.search(kind, atom)), 1)
        return sum(self.bits.get(each, 0) for each in set(matched)), width

    def node(self, targets: list[int], reads: int = 0, width: int = 1) -> int:
        self.spend(PER_NODE)
        self.reads.append(reads)
        self.widths.append(width)
        self.targets.append(targets)
        return len(self.targets) - 1

    def build(self, tree: Tree, then: int) -> int:
        """The node at which `tree` starts, with `then` after it."""
        if isinstance(tree, str):
            return self.node([then], *self.reading(tree))
        if isinstance(tree, Repeat):
            return self.build_repeat(tree, then)
        starts = []
        for branch in tree:
            starts.append(then)
            for item in reversed(branch):
                starts[-1] = self.build(item, starts[-1])
        return self.node(starts)

    def build_repeat(self, repeat: Repeat, then: int) -> int:
        body, least, most = repeat
        if (most or least) * self.tokens * PER_TOKEN > self.left:  # a state for each, at least
            raise OverBudget
        start = then
        if most is None:
            loop = self.node([])
            again = self.build(body, loop)
            self.targets[loop] += [again, then]
            start, least = (again, least - 1) if least else (loop, 0)
        else:
            for _ in range(most - least):
                start = self.node([self.build(body, start), then])
        for _ in range(least):
            start = self.build(body, start)
        return start

    def count_states(self) -> None:
        letters, _ = self.reading(f"[{string.ascii_lowercase}]")
        seen: set[State] = set()
        for state in self.states_from(self.start, seen):
            allowed = 0
            for node in state:
                allowed |= self.reads[node]
            takes_words = allowed & letters == letters
            copies = 2 if MATCH in state else 1  # a match is told a byte late, by another state
            self.spend(copies * self.tokens * (PER_TOKEN + (PER_WORD_TOKEN if takes_words else 0)))
        # It also builds, and never uses, the states of a search that may start anywhere.
        search = self.node([self.start])
        self.targets[search].append(self.node([search], *self.reading(r"[\x00-\U0010ffff]")))
        for _ in self.states_from(search, seen):
            pass

    def states_from(self, start: int, seen: set[State]) -> Iterator[State]:
        waiting = [_up_to_match(self.closure(start))]
        while waiting:
            if (state := waiting.pop()) not in seen:
                seen.add(state)
                self.spend(PER_THREAD * sum(map(self.widths.__getitem__, state)))
                yield state
                waiting += self.successors(state)

    def successors(self, state: State) -> Iterator[State]:
        moves = [
            (self.reads[node], self.closure(self.targets[node][0]))
            for node in state
            if node != MATCH
        ]
        classes: list[int] = []  # the characters of one class lead to the same state
        for reads in {reads for reads, _ in moves}:
            split = [part for each in classes for part in (each & reads, each & ~reads)]
            classes = [*filter(None, [*split, reads & ~sum(classes)])]
        for each in classes:
            reached = [nodes for reads, nodes in moves if reads & each]
            yield _up_to_match(tuple(dict.fromkeys(chain.from_iterable(reached))))

    def _closure(self, start: int) -> State:
        """The nodes that read or match, reached from `start` without reading."""
        waiting, seen = [start], dict[int, None]()
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen[node] = None
                waiting += [] if self.reads[node] else reversed(self.targets[node])
        self.spend(PER_THREAD * len(seen))
        return tuple(node for node in seen if self.reads[node] or node == MATCH)


def _up_to_match(nodes: State) -> State:
    """The DFA drops whatever is less preferred than a match."""
    return nodes[: nodes.index(MATCH) + 1] if MATCH in nodes else nodes
