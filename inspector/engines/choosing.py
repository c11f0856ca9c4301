"""Which engine takes a case, and its masks as the decode loop sees them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache

from inspector.constraints.constraint import Constraint
from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Watcher
from inspector.core.text import in_a_row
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
# Under `auto`. Far below the time limit, so that a slow machine compiles all that a quick one does.
OUTLINES_SECONDS = 2.0
TOO_HEAVY = (
    "is passed over, since it would be slow to build a table of tokens for every state of this "
    "constraint. Name it as the engine to wait for it"
)
# A rerun need not wait out the limit again.
_failed: LRUCache[tuple[str, Rules], Attempt] = LRUCache(64)
_heavy: LRUCache[tuple[Rules, int, float], bool] = LRUCache(64)


def _said(engines: list[str], reason: str) -> str:
    subject = f"{in_a_row(engines)} each" if len(engines) > 1 else engines[0]
    return f"{subject} {reason}."


class NoEngine(InspectorError):
    """No engine that was tried compiles the constraint."""

    def __init__(self, attempts: Sequence[Attempt], others_exist: bool) -> None:
        super().__init__(attempts, others_exist)  # as pickle will call it
        self.attempts = tuple(attempts)
        engines: dict[str, list[str]] = {}
        for each in attempts:
            engines.setdefault(each.reason, []).append(each.engine)
        self.reasons = " ".join(_said(names, reason) for reason, names in engines.items())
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
            bits, seconds = yield from self.ask(worker.mask, tuple(tokens))
        except (sandbox.Refused, sandbox.LimitReached) as error:
            what = f"failed ({error})" if isinstance(error, sandbox.Refused) else error
            reason = f"{what} at step {len(tokens)}. Try another engine."
            raise EngineFailed(self.rules.engine, reason) from error
        packed = np.frombuffer(bits, np.uint8)
        size = self.vocabulary.size
        return np.unpackbits(packed, count=size, bitorder="little").view(bool), seconds

    def ask[T](self, function: Callable[..., T], *arguments: Any) -> Task[T]:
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


def _lacking(rules: Rules) -> str | None:
    asked = (rules.constraint.kind, rules.whitespace, rules.key_order)
    return next((feature for feature in asked if feature in LACKS[rules.engine]), None)


def attempt(masks: Masks) -> Task[Attempt]:
    rules = masks.rules
    key = (masks.vocabulary.digest, rules)
    if feature := _lacking(rules):
        others = " or ".join(name for name in ENGINES if feature not in LACKS[name])
        reason = f"has no setting for {FEATURES[feature]}, unlike {others}"
        return Attempt(rules.engine, "skipped", reason=reason)
    if key in _failed:
        return _failed[key]
    try:
        return Attempt(rules.engine, "compiled", (yield from masks.ask(worker.compile_seconds)))
    except sandbox.Refused as error:
        cause, gap = error.failure
        if not gap:
            with suppress(sandbox.Refused, sandbox.LimitReached):  # its own words must do, then
                cause = yield from masks.ask(worker.cause, cause)
        reason = f"refused the constraint: {cause}"
        return Attempt(rules.engine, "refused", reason=reason, tokenizer_gap=gap)
    except sandbox.LimitReached as error:
        _failed[key] = Attempt(rules.engine, "limit", reason=f"{error} while compiling")
        return _failed[key]


def choose(
    case: Enforcement, vocabulary: Vocabulary, watcher: Watcher
) -> Task[tuple[Masks | None, tuple[Attempt, ...]]]:
    """The masks of the first engine that compiles the case's constraint, and all that tried."""
    if not case.mask or (constraint := case.constraint) is None:
        return None, ()
    attempts: list[Attempt] = []
    for engine in (yield from engines_in_order(case, vocabulary, attempts)):
        watcher.stage(f"Compiling the constraint with {engine}")
        masks = Masks(vocabulary, rules_of(case, constraint, engine))
        attempts = [each for each in attempts if each.engine != engine]  # if it was passed over
        attempts.append((yield from attempt(masks)))
        if attempts[-1].outcome == "compiled":
            return masks, tuple(attempts)
    raise NoEngine(attempts, others_exist=case.engine != "auto")


def engines_in_order(
    case: Enforcement, vocabulary: Vocabulary, attempts: list[Attempt]
) -> Task[Sequence[str]]:
    """An engine that is passed over is added to `attempts`."""
    if case.engine != "auto":
        return [case.engine]
    if case.server == "vllm" and (keyword := keyword_that_vllm_reroutes(case.schema)):
        reason = f"is passed over by vLLM for a schema with {keyword}"
        attempts.append(Attempt("xgrammar", "skipped", reason=reason))
        return ["llguidance"]
    if case.server:
        return SERVERS[case.server].engines
    if (yield from _is_heavy_for_outlines(case, vocabulary)):
        attempts.append(Attempt("outlines", "skipped", reason=TOO_HEAVY))
        return sorted(ENGINES, key=lambda name: name == "outlines")  # now the last resort
    return ENGINES


def _is_heavy_for_outlines(case: Enforcement, vocabulary: Vocabulary) -> Task[bool]:
    if not case.constraint or _lacking(rules := rules_of(case, case.constraint, "outlines")):
        return False
    key, masks = (rules, vocabulary.size, OUTLINES_SECONDS), Masks(vocabulary, rules)
    if key not in _heavy:
        try:
            _heavy[key] = not (yield from masks.ask(worker.suits_outlines, OUTLINES_SECONDS))
        except sandbox.Refused:  # outlines will refuse it as quickly, and say why
            return False
        except sandbox.LimitReached:
            _heavy[key] = True
    return _heavy[key]
