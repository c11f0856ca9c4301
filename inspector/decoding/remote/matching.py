"""The mask where a server lists only p: by our matcher, held to what the server did."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from inspector.core.tasks import Task, gather
from inspector.decoding.remote.steps import Judged
from inspector.engines import byte_matcher, sandbox
from inspector.engines.byte_matcher import Dialect, Piece, Place
from inspector.models.remote.output import LOST, Context, Output, Position, Scored, Token
from inspector.models.remote.server import Server
from inspector.records.pasted import Body
from inspector.records.served import Disagreement

MAX_EXPERIMENTS = 32
CLEAR_LEAD = 0.3  # in log-probability; more than rounding at 16 bits
DRIFT = 0.1  # of a log-probability, between two readings of the same tokens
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


def hold_to_greedy(
    steps: Sequence[Judged], server: Server, context: Context, settings: Body, has_penalty: bool
) -> Task[list[Disagreement]]:
    """A likelier token than the written one was blocked, unless a penalty pushed it down.

    Where there may be a penalty, the server is asked for one token with no mask. If that is the
    leader still, no penalty explains why the leader was passed over.
    """
    disagreements = []

    def mark_blocked(index: int, place: int) -> None:
        if steps[index].flags[place] == "1":
            text = steps[index].position.listed[place].token.text
            disagreements.append(Disagreement(index, text, server_allowed=False))
        steps[index].flags[place] = "0"

    may_penalise = has_penalty or server.may_hide_a_penalty(settings)
    passing = [i for i, step in enumerate(steps) if step.masked and step.ahead]
    doubted = [i for i in passing if may_penalise and steps[i].flags[0] != "0"][:MAX_EXPERIMENTS]
    tokens = [step.position.token for step in steps]
    choices = yield from gather(
        server.penalised_choice(context.after(*tokens[:index]), settings) for index in doubted
    )
    has_penalty |= any(each.is_behind for choice in choices for each in choice.positions)
    for index, choice in zip(doubted, choices, strict=True):
        leader = steps[index].position.listed[0]
        # A penalty that is known to act may tip a close call that the trial did not repeat.
        may_be_close = has_penalty and leader.token.text in context.after(*tokens[:index]).text
        if _repeats(choice, leader) and not (may_be_close and steps[index].flags[0] == "1"):
            mark_blocked(index, 0)
    for index in passing:
        step = steps[index]
        unexplained = [place for place in step.ahead if step.flags[place] != "0"]
        if has_penalty:
            step.penalised = any(step.flags[place] == "1" for place in unexplained)
            continue
        for place in unexplained:
            if may_penalise:
                step.flags[place] = "?"
            else:
                mark_blocked(index, place)
    return disagreements


def shows_a_penalty(p: Position, q: Position) -> bool:
    """Whether a greedy run passed over a clearly likelier token that it lists as allowed."""
    likelier = [token for token, logprob in p.listed if logprob > (p.logprob or 0.0) + CLEAR_LEAD]
    return any(token.is_same(allowed) for token in likelier for allowed, _ in q.listed)


def _repeats(output: Output, leader: Scored) -> bool:
    """Sent as text, a prefix may be read in other tokens, and then the trial shows nothing."""
    if not output.positions:
        return leader.token.special and output.finished
    chosen = output.positions[0]
    drift = abs((chosen.logprob or 0.0) - leader.logprob)
    return chosen.token.piece == leader.token.piece and drift < DRIFT
