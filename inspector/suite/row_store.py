"""Suite rows on disk. Each is committed as it ends, so a kill loses only the rows in flight."""

import json
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from inspector.core import files
from inspector.core.database import transaction
from inspector.core.errors import InspectorError
from inspector.core.home import data_folder
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records import trace_file
from inspector.suite.plan import Pin
from inspector.suite.row import Row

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
    """A key has a small JSON summary, a large body, or both. A finished row has both.

    What is damaged counts as not there, so its row runs again.
    """

    def __init__(self) -> None:
        self.path = data_folder() / "suites.sqlite"

    def put(self, key: str, summary: Any = None, body: bytes | None = None) -> None:
        text = json.dumps(summary)
        packed = None if body is None else zlib.compress(body)
        with transaction(self.path, TABLES) as database:
            size = len(text) + len(packed or b"")
            database.execute("replace into entries values (?, ?, ?)", (key, time.time(), size))
            database.execute("replace into contents values (?, ?, ?)", (key, text, packed))

    def rows(self, keys: Iterable[str]) -> Iterator[Row | None]:
        """Without their numbers and inputs. None for a key that is not there."""
        for key, summary in self._contents("summary", keys):
            yield _record(Row, summary, number=0, inputs={}, key=key)

    def pins(self, keys: Iterable[str]) -> Iterator[Pin | None]:
        return (_record(Pin, summary) for _, summary in self._contents("summary", keys))

    def body(self, key: str) -> bytes | None:
        ((_, packed),) = self._contents("body", [key])
        return _unpacked(packed)

    def _contents(self, column: str, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        query = f"select cast({column} as blob) from contents where key = ?"
        with transaction(self.path, TABLES) as database:
            for key in keys:
                found = database.execute(query, (key,)).fetchone()
                yield key, (found and found[0]) or b""

    def trace(self, key: str) -> Diagnosed:
        if (body := self.body(key)) is None:
            raise InspectorError("This row's trace is not stored any more. Run the suite again.")
        return Diagnosed.of(trace_file.loads(body.decode()))

    def claim(self, keys: Sequence[str]) -> set[str]:
        """Mark these as in use, and say which of them are finished."""
        with transaction(self.path, TABLES) as database:
            used = ((time.time(), key) for key in keys)
            database.executemany("update entries set used = ? where key = ?", used)
        # A row that the validator gave up on, or that lacked the entailment model, is tried again.
        judged = [
            row.key for row in self.rows(keys) if row and row.valid is not None and not row.unjudged
        ]
        return {key for key, packed in self._contents("body", judged) if _unpacked(packed)}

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


def _record[T](kind: type[T], summary: bytes, **more: Any) -> T | None:
    try:
        return files.build(kind, json.loads(summary) | more)
    except InspectorError, ValueError, TypeError:
        return None


def _unpacked(packed: bytes) -> bytes | None:
    try:
        return zlib.decompress(packed)
    except zlib.error:
        return None
