"""Runs and drafts on disk. A run belongs to its owner, and anyone who has its id can open it."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache

from inspector.core.database import transaction
from inspector.core.errors import InspectorError
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.verdict import Level
from inspector.records import trace_file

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
    level: Level
    title: str


class RunStore:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.unsaved: dict[str, str] = {}  # run id -> why it is only in memory
        self._in_memory_only: dict[str, Diagnosed] = {}
        self._open: LRUCache[str, Diagnosed] = LRUCache(
            OPEN_STEPS, getsizeof=lambda trace: min(len(trace.steps), OPEN_STEPS)
        )
        self._lock = threading.Lock()

    def add(self, owner: str, trace: Diagnosed) -> None:
        """Never raises: on a full disk the run stays open, and `unsaved` says why."""
        title = " ".join((trace.case.name or trace.case.prompt).split())[:60]
        row = (trace.id, owner, trace.created, trace.verdict.level, title, trace_file.dumps(trace))
        try:
            with transaction(self.path, TABLES) as database:
                database.execute("insert or ignore into runs values (?, ?, ?, ?, ?, ?)", row)
        except InspectorError as error:
            self.unsaved[trace.id] = str(error)
            self._in_memory_only[trace.id] = trace
        with self._lock:
            self._open[trace.id] = trace

    def get(self, run_id: str) -> Diagnosed | None:
        with self._lock:
            trace = self._open.get(run_id) or self._in_memory_only.get(run_id)
        if trace is None and (rows := self._select("trace from runs where id = ?", run_id)):
            trace = Diagnosed.of(trace_file.loads(rows[0][0]))
            with self._lock:
                self._open[run_id] = trace
        return trace

    def runs(self, owner: str) -> list[Listed]:
        """The newest first."""
        query = "id, created, level, title from runs where owner = ? order by rowid desc"
        return [Listed(*row) for row in self._select(query, owner)]

    def delete(self, owner: str, run_id: str) -> None:
        with transaction(self.path, TABLES) as database:
            query = "delete from runs where id = ? and owner = ?"
            if database.execute(query, (run_id, owner)).rowcount:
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
