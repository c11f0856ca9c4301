"""Suite rows on disk. Each is committed as it ends, so a kill loses only the rows in flight."""

import json
import time
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from inspector.core.database import transaction
from inspector.core.errors import InspectorError
from inspector.core.home import data_folder
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records import trace_file

MAX_BYTES = 1_000_000_000
SPARED_SECONDS = 6 * 3600  # what was used this lately is never pruned: its suite may still run
# `entries` is kept narrow, since a suite touches all of its own on every run.
TABLES = """
pragma foreign_keys = on;
create table if not exists entries (key text primary key, used real, size integer);
create table if not exists contents (
    key text primary key references entries on delete cascade, summary text, body blob
);
"""


class RowStore:
    """A key has a small JSON summary, a large body, or both. A finished row has both."""

    def __init__(self) -> None:
        self.path = data_folder() / "suites.sqlite"

    def put(self, key: str, summary: Any = None, body: bytes | None = None) -> None:
        text = json.dumps(summary)
        packed = None if body is None else zlib.compress(body)
        with transaction(self.path, TABLES) as database:
            size = len(text) + len(packed or b"")
            database.execute("replace into entries values (?, ?, ?)", (key, time.time(), size))
            database.execute("replace into contents values (?, ?, ?)", (key, text, packed))

    def summaries(self, keys: Iterable[str]) -> Iterator[Any]:
        """None for a key that is not there."""
        with transaction(self.path, TABLES) as database:
            for key in keys:
                found = database.execute("select summary from contents where key = ?", (key,))
                row = found.fetchone()
                yield json.loads(row[0]) if row else None

    def body(self, key: str) -> bytes | None:
        with transaction(self.path, TABLES) as database:
            row = database.execute("select body from contents where key = ?", (key,)).fetchone()
        return zlib.decompress(row[0]) if row and row[0] else None

    def trace(self, key: str) -> Diagnosed:
        if (body := self.body(key)) is None:
            raise InspectorError("This row's trace is not stored any more. Run the suite again.")
        return Diagnosed.of(trace_file.loads(body.decode()))

    def claim(self, keys: Iterable[str]) -> set[str]:
        """Mark these as in use, and say which of them are finished."""
        finished = set()
        now = time.time()
        # A row that the validator gave up on, or that lacked the entailment model, is tried again.
        query = """select 1 from contents
            where key = ? and length(body) and json_extract(summary, '$.valid') is not null
            and not exists (
                select 1 from json_each(summary, '$.findings')
                where json_extract(value, '$.unjudged')
            )"""
        with transaction(self.path, TABLES) as database:
            for key in keys:
                database.execute("update entries set used = ? where key = ?", (now, key))
                if database.execute(query, (key,)).fetchone():
                    finished.add(key)
        return finished

    def prune(self) -> None:
        """Drop the longest unused until the rest fit. SQLite then reuses their pages."""
        with transaction(self.path, TABLES) as database:
            database.execute(
                """delete from entries where used < ? and key in (
                    select key from (
                        select key, sum(size) over (order by used desc, key) as held from entries
                    ) where held > ?
                )""",
                (time.time() - SPARED_SECONDS, MAX_BYTES),
            )
