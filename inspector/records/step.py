"""One decoding step, and the one recorder that makes it. Knows nothing of models or engines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from inspector.core.bounds import Bounds
from inspector.core.errors import InspectorError

KEPT = 50  # candidates stored from each of the two distributions
FLOOR = -1e30  # stands for minus infinity, which JSON lacks
Status = Literal["agreed", "overridden", "sampled", "forced", "penalised", "unseen"]
_FLAGS = {"1": True, "0": False}


class Candidate(NamedTuple):
    token: int
    logit: float  # NaN, like its score, for an emitted token that a server did not score
    allowed: bool | None
    score: float  # p
    constrained: Bounds  # q

    @property
    def constrained_score(self) -> float:
        return self.constrained.value


@dataclass(frozen=True, kw_only=True)
class Step:
    """What a server cannot tell is None here, and NaN in the figures that follow from it."""

    token: int
    rank: int | None  # of the emitted token in p; the leader's is 1
    forced: bool
    masked: bool  # False where no constraint was in force
    # The likeliest tokens of p and of q, and the emitted one, likeliest first.
    tokens: tuple[int, ...]
    logits: tuple[float | None, ...]
    allowed: str  # "1", "0" or "?" for each
    # These hold for the whole vocabulary.
    log_total: float  # log of the sum of exp(logit)
    log_allowed_mass: float  # with all that is undecided
    allowed_count: int | None
    entropy: float | None  # nats
    constrained_entropy: float | None
    stop_score: float | None
    model_seconds: float | None = 0.0
    mask_seconds: float | None = 0.0
    undecided: float = 0.0  # the part of p that is not known to be allowed, nor to be blocked
    penalised: bool = False  # a penalty put the emitted token ahead of the best allowed one

    def candidate(self, index: int) -> Candidate:
        token, logit = self.tokens[index], self.logits[index]
        allowed = _FLAGS.get(self.allowed[index])
        if logit is None:
            most = 0.0 if allowed is False else 1.0
            return Candidate(token, math.nan, allowed, math.nan, Bounds(0.0, most))
        log_score = min(0.0, logit - self.log_total)
        score = math.exp(log_score)
        low = high = math.exp(min(0.0, log_score - self.log_allowed_mass))
        if self.undecided:
            least = self.allowed_bounds.low + (score if allowed is None else 0.0)
            high = max(low, score / least) if least > score else 1.0
        constrained = Bounds(low if allowed else 0.0, 0.0 if allowed is False else high)
        return Candidate(token, logit, allowed, score, constrained)

    @property
    def is_scored(self) -> bool:
        return self.logits[0] is not None  # only the last one can lack a figure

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
    def allowed_bounds(self) -> Bounds:
        most = math.exp(self.log_allowed_mass)
        return Bounds(max(0.0, most - self.undecided), most)

    @property
    def blocked_bounds(self) -> Bounds:
        least = abs(math.expm1(self.log_allowed_mass))
        return Bounds(least, min(1.0, least + self.undecided))

    @property
    def pressure_bounds(self) -> Bounds:
        least, allowed = abs(self.log_allowed_mass), self.allowed_bounds.low
        if not self.undecided:
            return Bounds(least, least)
        return Bounds(least, -math.log(allowed) if allowed else math.inf)

    @property
    def allowed_mass(self) -> float:
        return self.allowed_bounds.value

    @property
    def blocked(self) -> float:
        return self.blocked_bounds.value

    @property
    def pressure(self) -> float:
        return self.pressure_bounds.value

    @property
    def status(self) -> Status:
        if self.forced:
            return "forced"
        if self.token == self.tokens[0]:
            return "unseen" if self.rank is None else "agreed"
        if self.allowed[0] == "1":
            return "penalised" if self.penalised else "sampled"
        return "overridden" if self.allowed[0] == "0" else "unseen"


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
