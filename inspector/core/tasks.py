"""Work that needs a model, written as generators so that any number share each forward pass.

A task yields the queries that it needs answered, and is sent the replies. Yielding no queries
means that it waits for something else. Runs, probes, beams, suite rows and visitors all batch
this way, and none of them knows of the others.
"""

import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from inspector.core.errors import InspectorError

if TYPE_CHECKING:
    import numpy as np

IDLE_SECONDS = 0.002


class AnyQuery(Protocol):
    """All that a task's driver knows of a query: whom to ask."""

    @property
    def network(self) -> Any:
        """Its `logits` takes a list of queries, and gives an array for each."""


class Reply(NamedTuple):
    logits: np.ndarray  # (query.count, vocabulary)
    seconds: float  # this query's share of the pass


type Task[T] = Generator[Sequence[AnyQuery], Sequence[Reply], T]


class Stop(Exception):
    """Thrown into a task when the user stops it. A run answers with the steps it has so far."""


class Download(NamedTuple):
    name: str
    done_bytes: float
    total_bytes: float

    @property
    def fraction(self) -> float:
        return min(1.0, self.done_bytes / self.total_bytes)

    def __str__(self) -> str:
        done, total = self.done_bytes / 1e6, self.total_bytes / 1e6
        return f"Downloading {self.name}: {done:,.0f} of {total:,.0f} MB"


class Watcher:
    """Told how a task is getting on. This one does not listen."""

    def stage(self, text: str, fraction: float | None = None) -> None: ...

    def download(self, progress: Download) -> None:
        """A download never yields, so raising `Stop` here is the only way to end it."""
        self.stage(str(progress), progress.fraction)

    def token(self, piece: bytes, blocked: float) -> None: ...


class Unheard(Watcher):
    """For one task of many, whose stages would drown the others'. A download is still told."""

    def __init__(self, outer: Watcher) -> None:
        self.outer = outer

    def download(self, progress: Download) -> None:
        self.outer.download(progress)


class Running[T]:
    """A task, with the queries it waits on or what it returned."""

    result: T

    def __init__(self, task: Task[T]) -> None:
        self.task = task
        self.queries: Sequence[AnyQuery] = ()
        self.done = False
        self.resume(None)

    def resume(self, replies: Sequence[Reply] | Exception | None) -> None:
        try:
            if isinstance(replies, Exception):
                self.queries = self.task.throw(replies)
            else:
                self.queries = self.task.send(replies)  # type: ignore[arg-type]
        except StopIteration as end:
            self.result, self.queries, self.done = end.value, (), True


def share_pass(running: Sequence[Running[Any]]) -> Task[None]:
    """Ask everything that these tasks wait on at once, and let each go on."""
    replies = iter((yield [query for each in running for query in each.queries]))
    for each in running:
        each.resume([next(replies) for _ in each.queries])


def gather[T](tasks: Iterable[Task[T]], width: int = 32) -> Task[list[T]]:
    """Run tasks side by side, `width` at a time. An error in one ends them all."""
    started: list[Running[T]] = []
    active: list[Running[T]] = []
    waiting = iter(tasks)
    try:
        while True:
            active = [each for each in active if not each.done]
            if len(active) < width and (task := next(waiting, None)) is not None:
                started.append(Running(task))
                active.append(started[-1])
            elif active:
                yield from share_pass(active)
            else:
                return [each.result for each in started]
    finally:
        for each in active:
            each.task.close()


def caught[T](task: Task[T]) -> Task[T | InspectorError]:
    """Hand back a refusal as a result, so that it does not end the tasks beside it."""
    try:
        return (yield from task)
    except InspectorError as error:
        return error


def drive[T](task: Task[T]) -> T:
    """Run a task to its end."""
    try:
        running = Running(task)
        while not running.done:
            running.resume(answer(running.queries))
        return running.result
    finally:
        task.close()


def answer(queries: Sequence[AnyQuery]) -> list[Reply]:
    """One forward pass for each model that is asked."""
    if not queries:
        time.sleep(IDLE_SECONDS)
    replies: dict[int, Iterator[Reply]] = {}
    for network in {id(query.network): query.network for query in queries}.values():
        asked = [query for query in queries if query.network is network]
        started = time.perf_counter()
        logits = network.logits(asked)
        share = (time.perf_counter() - started) / len(asked)
        replies[id(network)] = iter([Reply(rows, share) for rows in logits])
    return [next(replies[id(query.network)]) for query in queries]
