"""The model work that a diagnosis asks for. What it finds is stored in the trace."""

import dataclasses
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.tasks import Stop, Task, Watcher, gather
from inspector.decoding.backend import Ability, Backend, Continuation
from inspector.diagnosis.choices import MAX_OPTIONS, patterns_to_list, plan_options
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.intent import PROBE_TOKENS, is_plain, plan_probes
from inspector.engines.sandboxed import few_matches
from inspector.models.judge import judge
from inspector.records.trace import Claim, Evidence, Options, Probe, Search, Searched

MAX_CLAIMS = 256
MAX_SEARCHES = 4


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
        evidence = Evidence(tuple(probes), tuple(options))
        return (yield from _with_answers(trace, evidence, backend, watcher))
    except Stop:
        return trace


def _with_answers(
    trace: Diagnosed, evidence: Evidence, backend: Backend, watcher: Watcher
) -> Task[Diagnosed]:
    """Diagnose, answer what the diagnosis asked, and again: one answer may raise a question."""
    while True:
        trace = dataclasses.replace(trace, evidence=evidence)
        inquiry = trace.inquiry
        room = MAX_CLAIMS - len(evidence.judgements)
        claims = [] if evidence.judge_error else list(inquiry.open_claims)[:room]
        if claims:
            evidence = yield from _judged(evidence, claims, watcher)
        elif inquiry.open_searches:
            evidence = yield from _searched(evidence, list(inquiry.open_searches), backend)
        else:
            return trace


def _judged(evidence: Evidence, claims: list[Claim], watcher: Watcher) -> Task[Evidence]:
    evidence = dataclasses.replace(evidence, judge=judge.name)
    try:
        judgements = (*evidence.judgements, *(yield from judge.judge(claims, watcher)))
    except InspectorError as error:
        return dataclasses.replace(evidence, judge_error=str(error))
    error_text = (
        f"A run may ask it {MAX_CLAIMS} questions." if len(judgements) >= MAX_CLAIMS else ""
    )
    return dataclasses.replace(evidence, judgements=judgements, judge_error=error_text)


def _searched(evidence: Evidence, searches: list[Search], backend: Backend) -> Task[Evidence]:
    answers = list(evidence.searches)
    for search in searches:
        engine = None
        if Ability.ASK_ENGINES in backend.abilities and len(answers) < MAX_SEARCHES:
            engine = yield from backend.other_engine(search)
        answers.append(Searched(search, engine))
    return dataclasses.replace(evidence, searches=tuple(answers))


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
