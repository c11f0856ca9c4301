"""Beam search over masked scores, as transformers does it, with each beam's own steps."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inspector.core.tasks import Task, gather
from inspector.decoding.loop import Enforcer, Position, Writer
from inspector.decoding.processor import masked, recorded
from inspector.records.step import Step, log_sum_and_entropy


@dataclass(frozen=True)
class Beam:
    steps: tuple[Step, ...]
    given: int  # how many steps came before the search, as a prefill does; they are not scored
    score: float = 0.0  # the sum of log p: the mask removes tokens, and does not renormalise
    dead_end: bool = False

    @property
    def tokens(self) -> list[int]:
        return [step.token for step in self.steps]

    @property
    def mean_score(self) -> float:
        return self.score / max(1, len(self.steps) - self.given)


def search(
    writer: Writer, enforcer: Enforcer, start: Sequence[Step], width: int, limit: int
) -> Task[list[Beam]]:
    """The `width` best outputs, by mean log p. If all meet a dead end, those that got furthest."""
    stops = writer.tokenizer.stop_tokens
    limit = min(limit, writer.room)
    live = [Beam(tuple(start), len(start))]
    finished: list[Beam] = []
    while live and len(live[0].steps) < limit:
        masks = yield from gather(enforcer.mask(beam.tokens) for beam in live)
        replies = yield [writer.query(beam.tokens) for beam in live]
        positions = [
            Position(len(beam.steps), reply.logits[0], mask, reply.seconds, seconds)
            for beam, reply, (mask, seconds) in zip(live, replies, masks, strict=True)
        ]
        parents, live = live, []
        ways = _best(parents, positions, width * (1 + len(stops)))
        if not ways and not finished:
            return [dataclasses.replace(beam, dead_end=True) for beam in parents]
        for rank, (score, row, token) in enumerate(ways):
            ends = token in stops or len(parents[row].steps) + 1 == limit
            kept = finished if ends else live
            has_place = rank < width if ends else len(live) < width
            if has_place:
                steps = (*parents[row].steps, recorded(positions[row], token, stops))
                kept.append(Beam(steps, len(start), score))
        finished = sorted(finished, key=lambda beam: -beam.mean_score)[:width]
        if live and len(finished) == width and live[0].mean_score <= finished[-1].mean_score:
            break
    return finished


def _best(beams: list[Beam], positions: list[Position], count: int) -> list[tuple[float, int, int]]:
    """(score, beam, token) of the best ways to go on."""
    ways = []
    for row, (beam, position) in enumerate(zip(beams, positions, strict=True)):
        scores = masked(position.logits, position.mask) - log_sum_and_entropy(position.logits)[0]
        kept = min(count, len(scores))
        tokens = np.argpartition(scores, -kept)[-kept:].tolist()
        ways += [(beam.score + float(scores[t]), row, t) for t in tokens if np.isfinite(scores[t])]
    return sorted(ways, key=lambda way: -way[0])[:count]
