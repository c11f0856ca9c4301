"""How much of a run can be shown, and the words for what its server left unknown."""

import math

from inspector.core.bounds import Bounds
from inspector.records.served import Served
from inspector.records.step import Step
from inspector.records.trace import Record

AS_REPORTED = "As reported"
NOT_KNOWN = "not known"
NO_MASK_SEEN = (
    "This run shows what the server wrote, and not what a mask blocked, so it has no pressure, "
    "what-if or look-up."
)
NO_SCORES = (
    "This run has no log-probabilities, so it has no bars, table, pressure, what-if or look-up."
)


def is_output_only(trace: Record) -> bool:
    """Its probabilities, if it has any, may be from either side of the mask."""
    return trace.server is not None and trace.server.sight == "output"


def has_bounds(trace: Record) -> bool:
    return not is_output_only(trace) and any(
        step.undecided or None in step.logits for step in trace.steps
    )


def has_a_leader(step: Step) -> bool:
    """A written token with no rank comes first in a list that has nothing else to go by."""
    return step.rank is not None or step.token != step.tokens[0]


def what_is_missing(trace: Record) -> str:
    """Of a run that shows only its output, and why."""
    return NO_MASK_SEEN if trace.has_scores else NO_SCORES


def prompt_length(trace: Record) -> int | None:
    if trace.prompt_tokens or trace.server is None:
        return len(trace.prompt_tokens)
    return trace.server.prompt_length


def prompt_text(trace: Record) -> str:
    """The messages, where a server did not show what its template made of them."""
    turns = (f"{turn.role}: {turn.content}" for turn in trace.case.messages)
    return trace.rendered_prompt or "\n\n".join(turns)


def server_facts(server: Served) -> str:
    return " · ".join([server.title, server.model, server.address + server.route])


def blocked_share(step: Step) -> str:
    share = str(step.blocked_bounds)
    return f"{NOT_KNOWN} how much was blocked" if share == "?" else f"{share} blocked"


def nats(pressure: Bounds) -> str:
    low, high = f"{pressure.low:.2f}", f"{pressure.high:.2f}"
    if low == high:
        return low
    if math.isinf(pressure.high):
        return f"≥{low}" if float(low) else "?"
    return f"{low}–{high}"
