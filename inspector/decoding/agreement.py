"""Whether a model or an engine gives the figures that a trace holds.

A tracked trace was made by code that we do not know. More work on it is sound only with a model
and a mask that agree with it.
"""

import numpy as np

from inspector.core.tasks import Task
from inspector.decoding.loop import Enforcer, Writer
from inspector.models.tokenizer import Tokenizer
from inspector.records.step import log_sum_and_entropy
from inspector.records.trace import Record

# The largest change of a log-probability that rounding explains. At 16 bits, padding a row or
# reading it in one pass moves a logit by several of its last places.
FLOAT32_DRIFT = 0.02
HALF_DRIFT = 0.75
COMPARED = 10  # of the likeliest tokens


def model_agrees(trace: Record, writer: Writer) -> Task[bool]:
    """Judged at the first step, which depends on the weights and on all of the prompt."""
    if not writer.prompt.tokens:
        return False
    step = trace.steps[0]
    (reply,) = yield [writer.query([])]
    logits = reply.logits[0]
    found = logits[list(step.tokens[:COMPARED])] - log_sum_and_entropy(logits)[0]
    drift = np.abs(found - (np.array(step.logits[:COMPARED]) - step.log_total)).max()
    return bool(drift <= (FLOAT32_DRIFT if trace.provenance.precision == "float32" else HALF_DRIFT))


def mask_agrees(trace: Record, enforcer: Enforcer) -> Task[bool]:
    written: list[int] = []
    for step in trace.steps:
        mask, _ = yield from enforcer.mask(written)
        if mask is None:
            mask = np.ones(enforcer.tokenizer.size, bool)
        flags = [candidate.allowed for candidate in step.candidates]
        if mask.sum() != step.allowed_count or mask[list(step.tokens)].tolist() != flags:
            return False
        if not step.generated.allowed:
            break  # the engine has no state beyond a blocked token
        written.append(step.token)
    return True


def tokens_agree(trace: Record, tokenizer: Tokenizer) -> bool:
    known = range(tokenizer.size)
    has_prompt = bool(trace.prompt_tokens) and all(token in known for token in trace.prompt_tokens)
    return (has_prompt or bool(trace.case.images)) and all(
        token in known and tokenizer.piece(token) == piece for token, piece in trace.pieces.items()
    )
