"""What the model would write with no mask: after a prefix, and along a given output."""

import dataclasses
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from inspector.core.errors import InspectorError
from inspector.core.tasks import Running, Task, caught
from inspector.decoding.remote.alignment import WORDS, align
from inspector.models.remote.http import Rejected
from inspector.models.remote.output import STOP, Context, Output, Position, Token
from inspector.models.remote.server import Scores, Server

STRIDE = 16  # tokens asked for at once, where the first may already part from the text
JOINING_TURNS = 2


@dataclass
class _Batch:
    contexts: list[Context] = field(default_factory=list)
    limit: int = 0
    request: Running[list[Output] | InspectorError] | None = None


class Scorer:
    """For one job. Continuations that its tasks ask for together share a request."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._open: dict[bool, _Batch] = {}  # long ones apart, since a batch has one limit

    def go_on(self, context: Context, limit: int) -> Task[list[Position]]:
        """Greedily. It may give more tokens than asked for, and none in mid-character."""
        if context.ends_in_mid_character:
            return []
        if self.server.takes_batches:
            output = yield from self._in_a_batch(context, limit)
        else:
            output = yield from self.server.continuation(context, limit)
        aligned = align(output)
        positions = aligned.positions if aligned else output.positions
        # An unnamed stop token has no figures, but it was the greedy choice.
        return [dataclasses.replace(p, rank=1) if p.token == STOP else p for p in positions]

    def text_on_from(self, context: Context, limit: int) -> Task[tuple[str, bool] | None]:
        """From mid-character: the whole output, and whether it ends. Only ids can spell that."""
        if not self.server.takes_batches or any(each.id is None for each in context.tokens):
            return None
        output = yield from self._in_a_batch(context, limit)
        tokens = [*context.tokens, *(each.token for each in output.positions)]
        ids = [each.id for each in tokens if each.id is not None and not each.special]
        text = yield from self.server.detokenize(ids)
        return None if text is None else (text.rstrip("\ufffd"), output.finished)

    def along(self, context: Context, tokens: Sequence[Token]) -> Task[Scores]:
        """The p of each of these tokens, with the likeliest in its place."""
        with suppress(Rejected):
            if scores := (yield from self.server.score(context, tokens)):
                return scores
        return Scores((yield from self._follow(context, tokens, split=False)))

    def along_text(self, context: Context, text: str) -> Task[list[Position]]:
        """In the text's usual tokens where the server can tell them, or else in the longest."""
        with suppress(Rejected):
            ids = yield from self.server.tokenize(text)
            tokens = [Token(b"", id) for id in ids or ()]
            if tokens and (scores := (yield from self.server.score(context, tokens))):
                aligned = align(Output(text, False, tuple(scores.positions)))
                return list(aligned.positions) if aligned else scores.positions
        return (yield from self._follow(context, [Token(text.encode())] if text else [], True))

    def _follow(
        self, context: Context, tokens: Sequence[Token], split: bool
    ) -> Task[list[Position]]:
        """Let it write, and start it again wherever it parts from the tokens."""
        found: list[Position] = []
        waiting = deque(tokens)
        while waiting:
            reach = len(waiting[0].piece) if split else len(waiting)
            before = context.after(*(each.token for each in found))
            ahead = yield from self.go_on(before, min(reach, STRIDE))
            for position in ahead or [Position(Token(b""))]:
                token = _first_of(waiting, position) if split else waiting.popleft()
                found.append(in_place_of(position, token))
                if not waiting or not found[-1].token.is_same(position.token):
                    break
        return found

    def _in_a_batch(self, context: Context, limit: int) -> Task[Output]:
        is_long = limit > STRIDE
        batch = self._open.setdefault(is_long, _Batch())
        index = len(batch.contexts)
        batch.contexts.append(context)
        batch.limit = max(batch.limit, limit)
        for _ in range(JOINING_TURNS):
            yield []
        if batch.request is None:
            del self._open[is_long]
            batch.request = Running(caught(self.server.go_on(batch.contexts, batch.limit)))
        try:
            while not batch.request.done:
                yield []
                if not batch.request.done:
                    batch.request.resume([])
        finally:
            batch.request.task.close()
        if isinstance(batch.request.result, InspectorError):
            raise batch.request.result
        return batch.request.result[index]


def in_place_of(position: Position, token: Token) -> Position:
    """The same place, with another token written. Any stop token stands for `STOP`."""
    is_stop = token == STOP
    if is_stop and position.token.special:
        return position
    for listed, logprob in position.listed:
        if listed.is_same(token) or (is_stop and listed.special):
            named = listed if is_stop or token.id is None else token
            return Position(named, logprob, position.listed)
    return Position(token, None, position.listed)


def _first_of(waiting: deque[Token], position: Position) -> Token:
    """Take the longest listed token off the front of the text, or else a word."""
    text = waiting.popleft().piece
    tokens = (each.token for each in position.listed if not each.token.special)
    fitting = [each for each in tokens if each.piece and text.startswith(each.piece)]
    whole = [each for each in fitting if each.text.encode() == each.piece]
    word = WORDS.findall(text[:200].decode(errors="ignore"))[0]
    token = max(whole, key=lambda each: len(each.piece), default=Token(word.encode()))
    if rest := text[len(token.piece) :]:
        waiting.appendleft(Token(rest))
    return token
