"""Every kind of model work, by name. The API, the command and the server all go through here."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from inspector import hub
from inspector.case import Case
from inspector.decoding import questions, runs
from inspector.decoding.model import Model, model_for
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.trials import Trial
from inspector.errors import InspectorError
from inspector.suite.job import run_suite
from inspector.tasks import Task, Watcher, caught, gather
from inspector.trace import Trace


def run_many(
    cases: Mapping[str, Case], probes: bool = True, *, watcher: Watcher
) -> Task[dict[str, Trace | InspectorError]]:
    """In batches, one model at a time. A case that is refused does not stop the others."""
    results: dict[str, Trace | InspectorError] = {}

    def one(name: str) -> Task[None]:
        results[name] = yield from caught(runs.run(cases[name], probes, watcher=Watcher()))
        watcher.stage(f"Ran {len(results)} of {len(cases)}", len(results) / len(cases))

    watcher.stage(f"Ran 0 of {len(cases)}", 0)
    for model in dict.fromkeys(case.model for case in cases.values()):
        yield from gather(one(name) for name, case in cases.items() if case.model == model)
    return {name: results[name] for name in cases}


def try_fixes(before: Trace, fixes: Sequence[Fix], *, watcher: Watcher) -> Task[list[Trial]]:
    cases = {str(index): fix.apply(before.case) for index, fix in enumerate(fixes)}
    results = yield from run_many(cases, watcher=watcher)
    trials = []
    for fix, after in zip(fixes, results.values(), strict=True):
        if isinstance(after, InspectorError):
            trials.append(Trial(fix, before, None, error=str(after)))
        else:
            original = yield from runs.validate(before.case, after.answer)
            trials.append(Trial(fix, before, after, original.valid))
    return trials


def load_model(case: Case, for_good: bool, *, watcher: Watcher) -> Task[None]:
    """Have a model ready before anyone asks. Nothing is downloaded unasked."""
    if hub.is_on_disk(case.model):
        if for_good:
            _held.append(model_for(case, watcher))
        yield from runs.run(case, False, watcher=watcher)


_held: list[Model] = []
JOBS: dict[str, Callable[..., Task[Any]]] = {
    job.__name__: job
    for job in (
        *(runs.run, runs.branch, runs.replay, run_many, try_fixes, load_model, run_suite),
        *(questions.look_up, questions.engines_at, questions.check_text),
    )
}
