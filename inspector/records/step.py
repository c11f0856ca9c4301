"""One decoding step, and the one recorder that makes it. Knows nothing of models or engines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from inspector.core.errors import InspectorError

KEPT = 50  # candidates stored from each of the two distributions
FLOOR = -1e30  # stands for minus infinity, which JSON lacks
Status = Literal["agreed", "overridden", "sampled", "forced"]


class Candidate(NamedTuple):
    token: int
    logit: float
    allowed: bool
    score: float  # p
    constrained_score: float  # q


@dataclass(frozen=True, kw_only=True)
class Step:
    token: int
    rank: int  # of the emitted token in p; the leader's is 1
    forced: bool
    masked: bool  # False where no constraint was in force
    # The likeliest tokens of p and of q, and the emitted one, likeliest first.
    tokens: tuple[int, ...]
    logits: tuple[float, ...]
    allowed: str  # "1" or "0" for each
    # These hold for the whole vocabulary.
    log_total: float  # log of the sum of exp(logit)
    log_allowed_mass: float
    allowed_count: int
    entropy: float  # nats
    constrained_entropy: float
    stop_score: float
    model_seconds: float = 0.0
    mask_seconds: float = 0.0

    def candidate(self, index: int) -> Candidate:
        log_score = min(0.0, self.logits[index] - self.log_total)
        allowed = self.allowed[index] == "1"
        constrained = math.exp(min(0.0, log_score - self.log_allowed_mass)) if allowed else 0.0
        token, logit = self.tokens[index], self.logits[index]
        return Candidate(token, logit, allowed, math.exp(log_score), constrained)

    @property
    def candidates(self) -> list[Candidate]:
        return [self.candidate(index) for index in range(len(self.tokens))]

    @property
    def leading(self) -> Candidate:
        return self.candidate(0)

    @property
    def best_allowed(self) -> Candidate:
        return self.candidate(max(0, self.allowed.find("1")))

    @property
    def generated(self) -> Candidate:
        return self.candidate(self.tokens.index(self.token))

    @property
    def allowed_mass(self) -> float:
        return math.exp(self.log_allowed_mass)

    @property
    def blocked(self) -> float:
        return abs(math.expm1(self.log_allowed_mass))

    @property
    def pressure(self) -> float:
        return abs(self.log_allowed_mass)

    @property
    def status(self) -> Status:
        if self.forced:
            return "forced"
        if self.token == self.tokens[0]:
            return "agreed"
        return "sampled" if self.allowed[0] == "1" else "overridden"


def record(
    logits: np.ndarray,
    mask: np.ndarray | None,
    token: int,
    stop_tokens: Sequence[int],
    *,
    forced: bool = False,
) -> Step:
    """The step at which `token` followed raw `logits`. `mask` is True where a token is allowed."""
    if not np.isfinite(logits.max()):
        raise InspectorError("The model's logits are not finite numbers. Use float32 precision.")
    logits = np.maximum(logits, FLOOR)
    log_total, entropy = log_sum_and_entropy(logits)
    kept = [_top(logits), np.array([token])]
    log_allowed, constrained_entropy, count = log_total, entropy, len(logits)
    if mask is not None:
        allowed = np.flatnonzero(mask)
        count = len(allowed)
        log_allowed, constrained_entropy = FLOOR, 0.0
        if count:
            allowed_logits = logits[allowed]
            log_allowed, constrained_entropy = log_sum_and_entropy(allowed_logits)
            kept.append(allowed[_top(allowed_logits)])
    tokens = np.unique(np.concatenate(kept))
    tokens = tokens[np.argsort(-logits[tokens], kind="stable")]  # ties by id, as argmax has them
    flags = np.ones(len(tokens), bool) if mask is None else mask[tokens]
    ahead = np.count_nonzero(logits > logits[token])
    ahead += np.count_nonzero(logits[:token] == logits[token])
    return Step(
        token=token,
        rank=1 + int(ahead),
        forced=forced,
        masked=mask is not None,
        tokens=tuple(tokens.tolist()),
        logits=tuple(logits[tokens].tolist()),
        allowed="".join("01"[flag] for flag in flags.tolist()),
        log_total=log_total,
        log_allowed_mass=min(0.0, log_allowed - log_total),
        allowed_count=count,
        entropy=entropy,
        constrained_entropy=constrained_entropy,
        stop_score=sum(math.exp(float(logits[stop]) - log_total) for stop in stop_tokens),
    )


def log_sum_and_entropy(logits: np.ndarray) -> tuple[float, float]:
    """log(sum(exp(logits))), and the entropy of their softmax."""
    top = logits.max()
    # Terms under e**-80 of the largest change no sum, and denormal numbers are slow.
    shifted = np.maximum(logits - top, -80)
    weights = np.exp(shifted)
    total = float(weights.sum(dtype=np.float64))
    mean = float((weights * shifted).sum(dtype=np.float64)) / total
    return float(top) + math.log(total), math.log(total) - mean


def _top(values: np.ndarray) -> np.ndarray:
    if len(values) <= KEPT:
        return np.arange(len(values))
    least = np.partition(values, -KEPT)[-KEPT]
    indices = np.flatnonzero(values >= least)
    return indices[np.argsort(-values[indices], kind="stable")[:KEPT]]
