"""Which engine takes a case, and its masks as the decode loop sees them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from inspector.case import ENGINES, Case
from inspector.constraints.constraint import Constraint
from inspector.engines import sandbox
from inspector.engines.engine import Rules, Vocabulary
from inspector.errors import InspectorError
from inspector.servers import SERVERS, keyword_that_vllm_reroutes
from inspector.tasks import Task, Watcher
from inspector.trace import Attempt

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
_failed: dict[tuple[str, Rules], Attempt] = {}  # a rerun need not wait out the limit again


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
            raise InspectorError(
                f"{self.rules.engine} {what} at step {len(tokens)}. Try another engine."
            ) from error
        packed, size = np.frombuffer(bits, np.uint8), self.vocabulary.size
        return np.unpackbits(packed, count=size, bitorder="little").view(bool), seconds

    def _mask(self, tokens: tuple[int, ...]) -> Task[tuple[bytes, float]]:
        try:
            return (yield from self.ask("mask", tokens))
        except sandbox.LimitReached as error:
            if error.by_limit:
                raise
        return (yield from self.ask("mask", tokens))  # a new process takes up where it died

    def ask(self, function: str, *arguments: Any) -> Task[Any]:
        topic = (self.vocabulary.digest, self.rules)
        return sandbox.call(
            f"inspector.engines.worker:{function}",
            *topic,
            *arguments,
            topic=topic,
            engine=(self.rules.engine, self.vocabulary),
        )


def rules_of(case: Case, constraint: Constraint, engine: str) -> Rules:
    if constraint.kind != "schema":  # the layout options are about JSON
        return Rules(engine, constraint)
    return Rules(engine, constraint, case.whitespace, case.key_order)


def attempt(masks: Masks) -> Task[Attempt]:
    rules, key = masks.rules, (masks.vocabulary.digest, masks.rules)
    for feature in (rules.constraint.kind, rules.whitespace, rules.key_order):
        if feature in LACKS[rules.engine]:
            others = " or ".join(name for name in ENGINES if feature not in LACKS[name])
            reason = f"has no setting for {FEATURES[feature]}, unlike {others}"
            return Attempt(rules.engine, "skipped", reason=reason)
    if key in _failed:
        return _failed[key]
    try:
        return Attempt(rules.engine, "compiled", (yield from masks.ask("compile_seconds")))
    except sandbox.Refused as error:
        return Attempt(rules.engine, "refused", reason=f"refused the constraint: {error}")
    except sandbox.LimitReached as error:
        failure = Attempt(rules.engine, "limit", reason=f"{error} while compiling")
        if error.by_limit:
            if len(_failed) > 64:
                _failed.clear()
            _failed[key] = failure
        return failure


def choose(
    case: Case, vocabulary: Vocabulary, watcher: Watcher
) -> Task[tuple[Masks | None, tuple[Attempt, ...]]]:
    """The masks of the first engine that compiles the case's constraint, and all that tried."""
    if not case.mask or (constraint := case.constraint) is None:
        return None, ()
    attempts: list[Attempt] = []
    for engine in _in_order(case, attempts):
        watcher.stage(f"Compiling the constraint with {engine}")
        masks = Masks(vocabulary, rules_of(case, constraint, engine))
        attempts.append((yield from attempt(masks)))
        if attempts[-1].outcome == "compiled":
            return masks, tuple(attempts)
    reasons = " ".join(f"{each.engine} {each.reason}." for each in attempts)
    advice = "" if case.engine == "auto" else " The engine 'auto' tries the others."
    raise InspectorError(reasons + advice)


def _in_order(case: Case, attempts: list[Attempt]) -> Iterator[str]:
    if case.engine != "auto":
        yield case.engine
    elif case.server == "vllm" and (keyword := keyword_that_vllm_reroutes(case.schema)):
        reason = f"is passed over by vLLM for a schema with {keyword}"
        attempts.append(Attempt("xgrammar", "skipped", reason=reason))
        yield "llguidance"
    else:
        yield from SERVERS[case.server].engines if case.server else ENGINES
