"""What a user's logits processors block, seen while they run. Each is called once, as it would be.

transformers' own penalties and samplers also set scores to minus infinity. They are not the mask.
"""

import copy
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
import transformers

BLOCKED = -5e8  # masks are written with -inf, the smallest float, or -1e9
BANNED = -1e6  # has no probability either, and can be told from BLOCKED
_MASKS_OF_TRANSFORMERS = ("SuppressTokensLogitsProcessor", "NoBadWordsLogitsProcessor")
# A library's name in a processor's module; outlines comes last, since it also wraps the others.
_LIBRARIES = {
    "xgrammar": "xgrammar",
    "llguidance": "llguidance",
    "lmformatenforcer": "lm-format-enforcer",
    "outlines": "outlines",
}


class Processors:
    """The processors of one generate() call: `every` one in order, and those the user `gave`."""

    def __init__(self, every: Iterable[Any], gave: Iterable[Any]) -> None:
        given = {id(processor) for processor in _flat(gave)}
        self._processors = [(each, _is_mask(each, id(each) in given)) for each in _flat(every)]

    @property
    def engine(self) -> str | None:
        """The engine that masks, if a processor's class gives it away."""
        sources = (
            getattr(processor, "_prefix_allowed_tokens_fn", processor)
            for processor, masks in self._processors
            if masks
        )
        homes = " ".join(type(source).__module__ for source in sources)
        return next((engine for library, engine in _LIBRARIES.items() if library in homes), None)

    @property
    def others(self) -> list[str]:
        """The class names of those that are no mask."""
        return [type(processor).__name__ for processor, masks in self._processors if not masks]

    def apply(self, tokens: Any, scores: Any) -> tuple[Any, Any, float]:
        """The processed scores, where the masks allow a token, and the seconds that they took."""
        allowed, seconds = torch.ones_like(scores, dtype=torch.bool), 0.0
        for processor, masks in self._processors:
            started = time.perf_counter()
            if not masks:
                scores = _run(processor, tokens, scores)
                continue
            by_prefix = type(processor) is transformers.PrefixConstrainedLogitsProcessor
            watch = _prefix_function if by_prefix else _any_processor
            scores, passed = watch(processor, tokens, scores, allowed)
            allowed &= passed
            seconds += time.perf_counter() - started
        return scores, allowed, seconds


def _flat(processors: Iterable[Any]) -> Iterator[Any]:
    for processor in processors:
        if type(processor) is transformers.LogitsProcessorList:
            yield from _flat(processor)
        else:
            yield processor


def _is_mask(processor: Any, given: bool) -> bool:
    kind = type(processor)
    if kind.__module__.startswith("transformers."):
        by_prefix = kind is transformers.PrefixConstrainedLogitsProcessor
        return by_prefix or (given and kind.__name__ in _MASKS_OF_TRANSFORMERS)
    return given


def _run(processor: Callable[..., Any], tokens: Any, scores: Any) -> Any:
    return transformers.LogitsProcessorList([processor])(tokens, scores)


def _prefix_function(processor: Any, tokens: Any, scores: Any, allowed: Any) -> tuple[Any, Any]:
    passed = torch.zeros_like(allowed)
    rows = iter(passed)

    def listed(batch: int, prefix: Any) -> Any:
        found = processor._prefix_allowed_tokens_fn(batch, prefix)
        next(rows)[found] = True
        return found

    watched = copy.copy(processor)
    watched._prefix_allowed_tokens_fn = listed
    return watched(tokens, scores), passed


def _any_processor(processor: Any, tokens: Any, scores: Any, allowed: Any) -> tuple[Any, Any]:
    # A token that a penalty has banned gets a finite score for the length of this call:
    # otherwise nothing would show whether the mask blocks it too.
    banned = allowed & ~(scores > BLOCKED)
    if not banned.any():
        scores = _run(processor, tokens, scores)
        return scores, scores > BLOCKED
    after = _run(processor, tokens, scores.masked_fill(banned, BANNED))
    return torch.where(banned & (after < BANNED / 100), scores, after), after > BLOCKED
