"""Choosing a token from logits. A seed's result depends on the position alone, not on batching."""

import numpy as np


def shape(
    logits: np.ndarray, temperature: float, top_k: int | None = None, top_p: float | None = None
) -> np.ndarray:
    """The log-weights that a sampler draws from, in transformers' order: -inf where cut."""
    scores = logits.astype(np.float64) - logits.max()
    if not temperature:
        return np.where(np.arange(len(scores)) == scores.argmax(), 0.0, -np.inf)
    with np.errstate(over="ignore"):
        scores /= temperature
    if top_k is not None and top_k < len(scores):
        scores[scores < np.partition(scores, -top_k)[-top_k]] = -np.inf
    if top_p is not None and top_p < 1:
        ordered = np.sort(scores)[::-1]
        totals = np.cumsum(np.exp(ordered))
        scores[scores < ordered[np.searchsorted(totals, top_p * totals[-1])]] = -np.inf
    return scores


def draw(scores: np.ndarray, seed: int, position: int) -> int:
    """Gumbel-max: a sample from softmax(scores)."""
    noise = np.random.default_rng([seed, position]).gumbel(size=len(scores))
    return int((scores + noise).argmax())
