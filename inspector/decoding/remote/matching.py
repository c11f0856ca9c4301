"""The mask where a server lists only p: by our matcher."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from inspector.core.tasks import Task
from inspector.decoding.remote.steps import Judged
from inspector.engines import byte_matcher, sandbox
from inspector.engines.byte_matcher import Dialect, Piece, Place
from inspector.models.remote.output import LOST, Position, Token

_PADDING = b" \t\r\n`"


@dataclass
class Matched:
    """Steps count from the answer's first."""

    steps: list[Judged]
    dialect: Dialect | None  # None if our matcher cannot read the constraint
    rejected_at: int | None = None  # it blocks the written token, and has no say after that

    @property
    def reach(self) -> int:
        if self.dialect is None:
            return -1
        return len(self.steps) if self.rejected_at is None else self.rejected_at


def match(dialect: Dialect, before: bytes, positions: Sequence[Position]) -> Task[Matched]:
    """Of these positions, which follow the start of the answer."""
    steps = [Judged.unknown(each) for each in positions]
    places = [
        Place(
            None if each.token.special else each.token.piece,
            [*(_piece(token) for token, _ in each.listed), _piece(each.token)],
        )
        for each in positions
    ]
    with suppress(sandbox.Refused, sandbox.LimitReached):
        found = yield from sandbox.call(byte_matcher.allowed_along, dialect, before, places)
        for index, (step, flags) in enumerate(zip(steps, found, strict=False)):
            step.flags, step.own = list(flags[:-1]), flags[-1]
            if step.own == "0":
                return Matched(steps, dialect, index)
        return Matched(steps, dialect)
    return Matched(steps, None)


def best_match(dialects: Sequence[Dialect], positions: Sequence[Position]) -> Task[Matched]:
    """By the first dialect that follows the text furthest."""
    found = []
    for dialect in dialects:
        found.append((yield from match(dialect, b"", positions)))
        if found[-1].reach == len(positions):
            break
    return max(found, key=lambda each: each.reach)


def _piece(token: Token) -> Piece:
    return Piece(token.piece.partition(LOST)[0], token.special, token.is_partial)


def allow_around(matched: Matched, openings: Sequence[bytes]) -> None:
    """A server may let an answer stand in a fence, which its grammar for the schema lacks."""
    pieces = [b"" if s.position.token.special else s.position.token.piece for s in matched.steps]
    solid = [index for index, piece in enumerate(pieces) if piece.strip()] or [len(pieces)]
    for index, step in enumerate(matched.steps):
        if solid[0] < index <= solid[-1]:
            continue
        for place, (token, _) in enumerate(step.position.listed):
            bare = token.piece.lstrip()
            may_open = bare != token.piece or any(each.startswith(bare) for each in openings)
            may_close = token.special or not token.piece.strip(_PADDING)
            if step.flags[place] == "0" and (may_open if index <= solid[0] else may_close):
                step.flags[place] = "?"
    if matched.rejected_at is not None and matched.rejected_at > solid[-1]:
        matched.rejected_at = None
