"""`inspector.track`: record the user's own calls of a transformers model's generate()."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from inspector.api.traces import Trace
from inspector.core.errors import InspectorError
from inspector.readers.arguments import make_case
from inspector.records.settings import CONSTRAINT_KEYS
from inspector.records.trace import Record
from inspector.tracking.observer import Arrays
from inspector.tracking.tracker import Tracker

OPTIONS = (*CONSTRAINT_KEYS, "any_json", "constrain_after", "engine", "whitespace", "key_order")


class Tracked:
    """What the calls in a `track` block returned, in order: one trace for each sequence."""

    def __init__(self, full: bool) -> None:
        self.traces: list[Trace] = []
        self._arrays: list[Arrays] | None = [] if full else None

    def _add(self, traces: Sequence[Record], arrays: Sequence[Arrays]) -> None:
        self.traces += map(Trace.of, traces)
        if self._arrays is not None:
            self._arrays += arrays

    @property
    def arrays(self) -> list[Arrays]:
        """For each trace, its raw logits and its mask over the whole vocabulary."""
        if self._arrays is None:
            raise InspectorError("The whole arrays are kept only with track(..., full=True).")
        return self._arrays


@contextmanager
def track(
    model: Any, tokenizer: Any, *, probes: bool = True, full: bool = False, **options: Any
) -> Iterator[Tracked]:
    """Trace every `model.generate()` in the block, whoever calls it and whatever masks it.

    `schema`, `regex`, `choices`, `grammar` or `any_json` says what the output is meant to be. It
    validates and explains, and masks nothing. `constrain_after`, `engine`, `whitespace` and
    `key_order` describe your mask. `probes=False` skips the model work that most findings need,
    and `full=True` keeps the whole-vocabulary arrays.
    """
    if unknown := sorted({*options} - {*OPTIONS}):
        raise InspectorError(f"track() has no option {unknown[0]}. It takes {', '.join(OPTIONS)}.")
    given = make_case("-", **options)
    tracked = Tracked(full)
    with Tracker(model, tokenizer, given, probes, full, tracked._add).installed():
        yield tracked
