"""Runs work that may hang, eat memory or crash, in processes that are killed when it does.

Compiling a constraint is such work, and so are validating an output and drawing an automaton.
How it ends must depend on the work alone. So limits count CPU time, and work that the machine
cut short is done again.
"""

import atexit
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from queue import SimpleQueue
from signal import Signals
from typing import Any

import psutil

from inspector.core import processes
from inspector.core.errors import InspectorError
from inspector.core.tasks import Task
from inspector.engines.engine import Vocabulary
from inspector.engines.worker import Began, Failure, Work

LIMIT_SECONDS = 10.0  # of CPU time, over all the threads of a process
LIMIT_BYTES = 1_500_000_000
LOADING_SECONDS = 180.0  # of CPU time too
STALLED_SECONDS = 120.0  # by the clock: a process that makes no headway this long is replaced
HEADWAY_SECONDS = 0.5  # of CPU time; a process that only waits uses a little too
TRIES = 3
MAX_PROCESSES = 4
QUICK_SECONDS = 0.02  # a reply this quick is waited for; after that, other tasks get their turn
SLOW_SECONDS = 1.0  # a process this long on one request is worked around
FAULT_SIGNALS = {"SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP"}


class Death(Enum):
    CRASH = auto()
    TIME = auto()
    LOADING = auto()
    MEMORY = auto()


class Refused(InspectorError):
    """The work raised an error."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure

    def __reduce__(self) -> tuple[type, tuple[Failure]]:
        return Refused, (self.failure,)


class LimitReached(InspectorError):
    """The work ended its process, and would do so again."""

    def __init__(self, death: Death) -> None:
        what_happened = {
            Death.CRASH: "crashed",
            Death.TIME: f"passed the time limit of {LIMIT_SECONDS:g} s of CPU time",
            Death.LOADING: f"did not load in {LOADING_SECONDS:g} s of CPU time",
            Death.MEMORY: f"passed the memory limit of {LIMIT_BYTES / 1e9:g} GB",
        }
        super().__init__(what_happened[death])
        self.death = death

    def __reduce__(self) -> tuple[type, tuple[Death]]:
        return LimitReached, (self.death,)


class Interrupted(InspectorError):
    """The machine did not let the work finish. That says nothing of the work: never keep it."""


@dataclass
class Request:
    topic: Hashable
    work: Work
    future: Future[Any] = field(default_factory=Future)
    since: float = field(default_factory=time.monotonic)
    began: float | None = None  # the process's CPU time, once it has loaded what the work needs
    first_seen: float | None = None  # its CPU time when the request was first watched
    headway_cpu: float = 0.0
    headway_at: float = field(default_factory=time.monotonic)
    ending: InspectorError | None = None  # why the process is gone

    def has_worked(self, seconds: float) -> bool:
        return self.began is not None and time.monotonic() - self.since > seconds


class Worker:
    """One process. One thread talks to it, and another kills it when it passes a limit."""

    def __init__(self) -> None:
        self.process, self.channel = processes.start("inspector.engines.worker", quiet=True)
        self.known: deque[Hashable] = deque(maxlen=64)  # what it has compiled, or is compiling
        self.digests: set[str] = set()
        self.request: Request | None = None
        self._usage = psutil.Process(self.process.pid)
        self._requests: SimpleQueue[Request | None] = SimpleQueue()
        for loop in (self._talk, self._watch):
            threading.Thread(target=loop, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def submit(self, request: Request) -> None:
        self.request = request
        if request.topic not in self.known:
            self.known.append(request.topic)
        self._requests.put(request)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def retire(self) -> None:
        self._requests.put(None)

    def _talk(self) -> None:
        while request := self._requests.get():
            try:
                self.channel.send(request.work)
                while isinstance(reply := self.channel.receive(), Began):
                    request.since, request.began = time.monotonic(), reply.cpu_seconds
                # The watching thread may have had no turn while the limit was passed.
                if request.has_worked(QUICK_SECONDS):
                    request.ending = request.ending or self._limit_passed(request)
            except EOFError, OSError, psutil.Error:
                request.ending = request.ending or self._why_gone()
            if request.ending:
                self.kill()
                request.future.set_exception(request.ending)
                continue
            self.request = None
            if isinstance(reply, Failure):
                request.future.set_exception(Refused(reply))
            else:
                request.future.set_result(reply)

    def _watch(self) -> None:
        resting = 0
        with suppress(psutil.Error):
            while self.alive:
                request, memory = self.request, self._usage.memory_info().rss
                if request is None or request.began is None:
                    resting = memory
                if request and (ending := self._limit_passed(request, memory - resting)):
                    request.ending = ending
                    self.kill()
                time.sleep(0.05)

    def _limit_passed(self, request: Request, grown: int = 0) -> InspectorError | None:
        began, times, now = request.began, self._usage.cpu_times(), time.monotonic()
        cpu = times.user + times.system
        if request.first_seen is None:
            request.first_seen = cpu
        if cpu - request.headway_cpu > HEADWAY_SECONDS:
            request.headway_cpu, request.headway_at = cpu, now
        if began is None and cpu - request.first_seen > LOADING_SECONDS:
            return LimitReached(Death.LOADING)
        if began is not None and cpu - began > LIMIT_SECONDS:
            return LimitReached(Death.TIME)
        if grown > LIMIT_BYTES:
            return LimitReached(Death.MEMORY)
        if now - request.headway_at > STALLED_SECONDS:
            return Interrupted("given no CPU time")
        return None

    def _why_gone(self) -> InspectorError:
        with suppress(subprocess.TimeoutExpired):
            if _is_own_fault(self.process.wait(5)):
                return LimitReached(Death.CRASH)
        return Interrupted("killed from outside, perhaps for lack of memory")


def _is_own_fault(exit_code: int) -> bool:
    if sys.platform == "win32":
        return exit_code >= 0x80000000  # an exception's code; a killer picks a small one
    return exit_code >= 0 or -exit_code in {each for each in Signals if each.name in FAULT_SIGNALS}


_workers: list[Worker] = []
_choosing = threading.Lock()


def call[T](
    function: Callable[..., T],
    *arguments: Any,
    topic: Hashable = None,
    engine: tuple[str, Vocabulary] | None = None,
    only_loads: bool = False,
) -> Task[T]:
    """Calls on one `topic` go to the process that knows it. Loading is allowed more time."""
    work = Work(function, arguments, only_loads)
    crashed, interruptions = False, 0
    while True:
        try:
            return (yield from _call_once(work, topic, engine))
        except LimitReached as error:
            if crashed or error.death is not Death.CRASH:
                raise
            crashed = True  # a crash is the work's own only if it repeats
        except Interrupted as error:
            interruptions += 1
            if interruptions == TRIES:
                raise Interrupted(
                    f"The process that compiles and validates was {error}, {TRIES} times over. "
                    "Run it again when the machine is less busy."
                ) from None


def _call_once(work: Work, topic: Hashable, engine: tuple[str, Vocabulary] | None) -> Task[Any]:
    while True:
        with _choosing:
            if worker := _free_worker(topic):
                if engine:
                    name, vocabulary = engine
                    unsent = None if vocabulary.digest in worker.digests else vocabulary
                    work = work._replace(engine=(name, vocabulary.digest), vocabulary=unsent)
                    worker.digests.add(vocabulary.digest)
                worker.submit(request := Request(topic, work))
                break
        yield []
    try:
        wait([request.future], QUICK_SECONDS)
        while not request.future.done():
            yield []
    finally:
        if not request.future.done() and request.has_worked(QUICK_SECONDS):
            worker.kill()  # nobody waits for it any more
    return request.future.result()


def warm_up() -> None:
    """Start a process now, so that it is ready when the model is."""
    with _choosing:
        if not _workers:
            _workers.append(Worker())


def _free_worker(topic: Hashable) -> Worker | None:
    for dead in [worker for worker in _workers if not worker.alive]:
        _workers.remove(dead)
        dead.retire()

    def stuck(worker: Worker) -> bool:
        if (request := worker.request) is None:
            return False
        return (topic is None or request.topic != topic) and request.has_worked(SLOW_SECONDS)

    usable = [worker for worker in _workers if not stuck(worker)]
    knowing = [worker for worker in usable if topic is not None and topic in worker.known]
    if free := next((worker for worker in knowing or usable if not worker.request), None):
        return free
    if not usable and len(_workers) < MAX_PROCESSES:
        _workers.append(Worker())
        return _workers[-1]
    return None


@atexit.register
def shut_down() -> None:
    for worker in _workers:
        worker.kill()
