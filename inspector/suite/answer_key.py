"""A table's expected values, read in the table's own conventions and as their fields' types."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.core.errors import InspectorError
from inspector.core.json_paths import JsonPath
from inspector.diagnosis.prompt_text import field_at
from inspector.diagnosis.values import (
    Relation,
    compare_typed,
    is_nothing,
    moments,
    quantities,
    standards,
)
from inspector.diagnosis.values.kinds import Cues
from inspector.diagnosis.values.wording import plain
from inspector.readers.table import Input, Inputs
from inspector.records.case import Case
from inspector.suite.conventions import Ambiguous, Conventions, date_in, number_in
from inspector.suite.expected import expectations

# TRUE and FALSE, as a spreadsheet in another language saves them.
_TRUE = "wahr vrai verdadero vero verdadeiro waar prawda pravda sant sann sand tosi igaz истина"
_FALSE = "falsch faux falso onwaar fałsz nepravda falskt usann falsk epätosi hamis ложь"
_DATE_KEYS = ("date", "day", "due", "deadline", "birthday", "dob", "born", "datum")
_SAVED_TRUTHS = dict.fromkeys(_TRUE.split(), "true") | dict.fromkeys(_FALSE.split(), "false")


@dataclass(frozen=True)
class AnswerKey:
    rows: list[dict[str, Any]]  # each input's expected values, by path
    notes: list[str]


def answer_key(
    inputs: Inputs, fields: Mapping[str, JsonPath | None], case: Case, locale: str | None
) -> AnswerKey:
    """Raises InspectorError at a cell whose reading the table leaves open."""
    conventions = Conventions(inputs, locale)
    columns = [_Column(name, path, case) for name, path in fields.items() if path is not None]
    rows: list[dict[str, Any]] = []
    for row in inputs.rows:
        if row.problem:  # its cells may be in the wrong columns
            rows.append({})
            continue
        cells = {column.name: column.read(row, conventions) for column in columns}
        try:
            rows.append(expectations(cells, fields))
        except InspectorError as error:
            raise InspectorError(f"{row.place}: {error}") from error
    unscored = [
        f"The column '{name}' names no field of the answer, so it is not scored."
        for name, path in fields.items()
        if path is None
    ]
    misfits = [column.misfit for column in columns if column.misfit]
    return AnswerKey(rows, [*unscored, *conventions.notes.values(), *misfits])


class _Column:
    def __init__(self, name: str, path: JsonPath, case: Case) -> None:
        lookup = Lookup(case.schema)
        field = field_at(case, lookup, path)
        self.name, self.cues = name, Cues.of(field)
        self.options = [option for option in field.options if isinstance(option, str)]
        self.types = lookup.types(path) - {"null"}
        if field.options and not self.options and not self.types:
            self.types = {"boolean" if isinstance(o, bool) else "number" for o in field.options}
        self.is_number = bool(self.types) and self.types <= {"integer", "number"}
        self.is_date = self.cues.format.startswith("date") or self.cues.asks(*_DATE_KEYS)
        self.is_any_text = self.types == {"string"} and not (self.is_date or self.options)
        self.misfit = ""  # a note on the first cell that is not of the field's type
        self._read: dict[tuple[type, str], str] = {}

    def read(self, row: Input, conventions: Conventions) -> str:
        cell = row.cells[self.name]
        if (key := (type(cell), cell)) not in self._read:
            self._read[key] = text = self._typed(row, conventions)
            if not self.misfit and (kind := self._kind_missed(text)):
                self.misfit = f"{row.place}: '{cell.strip()[:60]}' in '{self.name}' is not {kind}."
        return self._read[key]

    def _typed(self, row: Input, conventions: Conventions) -> str:
        text = unicodedata.normalize("NFC", row.cells[self.name]).strip()
        if text in self.options or (self.types and self.types <= {"array", "object"}):
            return text
        if truth := self._truth(text):
            return truth
        if self.cues.asks("version"):
            return text
        try:
            return self._respelled(text, row, conventions)
        except Ambiguous:
            if self.is_any_text:  # it is compared as it was typed
                return text
            raise

    def _respelled(self, text: str, row: Input, conventions: Conventions) -> str:
        cell = row.cells[self.name]
        if date := date_in(text):
            if not (self.is_date or re.search(r"\d{4}", text)):  # 10.11.12 may be any code
                return text
            typed = date.before + conventions.reading(date_in, date, row, self.name) + date.after
            return self._option(typed) or typed
        if (number := number_in(cell)) is None:
            return text
        reading = conventions.reading(number_in, number, row, self.name)
        if number.before.strip("-") or number.after:
            if number.is_open and re.search(r"\.\d{3}$", reading):
                reading += "0"  # or 2.125 € would be read again, as thousands
        elif self.is_number and "." in reading:
            reading = reading.rstrip("0").rstrip(".")
        typed = number.before + reading + number.after
        # In a field of text, 555 123 456 may be a code.
        return self._option(typed) or (typed if self.is_number or number.is_open else text)

    def _option(self, typed: str) -> str | None:
        """The one option that is this number or date, which a spreadsheet may have respelled."""
        same = [o for o in self.options if compare_typed(typed, o).relation is Relation.SAME]
        return same[0] if len(same) == 1 else None

    def _truth(self, text: str) -> str | None:
        """A spreadsheet turns `true` into its own word, also where that is one of the choices."""
        words, codes = standards.truths()
        found = _SAVED_TRUTHS.get(text.casefold()) or min(words.get(text), default=None)
        if self.types == {"boolean"}:
            return found or (min(codes.get(text), default=None) if len(text) == 1 else None)
        if self.options:
            return next((option for option in self.options if option.casefold() == found), None)
        return found if "boolean" in self.types and "string" not in self.types else None

    def _kind_missed(self, text: str) -> str:
        if not text or is_nothing(text) or text.startswith(("{", "[")):
            return ""
        if self.types == {"boolean"} and text not in ("true", "false"):
            return "true or false"
        if self.is_number and not quantities.read(plain(text), self.cues):
            return "" if moments.read(plain(text), self.cues) else "a number"
        if self.cues.format in ("date", "date-time") and not moments.read(plain(text), self.cues):
            return "a date"
        is_listed = not self.options or len(self.options) < len(self.cues.options)
        return "" if is_listed or text in self.options else "one of the options"
