"""How a table spells its numbers and dates, where one cell alone cannot say.

`2,750` and `01/02/2024` have two readings. The suite's locale picks one; without it the column's
other cells do, and then the rest of the table. Sentences are no evidence: their writer may have
followed another convention than the spreadsheet did.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from inspector.core.errors import InspectorError
from inspector.diagnosis.values import moments, numbers, quantities
from inspector.diagnosis.values.kinds import Cues
from inspector.diagnosis.values.wording import Numeral, compatible
from inspector.readers.table import Input, Inputs

LONGEST = 60  # characters of a cell that is one number or date
_DATE = re.compile(r"(?<![\d./-])(\d\d?)([-/.]) ?\d\d?\2 ?(?:\d{4}|\d\d)(?!\d)")
# A list separator is chosen so as not to be the decimal mark.
_MARK_BESIDE = {";": ",", ",": ".", "|": "."}
_HOW = "Set the table's locale, as in `locale: de_DE` or `locale: en_US` (--locale on the command)."


class Ambiguous(InspectorError):
    pass


class Spelled(NamedTuple):
    """A number or a date in a cell, as each convention that can read it would."""

    before: str
    readings: dict[str, str]  # by decimal mark, or by "day" or "month" first
    after: str

    @property
    def is_open(self) -> bool:
        return len(set(self.readings.values())) > 1


Reader = Callable[[str], Spelled | None]


def number_in(cell: str) -> Spelled | None:
    if isinstance(cell, Numeral) or len(cell) > LONGEST:
        return None
    cell = compatible(cell).strip()
    spans = list(numbers.find_numerals(cell))
    if len(spans) != 1 or not quantities.read(cell, Cues()):
        return None
    ((start, end),) = spans
    numeral, readings = cell[start:end], {}
    for mark in ".,":
        # Where `mark` cannot be the decimal mark, the reading is that of the other one.
        fits = numeral.count(mark) == 1 and re.search(rf"[{mark}]\d+(?:[eE].*)?$", numeral)
        is_whole = mark not in numeral and re.fullmatch(r"\d+|[1-9]\d{0,2}(?:\D\d{3})+", numeral)
        if (fits or is_whole) and (values := numbers.numerals(numeral, mark)):
            readings[mark] = format(values[0][0], "f")
    return Spelled(cell[:start], readings, cell[end:]) if readings else None


def date_in(cell: str) -> Spelled | None:
    cell = cell.strip()
    found = _DATE.search(cell) if len(cell) <= LONGEST else None
    if not found or not moments.read(cell, Cues()):
        return None
    readings = {}
    for date in moments.read(found[0], Cues()):
        for order, first in (("day", date.day), ("month", date.month)):
            if date.sure and first == int(found[1]):
                readings[order] = f"{date.year:04}-{date.month:02}-{date.day:02}"
    return Spelled(cell[: found.start()], readings, cell[found.end() :]) if readings else None


def locale_conventions(name: str) -> set[str]:
    """Its decimal mark, and its order of day and month unless its dates start with the year."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        locale = Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError) as error:
        raise InspectorError(f"Unknown locale '{name}'. Give one such as de_DE.") from error
    first = re.findall("[dMy]", locale.date_formats["short"].pattern)[0]
    return {get_decimal_symbol(locale), {"d": "day", "M": "month", "y": "year"}[first]}


class Conventions:
    def __init__(self, inputs: Inputs, locale: str | None) -> None:
        self.inputs, self.locale = inputs, locale
        self.given = locale_conventions(locale) if locale else set()
        self.notes: dict[str, str] = {}  # by column
        self._shown: dict[tuple[Reader, str], set[str]] = {}

    def reading(self, read: Reader, spelled: Spelled, row: Input, column: str) -> str:
        """The number or date alone, with a decimal point or as in ISO 8601."""
        if not spelled.is_open:
            return next(iter(spelled.readings.values()))
        cell = f"{row.place}: '{row.cells[column].strip()}' in '{column}'"
        own = self._shown_in(read, [column])
        stated = self.given & spelled.readings.keys()
        elsewhere = set() if stated or own else self._shown_in(read, self.inputs.columns)
        shown = own or elsewhere
        hinted = set() if stated or own else self._hint(read, row.cells[column])
        # A workbook's own numbers get their point from us, so they say nothing of its text cells.
        is_hearsay = self.inputs.is_workbook and "." in shown and "," in row.cells[column]
        votes = stated or (set() if is_hearsay else shown | hinted)
        if len(votes) != 1:
            way = "Write it as the first or the second." if self.locale else _HOW
            raise Ambiguous(f"{cell} could be {' or '.join(spelled.readings.values())}. {way}")
        reading = spelled.readings[min(votes)]
        if stated and own and not stated & own:
            why = f"as the locale {self.locale} has it, though the column's other cells differ."
            self.notes.setdefault(column, f"{cell} is read as {reading}, {why}")
        elif not stated and (not own or self.inputs.is_workbook):
            why = f"going by the rest of the table. Is that wrong? {_HOW}"
            self.notes.setdefault(column, f"{cell} is read as {reading}, {why}")
        return reading

    def _hint(self, read: Reader, cell: str) -> set[str]:
        """It never speaks for a thousands mark, since Swiss files have `;` beside `2.750`."""
        if read is date_in:
            return {"day"} if self._is_continental else set()
        mark = _MARK_BESIDE.get(self.inputs.separator)
        return {mark} if mark and mark in cell else set()

    @cached_property
    def _is_continental(self) -> bool:
        """No locale with a decimal comma puts the month first."""
        marks = self._shown_in(number_in, self.inputs.columns)
        return self.inputs.separator == ";" and marks == {","}

    def _shown_in(self, read: Reader, columns: Iterable[str]) -> set[str]:
        """The conventions of the cells that only one convention can read."""
        shown: set[str] = set()
        for column in columns:
            if (read, column) not in self._shown:
                cells = {row.cells[column] for row in self.inputs.rows if not row.problem}
                found = (read(cell) for cell in cells if re.search(r"\d[-/.,] ?\d", cell))
                sure = (each.readings for each in found if each and len(each.readings) == 1)
                self._shown[read, column] = {name for readings in sure for name in readings}
            shown |= self._shown[read, column]
        return shown
