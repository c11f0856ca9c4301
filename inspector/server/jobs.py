"""The queue. Work belongs to it, not to a page, so a reload or a lost connection costs nothing."""

import dataclasses
import secrets
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from inspector import processes
from inspector.errors import InspectorError
from inspector.server.policy import Policy
from inspector.server.store import Store
from inspector.trace import Trace

AT_ONCE = 32
AT_ONCE_EACH = 2  # so nobody's backlog is served before another's first job
KEPT_RESULTS = 24  # for each owner
STORED = ("run", "branch", "replay")  # their traces are kept as runs, under the job's id


@dataclass(eq=False)
class Job:
    owner: str
    key: str  # what a page asks for it by
    name: str
    arguments: tuple[Any, ...]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    state: Literal["queued", "running", "done", "failed", "stopped"] = "queued"
    stage: str = "Starting the model's process"
    fraction: float | None = None
    tokens: list[tuple[bytes, float]] = field(default_factory=list)
    result: Any = None  # for a failed job, the message
    tries: int = 0
    stopping: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class Queue:
    def __init__(self, store: Store, policy: Policy) -> None:
        self.store, self.policy = store, policy
        self.process: Any = None
        self._channel: processes.Channel | None = None
        self._jobs: dict[str, Job] = {}  # oldest first
        self._lock = threading.RLock()
        self._closed = False

    def submit(self, owner: str, name: str, *arguments: Any, key: str | None = None) -> Job:
        """Ask for one of `decoding.jobs.JOBS`. It takes the place of the owner's job with `key`."""
        self.policy.check_job(arguments)
        if name in STORED:
            self.check_room(owner)
        with self._lock:
            if key and (old := self.find(owner, key)):
                self.stop(old)
                old.key = ""
            own = [job for job in self._jobs.values() if job.owner == owner]
            self.policy.check_count("waiting_jobs", 1 + sum(not job.ended.is_set() for job in own))
            for job in [job for job in own if job.ended.is_set()][:-KEPT_RESULTS]:
                del self._jobs[job.id]
            job = Job(owner, key or "", name, arguments)
            self._jobs[job.id] = job
            self._admit()
        return job

    def check_room(self, owner: str) -> None:
        if len(self.store.runs(owner)) >= (most := self.policy.stored_runs):
            raise InspectorError(
                f"You have {most:,} stored runs, the limit. Delete some under Runs."
            )

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def find(self, owner: str, key: str) -> Job | None:
        with self._lock:
            return next((j for j in self._jobs.values() if (j.owner, j.key) == (owner, key)), None)

    def place(self, job: Job) -> int:
        """1 for the job that is next; 0 for one that has started."""
        with self._lock:
            waiting = self._in_turn()
            return waiting.index(job) + 1 if job in waiting else 0

    def stop(self, job: Job) -> None:
        with self._lock:
            if job.state == "queued":
                self._end(job, "stopped", None)
            elif job.state == "running":
                job.stage, job.stopping = "Stopping", True
                self._send("stop", job.id, None)

    def close(self) -> None:
        self._closed = True
        if self.process:
            self.process.kill()

    def _in_turn(self) -> list[Job]:
        """The waiting jobs: everyone's first, then everyone's second, and so on."""
        ahead = Counter(job.owner for job in self._jobs.values() if job.state == "running")
        turns = {}
        for job in self._jobs.values():
            if job.state == "queued":
                turns[job] = ahead[job.owner]
                ahead[job.owner] += 1
        return sorted(turns, key=turns.__getitem__)

    def _admit(self) -> None:
        running = Counter(job.owner for job in self._jobs.values() if job.state == "running")
        each = AT_ONCE_EACH if self.policy.shared else AT_ONCE
        for job in self._in_turn():
            if running.total() < AT_ONCE and running[job.owner] < each and not self._closed:
                running[job.owner] += 1
                job.state, job.tries, job.tokens = "running", job.tries + 1, []
                self._send("start", job.id, (job.name, job.arguments))

    def _send(self, *message: Any) -> None:
        if self._channel is None:
            self.process, self._channel = processes.start("inspector.server.model_process")
            threading.Thread(target=self._listen, args=(self._channel,), daemon=True).start()
        with suppress(OSError):  # it has died, and the listener is about to notice
            self._channel.send(message)

    def _listen(self, channel: processes.Channel) -> None:
        with suppress(EOFError):
            while True:
                kind, job_id, content = channel.receive()
                if (job := self._jobs.get(job_id)) is None:
                    continue
                if kind == "token":
                    job.tokens.append(content)
                elif kind == "stage":
                    job.stage, job.fraction = content
                else:
                    self._finish(job, kind, content)
        self._after_death()

    def _finish(self, job: Job, state: Any, result: Any) -> None:
        if isinstance(result, Trace) and job.name in STORED:
            try:
                self.store.add(job.owner, dataclasses.replace(result, id=job.id))
                result = job.id  # the store holds it from here on
            except Exception as error:  # the listener must live on
                state, result = "failed", f"The run could not be read: {error!r}"
        with self._lock:
            self._end(job, state, result)
            self._admit()

    def _end(self, job: Job, state: Any, result: Any) -> None:
        job.state, job.result, job.tokens = state, result, []
        job.ended.set()

    def _after_death(self) -> None:
        """What was running starts again, once."""
        self.process.wait()
        with self._lock:
            self._channel = None
            for job in self._jobs.values():
                if job.state == "running" and job.stopping:
                    self._end(job, "stopped", None)
                elif job.state == "running" and job.tries < 2:
                    job.state, job.stage = (
                        "queued",
                        "The model's process died, and is starting again",
                    )
                elif job.state == "running":
                    message = (
                        "The model's process died twice on this run, most likely out of memory."
                    )
                    self._end(job, "failed", message)
            self._admit()
