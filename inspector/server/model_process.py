"""The one process that holds the models. Every job that it has shares each forward pass."""

import queue
import threading
import traceback
from collections.abc import Callable
from typing import Any

from inspector.engines import sandbox
from inspector.errors import InspectorError
from inspector.processes import Channel, channel_to_parent
from inspector.tasks import Running, Stop, Task, Watcher, answer, share_pass


class Reporter(Watcher):
    def __init__(self, channel: Channel, job: str, stopping: set[str]) -> None:
        self.channel, self.job, self.stopping = channel, job, stopping

    def stage(self, text: str, fraction: float | None = None) -> None:
        if self.job in self.stopping and text.startswith("Downloading"):  # it never yields
            raise Stop
        self.channel.send(("stage", self.job, (text, fraction)))

    def token(self, piece: bytes, blocked: float) -> None:
        self.channel.send(("token", self.job, (piece, blocked)))


def main() -> None:
    channel = channel_to_parent()
    inbox: queue.Queue[Any] = queue.Queue()
    stopping: set[str] = set()
    threading.Thread(target=_listen, args=(channel, inbox, stopping), daemon=True).start()
    sandbox.warm_up()
    from inspector.decoding.jobs import JOBS

    running: dict[str, Running[None]] = {}
    while True:
        while not (running and inbox.empty()):
            if (message := inbox.get()) is None:
                return
            job, name, arguments = message
            reporter = Reporter(channel, job, stopping)
            running[job] = Running(_reported(JOBS[name], arguments, reporter))
        for job in stopping.copy() & running.keys():
            stopping.discard(job)
            if not running[job].done:
                running[job].resume(Stop())
        running = {job: each for job, each in running.items() if not each.done}
        _one_pass(list(running.values()))


def _listen(channel: Channel, inbox: "queue.Queue[Any]", stopping: set[str]) -> None:
    try:
        while True:
            kind, job, content = channel.receive()
            if kind == "stop":
                stopping.add(job)
            else:
                inbox.put((job, *content))
    except EOFError:
        inbox.put(None)


def _reported(function: Callable[..., Task[Any]], arguments: Any, reporter: Reporter) -> Task[None]:
    try:
        outcome = "done", (yield from function(*arguments, watcher=reporter))
    except Stop:
        outcome = "stopped", None
    except InspectorError as error:
        outcome = "failed", str(error)
    except Exception as error:  # one job's fault must not end the others
        traceback.print_exc()
        outcome = (
            "failed",
            f"An unexpected {type(error).__name__}; the server's log has the details.",
        )
    reporter.stopping.discard(reporter.job)
    reporter.channel.send((outcome[0], reporter.job, outcome[1]))


def _one_pass(running: list[Running[None]]) -> None:
    together = Running(share_pass(running))
    try:
        replies = answer(together.queries)
    except Exception as error:
        if len(running) == 1:
            running[0].resume(error)
        else:  # find whose query it was
            for each in running:
                _one_pass([each])
    else:
        together.resume(replies)
