"""A case whose texts hold `{{column}}` placeholders. There is no other template syntax."""

import re
from collections.abc import Mapping
from typing import Any

from inspector.readers.table import column_key
from inspector.records.case import Case
from inspector.records.settings import Message

# No quotes inside, so that a JSON example such as {{"a": 1}} stays text.
PLACEHOLDER = re.compile(r'\{\{[ \t]*([^{}"\s][^{}"\n]{0,100}?)[ \t]*\}\}')


def placeholders(*cases: Case) -> list[str]:
    texts = (text for case in cases for text in (*case.given_texts, case.prefill))
    return list(dict.fromkeys(name for text in texts for name in PLACEHOLDER.findall(text)))


def cells_in_prompt(case: Case, cells: Mapping[str, str]) -> list[str]:
    used = set(map(column_key, placeholders(case)))
    return [cell for column, cell in cells.items() if column_key(column) in used]


def filled_texts(case: Case, cells: Mapping[str, str]) -> dict[str, Any]:
    """The case's texts for one row. One pass, so a cell is never read as a template."""
    by_key = {column_key(column): cell for column, cell in cells.items()}

    def cell(found: re.Match[str]) -> str:
        return cells[found[1]] if found[1] in cells else by_key[column_key(found[1])]

    return {
        "system": case.system and PLACEHOLDER.sub(cell, case.system),
        "history": [Message(m.role, PLACEHOLDER.sub(cell, m.content)) for m in case.history],
        "prompt": PLACEHOLDER.sub(cell, case.prompt),
        "prefill": PLACEHOLDER.sub(cell, case.prefill),
    }
