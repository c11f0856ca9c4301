"""From what a server listed to a `Step`."""

import math
import zlib
from dataclasses import dataclass

from inspector.models.remote.output import Position, Token
from inspector.records.step import Step
from inspector.records.trace import VARIANT, Record, server_id

ROUNDING = 1e-7  # of a server's 32-bit figures: a list never accounts for all of p


@dataclass
class Judged:
    """A position of p, with what is known of the mask there."""

    position: Position
    flags: list[str]  # "1", "0" or "?" for each listed token
    own: str = "1"  # for the written token
    masked: bool = True
    forced: bool = False
    penalised: bool = False
    hidden: bool = False  # the server left the written token out of its text
    log_allowed_mass: float | None = None
    allowed_count: int | None = None
    is_p: bool = True  # False where the figures may be from either side of the mask

    @classmethod
    def unmasked(cls, position: Position) -> Judged:
        return cls(position, ["1"] * len(position.listed), masked=False, log_allowed_mass=0.0)

    @classmethod
    def unknown(cls, position: Position) -> Judged:
        return cls(position, ["?"] * len(position.listed))

    @property
    def ahead(self) -> list[int]:
        """The listed tokens that are likelier than the written one."""
        own = -math.inf if self.position.logprob is None else self.position.logprob
        return [index for index, each in enumerate(self.position.listed) if each.logprob > own]


class Numbering:
    """Gives each of a server's tokens the number under which a trace keeps its bytes."""

    def __init__(self, parent: Record | None = None) -> None:
        self.pieces = dict(parent.pieces) if parent else {}
        self.special = set(parent.special_tokens) if parent else set()

    def token(self, number: int) -> Token:
        return Token(self.pieces[number], server_id(number), number in self.special)

    def step(self, judged: Judged) -> Step:
        position = judged.position
        rows: list[tuple[Token, float | None, str]] = [
            (token, logprob, flag)
            for (token, logprob), flag in zip(position.listed, judged.flags, strict=True)
        ]
        rank, place = position.rank, position.place
        if place is not None:
            rows.pop(place)
        index = len(judged.ahead) if place is None else place
        if place is not None and (rank is None or rank <= len(position.listed)):
            rank = place + 1
        logprob = position.logprob if place is None else position.listed[place].logprob
        written = position.token._replace(special=position.token.special or judged.hidden)
        rows.insert(index, (written, logprob, judged.own))
        numbers: list[int] = []
        for token, _, _ in rows:
            numbers.append(self._number(token, numbers))
        log_allowed_mass, undecided = _allowed_mass(judged, rows)
        return Step(
            token=numbers[index],
            rank=rank if judged.is_p else None,
            forced=judged.forced,
            masked=judged.masked,
            tokens=tuple(numbers),
            logits=tuple(logprob for _, logprob, _ in rows),
            allowed="".join(flag for _, _, flag in rows),
            log_total=0.0,
            log_allowed_mass=log_allowed_mass,
            allowed_count=judged.allowed_count,
            entropy=None,
            constrained_entropy=None,
            stop_score=None,
            model_seconds=None,
            mask_seconds=None,
            undecided=undecided,
            penalised=judged.penalised,
        )

    def _number(self, token: Token, taken: list[int]) -> int:
        number = -1 - zlib.crc32(token.piece) if token.id is None else token.id
        while number in taken or (number in self.pieces and self.token(number) != token):
            number += VARIANT if number >= 0 else -VARIANT
        self.pieces[number] = token.piece
        if token.special:
            self.special.add(number)
        return number


def _allowed_mass(
    judged: Judged, rows: list[tuple[Token, float | None, str]]
) -> tuple[float, float]:
    """The log of the most that it can be, and how much of that is undecided."""
    if judged.log_allowed_mass is not None:
        return judged.log_allowed_mass, 0.0
    if not judged.is_p:
        return 0.0, 1.0
    allowed, blocked = (
        sum(math.exp(logprob) for _, logprob, flag in rows if flag == sign and logprob is not None)
        for sign in "10"
    )
    undecided = max(1 - allowed - blocked, ROUNDING)
    return min(0.0, math.log(allowed + undecided)), undecided
