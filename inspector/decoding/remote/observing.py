"""Seeing as much of the mask behind an output as its server can show."""

import dataclasses
from dataclasses import dataclass, field

from inspector.constraints.constraint import Constraint
from inspector.core.tasks import Task, gather
from inspector.decoding.remote import matching
from inspector.decoding.remote.alignment import Aligned, align, in_words
from inspector.decoding.remote.asking import Answer
from inspector.decoding.remote.exact import from_both_lists
from inspector.decoding.remote.greedy import hold_to_greedy
from inspector.decoding.remote.scoring import Scorer, in_place_of
from inspector.decoding.remote.steps import Judged
from inspector.models.remote.output import Context, Position, Scored, Token
from inspector.models.remote.routes import CHAT
from inspector.models.remote.server import Server
from inspector.records.served import Disagreement, Sight

MAX_FILLED = 64
MANY_TOKENS = 4


@dataclass
class Observed:
    steps: list[Judged]
    answer_step: int
    sight: Sight
    context: Context | None = None
    free_steps: list[Judged] = field(default_factory=list)  # as they are if no mask was applied
    # Signs that no mask was applied: certain ones, and those that an invalid output confirms.
    is_unmasked: bool = False
    looks_unmasked: bool = False
    disagreements: list[Disagreement] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)

    def lift_the_mask(self) -> None:
        self.steps, self.disagreements, self.unseen = self.free_steps, [], []


def observe(answer: Answer, constraint: Constraint | None, scorer: Scorer) -> Task[Observed]:
    server, request, output = answer.server, answer.request, answer.output
    aligned = align(output)
    if aligned is None or not any(each.listed for each in output.positions):
        has_tokens = any(each.listed for each in output.positions)
        why = "its tokens do not spell its text" if has_tokens else "it gave no log-probabilities"
        return _without_a_mask_to_see(answer, why)
    if server.reports is None:
        return _without_a_mask_to_see(answer, "it does not say what its mask blocked")
    if request.has_media:
        return _without_a_mask_to_see(answer, "a prompt with a picture cannot be continued")
    if output.reasoned and not aligned.text.start:
        return _without_a_mask_to_see(answer, "it did not list the tokens of its reasoning")
    context = yield from server.context_of(request.route, request.body, output)
    if context is None:
        return _without_a_mask_to_see(answer, "it did not show the prompt that its model read")

    p = list(aligned.positions)
    if server.reports == "q":
        scores = yield from scorer.along(context, [each.token for each in p])
        context = dataclasses.replace(context, prompt=context.prompt or scores.prompt)
        p = [each.written_as(q.token) for each, q in zip(scores.positions, p, strict=True)]
    else:
        p = yield from _filled(p, context, scorer, _may_end_otherwise(answer))
    start = aligned.text.start
    # With no mask, only a penalty makes a greedy run pass over a token that its server lists first.
    is_greedy = server.is_greedy(request.route, request.settings)
    free = [
        dataclasses.replace(Judged.unmasked(each), penalised=is_greedy and reported.is_behind)
        for each, reported in zip(p, aligned.positions, strict=True)
    ]
    observed = Observed(list(free), start, "exact", context, free)
    if constraint:
        is_exact = _judge_exactly(observed, answer, aligned)
        if output.tool and not is_exact:  # our matcher would only assume that there was a mask
            return _without_a_mask_to_see(
                answer, "it does not show whether it masks a tool's arguments"
            )
        if not is_exact:
            yield from _judge_by_matcher(observed, answer, constraint, aligned)
        else:
            observed.is_unmasked = yield from _allows_too_much(
                observed.steps[start:], server, constraint
            )
    _hide_the_rest(aligned, observed.steps, free)
    return observed


def _without_a_mask_to_see(answer: Answer, why: str) -> Observed:
    return output_alone(answer, f"no blocked token could be seen on this server, as {why}")


def output_alone(answer: Answer, unseen: str) -> Observed:
    """With its log-probabilities if it has any, which may be from either side of the mask."""
    aligned = (answer.output.positions and align(answer.output)) or in_words(answer.output)
    start = aligned.text.start
    free = [Judged.unmasked(each) for each in aligned.positions]
    steps = free[:start] + [
        dataclasses.replace(Judged.unknown(each), is_p=False) for each in aligned.positions[start:]
    ]
    _hide_the_rest(aligned, steps, free)
    return Observed(steps, start, "output", free_steps=free, unseen=[unseen])


def _may_end_otherwise(answer: Answer) -> bool:
    """Than with a stop token. Most servers do not say that a stop string ended an output."""
    return bool(answer.request.settings.get("stop"))


def _filled(
    positions: list[Position], context: Context, scorer: Scorer, but_the_last: bool
) -> Task[list[Position]]:
    """Ask for the lists that the server left out: of its stop token, and of split characters."""
    tokens = [each.token for each in positions]
    known = positions[:-1] if but_the_last else positions
    empty = [index for index, each in enumerate(known) if not each.listed][:MAX_FILLED]

    def unmasked(index: int) -> Task[list[Position]]:
        token = tokens[index]
        return scorer.go_on(
            context.after(*tokens[:index]), 1 if token.special else len(token.piece)
        )

    found = yield from gather(map(unmasked, empty))
    for index, ahead in zip(empty, found, strict=True):
        if ahead:
            positions[index] = _as_one_step(tokens[index], ahead[0])
    return positions


def _as_one_step(token: Token, unmasked: Position) -> Position:
    """A split character takes the figures of its first token."""
    if token.special:
        return in_place_of(unmasked, token)
    for index, (first, logprob) in enumerate(unmasked.listed):
        if first.piece and token.piece.startswith(first.piece):
            listed = list(unmasked.listed)
            listed[index] = Scored(token, logprob)
            return Position(token, logprob, tuple(listed))
    is_leader = not unmasked.listed and unmasked.token.piece == token.piece
    return Position(token, None, unmasked.listed, rank=1 if is_leader else None)


def _judge_exactly(observed: Observed, answer: Answer, aligned: Aligned) -> bool:
    server, request, first = answer.server, answer.request, _first_masked(answer, aligned)
    if not server.lists_q(request.route, request.settings):
        return False
    is_greedy = server.is_greedy(request.route, request.settings)
    steps = [
        from_both_lists(step.position, q, is_greedy) if q.listed else Judged.unknown(step.position)
        for step, q in zip(observed.steps[first:], aligned.positions[first:], strict=True)
    ]
    if None in steps:
        return False
    observed.steps[first:] = filter(None, steps)
    return True


def _allows_too_much(steps: list[Judged], server: Server, constraint: Constraint) -> Task[bool]:
    """Whether q is just p. It takes many tokens to show that, as a few may be rounding."""
    if not steps or steps[0].allowed_count or steps[0].flags.count("0") >= MANY_TOKENS:
        return False
    dialects = yield from server.dialects(constraint)
    matched = yield from matching.best_match(dialects, [step.position for step in steps])
    for seen, expected in zip(steps, matched.steps, strict=True):
        flags = list(zip(seen.flags, expected.flags, strict=True))
        if flags.count(("1", "0")) >= MANY_TOKENS > seen.flags.count("0"):
            return True
    return False


def _judge_by_matcher(
    observed: Observed, answer: Answer, constraint: Constraint, aligned: Aligned
) -> Task[None]:
    server, request = answer.server, answer.request
    assert observed.context
    observed.sight = "bounded"
    if not server.reads_constraint(request.route, request.body):
        observed.is_unmasked = True
        return
    positions = [step.position for step in observed.steps]
    first, start, end = _first_masked(answer, aligned), aligned.text.start, aligned.text.stop
    if end + 1 == len(positions) and not _may_end_otherwise(answer):
        end += 1  # the stop token, with nothing hidden before it
    dialects = yield from server.dialects(constraint)
    matched = yield from matching.best_match(dialects, positions[start:end])
    if constraint.kind == "schema" and request.route is CHAT and server.openings:
        matching.allow_around(matched, server.openings)
    if matched.rejected_at is not None:
        is_first = not any(each.token.piece.strip() for each in positions[start:][: matched.reach])
        took_leaders = answer.output.finished and not any(step.ahead for step in matched.steps)
        observed.looks_unmasked = is_first or took_leaders
        text = positions[start + matched.rejected_at].token.text
        observed.disagreements.append(Disagreement(start + matched.rejected_at, text, True))
    for step in matched.steps:
        step.own = "1"
    before, after = (
        map(Judged.unknown, each) for each in (positions[first:start], positions[end:])
    )
    observed.steps[first:] = [*before, *matched.steps, *after]
    if server.is_greedy(request.route, request.settings):
        observed.disagreements += yield from hold_to_greedy(
            observed.steps, answer, observed.context
        )
    observed.disagreements.sort(key=lambda each: each.step)


def _first_masked(answer: Answer, aligned: Aligned) -> int:
    """A server leaves reasoning free. Whatever else it drops from its text was under its mask."""
    return aligned.text.start if answer.output.reasoned else 0


def _hide_the_rest(aligned: Aligned, *readings: list[Judged]) -> None:
    for steps in readings:
        for index, step in enumerate(steps):
            step.hidden = index not in aligned.text
