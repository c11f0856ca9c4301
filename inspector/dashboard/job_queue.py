"""The queue. Work belongs to it, not to a page, so a reload or a lost connection costs nothing."""

import dataclasses
import subprocess
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from inspector.api.jobs import Job
from inspector.core import processes
from inspector.core.errors import InspectorError
from inspector.dashboard.messages import Begin, Ended, Ending, Halt, Staged, Wrote
from inspector.dashboard.policy import Policy
from inspector.dashboard.run_store import RunStore
from inspector.dashboard.servers import Servers
from inspector.dashboard.tickets import Ticket, TicketStore
from inspector.records.case import Case

AT_ONCE = 32
AT_ONCE_EACH = 2  # so nobody's backlog is served before another's first job
HELD_RESULTS = 24  # in memory, for each owner


@dataclass(eq=False)
class _Work:
    """A job that has not ended."""

    job: Job[Any]
    ticket: Ticket[Any]
    tries: int = 0
    stopping: bool = False


class Queue:
    def __init__(self, store: RunStore, policy: Policy) -> None:
        self.store, self.policy = store, policy
        self.servers = Servers(store.path)
        self.process: subprocess.Popen[bytes] | None = None
        self._stored = TicketStore(store.path)
        self._channel: processes.Channel | None = None
        self._work: dict[str, _Work] = {}  # oldest first
        self._tickets: dict[str, Ticket[Any]] = {}  # the longest unused first
        self._lock = threading.RLock()
        self._closed = False

    def submit[T](
        self, owner: str, job: Job[T], title: str = "", case: Case | None = None
    ) -> Ticket[T]:
        self.policy.check_job(job)
        if job.makes_a_run:
            self.check_room(owner)
        ticket: Ticket[T] = Ticket(owner, title, case, job.makes_a_run)
        with self._lock:
            waiting = [each for each in self._work.values() if each.ticket.owner == owner]
            others = sum(not each.stopping for each in waiting)
            self.policy.check_count("waiting_jobs", 1 + others)
            self._hold(ticket)
            self._work[ticket.id] = _Work(job, ticket)
            self._admit()
            if title:  # as cut short, until it ends
                self._stored.put(ticket)
        return ticket

    def check_room(self, owner: str) -> None:
        if self.store.count(owner) >= (most := self.policy.stored_runs):
            raise InspectorError(
                f"You have {most:,} stored runs, the limit. Delete some under Runs."
            )

    def get(self, ticket_id: str) -> Ticket[Any] | None:
        if ticket := self._tickets.get(ticket_id) or self._stored.get(ticket_id):
            with self._lock:
                self._hold(ticket)
        return ticket

    def active(self, owner: str) -> list[Ticket[Any]]:
        """The owner's jobs that run or wait, the oldest first."""
        with self._lock:
            tickets = [work.ticket for work in self._work.values()]
        return [each for each in tickets if each.owner == owner and each.title]

    def cut_short(self, owner: str) -> list[Ticket[Any]]:
        """The owner's jobs that a restart ended."""
        tickets = filter(None, map(self.get, self._stored.unfinished(owner)))
        return [each for each in tickets if each.state == "cut"]

    def forget(self, ticket: Ticket[Any]) -> None:
        self._stored.drop(ticket.id)
        with self._lock:
            self._tickets.pop(ticket.id, None)

    def place(self, ticket: Ticket[Any]) -> int:
        """1 for the job that is next; 0 for one that has started."""
        with self._lock:
            waiting = [work.ticket for work in self._in_turn()]
            return waiting.index(ticket) + 1 if ticket in waiting else 0

    def stop(self, ticket: Ticket[Any]) -> None:
        with self._lock:
            if (work := self._work.get(ticket.id)) is None:
                return
            if ticket.state == "queued":
                self._end(work, "stopped")
            else:
                ticket.stage = "Stopping"
                work.stopping = True
                self._send(Halt(ticket.id))

    def close(self) -> None:
        self._closed = True
        if self.process:
            self.process.kill()

    def _hold(self, ticket: Ticket[Any]) -> None:
        self._tickets.pop(ticket.id, None)
        own = (each for each in self._tickets.values() if each.owner == ticket.owner)
        for each in [each for each in own if each.ended.is_set()][:-HELD_RESULTS]:
            del self._tickets[each.id]
        self._tickets[ticket.id] = ticket

    def _running_by_owner(self) -> Counter[str]:
        tickets = (work.ticket for work in self._work.values())
        return Counter(each.owner for each in tickets if each.state == "running")

    def _in_turn(self) -> list[_Work]:
        """The waiting jobs: everyone's first, then everyone's second, and so on."""
        ahead = self._running_by_owner()
        turns = {}
        for work in self._work.values():
            if work.ticket.state == "queued":
                turns[work] = ahead[work.ticket.owner]
                ahead[work.ticket.owner] += 1
        return sorted(turns, key=turns.__getitem__)

    def _admit(self) -> None:
        running = self._running_by_owner()
        each = AT_ONCE_EACH if self.policy.shared else AT_ONCE
        for work in self._in_turn():
            ticket = work.ticket
            if running.total() < AT_ONCE and running[ticket.owner] < each and not self._closed:
                running[ticket.owner] += 1
                ticket.state = "running"
                ticket.tokens = []
                work.tries += 1
                self._send(Begin(ticket.id, work.job, dict(self.servers.keys)))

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
                if (work := self._work.get(message.ticket)) is None:
                    continue
                match message:
                    case Wrote(_, piece, blocked):
                        work.ticket.tokens.append((piece, blocked))
                    case Staged(_, text, fraction):
                        work.ticket.stage, work.ticket.fraction = text, fraction
                    case Ended(_, state, result):
                        self._finish(work, state, result)
        self._after_death()

    def _finish(self, work: _Work, state: Ending, result: Any) -> None:
        ticket = work.ticket
        if state == "failed":
            ticket.error = result
        elif state == "done" and ticket.makes_a_run:
            try:
                self.store.add(ticket.owner, dataclasses.replace(result, id=ticket.id))
            except Exception as error:  # the listener must live on
                state, ticket.error = "failed", f"The run could not be read: {error!r}"
        else:
            ticket.result = result
        with self._lock:
            self._end(work, state)
            self._admit()

    def _end(self, work: _Work, state: Ending) -> None:
        ticket = work.ticket
        ticket.state, ticket.tokens = state, []
        if ticket.title:
            self._stored.put(ticket)
        del self._work[ticket.id]
        ticket.ended.set()

    def _after_death(self) -> None:
        """What was running starts again, once."""
        assert self.process
        self.process.wait()
        with self._lock:
            self._channel = None
            running = [work for work in self._work.values() if work.ticket.state == "running"]
            for work in running:
                if work.stopping:
                    self._end(work, "stopped")
                elif work.tries < 2 or self._closed:
                    work.ticket.state = "queued"
                    work.ticket.stage = "The model's process died, and is starting again"
                else:
                    work.ticket.error = (
                        "The model's process died twice on this run, most likely out of memory."
                    )
                    self._end(work, "failed")
            self._admit()
