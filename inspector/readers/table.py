"""A table of inputs, from CSV, TSV, Excel or JSON Lines. Every cell stays as it was typed."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.text import one_line, quote
from inspector.diagnosis.values.wording import Numeral
from inspector.readers import excel
from inspector.readers.asides import asides
from inspector.readers.header import (
    EXPECTED,
    Header,
    NoHeader,
    column_key,
    find_header,
    missing,
    no_header,
)
from inspector.readers.markdown import unfenced
from inspector.records.settings import MAX_PROMPT_CHARACTERS

MAX_ROWS = 100_000
COMMENT = "(?:#|//)"  # starts a line that JSON Lines skips
WESTERN = "windows-1252"  # of Excel's plain "CSV"


@dataclass(frozen=True)
class Input:
    cells: Mapping[str, str]  # a JSON number is a Numeral
    problem: str = ""  # why it cannot be run
    place: str = field(default="", compare=False)  # in its file, as in "Line 3"


@dataclass(frozen=True)
class Inputs:
    columns: tuple[str, ...]
    rows: tuple[Input, ...]
    text: str  # reads back as these rows
    separator: str = ","
    is_workbook: bool = field(default=False, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)  # what was left out or assumed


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
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_PROMPT_CHARACTERS))
    if isinstance(data, str):
        inputs = _from_text(data, needed)
    elif data.startswith(b"PK\x03\x04"):
        inputs = _from_workbook(data, needed)
    else:
        text, notes = _decoded(data)
        inputs = _from_text(text, needed)
        inputs = replace(inputs, notes=(*notes, *inputs.notes))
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


def _decoded(data: bytes) -> tuple[str, list[str]]:
    """The candidates are tried in order. A statistical guess misreads short Western text."""
    from bs4.dammit import UnicodeDammit

    unicode = json.detect_encoding(data)
    candidates = [unicode, WESTERN] if unicode == "utf-8" else [unicode]
    read = UnicodeDammit(data, known_definite_encodings=candidates)
    text = read.unicode_markup or ""
    if text and (read.original_encoding not in candidates or read.contains_replacement_characters):
        raise InspectorError("This is not UTF-8 or Windows-1252 text. Save it as CSV UTF-8.")
    sample = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)
    if read.original_encoding != WESTERN or not sample:
        return text, []
    return text, [
        f"The table is read as Windows-1252, as in {quote(sample[0])}. If that is not what you "
        "typed, save it as CSV UTF-8."
    ]


def _from_text(text: str, needed: Sequence[str]) -> Inputs:
    text = unfenced(re.sub(r"\r\n?", "\n", text.lstrip("\ufeff")))
    if not text.strip():
        raise InspectorError("There are no inputs: the table is empty.")
    if re.match(rf'(?:\s*+{COMMENT}.*\n)*+\s*(\[\s*)?\{{\s*["}}]', text):
        return _from_json(text, needed)
    lines = io.StringIO(text).readlines()
    return _from_delimited(lines, find_header(lines, needed), needed, "Line {}".format)


def _from_workbook(data: bytes, needed: Sequence[str]) -> Inputs:
    """The first sheet that has the columns; one with expected values comes before one without."""
    found, misses = [], []
    for sheet in excel.sheets(data):
        lines, _ = _as_csv([[cell.shown for cell in row] for row in sheet.rows])
        try:
            found.append((sheet, find_header(lines, needed)))
        except NoHeader as error:
            misses.append(error)
    if not found:
        raise misses[0] if misses else InspectorError("There are no inputs: the workbook is empty.")
    sheet, header = min(found, key=lambda each: not each[1].has_expected)
    inputs = _from_sheet(sheet, header, needed)
    others = ", ".join(f"'{other.title}'" for other, _ in found if other is not sheet)
    notes = [f"Only the sheet '{sheet.title}' is read, and not {others}."] if others else []
    return replace(inputs, is_workbook=True, notes=(*notes, *inputs.notes))


def _from_sheet(sheet: excel.Sheet, header: Header, needed: Sequence[str]) -> Inputs:
    """A prompt gets a cell as it is shown. An expected value is the cell's own, in any format."""
    used = set(map(column_key, needed))
    given = {at: name for at, name in enumerate(header.names) if column_key(name) in used}
    expected = {at for at, name in enumerate(header.names) if EXPECTED.fullmatch(name)} - set(given)
    lines, row_of = _as_csv(
        [
            [cell.exact if at in expected else cell.shown for at, cell in enumerate(row)]
            for row in sheet.rows
        ]
    )
    inputs = _from_delimited(lines, header, needed, lambda line: f"Sheet row {row_of[line - 1]}")
    notes = []
    for at, name in given.items():
        cells = (cell for row in sheet.rows[row_of[header.end - 1] :] for cell in row[at : at + 1])
        if local := next((cell for cell in cells if cell.is_local), None):
            notes.append(
                f"The prompt gets '{name}' as in {quote(local.shown)}, which your spreadsheet may "
                "spell otherwise. To choose the spelling, store those cells as text."
            )
    return replace(inputs, notes=(*inputs.notes, *notes))


def _as_csv(rows: list[list[str]]) -> tuple[list[str], list[int]]:
    """The lines, and the number of the row that each belongs to."""
    text, width = io.StringIO(), max(2, *map(len, rows))
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    heights = ("".join(row).count("\n") + 1 for row in rows)
    row_of = [number for number, height in enumerate(heights, 1) for _ in range(height)]
    return io.StringIO(text.getvalue()).readlines(), row_of


def _from_delimited(
    lines: list[str], header: Header, needed: Sequence[str], place: Callable[[int], str]
) -> Inputs:
    columns, names, separator = header.columns, header.names, header.separator
    for name, count in Counter(columns).items():
        if count > 1:
            raise InspectorError(f"Two columns are named '{name}'. Rename one.")
    try:
        records = _limited(_records(lines, header, csv.QUOTE_MINIMAL))
    except InspectorError:
        if separator != "\t":
            raise
        records = _limited(_records(lines, header, csv.QUOTE_NONE))  # plain TSV has no quoting
    rows = []
    for line, cells in records:
        named = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        problem = _lacking(named, needed, line)
        if "".join(cells[len(names) :]).strip():
            problem = (
                f"Line {line} has {len(cells)} cells, and the header has {len(names)}. "
                f"Put a cell that holds {separator!r} in double quotes."
            )
        rows.append(Input(dict.fromkeys(columns, "") | named, problem, place(line)))
    kept, notes = _without_asides(rows, needed)
    titles = (line.strip(f"{separator} \n") for line in lines[: header.start])
    if title := next((each for each in titles if each not in ("", "sep=")), None):
        notes.insert(
            0,
            f"{place(header.start + 1)} is the header. What is above it is left out: "
            f"{quote(one_line(title))}.",
        )
    return Inputs(tuple(columns), tuple(kept), "".join(lines), separator, notes=tuple(notes))


def _without_asides(rows: list[Input], needed: Sequence[str]) -> tuple[list[Input], list[str]]:
    places: dict[tuple[bool, str], list[str]] = {}
    left_out = set()
    for index, is_sure, what in asides([row.cells for row in rows], needed):
        places.setdefault((is_sure, what), []).append(rows[index].place)
        if is_sure:
            left_out.add(index)
    notes = [
        f"{'Left out, as' if is_sure else 'Run, though it may be'} {what}: "
        f"{one_line(', '.join(listed).lower(), 400)}."
        for (is_sure, what), listed in places.items()
    ]
    return [row for index, row in enumerate(rows) if index not in left_out], notes


def _records(lines: list[str], header: Header, quoting: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line that it starts on."""
    start, separator = header.end, header.separator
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
    decoder = json.JSONDecoder(parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral)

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
    if missing(columns, needed):
        raise no_header(columns, needed) if columns else InspectorError(rows[0].problem)
    blank = dict.fromkeys(columns, "")
    return Inputs(columns, tuple(replace(row, cells={**blank, **row.cells}) for row in rows), text)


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
            cells[name] = value
        else:
            cells[name] = _as_typed(value)
    return Input(cells, _lacking(cells, needed, number), f"Record {number}")


def _as_typed(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{files.to_json(k)}: {_as_typed(v)}" for k, v in value.items()) + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_typed, value)) + "]"
    return str(value) if isinstance(value, Numeral) else files.to_json(value)


def _limited[T](records: Iterable[T]) -> list[T]:
    listed = list(islice(records, MAX_ROWS + 1))
    if len(listed) > MAX_ROWS:
        raise InspectorError(f"The table has over {MAX_ROWS:,} rows. Check a sample of them.")
    return listed


def _lacking(cells: Mapping[str, str], needed: Sequence[str], line: int) -> str:
    absent = missing(cells, needed)
    return f"Line {line} has no cell for '{absent[0]}'." if absent else ""
