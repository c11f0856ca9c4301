"""What the queue and the model's process tell each other. Each names a ticket by its id."""

from typing import Any, Literal, NamedTuple

from inspector.api.jobs import Job

Ending = Literal["done", "failed", "stopped"]


class Begin(NamedTuple):
    ticket: str
    job: Job[Any]
    keys: dict[str, str]  # of servers, by address


class Halt(NamedTuple):
    ticket: str


class Staged(NamedTuple):
    ticket: str
    text: str
    fraction: float | None


class Wrote(NamedTuple):
    ticket: str
    piece: bytes
    blocked: float


class Ended(NamedTuple):
    ticket: str
    state: Ending
    result: Any  # for a failed job, the message
