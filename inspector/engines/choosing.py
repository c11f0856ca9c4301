"""Which engine takes a case, and its masks as the decode loop sees them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from inspector.constraints.constraint import Constraint
from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Watcher
from inspector.engines import sandbox, worker
from inspector.engines.engine import Rules, Vocabulary
from inspector.engines.servers import SERVERS, keyword_that_vllm_reroutes
from inspector.records.settings import ENGINES, Enforcement
from inspector.records.trace import Attempt

# What an engine has no setting for.
LACKS = {
    "outlines": {"lark", "gbnf", "spaced", "any"},
    "xgrammar": set(),
    "llguidance": {"any"},
    "lm-format-enforcer": {"lark", "gbnf", "spaced"},
}
FEATURES = {
    "lark": "grammars",
    "gbnf": "grammars",
    "spaced": "spaced whitespace",
    "any": "keys in any order",
}
T = TypeVar("T")
# A rerun need not wait out the limit again.
_failed: LRUCache[tuple[str, Rules], Attempt] = LRUCache(64)


class NoEngine(InspectorError):
    """No engine that was tried compiles the constraint."""

    def __init__(self, attempts: Sequence[Attempt], others_exist: bool) -> None:
        super().__init__(attempts, others_exist)  # as pickle will call it
        self.attempts = tuple(attempts)
        self.reasons = " ".join(f"{each.engine} {each.reason}." for each in attempts)
        self.advice = " The engine 'auto' tries the others." if others_exist else ""

    def __str__(self) -> str:
        return self.reasons + self.advice


class EngineFailed(InspectorError):
    """An engine that compiled the constraint could not give a mask."""

    def __init__(self, engine: str, reason: str) -> None:
        super().__init__(engine, reason)
        self.engine, self.reason = engine, reason

    def __str__(self) -> str:
        return f"{self.engine} {self.reason}"


@dataclass(frozen=True)
class Masks:
    """A compiled constraint, which lives in the sandbox."""

    vocabulary: Vocabulary
    rules: Rules

    def after(self, tokens: Sequence[int]) -> Task[tuple[np.ndarray, float]]:
        """Which tokens may follow, and the seconds that the engine took to say."""
        try:
            bits, seconds = yield from self._mask(tuple(tokens))
        except (sandbox.Refused, sandbox.LimitReached) as error:
            what = f"failed ({error})" if isinstance(error, sandbox.Refused) else error
            reason = f"{what} at step {len(tokens)}. Try another engine."
            raise EngineFailed(self.rules.engine, reason) from error
        packed = np.frombuffer(bits, np.uint8)
        size = self.vocabulary.size
        return np.unpackbits(packed, count=size, bitorder="little").view(bool), seconds

    def _mask(self, tokens: tuple[int, ...]) -> Task[tuple[bytes, float]]:
        try:
            return (yield from self.ask(worker.mask, tokens))
        except sandbox.LimitReached as error:
            if error.by_limit:
                raise
        return (yield from self.ask(worker.mask, tokens))  # a new process takes up where it died

    def ask(self, function: Callable[..., T], *arguments: Any) -> Task[T]:
        topic = (self.vocabulary.digest, self.rules)
        return sandbox.call(
            function,
            *topic,
            *arguments,
            topic=topic,
            engine=(self.rules.engine, self.vocabulary),
        )


def rules_of(case: Enforcement, constraint: Constraint, engine: str) -> Rules:
    if constraint.kind != "schema":  # the layout options are about JSON
        return Rules(engine, constraint)
    return Rules(engine, constraint, case.whitespace, case.key_order)


def attempt(masks: Masks) -> Task[Attempt]:
    rules = masks.rules
    key = (masks.vocabulary.digest, rules)
    for feature in (rules.constraint.kind, rules.whitespace, rules.key_order):
        if feature in LACKS[rules.engine]:
            others = " or ".join(name for name in ENGINES if feature not in LACKS[name])
            reason = f"has no setting for {FEATURES[feature]}, unlike {others}"
            return Attempt(rules.engine, "skipped", reason=reason)
    if key in _failed:
        return _failed[key]
    try:
        return Attempt(rules.engine, "compiled", (yield from masks.ask(worker.compile_seconds)))
    except sandbox.Refused as error:
        reason = f"refused the constraint: {error}"
        gap = error.failure.tokenizer_gap
        return Attempt(rules.engine, "refused", reason=reason, tokenizer_gap=gap)
    except sandbox.LimitReached as error:
        failure = Attempt(rules.engine, "limit", reason=f"{error} while compiling")
        if error.by_limit:
            _failed[key] = failure
        return failure


def choose(
    case: Enforcement, vocabulary: Vocabulary, watcher: Watcher
) -> Task[tuple[Masks | None, tuple[Attempt, ...]]]:
    """The masks of the first engine that compiles the case's constraint, and all that tried."""
    if not case.mask or (constraint := case.constraint) is None:
        return None, ()
    attempts: list[Attempt] = []
    for engine in engines_in_order(case, attempts):
        watcher.stage(f"Compiling the constraint with {engine}")
        masks = Masks(vocabulary, rules_of(case, constraint, engine))
        attempts.append((yield from attempt(masks)))
        if attempts[-1].outcome == "compiled":
            return masks, tuple(attempts)
    raise NoEngine(attempts, others_exist=case.engine != "auto")


def engines_in_order(case: Enforcement, attempts: list[Attempt]) -> Iterator[str]:
    if case.engine != "auto":
        yield case.engine
    elif case.server == "vllm" and (keyword := keyword_that_vllm_reroutes(case.schema)):
        reason = f"is passed over by vLLM for a schema with {keyword}"
        attempts.append(Attempt("xgrammar", "skipped", reason=reason))
        yield "llguidance"
    else:
        yield from SERVERS[case.server].engines if case.server else ENGINES
