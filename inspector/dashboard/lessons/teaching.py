"""Made-up vocabularies, small enough to see whole. The arithmetic on them is the real decoder's."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from inspector.constraints.automaton import OTHER, Automaton
from inspector.core.errors import InspectorError
from inspector.decoding.sampling import draw, shape

TEXT_SO_FAR = "My favourite pet is a"
LOGITS = {"very": 3.0, "dog": 2.0, "cat": 1.5, "little": 1.0, "fish": 0.0, "dragon": -1.0}
PETS = ("dog", "cat", "fish", "dragon")

PATTERN = "[0-9]+ (days|hours)"
CHARACTERS_PER_ARROW = 3
TOKENS = ("A", "2", "4", "12", "2.5", " ", " day", " days", " hours", " week", "our", "s", "ys")


@dataclass(frozen=True)
class Stages:
    """Probabilities over `LOGITS`, after each thing that a decoder does."""

    softmax: np.ndarray
    masked: np.ndarray  # blocked tokens at 0, so it sums to less than 1
    renormalised: np.ndarray
    sampler: np.ndarray

    def counts(self, seed: int, draws: int) -> np.ndarray:
        """How often each token comes up."""
        with np.errstate(divide="ignore"):
            scores = np.log(self.sampler)
        drawn = [draw(scores, seed, position) for position in range(draws)]
        return np.bincount(drawn, minlength=len(scores))


def stages(
    allowed: Collection[str],
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
) -> Stages:
    mask = np.array([token in allowed for token in LOGITS])
    if not mask.any():
        raise InspectorError("No token is allowed, so nothing can be written. This is a dead end.")
    logits = np.array(list(LOGITS.values()))
    kept = np.where(mask, logits, -np.inf)
    softmax = _softmax(logits)
    sampler = _softmax(shape(kept, temperature, top_k, top_p))
    return Stages(softmax, softmax * mask, _softmax(kept), sampler)


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def vocabulary(automaton: Automaton) -> list[str]:
    """`TOKENS`, and a few characters for each arrow, so that any pattern can be finished."""
    tokens = list(TOKENS)
    for state, moves in enumerate(automaton.moves):
        for characters in automaton.exits(state).values():
            if OTHER in characters:
                tokens.append(next((c for c in map(chr, range(97, 0xD000)) if c not in moves), "a"))
            else:
                tokens += characters[:CHARACTERS_PER_ARROW]
    return list(dict.fromkeys(tokens))
