"""Whole options: the model's probability of each, beside what masked decoding gives it."""

import math
from collections.abc import Sequence

import numpy as np

from inspector.core.tasks import Task, gather
from inspector.decoding.loop import Enforcer, Writer
from inspector.diagnosis.choices import OptionsPlan
from inspector.records.step import log_sum_and_entropy
from inspector.records.trace import Option, Options, Record

NEGLIGIBLE = 1e-4  # of the masked probability; a path this unlikely is not followed
WIDEST = 24


def score_options(
    trace: Record, writer: Writer, enforcer: Enforcer, plan: OptionsPlan
) -> Task[Options]:
    tokenizer = writer.tokenizer
    tokens = trace.tokens
    prefix = tokens[: plan.step]
    spellings = [{tuple(tokenizer.encode(text))} for text in plan.texts]
    emitted = plan.texts[plan.chosen]
    for end in range(plan.step + 1, min(len(tokens), plan.step + len(emitted.encode())) + 1):
        if tokenizer.text(tokens[plan.step : end]) == emitted:
            spellings[plan.chosen].add(tuple(tokens[plan.step : end]))
    endings = np.array([plan.is_ended_by(byte) for byte in range(256)])[tokenizer.first_bytes]
    every = [(index, spelling) for index, each in enumerate(spellings) for spelling in each]
    found = yield from gather(_whole(writer, prefix, spelling, endings) for _, spelling in every)
    scores = np.bincount([index for index, _ in every], found)
    shares = yield from _masked_shares(writer, enforcer, prefix, plan)
    options = map(Option, plan.labels, scores.tolist(), shares, strict=True)
    return Options(plan.step, plan.path, plan.labels[plan.chosen], tuple(options))


def _whole(
    writer: Writer, prefix: list[int], tokens: Sequence[int], endings: np.ndarray
) -> Task[float]:
    if len(prefix) + len(tokens) >= writer.room:
        return 0.0
    (reply,) = yield [writer.query([*prefix, *tokens], len(tokens) + 1)]
    chosen = [float(row[token]) for row, token in zip(reply.logits, tokens, strict=False)]
    ending = log_sum_and_entropy(reply.logits[-1][endings])[0]
    return math.exp(sum(chosen) + ending - sum(log_sum_and_entropy(row)[0] for row in reply.logits))


def _masked_shares(
    writer: Writer, enforcer: Enforcer, prefix: list[int], plan: OptionsPlan
) -> Task[list[float]]:
    """Follow every likely spelling under the mask, until it can be only one option."""
    tokenizer = writer.tokenizer
    shares = [0.0] * len(plan.texts)
    paths: list[tuple[float, list[int], bytes]] = [(1.0, prefix, b"")]
    while paths and len(paths[0][1]) < writer.room:
        masks = yield from gather(enforcer.mask(tokens) for _, tokens, _ in paths)
        replies = yield [writer.query(tokens) for _, tokens, _ in paths]
        parents, paths = paths, []
        for (share, tokens, text), (mask, _), reply in zip(parents, masks, replies, strict=True):
            if mask is None or not len(allowed := np.flatnonzero(mask)):
                continue
            logits = reply.logits[0][allowed]
            chances = share * np.exp(logits - log_sum_and_entropy(logits)[0])
            for token, chance in zip(allowed.tolist(), chances.tolist(), strict=True):
                piece = None if token in tokenizer.stop_tokens else tokenizer.piece(token)
                longer, fits = plan.after(text, piece)
                if len(fits) == 1:
                    shares[fits[0]] += chance
                elif fits and longer != text and chance > NEGLIGIBLE:
                    paths.append((chance, [*tokens, token], longer))
        paths = sorted(paths, reverse=True)[:WIDEST]
    return shares
