"""Numbers with their signs, scales, units and currencies."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from . import numbers, standards, units
from .kinds import UNKNOWN, Comparison, Found, Kind, Place, different, kindest, same
from .text import ALNUM, LETTER, UNSPACED, Numeral, pattern
from .units import PERCENT, Units

_GAP = r"[ \xa0\u202f]?"
_MINUS = rf"(?<![\w)%°+-])[-−–]|(?<!\w)(?i:minus|negative|moins|menos) "
_SIGN_BEFORE = rf"(?r)(?:(?<minus>{_MINUS})|(?<!\w)[+#№])"
_CURRENCY_BEFORE = (
    rf"(?r)(?<!{LETTER})(?<sign>[A-Z]{{0,3}}\p{{Sc}}|[A-Z]{{3}}|Rs|kr|Fr)\.?{_GAP}(?<minus>[-−])?"
)
_UNIT_PIECE = rf"[{UNSPACED}]|{LETTER}+[23²³]?(?!\d)|{LETTER}+|[\p{{Sc}}%‰°℃℉'\"′″]"
_ORDINAL = r"(?:st|nd|rd|th|er|ème|e|º|ª)(?!\w)|[.,]-(?!\w)"  # or the German "45,-"
_DURATION = (
    r"(?<!\w)P(?=T?\d)(?:(?<year>\d{1,9})Y)?(?:(?<month>\d{1,9})M)?(?:(?<week>\d{1,9})W)?"
    r"(?:(?<day>\d{1,9})D)?(?:T(?:(?<hour>\d{1,9}(?:\.\d{1,9})?)H)?(?:(?<minute>\d{1,9})M)?"
    r"(?:(?<second>\d{1,9}(?:\.\d{1,9})?)S)?)?(?!\w)"
)
_CENT = frozenset({"money-"})  # of a currency that is not named


class Amount(NamedTuple):
    value: Decimal
    units: Units = frozenset()  # all that the spelling may mean: "m", "$", "pounds"
    sure: bool = True
    label: str = ""  # what is counted, where that is no unit: "3 apples"
    scaled: bool = False


def scan(text: str) -> Iterator[Found]:
    point = numbers.decimal_point(text)
    spans = [(match.span(), True) for match in pattern(numbers.NUMERAL).finditer(text)]
    spans += [(span, False) for span in numbers.find_spelled(text)]
    reached = 0
    for (start, end), is_numeral in sorted(spans):
        found = _around(text, start, end, is_numeral, point) if start >= reached else None
        if found:
            whole = _with_smaller_units(text, found)
            reached = whole.end
            yield from _bracketed(text, whole)
    for match in pattern(_DURATION).finditer(text):
        if terms := {f"duration-{unit}": n for unit, n in match.groupdict().items() if n}:
            last = list(terms)[-1]
            total = sum(units.convert(Decimal(n), unit, last) or 0 for unit, n in terms.items())
            yield Found(*match.span(), [Amount(Decimal(total), frozenset({last}))])


def _around(text: str, start: int, end: int, is_numeral: bool, point: str) -> Found | None:
    """Reads outwards from a number. None if it is only a part of a code, such as 23X."""
    core = text[start:end]
    start, negative, currency = _before(text, start)
    end, endings = _after(text, end, currency)
    if pattern(ALNUM).match(text, end) and not (endings[0].units and text[end].isdigit()):
        return None
    if below := pattern(r"(?: degrees)? below(?: zero| freezing|(?=[.,]|$))").match(text, end):
        end, negative = below.end(), True
    if not point and endings[0].units == {"money-EUR"} and "." in core and not endings[0].scaled:
        point = ","  # euros have two decimals, so "1.250 €" is grouped
    values = [(value, True) for value in numbers.spelled(core)] if not is_numeral else []
    readings = [
        ending._replace(
            value=_times(value.copy_negate() if negative else value, ending.value),
            sure=sure and ending.sure,
        )
        for value, sure in values or numbers.numerals(core, point)
        for ending in endings
    ]
    return Found(start, end, readings) if readings else None


def _times(value: Decimal, factor: Decimal) -> Decimal:
    return value if factor == 1 else value * factor  # arithmetic rounds a long number


def _before(text: str, start: int) -> tuple[int, bool, Units]:
    """Where a sign and a currency begin, whether the sign is minus, and the currency."""
    limit = max(0, start - 20)
    match = pattern(_CURRENCY_BEFORE).match(text, limit, start)
    currency = units.money(match["sign"]) if match else frozenset()
    negative = False
    if match and currency:
        start, negative = match.start(), bool(match["minus"])
    if sign := pattern(_SIGN_BEFORE).match(text, limit, start):
        start, negative = sign.start(), bool(sign["minus"])
    return start, negative, currency


def _after(text: str, end: int, currency: Units) -> tuple[int, list[Amount]]:
    """Where a scale and a unit end, and each reading of them as an amount to multiply by."""
    one = Amount(Decimal(1), currency)
    if ordinal := pattern(_ORDINAL).match(text, end):
        end = ordinal.end()
        if ordinal[0][0] not in ".,":
            return end, [one]
    unit_end, unit = _unit_at(text, end)
    word = pattern(rf"{_GAP}({LETTER}+|[¢{UNSPACED}])").match(text, end)
    if word and word[1].lower() in units.MINOR:
        return word.end(), [Amount(Decimal("0.01"), _CENT)]
    if word and unit_end <= word.end() and numbers.scale_of(word[1]):
        scaled = Amount(Decimal(numbers.scale_of(word[1])), currency, scaled=True)
        last, later = _unit_at(text, word.end())
        if unit and word[1].islower() and not currency and not later:  # "5m"
            return last, [one._replace(units=unit), scaled._replace(sure=word[0] == word[1])]
        return last, [scaled._replace(units=later or currency)]
    if currency and not currency & unit:
        return end, [one]
    is_seat = pattern(r"[A-F]").fullmatch(text, end, unit_end)  # 23F may be no temperature
    return unit_end, [Amount(Decimal(1), currency & unit or unit, sure=not is_seat)]


def _unit_at(text: str, start: int) -> tuple[int, Units]:
    """The longest spelling of a unit that begins here."""
    match = pattern(rf"(?:[ \xa0\u202f/-]?({_UNIT_PIECE})){{1,4}}").match(text, start, start + 60)
    if not match or text[start] == "/" or pattern(r" in \w|'s|[\"'](?!\d|$)").match(text, start):
        return start, frozenset()
    for end in reversed(match.ends(1)):
        if found := units.lookup(text[match.starts(1)[0] : end]):
            return end, found
    return start, frozenset()


def _with_smaller_units(text: str, found: Found) -> Found:
    """Joins "1 hour 30 minutes", or "5 ft 11 in", into one amount."""
    while found.readings[0].units:
        term = pattern(r"(?: and | |)(\d{1,3}(?:\.\d{1,3})?)").match(text, found.end)
        if not term:
            break
        end, unit = _unit_at(text, term.end())
        if not unit and term[0] == term[1] and "duration-hour" in found.readings[0].units:
            unit = frozenset({"duration-minute"})  # "1h30"
        small = Amount(Decimal(term[1]), unit)
        total = [each for large in found.readings for each in _added(large, small)]
        if not total:
            break
        found = Found(found.start, end, total)
    return found


def _added(large: Amount, small: Amount) -> Iterator[Amount]:
    for source, target in product(sorted(large.units), sorted(small.units - large.units)):
        is_additive = units.family(source) in ("duration", "length", "mass")
        ratio = units.convert(Decimal(1), source, target) if is_additive else None
        if ratio and small.value < ratio < 10_000:
            total = large.value * ratio + small.value.copy_sign(large.value)
            yield Amount(total, frozenset({target}))


def _bracketed(text: str, found: Found) -> Iterator[Found]:
    """Brackets make a sum of money negative. Around another number they may be an aside."""
    start, end, readings = found
    if text[start - 1 : start] != "(" or text[end : end + 1] != ")":
        yield found
        return
    if any(units.family(unit) != "money" for each in readings for unit in each.units):
        yield found
        return
    is_sum = bool(pattern(r"\d[.,]\d\d").search(text, start, end))
    is_aside = bool(pattern(r"(?<=\w \()").match(text, start))
    sure = is_sum or (bool(readings[0].units) and not is_aside)
    negated = [each._replace(value=-each.value, sure=each.sure and sure) for each in readings]
    yield Found(start - 1, end + 1, negated if sure else [*negated, *readings])
    if not sure:
        yield found


@lru_cache(maxsize=4096, typed=True)
def read(text: str, place: Place) -> tuple[Amount, ...]:
    if len(text) > 400 or place.asks("version"):  # version 3.10 is not 3.1
        return ()
    if pattern(r"-?[0-9]+(\.[0-9]+)?").fullmatch(text):  # needs no table
        values = numbers.numerals(text.lstrip("-"), "." if isinstance(text, Numeral) else "")
        sign = Decimal(-1 if text[0] == "-" else 1)
        return tuple(Amount(value.copy_sign(sign), sure=sure) for value, sure in values)
    text = pattern(r"(?<=\d)_(?=\D)|(?<=\D)_").sub(" ", text)
    text = pattern(r"(?i)^an? (?=hundred|thousand|dozen|half)").sub("", text)
    if out_of := pattern(r"([\d.]+) ?(?:/|out of) ?(?:5|10|100)(?: stars)?").fullmatch(text):
        if place.asks("rating", "score", "stars"):
            return read(out_of[1], place)
    for start, end, readings in scan(text):
        if _is_key(text[:start], place) and (end == len(text) or _is_label(text[end:], place)):
            return tuple(each._replace(label=text[end:].strip().lower()) for each in readings)
    return tuple(Amount(value, sure=len(text) > 1) for value in numbers.roman(text))


def _is_key(before: str, place: Place) -> bool:
    """Whether what comes before a number only repeats the key, as "Room 12" under `room`."""
    return all(word in place.key for word in before.lower().split()) and before[-1:] in " "


def _is_label(after: str, place: Place) -> bool:
    """One word that says what is counted. The caller has ruled out dates and times."""
    is_word = pattern(r" \p{L}\p{Ll}{2,}|\p{Han}").fullmatch(after)
    is_vague = after.strip() in ("plus", "max", "min", "less", "more", "thirds", "quarters")
    return bool(is_word) and not is_vague and not place.asks("address", "street", "name", "title")


def relate(wanted: Amount, got: Amount, place: Place) -> Comparison:
    if wanted.units and got.units:
        result = _in_units(wanted, got.value, got.units)
    elif wanted.units or wanted.scaled:
        result = _as_bare_number(wanted, got.value, place)
    elif got.units:
        result = _as_bare_number(got, wanted.value, place)
        if result.relation == "same" and not units.asked(place).units:
            return UNKNOWN  # the unit came from nowhere
    else:
        result = _bare(wanted.value, got.value, place)
    if result.relation == "same" and got.label and got.label != wanted.label:
        return UNKNOWN
    return result


def _bare(wanted: Decimal, got: Decimal, place: Place) -> Comparison:
    result = _equal(wanted, got, rounds=len(_digits(wanted)) > 25 and wanted < 10**9)  # 1/3
    if wanted * 100 == got and "." in str(wanted) and units.asked(place).minor:
        return same("the same amount, in minor units")
    return result


def _as_bare_number(amount: Amount, number: Decimal, place: Place) -> Comparison:
    """The number is in the unit that the field asks for, or else in the amount's own."""
    asked = units.asked(place)
    number = _times(number, Decimal(asked.scale))
    currencies = frozenset(unit[6:] for unit in amount.units if units.family(unit) == "money")
    families = {units.family(unit) for unit in asked.units}
    if asked.minor and (currencies or not amount.units):
        usual = standards.leading(currencies) or currencies
        number = number.scaleb(-max(map(standards.minor_digits, usual), default=2))
    if families & {units.family(unit) for unit in amount.units}:
        return _in_units(amount, number, asked.units)
    if PERCENT in amount.units:
        as_fraction = _equal(amount.value / 100, number)
        if place.asks("fraction", "ratio", "proportion", "probability"):
            return as_fraction
        return kindest([_equal(amount.value, number), as_fraction])
    result = _equal(amount.value, number)
    # The unit of `rent_month` or `weight_min` is not that of its value.
    clashes = amount.units and families - {"duration"}
    return UNKNOWN if clashes and result.relation == "same" else result


def _in_units(amount: Amount, number: Decimal, targets: Units) -> Comparison:
    is_money = all(units.family(unit) == "money" for unit in amount.units | targets)
    if amount.units & targets or (is_money and _CENT in (amount.units, targets)):
        return _equal(amount.value, number)
    results = []
    for source, target in product(sorted(amount.units), sorted(targets)):
        value = units.convert(amount.value, source, target)
        if value is not None:
            results.append(_equal(value, number, rounds=_digits(value) != _digits(amount.value)))
    if not results or (amount.value == number and kindest(results).relation != "same"):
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


AMOUNTS = Kind(read, scan, relate)
