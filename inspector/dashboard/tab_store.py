"""Each tab's draft on disk.

A page that loads gets a new id and a copy of a draft, so that a duplicated tab never shares one.
"""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from inspector.core.database import transaction
from inspector.core.errors import InspectorError

KEPT_TABS = 50  # of each owner
KEPT_PASSED_ON = 10  # those that a later load took over; one may still be open, as a duplicate
TABLES = """
create table if not exists tabs (
    id text primary key, owner text, changed real, passed_on integer, history text, draft text
);
create index if not exists tabs_by_owner on tabs (owner);
create table if not exists drafts (owner text primary key, draft text);
"""


class Saved(NamedTuple):
    values: dict[str, Any]
    history: dict[str, Any] | None


class TabStore:
    """Nothing here raises: if the disk fails, the page still holds its draft."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def get(self, owner: str, tab: str) -> Saved | None:
        return self._read("draft, history from tabs where owner = ? and id = ?", owner, tab)

    def latest(self, owner: str) -> Saved | None:
        """The one changed last. Release 0.1.0 kept one for each owner, in `drafts`."""
        return self._read(
            "draft, history from tabs where owner = ? order by changed desc", owner
        ) or self._read("draft, 'null' from drafts where owner = ?", owner)

    def save(self, owner: str, tab: str, saved: Saved) -> None:
        row = (tab, owner, time.time(), json.dumps(saved.history), json.dumps(saved.values))
        with suppress(InspectorError), transaction(self.path, TABLES) as database:
            database.execute("replace into tabs values (?, ?, ?, 0, ?, ?)", row)
            for passed_on, kept in enumerate((KEPT_TABS, KEPT_PASSED_ON)):
                database.execute(
                    """delete from tabs where id in (
                        select id from tabs where owner = ? and passed_on = ?
                        order by changed desc limit -1 offset ?
                    )""",
                    (owner, passed_on, kept),
                )

    def pass_on(self, owner: str, tab: str) -> None:
        with suppress(InspectorError), transaction(self.path, TABLES) as database:
            query = "update tabs set passed_on = 1 where owner = ? and id = ?"
            database.execute(query, (owner, tab))

    def _read(self, query: str, *keys: str) -> Saved | None:
        with suppress(InspectorError, ValueError), transaction(self.path, TABLES) as database:
            if row := database.execute(f"select {query} limit 1", keys).fetchone():
                return Saved(*map(json.loads, row))
        return None
