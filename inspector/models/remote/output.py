"""What any server wrote, in one form."""

import dataclasses
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

LOST = "\ufffd".encode()
BLOCKED = -9000.0  # vLLM pads a list with blocked tokens at -9999
# Most servers give a special token's name as if it were text.
_SPECIAL = re.compile(r"<[|｜][^\s<>]+[|｜]>|</s>|<eos>|<end_of_turn>")


class Token(NamedTuple):
    piece: bytes
    id: int | None = None
    special: bool = False

    @classmethod
    def named(cls, text: str, id: int | None = None) -> Token:
        return cls(text.encode(errors="replace"), id, bool(_SPECIAL.fullmatch(text)))

    @property
    def text(self) -> str:
        return self.piece.decode(errors="ignore")

    @property
    def is_partial(self) -> bool:
        """It holds part of a character, whose bytes the server left out."""
        return not self.special and (not self.piece or LOST in self.piece)

    def is_same(self, other: Token) -> bool:
        if self.id is not None and other.id is not None:
            return self.id == other.id
        return self.piece == other.piece and not self.is_partial


STOP = Token(b"<stop>", special=True)  # for a server that does not name its stop token


class Scored(NamedTuple):
    token: Token
    logprob: float


@dataclass(frozen=True)
class Position:
    token: Token
    logprob: float | None = None
    listed: tuple[Scored, ...] = ()  # the likeliest, best first; the token itself may be missing
    rank: int | None = None
    is_whole: bool = False  # no other token has any probability

    @property
    def place(self) -> int | None:
        """Of its own token in the list."""
        for index, (token, logprob) in enumerate(self.listed):
            is_that_part = token.is_partial and logprob == self.logprob
            if token.is_same(self.token) or is_that_part:
                return index
        return None

    @property
    def is_behind(self) -> bool:
        """Whether another token was likelier."""
        return bool(self.listed) and (self.logprob is None or self.logprob < self.listed[0].logprob)

    def written_as(self, token: Token) -> Position:
        """With its token's true bytes, in the list too."""
        listed, place = list(self.listed), self.place
        if token.id is None:
            token = token._replace(id=self.token.id)
        if place is not None:
            listed[place] = Scored(token, listed[place].logprob)
        return dataclasses.replace(self, token=token, listed=tuple(listed))


@dataclass(frozen=True)
class Output:
    text: str
    finished: bool  # not cut off at a limit
    positions: tuple[Position, ...] = ()
    prompt_tokens: tuple[int, ...] = ()
    prompt_length: int | None = None
    length: int | None = None  # in tokens, by the server's count
    reasoned: bool = False  # the server took reasoning out of the text
    tool: str = ""  # the one that it called first; the text is then that call's arguments


@dataclass(frozen=True)
class Context:
    """A prompt as the model read it, and the tokens that follow it."""

    prompt: str
    prompt_tokens: tuple[int, ...] = ()
    tokens: tuple[Token, ...] = ()

    def after(self, *tokens: Token) -> Context:
        return Context(self.prompt, self.prompt_tokens, (*self.tokens, *tokens))

    @property
    def ends_in_mid_character(self) -> bool:
        """Servers garble, or fail on, what goes on from there."""
        tail = b"".join(each.piece for each in self.tokens[-4:])
        is_cut = tail.decode(errors="replace").endswith("\ufffd")
        return is_cut or any(each.is_partial for each in self.tokens[-1:])

    @property
    def text(self) -> str:
        return self.prompt + b"".join(each.piece for each in self.tokens).decode(errors="ignore")


def position_of(token: Token, logprob: Any, listed: list[tuple[Token, Any]]) -> Position:
    """From a server's list, in any order. Minus infinity comes as null, or as a huge number."""
    scored = [Scored(each, min(0.0, figure)) for each, figure in listed if _is_finite(figure)]
    scored.sort(key=lambda each: -each.logprob)
    own = min(0.0, logprob) if _is_finite(logprob) else None
    return Position(token, own, tuple(scored), is_whole=len(scored) < len(listed))


def _is_finite(logprob: Any) -> bool:
    return logprob is not None and logprob > BLOCKED
