"""The servers that the user has chosen, and their keys. No other address is ever contacted."""

import json
import os
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from inspector.core.addresses import KEY_VARIABLE, server_address
from inspector.core.database import transaction
from inspector.core.errors import InspectorError
from inspector.core.tasks import drive
from inspector.models.remote.detection import detect
from inspector.models.remote.http import use_keys
from inspector.models.remote.server import plain_name

TABLES = "create table if not exists servers (address text primary key, about text);"


class Chosen(NamedTuple):
    """A server, as it was at the last connection."""

    address: str
    title: str  # its kind and version
    models: list[str]
    routes: list[str]
    had_key: bool = False  # from the password box

    def listed(self, name: str | None) -> str | None:
        """Its own spelling of a model's name, if it lists that model."""
        spelled = (each for each in self.models if name and plain_name(each) == plain_name(name))
        return name if name in self.models else next(spelled, None)


class Servers:
    """A choice outlives a restart, unless the disk fails. A key never leaves memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.keys: dict[str, str] = {}  # by address
        self._connecting = threading.Lock()

    @cached_property
    def chosen(self) -> dict[str, Chosen]:
        """By address, the latest last."""
        with suppress(InspectorError, ValueError), transaction(self.path, TABLES) as database:
            rows = database.execute("select address, about from servers order by rowid")
            return {address: Chosen(*json.loads(about)) for address, about in rows}
        return {}

    def connect(self, typed: str, key: str = "") -> Chosen:
        """With no key, the one that it already has is used. A failure changes nothing."""
        address = server_address(typed)
        key = key.strip() or self.keys.get(address, "")
        with self._connecting:
            use_keys({address: key})
            server = drive(detect(address))
        routes = [each.path for each in server.routes]
        found = Chosen(address, server.title, list(server.models), routes, bool(key))
        if key:
            self.keys[address] = key
        self.chosen = self._without(address) | {address: found}
        self._write("replace into servers values (?, ?)", address, json.dumps(found))
        return found

    def has_lost_key(self, server: Chosen) -> bool:
        """After a restart, unless the environment has one in its place."""
        is_held = server.address in self.keys or os.environ.get(KEY_VARIABLE)
        return server.had_key and not is_held

    def forget(self, address: str) -> None:
        self.keys.pop(address, None)
        self.chosen = self._without(address)
        self._write("delete from servers where address = ?", address)

    def _without(self, address: str) -> dict[str, Chosen]:
        """A copy, since another tab may be reading."""
        return {other: server for other, server in self.chosen.items() if other != address}

    def _write(self, query: str, *values: str) -> None:
        with suppress(InspectorError), transaction(self.path, TABLES) as database:
            database.execute(query, values)
