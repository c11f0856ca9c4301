"""Runs work that may hang, eat memory or crash, in processes that are killed when it does.

Compiling a constraint is such work, and so are validating an output and drawing an automaton.
"""

import atexit
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import suppress
from enum import Enum, auto
from typing import Any, TypeVar

import psutil

from inspector.core import processes
from inspector.core.errors import InspectorError
from inspector.core.tasks import Task
from inspector.engines.engine import Vocabulary
from inspector.engines.worker import Failure, Loaded, Work

T = TypeVar("T")
LIMIT_SECONDS = 10.0
LIMIT_BYTES = 1_500_000_000
LOADING_SECONDS = 180.0
MAX_PROCESSES = 4
QUICK_SECONDS = 0.02  # a reply this quick is waited for; after that, other tasks get their turn
SLOW_SECONDS = 1.0  # a process this long on one request is worked around


class Death(Enum):
    CRASH = auto()
    STOP = auto()
    TIME = auto()
    MEMORY = auto()


class Refused(InspectorError):
    """The work raised an error."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure

    def __reduce__(self) -> tuple[type, tuple[Failure]]:
        return Refused, (self.failure,)


class LimitReached(InspectorError):
    """The process was killed, or died."""

    def __init__(self, death: Death) -> None:
        what_happened = {
            Death.CRASH: "crashed",
            Death.STOP: "was stopped",
            Death.TIME: f"passed the time limit of {LIMIT_SECONDS:g} s",
            Death.MEMORY: f"passed the memory limit of {LIMIT_BYTES / 1e9:g} GB",
        }
        super().__init__(what_happened[death])
        self.death = death

    def __reduce__(self) -> tuple[type, tuple[Death]]:
        return LimitReached, (self.death,)

    @property
    def by_limit(self) -> bool:
        """Whether the same work would end the same way. A crash may have been bad luck."""
        return self.death in (Death.TIME, Death.MEMORY)


class Worker:
    """One process. One thread talks to it, and another kills it when it passes a limit."""

    def __init__(self) -> None:
        self.process, self.channel = processes.start("inspector.engines.worker", quiet=True)
        self.known: deque[Hashable] = deque(maxlen=64)  # what it has compiled, or is compiling
        self.digests: set[str] = set()
        self.future: Future[Any] | None = None
        self.topic: Hashable = None
        self.loading = True
        self.started = time.monotonic()
        self.death = Death.CRASH
        self._work: Work | None = None
        self._asked = threading.Semaphore(0)
        for loop in (self._talk, self._watch):
            threading.Thread(target=loop, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    @property
    def busy_seconds(self) -> float | None:
        return time.monotonic() - self.started if self.future else None

    def submit(self, topic: Hashable, work: Work, loads: bool) -> "Future[Any]":
        future: Future[Any] = Future()
        self.topic = topic
        self._work = work
        self.started = time.monotonic()
        self.loading |= loads
        self.future = future
        if topic not in self.known:
            self.known.append(topic)
        self._asked.release()
        return future

    def kill(self, death: Death) -> None:
        self.death = death
        self.process.kill()
        self.process.wait()

    def _talk(self) -> None:
        while self._asked.acquire() and (future := self.future):
            try:
                self.channel.send(self._work)
                while isinstance(reply := self.channel.receive(), Loaded):
                    self.started, self.loading = time.monotonic(), False
            except (EOFError, OSError):
                self.kill(self.death)
                future.set_exception(LimitReached(self.death))
                return
            self.future, self.loading = None, False
            if isinstance(reply, Failure):
                future.set_exception(Refused(reply))
            else:
                future.set_result(reply)

    def _watch(self) -> None:
        resting = 0
        with suppress(psutil.Error):
            usage = psutil.Process(self.process.pid)
            while self.alive:
                memory = usage.memory_info().rss
                seconds = self.busy_seconds
                if seconds is None or self.loading:
                    resting = memory
                if seconds and seconds > (LOADING_SECONDS if self.loading else LIMIT_SECONDS):
                    self.kill(Death.TIME)
                elif memory - resting > LIMIT_BYTES:
                    self.kill(Death.MEMORY)
                time.sleep(0.05)
        self._asked.release()  # lets the talking thread end


_workers: list[Worker] = []
_choosing = threading.Lock()


def call(
    function: Callable[..., T],
    *arguments: Any,
    topic: Hashable = None,
    engine: tuple[str, Vocabulary] | None = None,
    only_loads: bool = False,
) -> Task[T]:
    """Calls on one `topic` go to the process that knows it. Loading is allowed more time."""
    while True:
        with _choosing:
            if worker := _free_worker(topic):
                wanted, unsent = None, None
                if engine:
                    name, vocabulary = engine
                    wanted = (name, vocabulary.digest)
                    unsent = None if vocabulary.digest in worker.digests else vocabulary
                    worker.digests.add(vocabulary.digest)
                work = Work(function, arguments, wanted, unsent)
                future = worker.submit(topic, work, only_loads or bool(engine))
                break
        yield []
    try:
        wait([future], QUICK_SECONDS)
        while not future.done():
            yield []
    finally:
        if not future.done() and not worker.loading and (worker.busy_seconds or 0) > QUICK_SECONDS:
            worker.kill(Death.STOP)  # nobody waits for it any more
    return future.result()


def warm_up() -> None:
    """Start a process now, so that it is ready when the model is."""
    with _choosing:
        if not _workers:
            _workers.append(Worker())


def _free_worker(topic: Hashable) -> Worker | None:
    _workers[:] = [worker for worker in _workers if worker.alive]

    def stuck(worker: Worker) -> bool:
        other_topic = topic is None or worker.topic != topic
        return other_topic and not worker.loading and (worker.busy_seconds or 0) > SLOW_SECONDS

    usable = [worker for worker in _workers if not stuck(worker)]
    knowing = [worker for worker in usable if topic is not None and topic in worker.known]
    if free := next((worker for worker in knowing or usable if not worker.future), None):
        return free
    if not usable and len(_workers) < MAX_PROCESSES:
        _workers.append(Worker())
        return _workers[-1]
    return None


@atexit.register
def shut_down() -> None:
    for worker in _workers:
        worker.kill(Death.STOP)
