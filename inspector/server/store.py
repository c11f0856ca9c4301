"""Runs and drafts on disk. A run belongs to its owner, and anyone who has its id can open it."""

import json
import threading
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from inspector import trace_file
from inspector.database import transaction
from inspector.errors import InspectorError
from inspector.trace import Trace

OPEN_STEPS = 20_000  # traces stay parsed up to this many steps in all
TABLES = """
create table if not exists runs (
    id text primary key, owner text, created text, level text, title text, trace text
);
create index if not exists runs_by_owner on runs (owner);
create table if not exists drafts (owner text primary key, draft text);
"""


class Listed(NamedTuple):
    id: str
    created: str
    level: str
    title: str


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.unsaved: dict[str, str] = {}  # run id -> why it is only in memory
        self._open: OrderedDict[str, Trace] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, owner: str, trace: Trace) -> None:
        """Never raises: on a full disk the run stays open, and `unsaved` says why."""
        title = " ".join((trace.case.name or trace.case.prompt).split())[:60]
        row = (trace.id, owner, trace.created, trace.verdict.level, title, trace_file.dumps(trace))
        try:
            with transaction(self.path, TABLES) as database:
                database.execute("insert or ignore into runs values (?, ?, ?, ?, ?, ?)", row)
        except InspectorError as error:
            self.unsaved[trace.id] = str(error)
        self._hold(trace)

    def get(self, run_id: str) -> Trace | None:
        if (trace := self._open.get(run_id)) is None:
            if not (rows := self._select("trace from runs where id = ?", run_id)):
                return None
            trace = trace_file.loads(rows[0][0])
        return self._hold(trace)

    def runs(self, owner: str) -> list[Listed]:
        """The newest first."""
        query = "id, created, level, title from runs where owner = ? order by rowid desc"
        return [Listed(*row) for row in self._select(query, owner)]

    def delete(self, owner: str, run_id: str) -> None:
        with transaction(self.path, TABLES) as database:
            if database.execute(
                "delete from runs where id = ? and owner = ?", (run_id, owner)
            ).rowcount:
                with self._lock:
                    self._open.pop(run_id, None)

    def draft(self, owner: str) -> dict[str, Any] | None:
        rows = self._select("draft from drafts where owner = ?", owner)
        return json.loads(rows[0][0]) if rows else None

    def update_draft(self, owner: str, changes: dict[str, Any]) -> None:
        """Only what changed, so that two tabs do not undo each other."""
        # If this fails, the page still holds it.
        with suppress(InspectorError), transaction(self.path, TABLES) as database:
            database.execute("begin immediate")
            row = database.execute("select draft from drafts where owner = ?", (owner,)).fetchone()
            draft = (json.loads(row[0]) if row else {}) | changes
            database.execute("replace into drafts values (?, ?)", (owner, json.dumps(draft)))

    def _select(self, query: str, key: str) -> list[Any]:
        if not self.path.is_file():  # nothing was ever stored, perhaps because nothing can be
            return []
        with transaction(self.path, TABLES) as database:
            return database.execute(f"select {query}", (key,)).fetchall()

    def _hold(self, trace: Trace) -> Trace:
        with self._lock:
            self._open[trace.id] = trace
            self._open.move_to_end(trace.id)
            held = sum(len(each.steps) for each in self._open.values())
            for run_id in list(self._open)[:-1]:
                if held > OPEN_STEPS and run_id not in self.unsaved:
                    held -= len(self._open.pop(run_id).steps)
        return trace
