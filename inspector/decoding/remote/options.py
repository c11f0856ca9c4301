"""Whole options on a server: a walk over the listed tokens that can spell them.

What a list leaves out, and what is not worth a request, is each option's slack.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.core.tasks import Task, gather
from inspector.decoding.remote.scoring import Scorer
from inspector.decoding.remote.steps import Numbering
from inspector.diagnosis.choices import LIKELIER, OptionsPlan
from inspector.models.remote.output import LOST, Context, Position, Token
from inspector.records.step import Step
from inspector.records.trace import Option, Options, Record

ROUNDS = 2
ROUNDS_IN_DOUBT = 6  # while the bounds leave open whether another option is far likelier
WIDEST = 16
REACH = 4  # tokens asked for at each node; the likeliest path goes on for free
WORTH = 0.02  # of what its option is known to have, or may yet get from a likelier node


class Listing(NamedTuple):
    """One position: what the model's likeliest tokens hold, and which of them was taken."""

    taken: Token
    shares: list[tuple[Token, float]]
    cutoff: float  # no token that is left out, and can be part of an option, has more


@dataclass(frozen=True)
class Node:
    context: Context
    text: bytes
    share: float


class Walk:
    def __init__(self, plan: OptionsPlan) -> None:
        self.plan = plan
        self.targets = [text.encode() for text in plan.texts]
        self.scores = [0.0] * len(self.targets)
        self.unlisted = [0.0] * len(self.targets)
        self.waiting: list[Node] = []

    def options_of(self, text: bytes) -> list[int]:
        return [index for index, target in enumerate(self.targets) if target.startswith(text)]

    def slack(self, option: int) -> float:
        target = self.targets[option]
        waiting = (node.share for node in self.waiting if target.startswith(node.text))
        return self.unlisted[option] + sum(waiting)

    def is_in_doubt(self) -> bool:
        chosen = self.plan.chosen
        others = [index for index in range(len(self.targets)) if index != chosen]
        could = max(self.scores[index] + self.slack(index) for index in others)
        return could >= LIKELIER * self.scores[chosen]

    def worth_asking(self) -> list[Node]:
        best = list(self.scores)
        worth = []
        askable = (each for each in self.waiting if not each.context.ends_in_mid_character)
        for node in sorted(askable, key=lambda each: -each.share):
            options = self.options_of(node.text)
            if any(node.share > WORTH * best[index] for index in options):
                worth.append(node)
            for index in options:
                best[index] = max(best[index], node.share)
        return worth[:WIDEST]

    def follow(self, node: Node, listings: Sequence[Listing]) -> None:
        for listing in listings:
            children = self._spread(node, listing)
            taken = [each for each in children if each.context.tokens[-1] == listing.taken][:1]
            self.waiting += [each for each in children if each not in taken]
            if not taken:
                return
            (node,) = taken
        self.waiting.append(node)

    def _spread(self, node: Node, listing: Listing) -> list[Node]:
        tail = max(0.0, 1 - sum(share for _, share in listing.shares))
        # A taken token may have no bytes of its own: a later one then has the whole character.
        readable = [
            (token, share)
            for token, share in listing.shares
            if not token.is_partial or (token == listing.taken and not token.piece)
        ]
        garbled = max(0.0, 1 - tail - sum(share for _, share in readable))
        for index in self.options_of(node.text):
            rest = self.targets[index][len(node.text) :]
            ending = (share for token, share in readable if self._completes(rest, token))
            self.scores[index] += node.share * sum(ending)
            # Each start of the rest may be one token. Any number of tokens may end an option.
            unlisted = min(tail, listing.cutoff * (len(rest) + 1)) if rest else tail
            self.unlisted[index] += node.share * (unlisted + (0 if rest.isascii() else garbled))
        return [
            Node(node.context.after(token), node.text + token.piece, node.share * share)
            for token, share in readable
            if not token.special and self.options_of(node.text + token.piece)
        ]

    def _completes(self, rest: bytes, token: Token) -> bool:
        if token.special:
            return not rest and not self.plan.quoted
        after = token.piece[len(rest) : len(rest) + 1]
        return token.piece.startswith(rest) and bool(after) and self.plan.is_ended_by(after[0])


def score_options(
    trace: Record, plan: OptionsPlan, context: Context, scorer: Scorer
) -> Task[Options]:
    """`context` ends where the options begin."""
    walk, numbering = Walk(plan), Numbering(trace)
    steps = trace.steps[plan.step : plan.step + len(walk.targets[plan.chosen]) + 1]
    walk.follow(Node(context, b"", 1.0), [_recorded(step, numbering) for step in steps])
    for turn in range(ROUNDS_IN_DOUBT):
        nodes = walk.worth_asking()
        if not nodes or (turn >= ROUNDS and not walk.is_in_doubt()):
            break
        found = yield from gather(scorer.go_on(node.context, REACH) for node in nodes)
        for node, positions in zip(nodes, found, strict=True):
            walk.waiting.remove(node)
            walk.follow(node, [_listed(each) for each in positions or [Position(Token(b""))]])
    shares = _masked_shares(trace, plan)
    undecided = max(0.0, 1 - sum(shares))
    options = (
        Option(label, walk.scores[index], shares[index], walk.slack(index), undecided)
        for index, label in enumerate(plan.labels)
    )
    return Options(plan.step, plan.path, plan.labels[plan.chosen], tuple(options))


def _recorded(step: Step, numbering: Numbering) -> Listing:
    scored = [each for each in step.candidates if not math.isnan(each.score)]
    others = [each.score for each in scored if each.token != step.token]
    cutoff = 0.0 if step.allowed_count else min(others, default=1.0)
    shares = [(numbering.token(each.token), each.score) for each in scored]
    taken = numbering.token(step.token)
    if taken.id is None and not taken.piece.isascii() and any(each.id for each, _ in shares):
        # Several tokens as one step, with the figure of the first: only an upper bound.
        shares = [(Token(LOST) if each == taken else each, share) for each, share in shares]
    return Listing(taken, shares, cutoff)


def _listed(position: Position) -> Listing:
    shares = [(token, math.exp(logprob)) for token, logprob in position.listed]
    return Listing(position.token, shares, shares[-1][1] if shares else 1.0)


def _masked_shares(trace: Record, plan: OptionsPlan) -> list[float]:
    """The least that each option gets under the mask, from the steps that the run took."""
    shares = [0.0] * len(plan.texts)
    text, reached = b"", 1.0
    for step in trace.steps[plan.step :]:
        onward = None
        for each in (each for each in step.candidates if each.allowed):
            is_stop = each.token in trace.special_tokens
            longer, fits = plan.after(text, None if is_stop else trace.pieces[each.token])
            if len(fits) == 1:
                shares[fits[0]] += reached * each.constrained.low
            elif fits and each.token == step.token:
                onward = longer, reached * each.constrained.low
        if onward is None:
            break
        text, reached = onward
    return shares
