"""What questions about a step or a text come back with. Plain records, for any layer."""

from dataclasses import dataclass

from inspector.constraints.validation import Validation
from inspector.records.trace import Attempt


@dataclass(frozen=True)
class LookedUp:
    piece: bytes
    token: int
    rank: int | None  # None, like a NaN score, where a server does not list the token
    score: float
    constrained_score: float
    allowed: bool | None  # None: the token before it was blocked, so the engine has no say


@dataclass(frozen=True)
class Acceptance:
    """How far one engine follows a given text."""

    attempt: Attempt
    blocked_step: int | None = None
    before: str = ""  # the text up to the blocked token
    piece: bytes = b""
    spelled_otherwise: bool = False  # it does take the text, in other tokens


@dataclass(frozen=True)
class TextCheck:
    validation: Validation
    engines: tuple[Acceptance, ...]
