"""Watches one call of transformers' generate(), and keeps the steps of all that it may return.

The logits processors show each position, and the stopping criteria are the first to see the token
that was taken there, the last one and every beam's candidates included. Knows nothing of traces.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from inspector.core.errors import InspectorError
from inspector.decoding.loop import Position
from inspector.decoding.processor import recorded
from inspector.models.tokenizer import Tokenizer
from inspector.records.step import Step
from inspector.records.trace import StopReason
from inspector.tracking.user_masks import Processors


class Arrays(NamedTuple):
    """One sequence's steps, over the whole vocabulary."""

    logits: np.ndarray  # (steps, vocabulary) float32, raw
    allowed: np.ndarray  # (steps, vocabulary) bool


@dataclass(frozen=True)
class Output:
    """One returned sequence."""

    prompt: tuple[int, ...]  # without padding
    steps: tuple[Step, ...]
    cut: StopReason  # why it ended, if not by a stop token
    arrays: Arrays | None


@dataclass
class _Node:
    step: Step
    position: Position | None  # kept only on request: it holds whole-vocabulary arrays
    last: bool
    children: dict[int, _Node] = field(default_factory=dict)


# Under beams a group is one prompt, whose rows change places. Otherwise it is one row.
_Prefix = tuple[int, tuple[int, ...]]  # a group, and the tokens written in it


class Observer:
    """Stands in for the call's logits processors. `config` is its final GenerationConfig."""

    def __init__(
        self,
        library: Any,
        config: Any,
        processors: Processors,
        inputs: Mapping[str, Any],
        full: bool,
    ) -> None:
        self.config, self.processors = config, processors
        self.beams: int = config.num_beams or 1
        self.failure: InspectorError | None = None
        self.library, self._full = library, full
        self._attended = inputs.get("attention_mask")
        self._raw: Any = None
        self._positions: dict[_Prefix, Position] = {}
        self._first: dict[_Prefix, Position] = {}
        self._roots: list[dict[int, _Node]] = []
        self._open: dict[_Prefix, dict[int, _Node]] = {}  # the children of each unfinished prefix
        self._clock = time.perf_counter()

    def watch_logits(self, model: Any, cleanup: ExitStack) -> None:
        """Under beams, processors get log-probabilities: the raw logits must be caught earlier."""
        thread = threading.get_ident()

        def keep(module: Any, arguments: Any, output: Any) -> None:
            if threading.get_ident() == thread:
                self._raw = output.logits[:, -1]

        if self.beams > 1:
            cleanup.enter_context(model.register_forward_hook(keep))

    def __call__(self, tokens: Any, scores: Any) -> Any:
        raw = scores if self._raw is None else self._raw
        logits = raw.to("cpu", torch.float32, copy=True).numpy()  # engines mask in place
        model_seconds = time.perf_counter() - self._clock
        if not self._roots:
            self._begin(tokens, logits.shape[1])
        scores, allowed, mask_seconds = self.processors.apply(tokens, scores)
        shares = (model_seconds / len(logits), mask_seconds / len(logits))
        self._positions = {}
        for prefix, row, mask in zip(
            self._prefixes(tokens), logits, allowed.cpu().numpy(), strict=True
        ):
            position = Position(len(prefix[1]), row, None if mask.all() else mask, *shares)
            # Of equal beams, the first is the live one.
            self._positions.setdefault(prefix, position)
        self._first = self._first or self._positions
        return scores

    def watching(self, criteria: Sequence[Any]) -> Any:
        """The same stopping criteria, which also report the tokens that they judge."""
        take = self._take

        class Watched(transformers.StoppingCriteriaList):
            def __call__(self, input_ids: Any, scores: Any, **options: Any) -> Any:
                done = super().__call__(input_ids, scores, **options)
                take(input_ids, done.tolist())
                return done

        return Watched(criteria)

    def outputs(self, sequences: Any) -> list[Output]:
        if self.failure:
            raise self.failure
        return [self._output(group, written) for group, written in self._prefixes(sequences)]

    def _begin(self, tokens: Any, size: int) -> None:
        stops = self.config.eos_token_id
        listed = [] if stops is None else torch.as_tensor(stops).flatten().tolist()
        self.tokenizer = Tokenizer(self.library, size, listed)
        self.limit: int = self.config.max_length - tokens.shape[1]
        self._start = tokens.shape[1]
        if (attended := self._attended) is None or attended.shape != tokens.shape:
            attended = torch.ones_like(tokens)
        self._prompts = [
            tuple(tokens[row][attended[row] != 0].tolist())
            for row in range(0, len(tokens), self.beams)
        ]
        self._roots = [{} for _ in self._prompts]
        self._open = {(group, ()): root for group, root in enumerate(self._roots)}

    def _prefixes(self, tokens: Any) -> list[_Prefix]:
        rows_in_group = len(tokens) // len(self._roots)
        rows = tokens[:, self._start :].tolist()
        return [(index // rows_in_group, tuple(row)) for index, row in enumerate(rows)]

    def _take(self, tokens: Any, done: list[bool]) -> None:
        parents, self._open = self._open, {}
        try:
            for (group, written), last in zip(self._prefixes(tokens), done, strict=True):
                before = (group, written[:-1])
                siblings = parents.get(before)
                if siblings is None:
                    continue  # padding after the end
                token = written[-1]
                if token not in siblings:
                    siblings[token] = self._node(self._positions[before], token, last)
                if not last:
                    self._open[group, written] = siblings[token].children
        except InspectorError as error:  # the user's call must still finish
            self.failure, self._open = error, {}
        self._clock = time.perf_counter()

    def _node(self, position: Position, token: int, last: bool) -> _Node:
        outside = position.mask is not None and not position.mask[token]
        step = recorded(position, token, self.tokenizer.stop_tokens, forced=outside)
        return _Node(step, position if self._full else None, last)

    def _output(self, group: int, written: tuple[int, ...]) -> Output:
        path: list[_Node] = []
        choices = self._roots[group]
        for token in written:
            if (node := choices.get(token)) is None or (path and not node.step.allowed_count):
                break
            path.append(node)
            choices = node.children
        dead_end = any(not node.step.allowed_count for node in (*path, *choices.values()))
        # With too few beams to return, transformers fills up with sequences of padding alone.
        filler = written[0] if written else self.tokenizer.stop_tokens[0]
        path = path or [self._node(self._first[group, ()], filler, True)]
        cut: StopReason = "length" if len(path) >= self.limit else "stopped"
        steps = tuple(node.step for node in path)
        return Output(self._prompts[group], steps, "dead-end" if dead_end else cut, _arrays(path))


def _arrays(path: list[_Node]) -> Arrays | None:
    if not (positions := [node.position for node in path if node.position]):
        return None
    everything = np.ones(len(positions[0].logits), bool)
    masks = [everything if each.mask is None else each.mask for each in positions]
    return Arrays(np.stack([each.logits for each in positions]), np.stack(masks))
