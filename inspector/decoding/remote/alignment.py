"""Laying a server's tokens over its text, which is the truth.

The two differ: servers drop reasoning, code fences and stop tokens from the text, and garble the
tokens that hold part of a character.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

from inspector.models.remote.output import LOST, STOP, Output, Position, Token

MAX_STARTS = 16
ANCHOR_TOKENS = 4
WORDS = re.compile(r" ?\w+|\s+(?!\w)|.", re.DOTALL)


@dataclass(frozen=True)
class Aligned:
    positions: tuple[Position, ...]  # those of the text have its very bytes
    text: range  # which of them spell the text


def align(output: Output) -> Aligned | None:
    """None if the tokens do not spell the text. An output that finished ends in a stop token."""
    tokens, text = [each.token for each in output.positions], output.text.encode(errors="replace")
    for first, skipped in _starts(tokens, text, output.reasoned):
        rest = [tokens[first]._replace(piece=tokens[first].piece[skipped:]), *tokens[first + 1 :]]
        if (spelled := _spelled(rest, text)) is not None:
            positions = list(output.positions)
            for index, token in enumerate(spelled, first):
                positions[index] = positions[index].written_as(token)
            return _ended(positions, range(first, first + len(spelled)), output.finished)
    return None if text else _ended(list(output.positions), range(0), output.finished)


def in_words(output: Output) -> Aligned:
    """For a text that came with no tokens."""
    positions = [Position(Token.named(each)) for each in WORDS.findall(output.text)]
    return _ended(positions, range(len(positions)), output.finished)


def _ended(positions: list[Position], text: range, finished: bool) -> Aligned:
    if not text:  # all that it wrote came before an answer
        text = range(end := len(positions) - (finished and bool(positions)), end)
    has_end = len(positions) > text.stop
    if has_end and finished:
        last = positions[-1]
        positions[-1] = last.written_as(last.token._replace(special=True))
    elif finished or not positions:
        positions.append(Position(STOP))
    return Aligned(tuple(positions), text)


def _starts(tokens: Sequence[Token], text: bytes, reasoned: bool) -> list[tuple[int, int]]:
    """Where the text may begin: a token, and how many of its bytes come first."""
    if not (tokens and text):
        return []
    joined = b"".join(token.piece for token in tokens)
    ends = list(accumulate(len(token.piece) for token in tokens))
    opening = re.split(rb"[^\0-\x7f]", text[:200])[0] or text[:1]
    offsets = [found.start() for found in re.finditer(re.escape(opening), joined)]
    # Reasoning may hold a draft of the answer.
    offsets = offsets[::-1][:MAX_STARTS] if reasoned else offsets[:MAX_STARTS]
    indices = [bisect_right(ends, offset) for offset in offsets]
    found = [
        (index, offset - ends[index] + len(tokens[index].piece))
        for index, offset in zip(indices, offsets, strict=True)
    ]
    return [*found, (0, 0)] if reasoned else [(0, 0), *found]


def _spelled(tokens: Sequence[Token], text: bytes) -> list[Token] | None:
    spelled: list[Token] = []
    at = 0
    while at < len(text):
        if len(spelled) == len(tokens):
            return None
        token = tokens[len(spelled)]
        if token.piece and text.startswith(token.piece, at):
            more = [token._replace(special=False)]
        elif token.is_partial:
            more = _repaired(tokens, len(spelled), text, at)
        elif text.startswith(b" " + token.piece, at):  # decoded alone, it lost its space
            more = [token._replace(piece=b" " + token.piece)]
        elif token.piece.startswith(text[at:]):  # a stop string began inside it
            more = [token._replace(piece=text[at:])]
        elif token.special:
            more = [token]
        else:
            return None
        if not more:
            return None
        spelled += more
        at += sum(len(each.piece) for each in more if not each.special)
    return spelled


def _repaired(tokens: Sequence[Token], first: int, text: bytes, at: int) -> list[Token]:
    """A run of garbled tokens spells the text up to the sound ones that follow."""
    run = list(takewhile(lambda each: each.is_partial, tokens[first:]))
    after = tokens[first + len(run) : first + len(run) + ANCHOR_TOKENS]
    sound = takewhile(lambda each: not (each.is_partial or each.special), after)
    anchor = b"".join(each.piece for each in sound)
    # Ollama puts one mark for each byte. vLLM gives the whole character to its last token.
    sizes = [len(each.piece.replace(LOST, b"?")) for each in run]
    end = at + sum(sizes)
    if not (text.startswith(anchor, end) if anchor else end == len(text)):
        end = text.find(anchor, at) if anchor else len(text)
        sizes = [0] * (len(run) - 1) + [end - at]
    if end < at or (end > at and text[at:end].isascii()):
        return []
    starts = accumulate(sizes, initial=at)
    return [
        token._replace(piece=text[start : start + size])
        for token, start, size in zip(run, starts, sizes, strict=False)
    ]
