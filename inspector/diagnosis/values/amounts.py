"""Finding numbers in a text, with their signs, scales, units and currencies."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from inspector.diagnosis.values import numbers, units
from inspector.diagnosis.values.kinds import Found
from inspector.diagnosis.values.units import Units
from inspector.diagnosis.values.wording import ALNUM, LETTER, UNSPACED, pattern

_GAP = r"[ \xa0\u202f]?"
_MINUS = r"(?<![\w)%°+-])[-−–]|(?<!\w)(?i:minus|negative|moins|menos) "
_SIGN_BEFORE = rf"(?r)(?:(?<minus>{_MINUS})|(?<!\w)(?:[+#№]|N[or]\. ?))"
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
_SPOKEN_DURATION = (
    r"(?i)(?<![\w ]{0,3}\d |once |twice |times )\b(?<half>half )?an? "
    r"(?<unit>minute|hour|day|week|month|year)(?<more> and a half)?\b"
)
_BELOW = r"(?: degrees)? below(?: zero| freezing|(?=[.,]|$))"
ANY_MONEY = frozenset({"money-"})  # for cents of no named currency


class Amount(NamedTuple):
    value: Decimal
    units: Units = frozenset()  # all that the spelling may mean: "m", "$", "pounds"
    sure: bool = True
    label: str = ""  # what is counted, where that is no unit: "3 apples"
    scaled: bool = False
    coded: bool = False  # 23F may be a seat, and no temperature
    score: Decimal | None = None  # the 4 of "4/5"


def scan(text: str) -> Iterator[Found]:
    point = numbers.decimal_point(text)
    reached = 0
    yield from _durations(text)
    for start, end in sorted([*numbers.find_numerals(text), *numbers.find_spelled(text)]):
        first = _around(text, start, end, point) if start >= reached else None
        if first:
            whole = _with_smaller_units(text, first)
            reached = whole.end
            yield from _bracketed(text, whole)


def _durations(text: str) -> Iterator[Found]:
    """Those of ISO 8601, and "half an hour"."""
    for match in pattern(_DURATION).finditer(text):
        if terms := {f"duration-{unit}": n for unit, n in match.groupdict().items() if n}:
            last = list(terms)[-1]
            total = sum(units.convert(Decimal(n), unit, last) or 0 for unit, n in terms.items())
            yield Found(*match.span(), [Amount(Decimal(total), frozenset({last}))])
    for match in pattern(_SPOKEN_DURATION).finditer(text):
        halves = (1 if match["half"] else 2) + bool(match["more"])
        yield Found(*match.span(), [Amount(Decimal(halves) / 2, units.physical(match["unit"]))])


def _around(text: str, start: int, end: int, point: str) -> Found | None:
    """Reads outwards from a number. None if it is only a part of a code, such as 23X."""
    core = text[start:end]
    is_loss = text[end : end + 1] == ")" and pattern(r"(?<=\p{Sc}\()").match(text, start)
    if is_loss:  # "$(35.2) million"
        start, end = start - 1, end + 1
    start, negative, currency = _before(text, start)
    end, endings = _shared_ending(text, core, end, currency) or _after(text, end, currency)
    is_compound = endings[0].units and text[end : end + 1].isdigit()  # "1h30m"
    if pattern(rf"(?!x\d|x\b){ALNUM}").match(text, end) and not is_compound:
        return None
    if below := pattern(_BELOW).match(text, end):
        end, negative = below.end(), True
    if not point and endings[0].units == {"money-EUR"} and not endings[0].scaled:
        point = "," if "." in core else "."  # euros have two decimals, so "1.250 €" is grouped
    fraction = pattern(r"(\d+)/(?:5|10)").fullmatch(core)
    readings = [
        ending._replace(
            value=times(value.copy_negate() if negative or is_loss else value, ending.value),
            sure=sure and ending.sure,
            score=Decimal(fraction[1]) if fraction else None,
        )
        for value, sure in _values(core, point)
        for ending in endings
    ]
    return Found(start, end, readings) if readings else None


def _values(core: str, point: str = "") -> list[tuple[Decimal, bool]]:
    if core[0].isalpha():
        return [(value, True) for value in numbers.spelled(core)]
    return numbers.numerals(core, point)


def _shared_ending(
    text: str, core: str, end: int, currency: Units
) -> tuple[int, list[Amount]] | None:
    """The first number of "60-80k" or "30x20 cm" has the scale and the unit of the last."""
    rest = pattern(r"(?:(?: ?[-–x×] ?| to )(\d{1,3}(?:\.\d\d?)?)){1,2}(?![.,]?\d)").match(text, end)
    if not rest or not pattern(r"\d{1,3}(\.\d\d?)?").fullmatch(core):
        return None
    endings = _after(text, rest.end(), currency)[1]
    return None if endings[0].scaled and Decimal(core) > Decimal(rest[1]) else (end, endings)


def times(value: Decimal, factor: Decimal) -> Decimal:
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
    if compass := pattern(r"° ?([NSEW])\b").match(text, end):
        return compass.end(), [Amount(Decimal(-1 if compass[1] in "SW" else 1))]
    unit_end, unit = _unit_at(text, end)
    word = pattern(rf"{_GAP}({LETTER}+|[¢{UNSPACED}])").match(text, end)
    if word and word[1].lower() in units.MINOR:
        return word.end(), [Amount(Decimal("0.01"), ANY_MONEY)]
    if word and unit_end <= word.end() and numbers.scale_of(word[1]):
        scaled = Amount(Decimal(numbers.scale_of(word[1])), currency, scaled=True)
        last, later = _unit_at(text, word.end())
        if unit and word[1].islower() and not currency and not later:  # "5m"
            return last, [one._replace(units=unit), scaled._replace(sure=word[0] == word[1])]
        return last, [scaled._replace(units=later or currency)]
    if currency and not currency & unit:
        return end, [one]
    if not unit and word and pattern(r"\p{Ll}\p{L}{1,3}|\p{Lu}\p{Ll}").fullmatch(word[0]):
        return word.end(), [one._replace(label=word[0].lower())]  # an unlisted unit: "5000mAh"
    coded = pattern(r"(?<=\b\d{1,3})(?<![-.,]\d+)[A-F]").match(text, end) and unit_end == end + 1
    return unit_end, [Amount(Decimal(1), currency & unit or unit, coded=bool(coded))]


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
    cents = pattern(r"(?: and)? (\d\d?|[a-z-]{3,13}) (?:cents?|pence)\b").match(text, found.end)
    if cents and any(units.family(unit) == "money" for unit in found.readings[0].units):
        for value, _ in _values(cents[1]):
            amount = found.readings[0]
            total = amount.value + (value / 100).copy_sign(amount.value)
            return Found(found.start, cents.end(), [amount._replace(value=total)])
    while found.readings[0].units:
        term = pattern(r"(?: and | |)(\d{1,3}(?:\.\d{1,3})?)").match(text, found.end)
        if not term:
            break
        end, unit = _unit_at(text, term.end())
        if not unit and term[0] == term[1] and "duration-hour" in found.readings[0].units:
            unit = frozenset({"duration-minute"})  # "1h30"
        small = Amount(Decimal(term[1]), unit)
        totals = [each for large in found.readings for each in _added(large, small)]
        if not totals:
            break
        found = Found(found.start, end, totals)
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
