"""A case whose texts hold `{{column}}` placeholders. There is no other template syntax."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from inspector.readers.header import column_key
from inspector.readers.table import Inputs
from inspector.records.case import Case
from inspector.records.settings import Message

# No quotes inside, so that a JSON example such as {{"a": 1}} stays text.
PLACEHOLDER = re.compile(r'\{\{[ \t]*([^{}"\s][^{}"\n]{0,100}?)[ \t]*\}\}')
LISTED_ROWS = 8
# A cell goes into the prompt as it is, though these are hard to see in a spreadsheet.
ODDITIES: dict[str, Callable[[str], bool]] = {
    "an empty cell": lambda cell: not cell.strip(),
    "a cell with spaces around it": lambda cell: cell.strip(" \xa0") not in ("", cell),
    "no-break spaces between words": lambda cell: bool(re.search(r"[^\W\d]\xa0[^\W\d]", cell)),
    "accents as separate characters": lambda cell: not unicodedata.is_normalized("NFC", cell),
}


def placeholders(*cases: Case) -> list[str]:
    texts = (text for case in cases for text in (*case.given_texts, case.prefill))
    return list(dict.fromkeys(name for text in texts for name in PLACEHOLDER.findall(text)))


def cells_in_prompt(case: Case, cells: Mapping[str, str]) -> list[str]:
    used = set(map(column_key, placeholders(case)))
    return [cell for column, cell in cells.items() if column_key(column) in used]


def cell_notes(case: Case, inputs: Inputs) -> Iterator[str]:
    given = [[] if row.problem else cells_in_prompt(case, row.cells) for row in inputs.rows]
    for oddity, has in ODDITIES.items():
        if numbers := [str(n) for n, cells in enumerate(given, 1) if any(map(has, cells))]:
            listed = ", ".join(numbers[:LISTED_ROWS])
            if unlisted := numbers[LISTED_ROWS:]:
                listed += f" and {len(unlisted):,} more"
            yield f"The prompt gets {oddity} in {'row' if len(numbers) == 1 else 'rows'} {listed}."


def filled_texts(case: Case, cells: Mapping[str, str]) -> dict[str, Any]:
    """The case's texts for one row. One pass, so a cell is never read as a template."""
    by_key = {column_key(column): cell for column, cell in cells.items()}

    def cell(found: re.Match[str]) -> str:
        return str(cells[found[1]] if found[1] in cells else by_key[column_key(found[1])])

    return {
        "system": case.system and PLACEHOLDER.sub(cell, case.system),
        "history": [Message(m.role, PLACEHOLDER.sub(cell, m.content)) for m in case.history],
        "prompt": PLACEHOLDER.sub(cell, case.prompt),
        "prefill": PLACEHOLDER.sub(cell, case.prefill),
    }
