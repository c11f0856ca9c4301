"""A table of inputs, from CSV, TSV, Excel or JSON Lines. Every cell stays the text that was typed.

The columns that the template needs show where the header is and what separates the cells, so
nothing is guessed from the data.
"""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers import excel
from inspector.readers.markdown import unfenced
from inspector.records.settings import MAX_PROMPT_CHARACTERS

T = TypeVar("T")
SEPARATORS = "\t,;|"
ONE_COLUMN = "\x1f"  # a separator that no one types, so that a line's commas stay in its cell
MAX_ROWS = 100_000
COMMENT = "(?:#|//)"  # starts a line that JSON Lines skips
HEADER_CHARACTERS = 100_000
TITLE_LINES = 30  # the header is looked for this far down


@dataclass(frozen=True)
class Input:
    cells: Mapping[str, str]
    problem: str = ""  # why it cannot be run


@dataclass(frozen=True)
class Inputs:
    columns: tuple[str, ...]
    rows: tuple[Input, ...]
    text: str  # reads back as these rows


class _Numeral(str):
    """A JSON number as it was spelled."""


class _NoHeader(InspectorError):
    pass


def load_inputs(path: files.PathLike, needed: Sequence[str]) -> Inputs:
    data = files.read_bytes(path)
    with files.naming(path):
        return read_inputs(data, needed)


def read_inputs(data: bytes | str, needed: Sequence[str]) -> Inputs:
    """`needed` are the template's placeholders."""
    if isinstance(data, bytes) and data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InspectorError(
            "This is an old .xls file, or has a password. Save it as .xlsx or CSV."
        )
    if isinstance(data, bytes) and data.startswith(b"PK\x03\x04"):
        return _from_workbook(data, needed)
    text = (files.decode(data) if isinstance(data, bytes) else data).lstrip("\ufeff")
    text = re.sub(r"\r\n?", "\n", text)
    text = unfenced(text)
    if not text.strip():
        raise InspectorError("There are no inputs: the table is empty.")
    is_json = re.match(rf'(?:\s*+{COMMENT}.*\n)*+\s*(\[\s*)?\{{\s*["}}]', text)
    inputs = _from_json(text, needed) if is_json else _from_delimited(text, needed)
    if not inputs.rows:
        raise InspectorError("There are no inputs: the table has a header, and no rows.")
    return inputs


def from_records(records: Iterable[Any], needed: Sequence[str]) -> Inputs:
    """From dicts, such as a DataFrame's rows."""
    listed = list(records)
    if not all(isinstance(record, Mapping) for record in listed):
        raise InspectorError("Each input must map column names to cells, as in {text: Hello}.")
    lines = (json.dumps(dict(record), ensure_ascii=False, default=str) for record in listed)
    return read_inputs("".join(f"{line}\n" for line in lines), needed)


def _from_workbook(data: bytes, needed: Sequence[str]) -> Inputs:
    """The first sheet that has the columns."""
    misses = []
    for rows in filter(None, excel.sheets(data)):
        text, width = io.StringIO(), max(2, *map(len, rows))
        csv.writer(text, lineterminator="\n").writerows(r + [""] * (width - len(r)) for r in rows)
        try:
            return read_inputs(text.getvalue(), needed)
        except _NoHeader as error:
            misses.append(error)
    raise misses[0] if misses else InspectorError("There are no inputs: the workbook is empty.")


def _from_delimited(text: str, needed: Sequence[str]) -> Inputs:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_PROMPT_CHARACTERS))
    lines = io.StringIO(text).readlines()
    start, separator, header = _find_header(lines, needed)
    columns = [name for name in header if name]
    for name, count in Counter(columns).items():
        if count > 1:
            raise InspectorError(f"Two columns are named '{name}'. Rename one.")
    try:
        records = _limited(_records(lines, start, separator, csv.QUOTE_MINIMAL))
    except InspectorError:
        if separator != "\t":
            raise
        # Plain TSV has no quoting.
        records = _limited(_records(lines, start, separator, csv.QUOTE_NONE))
    rows = []
    for line, cells in records:
        named = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        problem = _lacking(named, needed, line)
        if "".join(cells[len(header) :]).strip():
            problem = (
                f"Line {line} has {len(cells)} cells, and the header has {len(header)}. "
                f"Put a cell that holds {separator!r} in double quotes."
            )
        rows.append(Input(dict.fromkeys(columns, "") | named, problem))
    return Inputs(tuple(columns), tuple(rows), text)


def _find_header(lines: list[str], needed: Sequence[str]) -> tuple[int, str, list[str]]:
    """How many lines end with the header, the separator, and the names."""
    readings = [
        (count, mark, names)
        for count, line in enumerate(lines[:TITLE_LINES], 1)
        for mark, names in _splits(line)
    ]
    fitting = [reading for reading in readings if not _missing(reading[2], needed)]
    if not fitting:
        closest = min(readings, key=lambda each: (len(_missing(each[2], needed)), len(each[2]) < 2))
        raise _no_header([name for name in closest[2] if name], needed)
    count, mark, names = fitting[0]
    if sum(map(bool, names)) == 1:  # it may be a title, as "Note" is above "id,note"
        for later, other_mark, others in fitting:
            below = dict(_splits(lines[later])) if later < len(lines) else {}
            is_table = len(below.get(other_mark, ())) == len(others)
            if later <= count + 2 and sum(map(bool, others)) > 1 and is_table:
                return later, other_mark, others
    return count, mark if len(names) > 1 else ONE_COLUMN, names


def _splits(line: str) -> list[tuple[str, list[str]]]:
    """A line's cells under each separator, the most cells first."""
    splits = []
    for mark in SEPARATORS:
        cells = next(csv.reader([line[:HEADER_CHARACTERS]], delimiter=mark, skipinitialspace=True))
        splits.append((mark, [cell.strip() for cell in cells]))
    return sorted(splits, key=lambda split: -len(split[1]))


def _records(
    lines: list[str], start: int, separator: str, quoting: Any
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line that it starts on."""
    padded = separator in ",;" and f"{separator} " in lines[start - 1]  # as in `id, note`
    reader = csv.reader(
        lines[start:], delimiter=separator, quoting=quoting, strict=True, skipinitialspace=padded
    )
    line = start + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        # Where an unclosed quote ends cannot be known, so the rows after it cannot be trusted.
        raise InspectorError(
            f"The row on line {line} has a stray or unclosed quote ({error}). Put the whole cell "
            'in double quotes, and write each " inside it twice.'
        ) from error


def _from_json(text: str, needed: Sequence[str]) -> Inputs:
    decoder = json.JSONDecoder(parse_float=_Numeral, parse_int=_Numeral, parse_constant=_Numeral)

    def parsed(source: str, first_line: int) -> Any:
        try:
            return decoder.decode(source)
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            return InspectorError(f"Line {line} is not valid JSON: {error.msg}.")
        except RecursionError:
            return InspectorError(f"Line {first_line} nests too deep.")

    if isinstance(whole := parsed(text, 1), dict | list):
        records = _limited(enumerate(whole if isinstance(whole, list) else [whole], 1))
    elif text.lstrip().startswith(("[", "{\n")):
        raise whole
    else:
        lines = enumerate(text.split("\n"), 1)  # splitlines would also break inside a string
        records = _limited(
            (number, parsed(line.rstrip().removesuffix(","), number))
            for number, line in lines
            if not re.match(rf"\s*(?:{COMMENT}|$)", line)
        )
    rows = [_json_row(record, number, needed) for number, record in records]
    columns = tuple(dict.fromkeys(name for row in rows for name in row.cells))
    if _missing(columns, needed):
        raise _no_header(columns, needed) if columns else InspectorError(rows[0].problem)
    blank = dict.fromkeys(columns, "")
    return Inputs(columns, tuple(Input({**blank, **row.cells}, row.problem) for row in rows), text)


def _json_row(record: Any, number: int, needed: Sequence[str]) -> Input:
    if isinstance(record, InspectorError):
        return Input({}, str(record))
    if not isinstance(record, dict):
        return Input({}, f"Record {number} is not a JSON object.")
    try:
        files.check_size(record, max_values=10**6)
    except InspectorError as error:
        return Input({}, f"Record {number}: {error}")
    used = {column_key(name) for name in needed}
    cells = {}
    for name, value in record.items():
        if value is None and column_key(name) in used:
            cells[name] = ""  # a null input is an empty cell; a null that is expected stays one
        elif isinstance(value, str):
            cells[name] = str(value)
        else:
            cells[name] = _as_typed(value)
    return Input(cells, _lacking(cells, needed, number))


def _as_typed(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{files.to_json(k)}: {_as_typed(v)}" for k, v in value.items()) + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_typed, value)) + "]"
    return str(value) if isinstance(value, _Numeral) else files.to_json(value)


def _limited(records: Iterable[T]) -> list[T]:
    listed = list(islice(records, MAX_ROWS + 1))
    if len(listed) > MAX_ROWS:
        raise InspectorError(f"The table has over {MAX_ROWS:,} rows. Check a sample of them.")
    return listed


def _missing(columns: Iterable[str], needed: Sequence[str]) -> list[str]:
    present = set(map(column_key, columns))
    return [name for name in needed if column_key(name) not in present]


def _lacking(cells: Mapping[str, str], needed: Sequence[str], line: int) -> str:
    missing = _missing(cells, needed)
    return f"Line {line} has no cell for '{missing[0]}'." if missing else ""


def _no_header(names: Sequence[str], needed: Sequence[str]) -> _NoHeader:
    listed = ", ".join(name[:40] for name in names[:12])
    missing = (_missing(names, needed) or needed)[0]
    return _NoHeader(
        f"The prompt uses {{{{{missing}}}}}, and the inputs have no such column. Their columns "
        f"are: {listed or 'none'}. The table needs a header row that names it."
    )


def column_key(name: str) -> str:
    """`Weight kg`, `weight-kg` and `weight_kg` name the same column."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
