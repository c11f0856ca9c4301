"""Telephone numbers."""

from collections.abc import Iterator
from typing import NamedTuple

from inspector.diagnosis.values.kinds import (
    UNKNOWN,
    Comparison,
    Cues,
    Found,
    ValueKind,
    different,
    same,
)
from inspector.diagnosis.values.wording import pattern

_PHONE = r"(?<![\w+]|\d[.,-])\+?\(?\d(?:[ ./-]?\(?\d|\)[ -]?\d){6,17}(?!\w|[.,-]\d)"
# What tells a phone number from a sum, a range, a date or an IP address.
_LAYOUT = (
    r"\+\d[^.]*|\+?\(?\d{0,4} ?\(?\d+\).*|0[^.]*|(\+?1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}"
    r"|\d{3}-\d{4}(?<!00)|(\+\d+\.)?\d\d?(\.\d\d){4}"
)


class Phone(NamedTuple):
    digits: str
    international: bool
    marked: bool  # laid out as a phone number, or under a key that asks for one
    sure: bool = True


def _is_laid_out(text: str) -> bool:
    is_date = pattern(r"\d\d[/-]\d\d[/-]\d{4}").fullmatch(text)
    return bool(pattern(_LAYOUT).fullmatch(text)) and not text.isdigit() and not is_date


def _phone(text: str, marked: bool) -> Phone:
    if text.startswith("+"):
        text = text.replace("(0)", "")  # dialled only from within the country
    return Phone(pattern(r"\D").sub("", text), "+" in text, marked)


def read(text: str, cues: Cues) -> tuple[Phone, ...]:
    if not pattern(_PHONE).fullmatch(text):
        return ()
    marked = cues.asks("phone", "telephone", "tel", "mobile", "fax", "cell") or _is_laid_out(text)
    return (_phone(text, marked),) if marked or text.isdigit() else ()


def scan(text: str) -> Iterator[Found]:
    for match in pattern(_PHONE).finditer(text):
        yield Found(*match.span(), [_phone(match[0], _is_laid_out(match[0]))])


def relate(wanted: Phone, got: Phone, cues: Cues) -> Comparison:
    if not wanted.marked and not got.marked:
        return UNKNOWN
    if wanted.digits == got.digits:
        return same("the same digits")
    full, other = (wanted, got) if wanted.international else (got, wanted)
    if full.international and not other.international and _dials(other.digits, full.digits):
        return same("the same phone number")
    short, long = sorted((wanted, got), key=lambda phone: len(phone.digits))
    if len(short.digits) == 10 and long.digits == "1" + short.digits and not short.international:
        return same("the same phone number")  # with North America's long-distance prefix
    return different("other digits")


def _dials(national: str, international: str) -> bool:
    """Whether the first number, dialled in the country of the second, reaches it."""
    import phonenumbers

    try:
        full = phonenumbers.parse(f"+{international}")
        region = phonenumbers.region_code_for_country_code(full.country_code or 0)
        return phonenumbers.parse(national, region) == full
    except phonenumbers.NumberParseException:
        return False


PHONES = ValueKind(read, scan, relate)
