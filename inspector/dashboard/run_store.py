"""Runs on disk. A run belongs to its owner, and anyone who has its id can open it."""

import json
import re
import threading
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache

from inspector.core import files
from inspector.core.database import transaction
from inspector.core.errors import InspectorError
from inspector.core.text import one_line
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.verdict import Level
from inspector.records import trace_file
from inspector.records.trace import Record

OPEN_STEPS = 20_000  # traces stay parsed up to this many steps in all
TABLES = """
create table if not exists runs (
    id text primary key, owner text, created text, level text, title text, trace text
);
create index if not exists runs_by_owner on runs (owner);
create table if not exists summaries (id text primary key, summary text);
"""
Deleted = list[tuple[tuple[Any, ...], str | None]]  # each run's row, and its summary


@dataclass(frozen=True)
class SuiteRow:
    """The input that a run was made for."""

    number: int
    expected: tuple[str, ...]  # in sentences
    template: str  # the fingerprint of the suite's case


@dataclass(frozen=True)
class Summary:
    """What tells a run from others, without reading its trace."""

    kept: str  # when
    output: str = ""
    model: str = ""
    engine: str = ""
    origin: str = ""
    row: SuiteRow | None = None


class Listed(NamedTuple):
    id: str
    level: Level
    title: str
    summary: Summary


def short_id(run_id: str) -> str:
    """A run's name on a page. A recorded example has its own name as its id."""
    return run_id[:6] if re.fullmatch("[0-9a-f]+", run_id) else run_id


class RunStore:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.unsaved: dict[str, str] = {}  # run id -> why it is only in memory
        self._in_memory_only: dict[str, Diagnosed] = {}
        self._open: LRUCache[str, Diagnosed] = LRUCache(
            OPEN_STEPS, getsizeof=lambda trace: min(len(trace.steps), OPEN_STEPS)
        )
        self._lock = threading.Lock()

    def add(self, owner: str, trace: Diagnosed, row: SuiteRow | None = None) -> None:
        """Never raises: on a full disk the run stays open, and `unsaved` says why."""
        title = one_line(trace.case.name or trace.case.prompt, 60)
        run = (trace.id, owner, trace.created, trace.verdict.level, title, trace_file.dumps(trace))
        summary = _summary(trace, datetime.now(UTC).isoformat(), row)
        try:
            self.restore([(run, json.dumps(asdict(summary)))])
        except InspectorError as error:
            self.unsaved[trace.id] = str(error)
            self._in_memory_only[trace.id] = trace
        with self._lock:
            self._open[trace.id] = trace

    def get(self, run_id: str, chosen: Collection[str] = ()) -> Diagnosed | None:
        """A run that was made on a server may contact it only if that is among the `chosen`."""
        with self._lock:
            trace = self._open.get(run_id) or self._in_memory_only.get(run_id)
        if trace is None and (rows := self._select("trace from runs where id = ?", run_id)):
            trace = Diagnosed.of(trace_file.loads(rows[0][0]))
        if trace is None:
            return None
        case = trace.case
        if case.endpoint and case.endpoint_offered != (offered := case.endpoint not in chosen):
            trace = replace(trace, case=replace(case, endpoint_offered=offered))
        with self._lock:
            self._open[run_id] = trace
        return trace

    def owns(self, owner: str, run_id: str) -> bool:
        return self._select("owner from runs where id = ?", run_id) == [(owner,)]

    def count(self, owner: str) -> int:
        return sum(count for (count,) in self._select("count(*) from runs where owner = ?", owner))

    def suite_row(self, run_id: str) -> SuiteRow | None:
        rows = self._select("summary from summaries where id = ?", run_id)
        return _read_summary(rows[0][0]).row if rows else None

    def runs(self, owner: str) -> list[Listed]:
        """The newest first."""
        query = """id, level, title, created, summary
            from runs left join summaries using (id) where owner = ? order by runs.rowid desc"""
        listed = [
            Listed(run_id, level, title, _read_summary(text or self._summarise(run_id, created)))
            for run_id, level, title, created, text in self._select(query, owner)
        ]
        return sorted(listed, key=lambda run: run.summary.kept, reverse=True)

    def delete(self, owner: str, run_ids: Iterable[str]) -> Deleted:
        """They leave the disk at once. What it returns lets `restore` bring them back."""
        deleted: Deleted = []
        query = """select runs.*, summary from runs left join summaries using (id)
            where id = ? and owner = ?"""
        with transaction(self.path, TABLES) as database:
            for run_id in run_ids:
                for *run, summary in database.execute(query, (run_id, owner)).fetchall():
                    deleted.append((tuple(run), summary))
                    database.execute("delete from runs where id = ?", (run_id,))
                    database.execute("delete from summaries where id = ?", (run_id,))
        with self._lock:
            for (run_id, *_), _ in deleted:
                self._open.pop(run_id, None)
        return deleted

    def restore(self, deleted: Deleted) -> None:
        with transaction(self.path, TABLES) as database:
            for run, summary in deleted:
                database.execute("insert or ignore into runs values (?, ?, ?, ?, ?, ?)", run)
                database.execute("insert or ignore into summaries values (?, ?)", (run[0], summary))

    def _summarise(self, run_id: str, created: str) -> str:
        """A run that release 0.1.0 stored has no summary until it is first listed."""
        try:
            (text,) = self._select("trace from runs where id = ?", run_id)[0]
            summary = _summary(trace_file.loads(text), created, None)
        except InspectorError:
            summary = Summary(created, origin="damaged")
        text = json.dumps(asdict(summary))
        with transaction(self.path, TABLES) as database:
            database.execute("replace into summaries values (?, ?)", (run_id, text))
        return text

    def _select(self, query: str, key: str) -> list[Any]:
        if not self.path.is_file():  # nothing was ever stored, perhaps because nothing can be
            return []
        with transaction(self.path, TABLES) as database:
            return database.execute(f"select {query}", (key,)).fetchall()


def _summary(trace: Record, kept: str, row: SuiteRow | None) -> Summary:
    origin = "" if trace.origin.kind == "run" else str(trace.origin.kind)
    if trace.origin.parent:
        origin = f"branch of {short_id(trace.origin.parent)} at step {trace.origin.step}"
    elif row:
        origin = f"suite row {row.number}"
    output = one_line(trace.text, 100)
    engine = trace.engine or "no mask"
    return Summary(kept, output, trace.case.short_model_name, engine, origin, row)


def _read_summary(text: str) -> Summary:
    return files.adapter(Summary).validate_json(text)
