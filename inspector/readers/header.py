"""Where a table's header is, and what separates its cells. The template's columns show both."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inspector.core.errors import InspectorError

SEPARATORS = "\t,;|"
ONE_COLUMN = "\x1f"  # a separator that no one types, so that a line's commas stay in its cell
HEADER_CHARACTERS = 100_000
HEADER_LINES = 200  # a name may hold line breaks
TITLE_LINES = 30  # the header is looked for this far down
SENTENCE_WORDS = 4
EXPECTED = re.compile(r"expected(?:[\s_.:-]++(.+))?", re.IGNORECASE)


class NoHeader(InspectorError):
    pass


class Header(NamedTuple):
    """A row that may be the header. It takes up `lines[start:end]`."""

    start: int
    end: int
    separator: str
    names: list[str]

    @property
    def columns(self) -> list[str]:
        return [name for name in self.names if name]

    @property
    def has_expected(self) -> bool:
        return any(map(EXPECTED.fullmatch, self.names))

    @property
    def names_an_answer(self) -> bool:
        """Unlike a cell such as "Expected Friday"."""
        return any(EXPECTED.fullmatch(name) and " " not in name for name in self.names)

    @property
    def has_number(self) -> bool:
        return any(map(_is_number, self.names))

    def is_short_for(self, other: Header) -> bool:
        """As a title is, which a spreadsheet pads with empty cells."""
        return len(self.names) < len(other.names) or not self.names[-1]

    @property
    def has_sentence(self) -> bool:
        return any(len(name.split()) >= SENTENCE_WORDS for name in self.names)


def column_key(name: str) -> str:
    """`Weight kg`, `weight-kg` and `weight_kg` name the same column."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", name).strip().casefold())


def missing(columns: Iterable[str], needed: Sequence[str]) -> list[str]:
    present = set(map(column_key, columns))
    return [name for name in needed if column_key(name) not in present]


def no_header(names: Sequence[str], needed: Sequence[str]) -> NoHeader:
    listed = ", ".join(name[:40] for name in names[:12])
    absent = (missing(names, needed) or needed)[0]
    return NoHeader(
        f"The prompt uses {{{{{absent}}}}}, and the inputs have no such column. Their columns "
        f"are: {listed or 'none'}. The table needs a header row that names it."
    )


def find_header(lines: list[str], needed: Sequence[str]) -> Header:
    """The first row with the `needed` columns, unless it is a title that holds their words."""
    rows = list(_rows(lines))
    fitting = [row for row in rows if row.columns and not missing(row.names, needed)]
    if not fitting:
        closest = min(rows, key=lambda row: (len(missing(row.names, needed)), len(row.columns) < 2))
        raise no_header(closest.columns, needed)
    header = fitting[0]
    for later in rows:
        if later.start < header.end or not _heads_a_table(later, rows):
            continue
        is_wider = len(later.columns) > len(header.columns) and header.is_short_for(later)
        adds_expected = later.names_an_answer and not header.has_expected
        is_next = later.start == _below(header, rows)[0].start
        if later not in fitting:
            if is_wider and adds_expected and not later.has_sentence:
                raise no_header(later.columns, needed)
        elif header.has_expected:
            continue
        elif is_wider or (is_next and (adds_expected or _names_numbers(later, rows))):
            header = later
        elif is_next and header.has_sentence and not (later.has_sentence or later.has_number):
            raise InspectorError(
                f"The header could be '{', '.join(header.columns)}' or "
                f"'{', '.join(later.columns)}'. If the first is a title, delete it. If it is the "
                "header, shorten its names."
            )
    return header if len(header.names) > 1 else header._replace(separator=ONE_COLUMN)


def _rows(lines: list[str]) -> Iterator[Header]:
    """The row that starts on each of the top lines, under each separator, the most cells first."""
    for start in range(min(len(lines), TITLE_LINES)):
        below = (line[:HEADER_CHARACTERS] for line in lines[start : start + HEADER_LINES])
        text = "".join(below)[:HEADER_CHARACTERS]
        readings = []
        for separator in SEPARATORS:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            names = [" ".join(cell.split()) for cell in next(reader)]
            readings.append(Header(start, start + reader.line_num, separator, names))
        yield from sorted(readings, key=lambda row: -len(row.names))


def _heads_a_table(row: Header, rows: list[Header]) -> bool:
    """It has several names, does not start with a number, and most rows below are as wide."""
    if len(row.columns) < 2 or _is_number(row.columns[0]):
        return False
    if not (widths := [len(each.names) for each in _below(row, rows)]):
        return row.names_an_answer  # of a table that is still empty
    return widths[0] == len(row.names) and 2 * widths.count(len(row.names)) > len(widths)


def _names_numbers(row: Header, rows: list[Header]) -> bool:
    """Whether it has only words, where every row below has a number in one column."""
    below = [each.names for each in _below(row, rows) if len(each.names) == len(row.names)]
    has_numbers = any(all(map(_is_number, column)) for column in zip(*below, strict=True))
    return has_numbers and all(row.names) and not row.has_number


def _below(row: Header, rows: list[Header]) -> list[Header]:
    alike = (each for each in rows if each.separator == row.separator and each.columns)
    return [each for each in alike if each.start >= row.end]


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d[-\d.,/: ]*+", cell))
