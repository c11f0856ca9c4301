"""A job's ticket, and the store that keeps it, with its result, across a restart."""

import json
import secrets
import threading
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter

from inspector.api.jobs import Tried
from inspector.core.database import transaction
from inspector.core.errors import InspectorError
from inspector.dashboard.messages import Ending
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.engines.choosing import EngineFailed, NoEngine
from inspector.records import trace_file
from inspector.records.answers import TextCheck
from inspector.records.case import Case
from inspector.records.trace import Attempt, Record

State = Literal["queued", "running", "cut"] | Ending  # cut: the server ended before the job did
KEPT_TICKETS = 200  # of each owner
KEPT_BYTES = 200_000_000
TABLES = """
create table if not exists tickets (
    id text primary key, owner text, started real, size integer, state text, about text,
    result blob
);
create index if not exists tickets_by_owner on tickets (owner);
"""


@dataclass(eq=False)
class Ticket[T]:
    """One with a title is the user's own doing: it is listed while it runs, and stored."""

    owner: str
    title: str = ""
    case: Case | None = None  # what it was started for
    makes_a_run: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    started: float = field(default_factory=time.time)
    state: State = "queued"
    stage: str = "Starting the model's process"
    fraction: float | None = None
    tokens: list[tuple[bytes, float]] = field(default_factory=list)
    result: T | None = None  # but a run is in the run store, under this ticket's id
    error: str = ""
    ended: threading.Event = field(default_factory=threading.Event)


class TicketStore:
    """Nothing here raises: if the disk fails, the queue still holds the latest results."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def put(self, ticket: Ticket[Any]) -> None:
        case = ticket.case and ticket.case.to_stored()
        about = json.dumps([ticket.title, case, ticket.makes_a_run])
        result = zlib.compress(json.dumps([ticket.error, _plain(ticket.result)]).encode(), 1)
        state = "cut" if ticket.state in ("queued", "running") else ticket.state
        size = len(about) + len(result)
        row = (ticket.id, ticket.owner, ticket.started, size, state, about, result)
        with suppress(InspectorError), transaction(self.path, TABLES) as database:
            database.execute("replace into tickets values (?, ?, ?, ?, ?, ?, ?)", row)
            database.execute(
                """delete from tickets where id in (
                    select id from (
                        select id, count() over newer as place, sum(size) over newer - size as held
                        from tickets where owner = ? window newer as (order by started desc)
                    ) where place > ? or held > ?
                )""",
                (ticket.owner, KEPT_TICKETS, KEPT_BYTES),
            )

    def drop(self, ticket_id: str) -> None:
        with suppress(InspectorError), transaction(self.path, TABLES) as database:
            database.execute("delete from tickets where id = ?", (ticket_id,))

    def get(self, ticket_id: str) -> Ticket[Any] | None:
        columns = "owner, started, state, about, result"
        for owner, started, state, about, result in self._select(columns, "id", ticket_id):
            ticket: Ticket[Any] = Ticket(owner, id=ticket_id, started=started, state=state)
            try:
                ticket.title, case, ticket.makes_a_run = json.loads(about)
                ticket.case = case and Case.from_stored(case)
                ticket.error, plain = json.loads(zlib.decompress(result))
                ticket.result = _result(plain)
            except InspectorError, ValueError, zlib.error:
                ticket.state, ticket.error = "failed", "The stored result is damaged. Run it again."
            ticket.ended.set()
            return ticket
        return None

    def unfinished(self, owner: str) -> list[str]:
        rows = self._select("id, state", "owner", owner)
        return [ticket_id for ticket_id, state in rows if state == "cut"]

    def _select(self, columns: str, key: str, value: str) -> list[Any]:
        query = f"select {columns} from tickets where {key} = ? order by started"
        with suppress(InspectorError), transaction(self.path, TABLES) as database:
            return database.execute(query, (value,)).fetchall()
        return []


@cache
def _json_of(kind: Any) -> TypeAdapter[Any]:
    """A token's bytes need not be text. Only a container takes these settings."""
    settings = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    return TypeAdapter(list[kind], config=settings)


def _plain(result: Any) -> list[Any]:
    """What a page cannot have again for the asking. A suite's rows have a store of their own."""
    match result:
        case Record():
            return ["trace", trace_file.dumps(result)]
        case NoEngine(args=(attempts, others_exist)):
            return ["no engine", _json_of(Attempt).dump_json(list(attempts)).decode(), others_exist]
        case EngineFailed():
            return ["engine failed", result.engine, result.reason]
        case InspectorError():
            return ["error", str(result)]
        case TextCheck():
            return ["check", _json_of(TextCheck).dump_json([result]).decode()]
        case Tried(after, original_holds):
            return ["tried", _plain(after), original_holds]
        case Mapping():
            return ["named", {name: _plain(each) for name, each in result.items()}]
        case list():
            return ["listed", [_plain(each) for each in result]]
    return []


def _result(plain: list[Any]) -> Any:
    match plain:
        case ["trace", text]:
            return Diagnosed.of(trace_file.loads(text))
        case ["no engine", attempts, others_exist]:
            return NoEngine(_json_of(Attempt).validate_json(attempts), others_exist)
        case ["engine failed", engine, reason]:
            return EngineFailed(engine, reason)
        case ["error", message]:
            return InspectorError(message)
        case ["check", text]:
            return _json_of(TextCheck).validate_json(text)[0]
        case ["tried", after, original_holds]:
            return Tried(_result(after), original_holds)
        case ["named", named]:
            return {name: _result(each) for name, each in named.items()}
        case ["listed", listed]:
            return [_result(each) for each in listed]
    return None
