"""Holding our matcher to a greedy run.

A likelier token than the written one was blocked, unless a penalty pushed it down. Where there may
be a penalty, the request is sent again without one, to see whether that token is then taken.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

from inspector.core.tasks import Task
from inspector.core.text import shared_length
from inspector.decoding.remote.asking import Answer
from inspector.decoding.remote.settings import penalty_of
from inspector.decoding.remote.steps import Judged
from inspector.models.remote.bodies import Request
from inspector.models.remote.output import Context
from inspector.records.pasted import merged
from inspector.records.served import Disagreement

# Unlike the others, these can push down a token that has not come before.
_OF_ANY_TOKEN = {"logit_bias", "min_tokens"}


def hold_to_greedy(
    steps: Sequence[Judged], answer: Answer, context: Context
) -> Task[list[Disagreement]]:
    """Changes the steps to what the server did."""
    penalties = answer.server.penalties(answer.request.settings)
    unexplained = {
        index: places
        for index, step in enumerate(steps)
        if step.masked and (places := [each for each in step.ahead if step.flags[each] != "0"])
    }
    parting = math.inf
    if unexplained and (penalties or answer.server.may_hide_a_penalty(answer.request.settings)):
        parting = yield from _parting_without_penalties(answer, min(unexplained), max(unexplained))
    pieces = [context.text.encode(), *(step.position.token.piece for step in steps)]
    text, starts = b"".join(pieces), list(accumulate(map(len, pieces)))
    disagreements = []
    for index, places in unexplained.items():
        step = steps[index]
        for place in places:
            token, is_allowed = step.position.listed[place].token, step.flags[place] == "1"
            has_come = token.special or text.find(token.text.encode(), 0, starts[index]) >= 0
            is_in_reach = has_come or bool(_OF_ANY_TOKEN & penalties.keys())
            if index < parting or not is_in_reach:
                step.flags[place] = "0"
                if is_allowed:
                    disagreements.append(Disagreement(index, token.text, server_allowed=False))
            elif parting in unexplained:
                step.penalised |= is_allowed
            else:  # the runs parted at a close call, so the second shows nothing from there on
                step.flags[place] = "?"
    return disagreements


def _parting_without_penalties(answer: Answer, first: int, last: int) -> Task[float]:
    """The step at which that run takes another token. The first doubt mostly settles it."""
    server, request = answer.server, answer.request
    off = merged(request.body, penalty_of(server, request).off)
    route, body = server.fitted(request.route, off)
    written = [each.token.piece for each in answer.output.positions]
    for step in sorted({first, last}):
        limited = Request(route, route.with_length(body, step + 1))
        output = yield from server.write(route, limited.watched(server.listed))
        tokens = [each.token.piece for each in output.positions]
        same = shared_length(tokens, written)
        if same < len(tokens) or (output.finished and same < len(written)):
            return same
    return math.inf
