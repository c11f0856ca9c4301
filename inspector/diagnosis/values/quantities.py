"""Whether two amounts are the same, in the unit that their field asks for."""

from decimal import Decimal
from functools import lru_cache
from itertools import product

from inspector.diagnosis.values import numbers, standards, units
from inspector.diagnosis.values.amounts import ANY_MONEY, Amount, scan, times
from inspector.diagnosis.values.kinds import (
    UNKNOWN,
    Comparison,
    Cues,
    Relation,
    ValueKind,
    different,
    kindest,
    same,
)
from inspector.diagnosis.values.units import PERCENT, Units
from inspector.diagnosis.values.wording import Numeral, pattern

_RATINGS = ("rating", "score", "stars")


@lru_cache(maxsize=4096, typed=True)
def read(text: str, cues: Cues) -> tuple[Amount, ...]:
    if len(text) > 400 or cues.asks("version"):  # version 3.10 is not 3.1
        return ()
    if pattern(r"-?[0-9]+(\.[0-9]+)?").fullmatch(text):  # needs no table
        values = numbers.numerals(text.lstrip("-"), "." if isinstance(text, Numeral) else "")
        sign = Decimal(-1 if text[0] == "-" else 1)
        return tuple(Amount(value.copy_sign(sign), sure=sure) for value, sure in values)
    text = pattern(r"(?<=\d)_(?=\D)|(?<=\D)_").sub(" ", text)
    text = pattern(r"(?i)^an? (?=hundred|thousand|dozen)").sub("", text)
    out_of = pattern(r"([\d.]+) ?(?:/|out of) ?(?:5|10|100)(?: stars)?").fullmatch(text)
    if out_of and cues.asks(*_RATINGS):
        return read(out_of[1], cues)
    for start, end, readings in scan(text):
        if _is_key(text[:start], cues) and (end == len(text) or _is_label(text[end:], cues)):
            label = text[end:].strip().lower()
            return tuple(each._replace(label=label or each.label) for each in readings)
    return tuple(Amount(value, sure=len(text) > 1) for value in numbers.roman(text))


def _is_key(before: str, cues: Cues) -> bool:
    """Whether what comes before a number only repeats the key, as "Room 12" under `room`."""
    return all(word in cues.key for word in before.lower().split()) and before[-1:] in " "


def _is_label(after: str, cues: Cues) -> bool:
    """What is counted, or per what. The caller has ruled out dates and times."""
    if pattern(r"(?i)(?: ?/ ?| per | an? )\p{L}+| each").fullmatch(after):
        return True
    counted = pattern(r"(?: \p{Ll}{4,})? (\p{L}\p{Ll}{2,})|(\p{Han})").fullmatch(after)
    if not counted or cues.asks("address", "street", "name", "title"):
        return False
    if " " in after.strip():  # "5 business days", where the key is in days
        return counted[1] in cues.key
    return counted[1] not in ("plus", "max", "min", "less", "more", "thirds", "quarters")


def relate(wanted: Amount, got: Amount, cues: Cues) -> Comparison:
    if wanted.score is not None and got.score is None and cues.asks(*_RATINGS):
        wanted = Amount(wanted.score)
    if wanted.units and got.units:
        result = _in_units(wanted, got.value, got.units)
    elif wanted.units or wanted.scaled:
        result = _as_bare_number(wanted, got.value, cues)
    elif got.units:
        result = _as_bare_number(got, wanted.value, cues)
        if result.relation is Relation.SAME and not units.asked(cues).units:
            return UNKNOWN  # the unit came from nowhere
    else:
        result = _bare(wanted.value, got.value, cues)
    if result.relation is Relation.SAME and got.label and got.label != wanted.label:
        return UNKNOWN
    return result


def _bare(wanted: Decimal, got: Decimal, cues: Cues) -> Comparison:
    result = _equal(wanted, got, rounds=len(_digits(wanted)) > 25 and wanted < 10**9)  # 1/3
    if wanted * 100 == got and "." in str(wanted) and units.asked(cues).minor:
        return same("the same amount, in minor units")
    return result


def _as_bare_number(amount: Amount, number: Decimal, cues: Cues) -> Comparison:
    """The number is in the unit that the field asks for, or else in the amount's own."""
    asked = units.asked(cues)
    number = times(number, Decimal(asked.scale))
    currencies = frozenset(unit[6:] for unit in amount.units if units.family(unit) == "money")
    if cues.key[-1:] == ("m",) and (currencies or not amount.units):  # millions, and not metres
        return kindest(_equal(amount.value, each) for each in (number, number.scaleb(6)))
    families = {units.family(unit) for unit in asked.units}
    if asked.minor and (currencies or not amount.units):
        usual = standards.leading(currencies) or currencies
        number = number.scaleb(-max(map(standards.minor_digits, usual), default=2))
    if families & {units.family(unit) for unit in amount.units}:
        return _in_units(amount, number, asked.units)
    if PERCENT in amount.units:
        as_fraction = _equal(amount.value / 100, number)
        if cues.asks("fraction", "ratio", "proportion", "probability"):
            return as_fraction
        return kindest([_equal(amount.value, number), as_fraction])
    result = _equal(amount.value, number)
    # The unit of `rent_month` or `weight_min` is not that of its value.
    clashes = amount.coded or (amount.units and families - {"duration"})
    return UNKNOWN if clashes and result.relation is Relation.SAME else result


def _in_units(amount: Amount, number: Decimal, targets: Units) -> Comparison:
    is_money = all(units.family(unit) == "money" for unit in amount.units | targets)
    if amount.units & targets or (is_money and ANY_MONEY in (amount.units, targets)):
        return _equal(amount.value, number)
    results = []
    for source, target in product(sorted(amount.units), sorted(targets)):
        value = units.convert(amount.value, source, target)
        if value and "byte" in source and "byte" in target:  # a kilobyte is also 1024 bytes
            steps = (value / amount.value).log10() / 3
            results.append(_equal(amount.value * 1024 ** Decimal(round(steps)), number))
        if value is not None:
            results.append(_equal(value, number, rounds=_digits(value) != _digits(amount.value)))
    if not results or (amount.value == number and kindest(results).relation is not Relation.SAME):
        return different("another currency" if is_money else "another unit")
    return kindest(results)


def _digits(value: Decimal) -> tuple[int, ...]:
    return value.normalize().as_tuple().digits


def _equal(wanted: Decimal, got: Decimal, rounds: bool = False) -> Comparison:
    """A converted value `rounds`: 6 ft is 183 cm, though not exactly."""
    if wanted == got:
        return same("the same amount")
    error = abs(wanted - got)
    if rounds and error <= Decimal("0.5").scaleb(min(0, int(got.as_tuple().exponent))):
        if error <= abs(wanted) / 200 or error < Decimal("1e-9"):
            return same("the same amount, rounded")
        if error <= abs(wanted) / 20:
            return UNKNOWN
    return different("another sign" if wanted == -got else "another amount")


AMOUNTS = ValueKind(read, scan, relate)
