"""From a case to a trace: a plain run, a branch of one, and the replay of a given text."""

import dataclasses
import time

from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Watcher
from inspector.decoding.backend import Ability, Backend, Host, Start
from inspector.decoding.engine_checks import engine_for_replay
from inspector.decoding.evidence import with_evidence
from inspector.decoding.local import LocalHost
from inspector.decoding.remote.host import RemoteHost
from inspector.decoding.validity import validate
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.answers import LookedUp
from inspector.records.case import Case
from inspector.records.trace import Origin, Record


def host_of(case: Case) -> Host:
    return RemoteHost() if case.endpoint else LocalHost()


def run(case: Case, probes: bool, watcher: Watcher) -> Task[Diagnosed]:
    backend = host_of(case).open(case, watcher)
    return _written(backend, Start(Origin(), forced=case.prefill), probes, watcher)


def replay(case: Case, text: str, watcher: Watcher) -> Task[Diagnosed]:
    """Force a whole output and its ending, in its usual tokens."""
    host = host_of(case)
    host.load(case, watcher)
    engine = case.engine if case.endpoint else (yield from engine_for_replay(case, text, watcher))
    backend = host.open(case.replace(beams=1, engine=engine), watcher)
    start = Start(Origin("replay"), forced=text, whole=True)
    return (yield from _written(backend, start, True, watcher))


def branch(
    parent: Record, step: int, force: str | int | None, mask: bool, watcher: Watcher
) -> Task[Diagnosed]:
    step = parent.step_index(step)
    if mask and force in (None, ""):
        raise InspectorError("A branch needs a token to force, or the mask lifted.")
    start = Start(
        origin=Origin("branch", parent.id, step),
        kept=parent.steps[:step],
        forced="" if force is None else force,
        lifted_at=_lifted_step(parent, step) if mask else step,
    )
    return _written(host_of(parent.case).reopen(parent, mask, watcher), start, True, watcher)


def look_up(trace: Record, step: int, text: str, watcher: Watcher) -> Task[list[LookedUp]]:
    """Each token of `text`, as if it were written from `step` on."""
    step = trace.step_index(step)
    backend = yield from host_of(trace.case).reopen(trace, True, watcher)
    if Ability.SCORE not in backend.abilities:
        raise InspectorError(f"{trace.case.model} cannot score a given text.")
    return (yield from backend.score(trace.tokens[:step], text, _lifted_step(trace, step)))


def validated(trace: Record) -> Task[Diagnosed]:
    validation = yield from validate(trace.case, trace.answer)
    return Diagnosed.of(dataclasses.replace(trace, validation=validation))


def _lifted_step(trace: Record, before: int) -> int | None:
    """The step at which the mask was lifted, if that is no later than `before`."""
    steps = range(trace.answer_step, before + 1)
    return next((index for index in steps if not trace.steps[index].masked), None)


def _written(
    opening: Task[Backend], start: Start, probes: bool, watcher: Watcher
) -> Task[Diagnosed]:
    started = time.perf_counter()
    backend = yield from opening
    traces = []
    for output in (yield from backend.generate(start, watcher)):
        trace = yield from validated(output)
        if probes and trace.stop_reason != "stopped":
            trace = yield from with_evidence(trace, backend, watcher)
        traces.append(trace)
    seconds = time.perf_counter() - started
    return dataclasses.replace(traces[0], other_beams=tuple(traces[1:]), seconds=seconds)
