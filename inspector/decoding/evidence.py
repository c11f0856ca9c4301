"""The model work that a diagnosis asks for. What it finds is stored in the trace."""

import dataclasses
from typing import Any

from inspector.core.tasks import Stop, Task, Watcher, gather
from inspector.decoding.backend import Ability, Backend, Continuation
from inspector.diagnosis.choices import MAX_OPTIONS, patterns_to_list, plan_options
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.intent import PROBE_TOKENS, is_plain, plan_probes
from inspector.engines.sandboxed import few_matches
from inspector.records.trace import Evidence, Options, Probe


def with_evidence(trace: Diagnosed, backend: Backend, watcher: Watcher) -> Task[Diagnosed]:
    if Ability.CONTINUE not in backend.abilities:
        return trace
    try:
        watcher.stage("Probing what the model wanted")
        both: list[Task[Any]] = [
            gather(_probe(trace, backend, step) for step in plan_probes(trace.reading)),
            _scored_options(trace, backend),
        ]
        probes, options = yield from gather(both)
    except Stop:
        return trace
    return dataclasses.replace(trace, evidence=Evidence(tuple(probes), tuple(options)))


def _probe(trace: Diagnosed, backend: Backend, step: int) -> Task[Probe]:
    """Take the blocked leader after all, and go on greedily until the intent is plain."""

    def as_probe(continuation: Continuation) -> Probe:
        return Probe(step, continuation.text[trace.offsets[step] :], continuation.finished)

    def enough(continuation: Continuation) -> bool:
        return is_plain(trace.reading, as_probe(continuation))

    prefix = [*trace.tokens[:step], trace.steps[step].leading.token]
    return as_probe((yield from backend.continue_unmasked(prefix, step + PROBE_TOKENS, enough)))


def _scored_options(trace: Diagnosed, backend: Backend) -> Task[list[Options]]:
    if Ability.SCORE_OPTIONS not in backend.abilities:
        return []
    matches = {}
    for pattern in patterns_to_list(trace.reading):
        matches[pattern] = yield from few_matches(pattern, MAX_OPTIONS)
    plans = plan_options(trace.reading, matches)
    return (yield from gather(backend.score_options(trace, plan) for plan in plans))
