"""Rows below the header that are no inputs: totals, units, and the header again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from inspector.diagnosis.values import numbers, units
from inspector.readers.header import EXPECTED, column_key

Cells = Mapping[str, str]
FOOT_ROWS = 5  # a sum is worked out only for so many at the end
_SUM = (
    r"(?:grand |sub-? ?|sous-)?(?:totals?|totale|totaal|totalt|totaux|sum|summe|summa|suma|somme"
    r"|soma|(?:ins)?gesamt\w{0,20}|zwischensumme|ergebnis|razem|итого|合計|合计)"
)
_MEAN = r"average|mean|mittelwert|durchschnitt|moyenne"
_LABEL = re.compile(rf"(?i)(?:(?P<sum>{_SUM})|{_MEAN})(?: ?\([^()]{{1,12}}\))? ?:?")


def asides(rows: Sequence[Cells], needed: Sequence[str]) -> Iterator[tuple[int, bool, str]]:
    """Each row's index, whether it is surely no input, and what it is taken for."""
    used = set(map(column_key, needed))
    filled = [{name: cell.strip() for name, cell in row.items() if cell.strip()} for row in rows]
    have_input = [any(column_key(name) in used for name in cells) for cells in filled]
    labels = list(map(_label_of, filled, have_input, strict=True))
    foot = len(rows)  # from here on, every row has a label
    while foot > max(0, len(rows) - FOOT_ROWS) and labels[foot - 1]:
        foot -= 1
    inputs: list[Cells] = []
    for index, (row, cells, label) in enumerate(zip(rows, filled, labels, strict=True)):
        has_input = have_input[index]
        is_last_sum = label and label["sum"] and index >= foot
        if len(row) > 1 and all(name.split() == cell.split() for name, cell in row.items()):
            yield index, True, "the header again"
        elif index == 0 and not has_input and len(rows) > 1 and _are_units(cells, rows[1]):
            yield index, True, "a row of units"
        elif (label and not has_input) or (is_last_sum and _adds_up(cells, inputs)):
            yield index, True, "a row of totals"
        else:
            inputs.append(row)
            if label and (label["sum"] or index >= foot):
                yield index, False, "a row of totals"


def _label_of(filled: Cells, has_input: bool) -> re.Match[str] | None:
    """A word such as Total, but not as an answer. Beside an input, all else must be numbers."""
    words = [name for name, cell in filled.items() if not re.match(r"\W{0,3}\d", cell)]
    if has_input and len(words) != 1:
        return None
    labels = (_LABEL.fullmatch(filled[name]) for name in words if not EXPECTED.fullmatch(name))
    return next(filter(None, labels), None)


def _amount(cell: str, point: str = "") -> list[Decimal]:
    """The value of a cell that is a number, with at most a unit; else nothing."""
    spans = list(numbers.find_numerals(cell)) if len(cell) < 40 else []
    if len(spans) != 1:
        return []
    ((start, end),) = spans
    around = (cell[:start] + cell[end:]).strip("-−+ \xa0\u202f")
    if around and not units.lookup(around):
        return []
    sign = -1 if set(cell[:start]) & set("-−") else 1
    return [sign * value for value, _ in numbers.numerals(cell[start:end], point)[:1]]


def _adds_up(filled: Cells, above: Sequence[Cells]) -> bool:
    """Whether most of its numbers are the sums of their columns, under either decimal mark."""
    columns = [name for name, cell in filled.items() if _amount(cell)]
    sums = sum(
        any(_is_sum(filled[name], [row[name] for row in above], point) for point in ".,")
        for name in columns
    )
    return 2 * sums > len(columns)


def _is_sum(cell: str, above: Sequence[str], point: str) -> bool:
    (total,) = _amount(cell, point)
    terms = [value for each in above for value in _amount(each.strip(), point) if value]
    if [*terms, total] == list(range(1, len(terms) + 2)):  # ids or grades: 1, 2, 3
        return False
    rounding = Decimal("0.5").scaleb(int(total.as_tuple().exponent))
    return len(terms) > 1 and abs(sum(terms) - total) <= rounding


def _are_units(filled: Cells, below: Cells) -> bool:
    return bool(filled) and all(
        _amount(below[name]) and units.lookup(cell.strip("()[]")) for name, cell in filled.items()
    )
