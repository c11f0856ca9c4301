"""The one process that holds the models. Every job that it has shares each forward pass."""

import queue
import threading
import traceback
from typing import Any

from inspector.api.jobs import Job
from inspector.core.errors import InspectorError
from inspector.core.processes import Channel, channel_to_parent
from inspector.core.tasks import Download, Running, Stop, Task, Watcher, answer, share_pass
from inspector.dashboard.messages import Begin, Ended, Halt, Staged, Wrote
from inspector.engines import sandbox
from inspector.models.remote.http import use_keys


class Reporter(Watcher):
    def __init__(self, channel: Channel, ticket: str, stopping: set[str]) -> None:
        self.channel, self.ticket, self.stopping = channel, ticket, stopping

    def stage(self, text: str, fraction: float | None = None) -> None:
        self.channel.send(Staged(self.ticket, text, fraction))

    def download(self, progress: Download) -> None:
        if self.ticket in self.stopping:
            raise Stop
        super().download(progress)

    def token(self, piece: bytes, blocked: float) -> None:
        self.channel.send(Wrote(self.ticket, piece, blocked))


def main() -> None:
    channel = channel_to_parent()
    sandbox.warm_up()  # it starts while the first job imports torch
    inbox: queue.Queue[Begin | None] = queue.Queue()
    stopping: set[str] = set()
    threading.Thread(target=_listen, args=(channel, inbox, stopping), daemon=True).start()
    running: dict[str, Running[None]] = {}
    while True:
        while not (running and inbox.empty()):
            if (begin := inbox.get()) is None:
                return
            use_keys(begin.keys)
            reporter = Reporter(channel, begin.ticket, stopping)
            running[begin.ticket] = Running(_reported(begin.job, reporter))
        for ticket in stopping.copy() & running.keys():
            stopping.discard(ticket)
            if not running[ticket].done:
                running[ticket].resume(Stop())
        running = {ticket: each for ticket, each in running.items() if not each.done}
        _one_pass(list(running.values()))


def _listen(channel: Channel, inbox: queue.Queue[Begin | None], stopping: set[str]) -> None:
    try:
        while True:
            message = channel.receive()
            if isinstance(message, Halt):
                stopping.add(message.ticket)
            else:
                inbox.put(message)
    except EOFError:
        inbox.put(None)


def _reported(job: Job[Any], reporter: Reporter) -> Task[None]:
    ticket = reporter.ticket
    try:
        ended = Ended(ticket, "done", (yield from job.task(reporter)))
    except Stop:
        ended = Ended(ticket, "stopped", None)
    except InspectorError as error:
        ended = Ended(ticket, "failed", str(error))
    except Exception as error:  # one job's fault must not end the others
        traceback.print_exc()
        message = f"An unexpected {type(error).__name__}; the server's log has the details."
        ended = Ended(ticket, "failed", message)
    reporter.stopping.discard(ticket)
    reporter.channel.send(ended)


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
