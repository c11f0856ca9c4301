"""Every kind of model work, as a value. The API performs one here; the dashboard queues it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Unheard, Watcher, caught, drive, gather
from inspector.decoding import engine_checks, runs
from inspector.decoding.validity import validate
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.trials import Trial
from inspector.models import hub
from inspector.models.model import keep_loaded
from inspector.records.answers import LookedUp, TextCheck
from inspector.records.case import Case
from inspector.records.trace import Record
from inspector.suite import running
from inspector.suite.plan import Pin, Plan
from inspector.views.terminal import DownloadWatcher

Given = Case | Record | str
Results = dict[str, Diagnosed | InspectorError]


class Job[T](ABC):
    title: ClassVar[str] = "A job"  # in a list of those that run or wait
    makes_a_run: ClassVar[bool] = False  # its result is a trace worth keeping

    @abstractmethod
    def task(self, watcher: Watcher) -> Task[T]: ...

    @abstractmethod
    def given(self) -> Iterable[Given]:
        """Every case, trace and text that it would work on, for a server to hold to its limits."""


def perform[T](job: Job[T], watcher: Watcher | None = None) -> T:
    """Do a job in this process."""
    return drive(job.task(watcher or DownloadWatcher()))


@dataclass(frozen=True)
class Run(Job[Diagnosed]):
    case: Case
    probes: bool = True
    title = "A run"
    makes_a_run = True

    def task(self, watcher: Watcher) -> Task[Diagnosed]:
        return runs.run(self.case, self.probes, watcher)

    def given(self) -> Iterable[Given]:
        return [self.case]


@dataclass(frozen=True)
class Replay(Job[Diagnosed]):
    case: Case
    text: str
    title = "A replay"
    makes_a_run = True

    def task(self, watcher: Watcher) -> Task[Diagnosed]:
        return runs.replay(self.case, self.text, watcher)

    def given(self) -> Iterable[Given]:
        return [self.case, self.text]


@dataclass(frozen=True)
class Branch(Job[Diagnosed]):
    parent: Record
    step: int
    force: str | int | None
    mask: bool
    title = "A what-if"
    makes_a_run = True

    def task(self, watcher: Watcher) -> Task[Diagnosed]:
        return runs.branch(self.parent, self.step, self.force, self.mask, watcher)

    def given(self) -> Iterable[Given]:
        return [self.parent, str(self.force)]


@dataclass(frozen=True)
class RunMany(Job[Results]):
    """One local model at a time, and those on servers meanwhile. A refusal stops no other case."""

    cases: Mapping[str, Case]
    probes: bool = True
    title = "A comparison"

    def task(self, watcher: Watcher) -> Task[Results]:
        cases = self.cases
        results: Results = {}

        def one(name: str) -> Task[None]:
            results[name] = yield from caught(runs.run(cases[name], self.probes, Unheard(watcher)))
            watcher.stage(f"Ran {len(results)} of {len(cases)}", len(results) / len(cases))

        def local_ones() -> Task[None]:
            models = {name: case.model for name, case in cases.items() if not case.endpoint}
            for model in dict.fromkeys(models.values()):
                yield from gather(one(name) for name in models if models[name] == model)

        watcher.stage(f"Ran 0 of {len(cases)}", 0)
        remote_ones = gather(one(name) for name, case in cases.items() if case.endpoint)
        both: list[Task[Any]] = [remote_ones, local_ones()]
        yield from gather(both)
        return {name: results[name] for name in cases}

    def given(self) -> Iterable[Given]:
        return self.cases.values()


@dataclass(frozen=True)
class Sample(RunMany):
    """Runs that are only counted, and so not probed."""

    probes: bool = False
    title = "Sampling"


class Tried(NamedTuple):
    """What came of one fix."""

    after: Diagnosed | InspectorError
    original_holds: bool | None = None


@dataclass(frozen=True)
class TryFixes(Job[list[Tried]]):
    before: Diagnosed
    fixes: Sequence[Fix]
    title = "A trial of fixes"

    def task(self, watcher: Watcher) -> Task[list[Tried]]:
        case = self.before.case
        cases = {str(index): fix.apply(case) for index, fix in enumerate(self.fixes)}
        tried = []
        for after in (yield from RunMany(cases).task(watcher)).values():
            if isinstance(after, InspectorError):
                tried.append(Tried(after))
            else:
                original = yield from validate(case, after.answer)
                tried.append(Tried(after, original.valid))
        return tried

    def trials(self, tried: Sequence[Tried]) -> list[Trial]:
        """Apart from the result, which is plain enough to store."""
        trials = []
        for fix, (after, original_holds) in zip(self.fixes, tried, strict=True):
            if isinstance(after, InspectorError):
                trials.append(Trial(fix, self.before, None, error=str(after)))
            else:
                trials.append(Trial(fix, self.before, after, original_holds))
        return trials

    def given(self) -> Iterable[Given]:
        return [self.before, *(fix.apply(self.before.case) for fix in self.fixes)]


@dataclass(frozen=True)
class LookUp(Job[list[LookedUp]]):
    trace: Record
    step: int
    text: str

    def task(self, watcher: Watcher) -> Task[list[LookedUp]]:
        return runs.look_up(self.trace, self.step, self.text, watcher)

    def given(self) -> Iterable[Given]:
        return [self.trace, self.text]


@dataclass(frozen=True)
class AskEngines(Job[dict[str, list[bool] | str]]):
    trace: Record
    step: int

    def task(self, watcher: Watcher) -> Task[dict[str, list[bool] | str]]:
        return engine_checks.engines_at(self.trace, self.step, watcher)

    def given(self) -> Iterable[Given]:
        return [self.trace]


@dataclass(frozen=True)
class CheckText(Job[TextCheck]):
    case: Case
    text: str
    title = "A check of a text"

    def task(self, watcher: Watcher) -> Task[TextCheck]:
        return engine_checks.check_text(self.case, self.text, watcher)

    def given(self) -> Iterable[Given]:
        return [self.case, self.text]


@dataclass(frozen=True)
class RunPlans(Job[list[Pin]]):
    """A suite's rows."""

    plans: Sequence[Plan]
    width: int = running.WIDTH
    title = "A suite"

    def task(self, watcher: Watcher) -> Task[list[Pin]]:
        return running.run_plans(self.plans, self.width, watcher)

    def given(self) -> Iterable[Given]:
        return [plan.template for plan in self.plans]


@dataclass(frozen=True)
class WarmUp(Job[None]):
    """Have a model ready before anyone asks. Nothing is downloaded unasked."""

    model: str
    for_good: bool  # it stays loaded when another model runs

    def task(self, watcher: Watcher) -> Task[None]:
        case = Case(prompt="Hello", choices=("Hi",), model=self.model, max_tokens=1)
        if hub.is_on_disk(self.model):
            if self.for_good:
                keep_loaded(case, watcher)
            yield from runs.run(case, False, watcher)

    def given(self) -> Iterable[Given]:
        return []
