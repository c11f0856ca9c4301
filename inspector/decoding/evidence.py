"""The model work that a diagnosis asks for. What it finds is stored in the trace."""

import dataclasses
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.tasks import Stop, Task, Watcher, gather
from inspector.decoding.backend import Ability, Backend, Continuation
from inspector.diagnosis.choices import MAX_OPTIONS, OptionsPlan, patterns_to_list, plan_options
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.intent import MAX_PROBES, PROBE_TOKENS, is_plain, plan_probes
from inspector.engines.sandboxed import few_matches
from inspector.models import hub
from inspector.models.judge import JUDGE_MODEL, judge
from inspector.records.trace import Claim, Evidence, Probe, Search, Searched

MAX_CLAIMS = 256
MAX_SEARCHES = 4
NOT_DOWNLOADED = (
    "A run on a server downloads nothing. To get it (360 MB): "
    f"logit-inspector prepare --model {JUDGE_MODEL}"
)


def with_evidence(trace: Diagnosed, backend: Backend, watcher: Watcher) -> Task[Diagnosed]:
    if trace.server and trace.server.failure:
        return trace
    try:
        watcher.stage("Probing what the model wanted")
        if Ability.CONTINUE in backend.abilities:
            evidence = yield from _probed(trace, backend)
        elif Ability.ANSWER_FREELY in backend.abilities:
            evidence = yield from _answered_freely(trace, backend)
        else:
            return trace
        return (yield from _with_answers(trace, evidence, backend, watcher))
    except Stop:
        return trace
    except InspectorError as error:
        if trace.server is None:
            raise
        # The server's output is not thrown away for that.
        failed = dataclasses.replace(trace.server, failure=str(error))
        return dataclasses.replace(trace, server=failed)


def _probed(trace: Diagnosed, backend: Backend) -> Task[Evidence]:
    # Planned first, so that a server is asked for probes and options in one request.
    plans = yield from _planned_options(trace, backend)
    steps = plan_probes(trace.reading)
    both: list[Task[Any]] = [
        gather((_probe(trace, backend, step) for step in steps), MAX_PROBES),
        gather(backend.score_options(trace, plan) for plan in plans),
    ]
    probes, options = yield from gather(both)
    return Evidence(tuple(filter(None, probes)), tuple(options))


def _answered_freely(trace: Diagnosed, backend: Backend) -> Task[Evidence]:
    if not any(step.masked for step in trace.steps):
        return Evidence()
    answer = yield from backend.continue_unmasked([], trace.case.max_tokens, lambda _: False)
    return Evidence(unconstrained=None if answer.broke_off else answer.text)


def _with_answers(
    trace: Diagnosed, evidence: Evidence, backend: Backend, watcher: Watcher
) -> Task[Diagnosed]:
    """Diagnose, answer what the diagnosis asked, and again: one answer may raise a question."""
    while True:
        trace = dataclasses.replace(trace, evidence=evidence)
        inquiry = trace.inquiry
        room = MAX_CLAIMS - len(evidence.judgements)
        claims = [] if evidence.judge_error else list(inquiry.open_claims)[:room]
        if claims and trace.server and not hub.is_on_disk(judge.name):
            evidence = dataclasses.replace(evidence, judge_error=NOT_DOWNLOADED)
        elif claims:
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


def _probe(trace: Diagnosed, backend: Backend, step: int) -> Task[Probe | None]:
    """Take the blocked leader after all, and go on greedily until the intent is plain."""

    def as_probe(continuation: Continuation) -> Probe:
        return Probe(step, continuation.text[trace.offsets[step] :], continuation.finished)

    def enough(continuation: Continuation) -> bool:
        return is_plain(trace.reading, as_probe(continuation))

    prefix = [*trace.tokens[:step], trace.steps[step].leading.token]
    found = yield from backend.continue_unmasked(prefix, step + PROBE_TOKENS, enough)
    return None if found.broke_off else as_probe(found)


def _planned_options(trace: Diagnosed, backend: Backend) -> Task[list[OptionsPlan]]:
    if Ability.SCORE_OPTIONS not in backend.abilities:
        return []
    matches = {}
    for pattern in patterns_to_list(trace.reading):
        matches[pattern] = yield from few_matches(pattern, MAX_OPTIONS)
    return plan_options(trace.reading, matches)
