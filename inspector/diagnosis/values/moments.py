"""Dates, times and their zones.

The general date parsers fill in what is missing from today's date and the machine's zone, and find
dates in almost any text. So the few layouts are spelled out here, and the names come from CLDR.
"""

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from inspector.diagnosis.values import numbers, standards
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
from inspector.diagnosis.values.wording import ALNUM, LETTER, pattern

_START = rf"(?<!{ALNUM}|\d[.,:/]|\w-(?=\d+[-/.]\d+[-/.]\d))"
_END = r"(?![.,:/]\d|\d)"
_DAY = rf"(?<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?{_END}"
_SPOKEN_DAY = r"(?<spoken>(?i:(?:twenty|thirty)[ -])?\p{L}{3,9}(?:st|nd|rd|th))"
_MONTH = rf"(?<name>{LETTER}{{3,12}}+)\.?"
_YEAR = rf"(?:,? (?:de |of )?|[-/,])(?<year>[12]\d{{3}}){_END}(?: года| г\b| r\b)?"
_DATES = (
    rf"(?<year>\d{{4}})(?<mark>[-/.])(?<month>\d\d?)\g<mark>(?<day>\d\d?){_END}",
    r"(?:(?<year>\d{4})\s?年\s?)?(?<month>\d\d?)\s?月(?:\s?(?<day>\d\d?)\s?[日号])?",
    rf"(?<first>\d\d?)(?<mark>[-/.]) ?(?<second>\d\d?)\g<mark> ?(?<year>\d{{4}}|\d\d){_END}",
    rf"{_DAY}-?{_MONTH}-?(?<year>\d{{4}}|\d\d){_END}",
    rf"(?:{_DAY}|{_SPOKEN_DAY}) (?:of |de |day of )?{_MONTH}(?:{_YEAR})?",
    rf"{_MONTH} (?:the )?(?:{_DAY}|{_SPOKEN_DAY})(?!\w)(?:{_YEAR})?",
    rf"{_MONTH}{_YEAR}",
    rf"(?<year>(?:19|20)\d\d)[-/](?<month>\d\d){_END}(?!-\d)",
    rf"(?<month>\d\d?)/(?<year>(?:19|20)\d\d){_END}",
)
_DAYS = r"(?<days>\d\d?)(?:st|nd|rd|th|\.)?(?: ?[-–] ?| to | and )(?<days>\d\d?)(?:st|nd|rd|th|\.)?"
_RANGES = (rf"{_MONTH} {_DAYS}{_YEAR}", rf"{_DAYS} {_MONTH}{_YEAR}")
_HALF = r"[ \xa0\u202f]?(?<half>(?i:[ap]\.m\.?|[ap]m))(?!\w)"
_DAYTIME = r" (?:o'clock )?(?:in the|at) (?<half>morning|afternoon|evening|night)"
_TIME = (
    r"(?:(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d{1,9})?))?(?!:?\d)"
    rf"(?:{_HALF}|{_DAYTIME}| Uhr)?"
    rf"|(?<hour>\d\d?)(?:\.(?<minute>\d\d))?(?:{_HALF}|{_DAYTIME}| Uhr| o'clock)"
    r"|(?<hour>\d\d?)h(?<minute>\d\d)(?!\w)"
    r"|(?<half>午前|午後|上午|下午|晚上)?(?<hour>\d\d?)[時点](?!間)(?:(?<minute>\d\d?)分)?"
    r"|(?<hour>\d\d?)(?=(?: ?[-–] ?| to )\d\d?(?::\d\d)? ?[apAP]\.?[mM]\b)"
    r"|(?:12 )?(?<named>(?i:noon|midday|midnight))(?!\w))"
)
_OFFSET = (
    r"(?: ?\(?(?:UTC|GMT) ?(?<sign>[-+−])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?\)?"
    r"| ?(?<sign>[-+−])(?<hours>[01]\d)(?::?(?<minutes>\d\d))?)(?!:?\d)"
)
_ZONE = r"Z(?!\w)| \(?([A-Z]{2,4}|[A-Z]\w{2,9}/[\w/]{3,30}|(?:[A-Z]\w{2,9} ){1,3}[Tt]ime)\b\)?"
_JOINT = r"T|,? (?:(?:at|um|à|a las|às|alle|om|on|the|-) )?|"
# Their abbreviations are read, the first zone winning: CST is Chicago's, and IST is India's.
_ZONES = (
    *("UTC", "America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("America/Anchorage", "Pacific/Honolulu", "America/Halifax", "Europe/London", "Europe/Lisbon"),
    *("Europe/Berlin", "Europe/Athens", "Europe/Moscow", "Asia/Kolkata", "Asia/Tokyo"),
    *("Asia/Seoul", "Asia/Hong_Kong", "Australia/Sydney", "Australia/Perth", "Pacific/Auckland"),
)
_LATE = ("p", "afternoon", "evening", "午後", "下午", "晚上")
_LEAP_YEAR = 2024
_DAY_LENGTH = 86_400


class Moment(NamedTuple):
    """Each part is None if the text leaves it out."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    time: Decimal | None = None  # in seconds since midnight
    zone: dt.tzinfo | None = None
    sure: bool = True
    order: str = ""  # "day" or "month" first, if the text does not say which


def scan(text: str) -> Iterator[Found]:
    """Dates, times, and the two together."""
    dates = list(_dates(text))
    times = [found for match in pattern(_TIME).finditer(text) for found in _time(text, match)]
    yield from dates
    yield from _ranges(text)
    yield from times
    for firsts, seconds in ((dates, times), (times, dates)):
        starts = {found.start: found for found in seconds}
        for first in firsts:
            joint = pattern(_JOINT).match(text, first.end)
            second = starts.get(joint.end()) if joint else None
            if second:
                date, time = (first, second) if firsts is dates else (second, first)
                both = [
                    day._replace(time=hour.time, zone=hour.zone, sure=day.sure and hour.sure)
                    for day in date.readings
                    for hour in time.readings
                ]
                yield Found(first.start, second.end, both)


def _dates(text: str) -> Iterator[Found]:
    taken: set[int] = set()
    found = [
        Found(match.start(), match.end() - match[0].endswith("."), readings)
        for layout in _DATES
        for match in pattern(_START + layout).finditer(text, overlapped=True)
        if (readings := _date(match.groupdict()))
    ]
    for each in sorted(found, key=lambda each: each.start - each.end):  # the longest first
        if taken.isdisjoint(range(each.start, each.end)):
            taken.update(range(each.start, each.end))
            yield each


def _ranges(text: str) -> Iterator[Found]:
    """Each day of "March 3-7, 2024"."""
    for layout in _RANGES:
        for match in pattern(_START + layout).finditer(text):
            for day, span in zip(match.captures("days"), match.spans("days"), strict=True):
                if readings := _date(match.groupdict() | {"day": day}):
                    yield Found(*span, readings)


def _date(parts: dict[str, Any]) -> list[Moment]:
    year = int(parts["year"]) if parts.get("year") else None
    if year is not None and len(parts["year"]) == 2:
        year += 1900 if year > 68 else 2000  # as POSIX does
    if parts.get("first"):
        first, second = int(parts["first"]), int(parts["second"])
        dotted = parts["mark"] == "."
        if dotted and len(parts["year"] + parts["first"] + parts["second"]) < 6:  # a version
            return []
        readings = [Moment(year, second, first, order="day")]
        readings.append(Moment(year, first, second, order="month", sure=not dotted or second > 12))
        readings = [each for each in readings if _exists(each)]
        return readings if len(readings) > 1 else [each._replace(order="") for each in readings]
    months = _months(parts["name"], bool(year)) if parts.get("name") else [int(parts["month"])]
    days = [int(parts["day"]) if parts.get("day") else None]
    if months and parts.get("spoken"):
        days = [int(day) for day in numbers.spelled(parts["spoken"])]
    readings = [Moment(year, month, day) for month in months for day in days]
    return [each for each in readings if _exists(each)]


def _months(name: str, has_year: bool) -> list[int]:
    names, short = standards.months()
    if not has_year and name in ("may", "march", "mar"):  # "5 may be enough"
        return []
    return sorted(map(int, names.get(name) or (short.get(name) if has_year else ())))


def _exists(moment: Moment) -> bool:
    try:
        year = _LEAP_YEAR if moment.year is None else moment.year
        dt.date(year, moment.month or 0, 1 if moment.day is None else moment.day)
    except ValueError:
        return False
    return True


def _time(text: str, match: Any) -> Iterator[Found]:
    is_part = pattern(rf"(?<=\d[.,:]|\d|{LETTER}(?<!T)|\+|:\d\d:\d\d[.\d]{{0,10}} ?-)")
    if is_part.match(text, match.start()):
        return
    noon = 0 if (match["named"] or "").lower() == "midnight" else 12
    hour, minute = int(match["hour"] or noon), int(match["minute"] or 0)
    second, half = Decimal(match["second"] or 0), (match["half"] or "").lower()
    if hour > 24 or minute > 59 or second > 60:
        return
    until = pattern(r"(?i)(?: ?[-–] ?| to )(\d\d?)(?::\d\d)? ?([ap])\.?m").match(text, match.end())
    if until and not half:  # "2-3 pm" begins in the afternoon, and "11-1 pm" before it
        is_crossed = hour % 12 > int(until[1]) % 12
        half = "pm" if (until[2] in "pP") != is_crossed else "am"
    if half and hour <= 12:
        is_late = half.startswith(_LATE) or (half == "night" and 5 < hour < 12)
        hour = hour % 12 + (12 if is_late else 0)
    end, zone = _zone(text, match.end(), bool(match["second"]))
    readings = [Moment(time=hour * 3600 + minute * 60 + second, zone=zone)]
    if not half and 0 < hour < 12 and match["hour"][0] != "0" and not match["second"]:
        later = (hour + 12) * 3600 + minute * 60 + second  # "3:30" may be in the afternoon
        readings.append(Moment(time=later, zone=zone, sure=False))
    yield Found(match.start(), end, readings)


def _zone(text: str, start: int, has_seconds: bool) -> tuple[int, dt.tzinfo | None]:
    offset = pattern(_OFFSET).match(text, start)
    # "09:00-11:00" is a span of time, unless it follows the T of ISO 8601.
    is_exact = has_seconds or pattern(r"(?<=T\d\d:\d\d)| ?(\+|\(?UTC|\(?GMT)").match(text, start)
    if offset and is_exact and int(offset["hours"]) < 15:
        minutes = int(offset["hours"]) * 60 + int(offset["minutes"] or 0)
        sign = 1 if offset["sign"] == "+" else -1
        return offset.end(), dt.timezone(dt.timedelta(minutes=sign * minutes))
    name = pattern(_ZONE).match(text, start)
    zone = _named_zone(name[1] or "UTC") if name else None
    return (name.end(), zone) if name and zone else (start, None)


@cache
def _abbreviations() -> dict[str, dt.tzinfo]:
    from zoneinfo import ZoneInfo

    table: dict[str, dt.tzinfo] = {}
    for name in _ZONES:
        for month in (1, 7):
            day = dt.datetime(_LEAP_YEAR, month, 1, tzinfo=ZoneInfo(name))
            table.setdefault(day.strftime("%Z"), dt.timezone(day.utcoffset() or dt.timedelta()))
    return table


@lru_cache(maxsize=256)
def _named_zone(name: str) -> dt.tzinfo | None:
    from zoneinfo import ZoneInfo

    initials = "".join(word[0] for word in name.upper().split())
    if fixed := _abbreviations().get(name) or _abbreviations().get(initials):
        return fixed
    names, codes = standards.zones()
    known = [zone for zone in _ZONES if zone in names.get(name)] or sorted(codes.get(name))
    with suppress(IndexError, KeyError):
        return ZoneInfo(known[0])
    return None


@lru_cache(maxsize=4096, typed=True)
def read(text: str, cues: Cues) -> tuple[Moment, ...]:
    if len(text) > 80 or cues.asks("version"):
        return ()
    text = _as_usually_written(text, cues)
    if pattern(r"-?\d*\.?\d*").fullmatch(text) or not pattern(r"(?i)\d|noon|mid").search(text):
        return ()
    weekday = pattern(r"([\p{L}-]+)\.?,? ").match(text)
    if weekday and standards.weekdays()[0].get(weekday[1]):
        text = text[weekday.end() :]
    text = pattern(r"(?i)^(?:(?:on|at|the|le|el|il|am|den) )+").sub("", text)
    whole = [found for found in scan(text) if found[:2] == (0, len(text))]
    return tuple(reading for found in whole for reading in found.readings)


def _as_usually_written(text: str, cues: Cues) -> str:
    """Forms that are moments only as a whole value, and not within a document."""
    if compact := pattern(r"((?:19|20)\d\d)(\d\d)(\d\d)").fullmatch(text):
        return "-".join(compact.groups())
    if pattern(r"1\d{9}").fullmatch(text) and cues.asks("timestamp", "epoch", "unix", "ts"):
        return dt.datetime.fromtimestamp(int(text), dt.UTC).isoformat()
    if pattern(r"\d\d/\d\d").fullmatch(text) and cues.asks(
        "expiry", "expires", "expiration", "exp"
    ):
        return text.replace("/", "/20")
    if pattern(r"(?:UTC|GMT) ?[-+][\d:]+|[-+]\d\d:\d\d").fullmatch(text):
        return f"00:00:00{text}"  # offsets are equal if their midnights are
    return text


def overlap(one: Moment, other: Moment) -> bool:
    """Whether both have a date, or both a time."""
    return bool(one.month and other.month) or None not in (one.time, other.time)


def part_asked(moment: Moment, cues: Cues) -> Decimal | None:
    """The year, month, day or hour of a moment, if the key asks for it."""
    hour = None if moment.time is None else moment.time // 3600
    parts = {"year": moment.year, "month": moment.month, "day": moment.day, "hour": hour}
    asked = [part for name, part in parts.items() if cues.asks(name) and part is not None]
    return Decimal(asked[0]) if asked and moment.sure else None


def relate(wanted: Moment, got: Moment, cues: Cues) -> Comparison:
    are_instants = all(each.zone and each.year and each.day for each in (wanted, got))
    if are_instants and _instant(wanted) == _instant(got):
        return same("the same instant")
    dates, times = _relate_dates(wanted, got, cues), _relate_times(wanted, got, cues)
    for relation in (Relation.DIFFERENT, Relation.UNKNOWN):
        for result in (dates, times):
            if result.relation is relation:
                return result
    return times if got.time else dates


def _instant(moment: Moment, month: int = 1) -> Decimal:
    day = dt.datetime(moment.year or _LEAP_YEAR, moment.month or month, moment.day or 1)
    clock = day + dt.timedelta(seconds=int(moment.time or 0) % _DAY_LENGTH)
    offset = clock.replace(tzinfo=moment.zone).utcoffset() or dt.timedelta()
    return day.toordinal() * _DAY_LENGTH + (moment.time or Decimal(0)) - int(offset.total_seconds())


def _relate_dates(wanted: Moment, got: Moment, cues: Cues) -> Comparison:
    if not got.month and (cues.format == "time" or cues.asks("time")):
        return same("the same time")
    for part in ("month", "day", "year"):
        one, other = getattr(wanted, part), getattr(got, part)
        if one == other or (other is None and part == "day" and cues.asks("month")):
            continue
        if one is None:  # the rest of a text may well give the year, or the date of a time
            return different("an invented day") if part == "day" else UNKNOWN
        return different(f"a lost {part}" if other is None else "another date")
    is_swapped = wanted.order and got.order and wanted.order != got.order
    return UNKNOWN if is_swapped else same("the same date")


def _relate_times(wanted: Moment, got: Moment, cues: Cues) -> Comparison:
    if wanted.time is None or got.time is None:
        is_date = cues.format == "date" or (cues.asks("date") and not cues.asks("time"))
        if (not wanted.time and not got.time) or (got.time is None and is_date):
            return same("the same date")
        return different("a lost time" if got.time is None else "an invented time")
    if wanted.zone and got.zone:
        # Without a date, a zone with summer time has two offsets.
        gaps = {(_instant(wanted, m) - _instant(got, m)) % _DAY_LENGTH for m in (1, 7)}
        if gaps == {0} and not (wanted.year and got.year):
            return same("the same time")
        if len(gaps) > 1 and 0 in gaps:
            return UNKNOWN
        return different("another time zone" if wanted.time == got.time else "another time")
    if wanted.time != got.time:
        return UNKNOWN if wanted.zone and cues.asks("utc") else different("another time")
    if wanted.zone and not (cues.asks("utc") and wanted.zone == dt.UTC):
        return different("a lost time zone")
    return UNKNOWN if got.zone else same("the same time")


MOMENTS = ValueKind(read, scan, relate)
