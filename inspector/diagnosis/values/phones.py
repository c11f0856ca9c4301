"""Telephone numbers."""

from collections.abc import Iterator
from typing import NamedTuple

from .kinds import UNKNOWN, Comparison, Found, Kind, Place, different, same
from .text import pattern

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


def read(text: str, place: Place) -> tuple[Phone, ...]:
    if not pattern(_PHONE).fullmatch(text):
        return ()
    asked = place.asks("phone", "telephone", "tel", "mobile", "fax", "cell")
    marked = asked or (bool(pattern(_LAYOUT).fullmatch(text)) and not text.isdigit())
    if not marked and not text.isdigit():
        return ()
    if text.startswith("+"):
        text = text.replace("(0)", "")  # dialled only from within the country
    return (Phone(pattern(r"\D").sub("", text), "+" in text, marked),)


def scan(text: str) -> Iterator[Found]:
    for match in pattern(_PHONE).finditer(text):
        readings = read(match[0], Place()) or read(match[0], Place(("phone",)))
        is_laid_out = bool(pattern(_LAYOUT).fullmatch(match[0])) and not match[0].isdigit()
        yield Found(*match.span(), [each._replace(marked=is_laid_out) for each in readings])


def relate(wanted: Phone, got: Phone, place: Place) -> Comparison:
    if not wanted.marked and not got.marked:
        return UNKNOWN
    if wanted.digits == got.digits:
        return same("the same digits")
    full, other = (wanted, got) if wanted.international else (got, wanted)
    if full.international and not other.international and _dials(other.digits, full.digits):
        return same("the same phone number")
    if {wanted.digits, got.digits} == {wanted.digits[-10:], "1" + got.digits[-10:]}:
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


PHONES = Kind(read, scan, relate)
