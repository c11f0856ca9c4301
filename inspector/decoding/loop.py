"""The one decode loop. It guesses ahead, checks the guess in one pass, and keeps what holds.

It knows nothing of sampling or recording: whoever calls it takes each position and picks a token.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inspector.core.tasks import Task
from inspector.decoding.guesser import Guesser, Memory
from inspector.engines.choosing import Masks
from inspector.models.network import Network, Query
from inspector.models.prompt import Prompt
from inspector.models.tokenizer import Tokenizer

LONGEST_GUESS = 47


@dataclass(frozen=True)
class Writer:
    """A model with a prompt before it."""

    network: Network
    tokenizer: Tokenizer
    prompt: Prompt
    context_length: int | None = None
    memory: Memory = field(default_factory=Memory)

    def query(self, written: Sequence[int], count: int = 1) -> Query:
        return Query(self.network, (*self.prompt.tokens, *written), count, self.prompt.pictures)

    @property
    def room(self) -> int:
        """How many tokens can follow the prompt."""
        return (self.context_length or 10**9) - len(self.prompt.tokens)

    @cached_property
    def guesser(self) -> Guesser:
        return Guesser(self.tokenizer, self.memory, self.prompt.tokens)


@dataclass
class Enforcer:
    """Where in an output the constraint is in force, and its mask there."""

    tokenizer: Tokenizer
    masks: Masks | None = None
    after: str = ""
    lifted_at: int | None = None

    def mask(self, written: Sequence[int]) -> Task[tuple[np.ndarray | None, float]]:
        lifted = self.lifted_at is not None and len(written) >= self.lifted_at
        if self.masks is None or lifted:
            return None, 0.0
        if (start := self.tokenizer.step_after(written, self.after)) is None:
            return None, 0.0
        return (yield from self.masks.after(written[start:]))


class Position(NamedTuple):
    index: int  # type: ignore[assignment]
    logits: np.ndarray
    mask: np.ndarray | None
    model_seconds: float
    mask_seconds: float


def read_prompt(writer: Writer) -> Task[float]:
    """Fill the network's cache with all of a long prompt but its last part."""
    tokens = writer.prompt.tokens
    chunk = writer.network.prompt_chunk
    seconds = 0.0
    for end in range(chunk, len(tokens), chunk):
        (reply,) = yield [Query(writer.network, tokens[:end])]
        seconds += reply.seconds
    return seconds


def decode(
    writer: Writer,
    enforcer: Enforcer,
    start: Sequence[int],
    limit: int,
    take: Callable[[Position], int | None],
    expected: Sequence[int] = (),
) -> Task[None]:
    """Go on from the tokens `start`, until `take` gives no token, a stop token, or the `limit`th.

    `expected` is a likely output, such as forced tokens. It is the guess while it lasts.
    """
    written = list(start)
    limit = min(limit, writer.room)
    reach = 0
    while len(written) < limit:
        reach = max(reach, writer.network.spare_tokens)
        length = LONGEST_GUESS if len(written) < len(expected) else reach
        guess, masks = yield from _look_ahead(
            writer, enforcer, written, min(length, limit - len(written) - 1), expected
        )
        (reply,) = yield [writer.query(written + guess, len(guess) + 1)]
        seconds = reply.seconds  # the pass is charged to its first step; guessed steps come free
        for logits, (mask, mask_seconds), guessed in zip(
            reply.logits, masks, [*guess, None], strict=True
        ):
            token = take(Position(len(written), logits, mask, seconds, mask_seconds))
            if token is None or token in writer.tokenizer.stop_tokens:
                return
            written.append(token)
            seconds = 0.0
            if token != guessed:
                break
        all_held = guessed is None and len(guess) == reach > 0
        reach = min(2 * reach + 1, LONGEST_GUESS) if all_held else 0


def _look_ahead(
    writer: Writer, enforcer: Enforcer, written: list[int], length: int, expected: Sequence[int]
) -> Task[tuple[list[int], list[tuple[np.ndarray | None, float]]]]:
    """Up to `length` guessed tokens that the mask allows, and the mask before and after each."""
    ahead = list(written)
    masks = [(yield from enforcer.mask(ahead))]
    while len(ahead) - len(written) < length:
        mask = masks[-1][0]
        if len(written) < len(expected):
            token = expected[len(ahead)] if len(ahead) < len(expected) else None
        else:
            token = writer.guesser.guess(ahead, mask)
        if token is None or token in writer.tokenizer.stop_tokens:
            break
        if mask is not None and not mask[token]:
            break
        ahead.append(token)
        masks.append((yield from enforcer.mask(ahead)))
    return ahead[len(written) :], masks
