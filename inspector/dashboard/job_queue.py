"""The queue. Work belongs to it, not to a page, so a reload or a lost connection costs nothing."""

import dataclasses
import secrets
import subprocess
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from inspector.api.jobs import Job
from inspector.core import processes
from inspector.core.errors import InspectorError
from inspector.dashboard.messages import Begin, Ended, Ending, Halt, Staged, Wrote
from inspector.dashboard.policy import Policy
from inspector.dashboard.run_store import RunStore

T = TypeVar("T")
AT_ONCE = 32
AT_ONCE_EACH = 2  # so nobody's backlog is served before another's first job
KEPT_RESULTS = 24  # for each owner


@dataclass(eq=False)
class Ticket(Generic[T]):
    """A job in the queue. One that makes a run has it stored under the ticket's id."""

    owner: str
    key: str  # what a page asks for it by
    job: Job[T]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    state: Literal["queued", "running"] | Ending = "queued"
    stage: str = "Starting the model's process"
    fraction: float | None = None
    tokens: list[tuple[bytes, float]] = field(default_factory=list)
    result: Any = None  # for a failed job, the message; for a stored run, its id
    tries: int = 0
    stopping: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class Queue:
    def __init__(self, store: RunStore, policy: Policy) -> None:
        self.store, self.policy = store, policy
        self.process: subprocess.Popen[bytes] | None = None
        self._channel: processes.Channel | None = None
        self._tickets: dict[str, Ticket[Any]] = {}  # oldest first
        self._lock = threading.RLock()
        self._closed = False

    def submit(self, owner: str, job: Job[T], key: str | None = None) -> Ticket[T]:
        """It takes the place of the owner's job with `key`."""
        self.policy.check_job(job)
        if job.makes_a_run:
            self.check_room(owner)
        with self._lock:
            if key and (old := self.find(owner, key)):
                self.stop(old)
                old.key = ""
            own = [each for each in self._tickets.values() if each.owner == owner]
            ended = [each for each in own if each.ended.is_set()]
            self.policy.check_count("waiting_jobs", 1 + len(own) - len(ended))
            for each in ended[:-KEPT_RESULTS]:
                del self._tickets[each.id]
            ticket = Ticket(owner, key or "", job)
            self._tickets[ticket.id] = ticket
            self._admit()
        return ticket

    def check_room(self, owner: str) -> None:
        if len(self.store.runs(owner)) >= (most := self.policy.stored_runs):
            raise InspectorError(
                f"You have {most:,} stored runs, the limit. Delete some under Runs."
            )

    def get(self, ticket_id: str) -> Ticket[Any] | None:
        return self._tickets.get(ticket_id)

    def find(self, owner: str, key: str) -> Ticket[Any] | None:
        with self._lock:
            for ticket in self._tickets.values():
                if ticket.owner == owner and ticket.key == key:
                    return ticket
        return None

    def place(self, ticket: Ticket[Any]) -> int:
        """1 for the job that is next; 0 for one that has started."""
        with self._lock:
            waiting = self._in_turn()
            return waiting.index(ticket) + 1 if ticket in waiting else 0

    def stop(self, ticket: Ticket[Any]) -> None:
        with self._lock:
            if ticket.state == "queued":
                self._end(ticket, "stopped", None)
            elif ticket.state == "running":
                ticket.stage = "Stopping"
                ticket.stopping = True
                self._send(Halt(ticket.id))

    def close(self) -> None:
        self._closed = True
        if self.process:
            self.process.kill()

    def _running_by_owner(self) -> Counter[str]:
        return Counter(each.owner for each in self._tickets.values() if each.state == "running")

    def _in_turn(self) -> list[Ticket[Any]]:
        """The waiting jobs: everyone's first, then everyone's second, and so on."""
        ahead = self._running_by_owner()
        turns = {}
        for ticket in self._tickets.values():
            if ticket.state == "queued":
                turns[ticket] = ahead[ticket.owner]
                ahead[ticket.owner] += 1
        return sorted(turns, key=turns.__getitem__)

    def _admit(self) -> None:
        running = self._running_by_owner()
        each = AT_ONCE_EACH if self.policy.shared else AT_ONCE
        for ticket in self._in_turn():
            if running.total() < AT_ONCE and running[ticket.owner] < each and not self._closed:
                running[ticket.owner] += 1
                ticket.state = "running"
                ticket.tries += 1
                ticket.tokens = []
                self._send(Begin(ticket.id, ticket.job))

    def _send(self, message: Begin | Halt) -> None:
        if self._channel is None:
            self.process, self._channel = processes.start("inspector.dashboard.model_process")
            threading.Thread(target=self._listen, args=(self._channel,), daemon=True).start()
        with suppress(OSError):  # it has died, and the listener is about to notice
            self._channel.send(message)

    def _listen(self, channel: processes.Channel) -> None:
        with suppress(EOFError):
            while True:
                message = channel.receive()
                if (ticket := self._tickets.get(message.ticket)) is None:
                    continue
                match message:
                    case Wrote(_, piece, blocked):
                        ticket.tokens.append((piece, blocked))
                    case Staged(_, text, fraction):
                        ticket.stage, ticket.fraction = text, fraction
                    case Ended(_, state, result):
                        self._finish(ticket, state, result)
        self._after_death()

    def _finish(self, ticket: Ticket[Any], state: Ending, result: Any) -> None:
        if state == "done" and ticket.job.makes_a_run:
            try:
                self.store.add(ticket.owner, dataclasses.replace(result, id=ticket.id))
                result = ticket.id  # the store holds it from here on
            except Exception as error:  # the listener must live on
                state, result = "failed", f"The run could not be read: {error!r}"
        with self._lock:
            self._end(ticket, state, result)
            self._admit()

    def _end(self, ticket: Ticket[Any], state: Ending, result: Any) -> None:
        ticket.state, ticket.result, ticket.tokens = state, result, []
        ticket.ended.set()

    def _after_death(self) -> None:
        """What was running starts again, once."""
        assert self.process
        self.process.wait()
        with self._lock:
            self._channel = None
            for ticket in self._tickets.values():
                if ticket.state == "running" and ticket.stopping:
                    self._end(ticket, "stopped", None)
                elif ticket.state == "running" and ticket.tries < 2:
                    ticket.state = "queued"
                    ticket.stage = "The model's process died, and is starting again"
                elif ticket.state == "running":
                    message = (
                        "The model's process died twice on this run, most likely out of memory."
                    )
                    self._end(ticket, "failed", message)
            self._admit()
