"""One transaction on a SQLite file, with errors that a user can act on."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from inspector.core.errors import InspectorError


@contextmanager
def transaction(path: Path, tables: str) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=20)) as database, database:
            database.executescript(tables)
            yield database
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InspectorError(
            f"Nothing can be kept in {path.name}: {cause}. Free some space, move that file away, "
            "or set LOGIT_INSPECTOR_HOME to a folder that can be written."
        ) from error
