"""The runs that a template and its inputs stand for, and the keys that they are stored under."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from inspector.readers.table import Input, Inputs
from inspector.records.case import CASE_KEYS, Case
from inspector.records.settings import CLASS_KEYS, Labels, Serving, keys_of
from inspector.suite.template import cells_in_prompt, filled_texts

NOT_SETTINGS = ("system", "history", "prompt", "prefill", *keys_of(Labels), "rulings")
ADDED_IN_VERSION_2 = (*CLASS_KEYS, "dropped")


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=vars).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Pin:
    """What only the model's process knows, fixed once for all the rows."""

    stamp: str = ""  # a digest of the model's revision, the device and the software
    engine: str | None = None
    refusal: str = ""  # why no row can run


@dataclass(frozen=True)
class Plan:
    template: Case
    inputs: Inputs
    owner: str = ""  # on a shared server, one visitor never gets another's rows
    version: int = 2  # of the case format, whose keys name its rows in the store

    @cached_property
    def settings_key(self) -> str:
        """Of all that the rows' cases share. Its Pin is stored under it."""
        left_out = NOT_SETTINGS + (ADDED_IN_VERSION_2 if self.version == 1 else ())
        left_out += ("endpoint_offered",) if self.template.endpoint else keys_of(Serving)
        settings = {key: getattr(self.template, key) for key in CASE_KEYS if key not in left_out}
        return digest(self.owner, settings)

    def changes(self) -> Iterator[tuple[Input, dict[str, Any] | None]]:
        """What turns the template into each row's case; None for a row that cannot be read."""
        unseeded = self.template.temperature and self.template.seed is None
        seen: Counter[str] = Counter()
        for row in self.inputs.rows:
            if row.problem:
                yield row, None
                continue
            changes = filled_texts(self.template, row.cells)
            # Rows sample independently, and each the same way after a restart or a new prompt.
            if unseeded:
                cells = digest(cells_in_prompt(self.template, row.cells))
                seen[cells] += 1
                changes["seed"] = int(digest(cells, seen[cells]), 16) % 2**31
            yield row, changes

    def key(self, changes: dict[str, Any], pin: Pin) -> str:
        return digest(self.settings_key, changes, pin)

    def keys(self, pin: Pin) -> list[str]:
        """One for each input; empty for one that cannot be read."""
        return [self.key(changes, pin) if changes else "" for _, changes in self.changes()]
