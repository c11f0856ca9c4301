"""The tracked logits processor of our own loop: mask, choose a token, record the step."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from inspector.core.tasks import Watcher
from inspector.decoding import sampling
from inspector.decoding.loop import Enforcer, Position
from inspector.records.case import Case
from inspector.records.step import Step, record


def recorded(position: Position, token: int, stops: Sequence[int], forced: bool = False) -> Step:
    step = record(position.logits, position.mask, token, stops, forced=forced)
    return dataclasses.replace(
        step, model_seconds=position.model_seconds, mask_seconds=position.mask_seconds
    )


def masked(logits: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return logits if mask is None else np.where(mask, logits, -np.inf)


class TrackedProcessor:
    def __init__(
        self,
        case: Case,
        enforcer: Enforcer,
        watcher: Watcher,
        steps: Sequence[Step] = (),
        forced: Sequence[int] = (),
    ) -> None:
        """`steps` are already taken, and the `forced` tokens follow them."""
        self.case, self.enforcer, self.watcher = case, enforcer, watcher
        self.steps = list(steps)
        self.expected = [*(step.token for step in steps), *forced]
        self.dead_end = False

    def __call__(self, position: Position) -> int | None:
        mask, tokenizer = position.mask, self.enforcer.tokenizer
        forced = position.index < len(self.expected)
        if forced:
            token = self.expected[position.index]
            if mask is not None and not mask[token]:  # the engine has no state beyond it
                self.enforcer.lifted_at = position.index + 1
        elif mask is not None and not mask.any():
            self.dead_end = True
            return None
        else:
            token = self._choose(masked(position.logits, mask), position.index)
        step = recorded(position, token, tokenizer.stop_tokens, forced)
        self.steps.append(step)
        self.watcher.token(tokenizer.piece(token), step.blocked)
        return token

    def _choose(self, logits: np.ndarray, index: int) -> int:
        case = self.case
        if not case.temperature or case.seed is None:
            return int(logits.argmax())
        scores = sampling.shape(logits, case.temperature, case.top_k, case.top_p)
        return sampling.draw(scores, case.seed, index)
