"""Standing in for a model's generate(), so that each call of it is recorded."""

import functools
import inspect
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch

from inspector.core.errors import InspectorError
from inspector.engines import sandbox
from inspector.models.tokenizer import Tokenizer
from inspector.records.case import Case
from inspector.records.trace import Record
from inspector.tracking.observer import Arrays, Observer
from inspector.tracking.tracked_traces import probed, trace_of
from inspector.tracking.user_masks import Processors

Keep = Callable[[Sequence[Record], Sequence[Arrays]], None]
MODES = ("greedy_search", "sample", "beam_search", "beam_sample")


@dataclass
class _Call:
    inputs: Mapping[str, Any]
    cleanup: ExitStack = field(default_factory=ExitStack)
    observer: Observer | None = None


class Tracker:
    """Shadows three of the model's methods on the instance, for the length of the block."""

    def __init__(
        self, model: Any, tokenizer: Any, given: Case, probes: bool, full: bool, keep: Keep
    ) -> None:
        self.model = _generating_model(model)
        self.library = getattr(tokenizer, "tokenizer", tokenizer)  # a processor holds one
        Tokenizer.check(self.library)
        self.given, self.probes, self.full, self.keep = given, probes, full, keep
        self._thread = threading.local()  # a streamer's generate() runs in a thread of its own
        self._adding = threading.Lock()
        self._original: dict[str, Callable[..., Any]] = {}
        if given.constraint:
            sandbox.warm_up()

    @contextmanager
    def installed(self) -> Iterator[None]:
        stand_ins = {
            "generate": functools.update_wrapper(
                functools.partial(self._generate), self.model.generate
            ),
            "_get_logits_processor": self._processors,
            "_get_stopping_criteria": self._criteria,
        }
        attributes = vars(self.model)
        own = {name: attributes[name] for name in stand_ins if name in attributes}
        self._original = {name: getattr(self.model, name) for name in stand_ins}
        attributes.update(stand_ins)
        try:
            yield
        finally:
            for name in stand_ins:
                attributes.pop(name, None)
            attributes.update(own)

    def _generate(self, *arguments: Any, **inputs: Any) -> Any:
        outer = getattr(self._thread, "call", None)
        call = _Call(inputs)
        started = time.perf_counter()
        self._thread.call = call
        try:
            with call.cleanup:
                result = self._original["generate"](*arguments, **inputs)
        finally:
            self._thread.call = outer
        try:
            self._add(call, result, time.perf_counter() - started)
        except InspectorError as error:  # the user's result is worth more than its trace
            warnings.warn(f"This call was not tracked. {error}", stacklevel=2)
        return result

    def _processors(self, *arguments: Any, **keywords: Any) -> Any:
        original = self._original["_get_logits_processor"]
        every = original(*arguments, **keywords)
        if (call := getattr(self._thread, "call", None)) is None:
            message = "This call was not tracked: its generate() was looked up before the block."
            warnings.warn(message, stacklevel=2)
            return every
        given = inspect.signature(original).bind(*arguments, **keywords).arguments
        config = given["generation_config"]
        mode = config.get_generation_mode(call.inputs.get("assistant_model"))
        if mode not in MODES or call.inputs.get("custom_generate"):
            return every
        processors = Processors(every, given.get("logits_processor") or [])
        inputs = given.get("model_kwargs") or {}
        call.observer = Observer(self.library, config, processors, inputs, self.full)
        call.observer.watch_logits(self.model, call.cleanup)
        return type(every)([call.observer])

    def _criteria(self, *arguments: Any, **keywords: Any) -> Any:
        criteria = self._original["_get_stopping_criteria"](*arguments, **keywords)
        call = getattr(self._thread, "call", None)
        return call.observer.watching(criteria) if call and call.observer else criteria

    def _add(self, call: _Call, result: Any, seconds: float) -> None:
        if (observer := call.observer) is None:
            raise InspectorError("Only greedy decoding, sampling and beam search can be.")
        outputs = observer.outputs(result if torch.is_tensor(result) else result.sequences)
        traces = [trace_of(each, observer, self.model, self.given, seconds) for each in outputs]
        if self.probes:
            traces = probed(traces, observer.tokenizer, self.model, call.inputs)
        with self._adding:
            self.keep(traces, [each.arrays for each in outputs if each.arrays])


def _generating_model(model: Any) -> Any:
    """A compiled or adapted model hands generate() on to the one inside it."""
    inner = getattr(getattr(model, "_get_logits_processor", None), "__self__", None)
    if isinstance(inner, Tracker):
        raise InspectorError("This model is tracked already. Use one block at a time.")
    if inner is None or inner.config.is_encoder_decoder:
        raise InspectorError(
            f"track() needs a causal transformers model, not a {type(model).__name__}. "
            "For a pipeline or an outlines model, give its `.model`."
        )
    return inner
