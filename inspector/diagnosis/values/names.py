"""Things with standard names and codes: countries, languages, months, yes and no.

A code such as "CA" is ambiguous, so it counts only where the field tells its kind, or by a name.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from inspector.diagnosis.values import standards, units
from inspector.diagnosis.values.kinds import (
    UNKNOWN,
    Comparison,
    Cues,
    Found,
    Relation,
    ValueKind,
    different,
    same,
)
from inspector.diagnosis.values.standards import Table
from inspector.diagnosis.values.wording import EVERYDAY, is_nothing, pattern

_LOCALE_TAG = r"([a-z]{2,3})[-_]([A-Za-z]{2}|[A-Z][a-z]{3}|\d{3})"
_CODE = r"(?<![\p{L}_@./-])\p{L}{1,12}(?:[-_/]\p{L}{2,12}){0,3}(?![\w@])|(?<!\w)[A-Z]{0,2}\p{Sc}"


class Name(NamedTuple):
    thing: str
    is_code: bool
    sure: bool


class Named(NamedTuple):
    noun: str
    hints: tuple[str, ...]  # words of a key that ask for this kind
    tables: Callable[[], tuple[Table, Table]]

    def read(self, text: str, cues: Cues) -> tuple[Name, ...]:
        return _read(self, text, cues) if len(text) < 80 else ()

    def things(self, text: str) -> tuple[frozenset[str], bool]:
        """What a text may stand for, and whether as a code."""
        if self is ZONES and not pattern(r"(?i:/|time$)|^[A-Z]{1,4}$").search(text):
            return frozenset(), False  # spares building a large table
        names, codes = self.tables()
        if self is UNITS and len(text) < 5:
            return units.physical(text), not names.get(text)  # case matters: mW, MW
        if pattern(r"^[-.,]|-$|\d\W").search(text):  # a lookup would drop these: -1 is not 1
            return frozenset(), False
        tag = pattern(_LOCALE_TAG).fullmatch(text)
        if self is LANGUAGES and tag:
            tagged = frozenset(f"{code}_{tag[2].upper()}" for code in codes.get(tag[1]))
            return tagged, text.islower()  # "to-do" has the shape of one
        if found := names.get(text) or names.get(pattern(r"^[Tt]he ").sub("", text)):
            return frozenset(_upper_tail(thing) for thing in found), False
        return codes.get(text), "/" not in text

    def scan(self, text: str) -> Iterator[Found]:
        """Readings are left to the caller, because they depend on the field."""
        spans = set(self.tables()[0].find(text))
        inside = {at for start, end in spans for at in range(start, end)}
        for match in pattern(_CODE).finditer(text):
            if self.things(match[0])[0] and match.start() not in inside:
                spans.add(match.span())
            for part in pattern(r"\p{Lu}{2,3}").finditer(match[0]) if "/" in match[0] else ():
                spans.add((match.start() + part.start(), match.start() + part.end()))
        return (Found(start, end, ()) for start, end in sorted(spans))

    def relate(self, wanted: Name, got: Name, cues: Cues) -> Comparison:
        is_told = self in told(cues)
        if wanted.thing == got.thing:
            return UNKNOWN if wanted.is_code and got.is_code and not is_told else self._same()
        if self is LANGUAGES and wanted.thing[:2] == got.thing[:2]:
            return self._relate_variants(wanted.thing, got.thing, cues)
        return different(f"another {self.noun}")

    def _same(self) -> Comparison:
        return same(f"the same {self.noun}")

    def _relate_variants(self, wanted: str, got: str, cues: Cues) -> Comparison:
        """English is "en-US" only where no other English is on offer."""
        if "_" in wanted and "_" in got:
            return different("another variant of the language")
        offered = [thing for option in cues.options for thing in self.things(option)[0]]
        return self._same() if [thing[:2] for thing in offered].count(got[:2]) == 1 else UNKNOWN

    @property
    def kind(self) -> ValueKind:
        return ValueKind(self.read, self.scan, self.relate)


def _upper_tail(thing: str) -> str:
    """Makes "zh_Hans" meet the tag "zh-hans"."""
    tag = pattern(_LOCALE_TAG).fullmatch(thing)
    return f"{tag[1]}_{tag[2].upper()}" if tag and "_" in thing else thing


def _well_known_regions() -> tuple[Table, Table]:
    return standards.regions("US", "CA", "AU", "DE")


TRUTHS = Named("answer", (), standards.truths)
MONTHS = Named("month", ("month",), standards.months)
WEEKDAYS = Named("day of the week", ("weekday", "day", "dow"), standards.weekdays)
COUNTRIES = Named("country", ("country", "countries", "nationality"), standards.countries)
CURRENCIES = Named("currency", ("currency", "ccy"), standards.currencies)
LANGUAGES = Named("language", ("language", "languages", "lang", "locale"), standards.languages)
STATES = Named("region", (), _well_known_regions)
REGIONS = Named("region", ("state", "province", "region", "canton", "county"), standards.regions)
UNITS = Named("unit", ("unit", "units", "uom"), units.names)
ZONES = Named("time zone", ("timezone", "zone", "tz"), standards.zones)
# With no hint, a region of any country would be found in half of all place names and codes.
UNHINTED = (TRUTHS, MONTHS, WEEKDAYS, COUNTRIES, CURRENCIES, LANGUAGES, STATES, UNITS, ZONES)


@lru_cache(maxsize=4096)
def _read(named: Named, text: str, cues: Cues) -> tuple[Name, ...]:
    things, is_code = named.things(text)
    usual = things
    if named is CURRENCIES and len(things) > 1:  # "$": the one on offer, or else the usual one
        offered = things & {option.upper() for option in cues.options}
        usual = offered if len(offered) == 1 else standards.leading(things)
    readings = [Name(thing, is_code, thing in usual) for thing in sorted(things)]
    if named is WEEKDAYS and things and text.isdigit():  # weeks are also counted from 0, or Sunday
        readings += [Name(str((int(text) + shift) % 7 + 1), True, False) for shift in (0, -2)]
    return tuple(readings)


@lru_cache(maxsize=256)
def told(cues: Cues) -> tuple[Named, ...]:
    """The kinds that a field holds, by its key or else by its options."""
    options = [each for each in cues.options if not is_nothing(each) and each.lower() != "other"]

    def share(named: Named) -> float:
        return sum(bool(named.things(each)[0]) for each in options) / len(options)

    hinted = [named for named in (*UNHINTED, REGIONS) if cues.asks(*named.hints)]
    hinted = [named for named in hinted if not options or share(named) > 0.5]
    if hinted or len(options) < 2 or all(each[:1].isdigit() for each in options):
        return tuple(hinted)
    if all(len(each) == 1 and each.isalpha() for each in options):  # sizes or grades, not units
        return (TRUTHS,) if share(TRUTHS) == 1 else ()
    return tuple(named for named in UNHINTED if share(named) >= 0.8)


def compare(wanted: str, got: str, cues: Cues) -> Comparison | None:
    """None unless the two can be taken as of one kind."""
    results = []
    for named in told(cues) or UNHINTED:
        others = named.read(got, cues)
        if not others and _is_invented(named, wanted, got, cues):
            return different(f"no {named.noun}'s code")
        ones = named.read(wanted, cues) if others else ()
        if not ones:
            continue
        result = named.kind.judge(ones, others, cues)
        if named in told(cues) or _is_evident(named, ones[0], others[0], result, cues):
            results.append(result)
    if not results:
        return None
    agree = [result for result in results if result.relation is not Relation.DIFFERENT]
    if agree and len(agree) < len(results) and _is_ambiguous(wanted, got, cues):
        return UNKNOWN
    return min(agree or results)


def _is_invented(named: Named, wanted: str, got: str, cues: Cues) -> bool:
    """A pattern lets a model write "jp" for Japanese, which looks like a code and is none."""
    if named not in (COUNTRIES, CURRENCIES, LANGUAGES) or named not in told(cues):
        return False
    looks_right = pattern(r"[A-Z]{2,3}|[a-z]{2}").fullmatch(got) and got not in cues.options
    return bool(looks_right and named.read(wanted, cues))


def _is_evident(named: Named, one: Name, other: Name, result: Comparison, cues: Cues) -> bool:
    """Without a hint, agreement is no accident. Disagreement needs a name, and no odd option."""
    if result.relation is not Relation.DIFFERENT:
        return not (one.is_code and other.is_code and named in (UNITS, WEEKDAYS, MONTHS))
    if other.is_code and len(cues.options) > 1 and named not in (TRUTHS, MONTHS):
        return False
    return not one.is_code or (named is TRUTHS and not other.is_code)


def _is_ambiguous(wanted: str, got: str, cues: Cues) -> bool:
    """Whether a text is the name of two kinds of thing, as "Georgia" is."""
    kinds = told(cues) or UNHINTED
    for text in (wanted, got):
        readings = [named.read(text, cues) for named in kinds]
        if sum(bool(each) and not each[0].is_code for each in readings) == 1:
            return False
    return True


@lru_cache(maxsize=1024)
def kinds_of(value: str, cues: Cues) -> tuple[Named, ...]:
    """The kinds to look for in a text, for a value: those told, or else the likeliest."""
    if hinted := tuple(named for named in told(cues) if named.read(value, cues)):
        return hinted
    if pattern(r"\d").match(value) or len(value) > 60:
        return ()
    readings = {named: named.read(value, cues) for named in UNHINTED}
    by_name = tuple(named for named, each in readings.items() if each and not each[0].is_code)
    if by_name or len(cues.options) > 1 or len(value) < 2:
        return by_name
    if value.isupper():
        return tuple(named for named in (COUNTRIES, CURRENCIES, STATES) if readings[named])
    is_word = value in EVERYDAY or (value.isalpha() and len(value) > 2)
    return tuple(each for each in (UNITS, LANGUAGES, ZONES) if readings[each] and not is_word)


def codes_of(name: str, cues: Cues) -> list[str]:
    """The standard codes of what a name stands for, as the kinds of its field have them."""
    things = [thing for named in told(cues) for thing in sorted(named.things(name)[0])]
    return [*things, *(thing.rpartition("-")[2] for thing in things)]
