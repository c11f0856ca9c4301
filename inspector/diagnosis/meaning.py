"""Whether two values say the same, and whether a prompt gave one. Knows nothing of JSON."""

import datetime
import re
from decimal import Decimal
from typing import Any

import regex
from dateutil import parser as dates

_NUMERAL = r"\d+(?:[.,]\d+)*"
_NEGATIVE = rf"(?<=[\s:=(\[])[-−]{_NUMERAL}"
_SCALES = {"k": 3, "thousand": 3, "million": 6, "mn": 6, "billion": 9, "bn": 9}
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_NOTHINGS = {"", "null", "none", "n a", "na", "unknown", "not stated", "not specified"}
# Punctuation is dropped, but not where it is part of a number, or a name such as C#.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"  # each character counts as a word
_MINUS = r"(?<=^\p{L}{1,2})-$"  # of a grade or a blood group
_WORD = regex.compile(
    rf"{_NUMERAL}|{_UNSPACED}|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+|[\p{{So}}+#@]|{_MINUS}",
    regex.V1,
)
_GROUPED = r"\d{1,3}(?:[ '_]\d{3})+"
_QUANTITY = regex.compile(  # a sign, a numeral and a unit, with any currency before them
    rf"[\s'\"~]*(?:[A-Z]{{3}} )?([-−]?)\p{{Sc}}? ?({_GROUPED}|{_NUMERAL}|\.\d+)\s*(\D*)"
)
_PHONE_DIGITS = 7


def words(value: Any) -> list[str]:
    return _WORD.findall(str(value).casefold())


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_nothing(value: Any) -> bool:
    return value is None or " ".join(words(value)) in _NOTHINGS


def amounts(value: Any) -> set[Decimal]:
    """What a number, or a text such as `$1,250` or `2.75 kg`, can be read as."""
    if is_number(value):
        return {Decimal(str(value))}
    if (text := str(value).strip().lower()) in _NUMBER_WORDS:
        return {Decimal(_NUMBER_WORDS.index(text))}
    if not (match := _QUANTITY.fullmatch(str(value))):
        return set()
    sign, numeral, unit = match.groups()
    if re.search(r"\d[A-JL-Z]\W*$", str(value)):  # seat 23F is not 23 of something
        return set()
    scale = 10 ** _SCALES.get("".join(words(unit)[:1]), 0) * (-1 if sign else 1)
    found = {number * scale for number in _numerals(re.sub("[ '_]", "", numeral))}
    return found | {number / 100 for number in found if unit.startswith("%")}


def _numerals(text: str) -> set[Decimal]:
    if re.fullmatch(r"0\d\d+", text):  # a code such as 007, whose zeros matter
        return set()
    if re.fullmatch(r"(\d{1,3}(,\d\d\d?)*,\d{3}|\d*)(\.\d+)?", text):
        return {Decimal(text.replace(",", ""))}
    if re.fullmatch(r"(\d{1,3}(\.\d{3})+|\d+)(,\d+)?", text):
        return {Decimal(text.replace(".", "").replace(",", "."))}
    return set()


def same_meaning(wanted: Any, got: Any) -> bool:
    if wanted is None or got is None:
        return is_nothing(wanted) and is_nothing(got)
    if isinstance(wanted, bool) or isinstance(got, bool):
        return _TRUTHS.get("".join(words(wanted))) == _TRUTHS.get("".join(words(got)))
    if _as_phone(wanted) and _as_phone(wanted) == _as_phone(got):
        return True
    if is_number(wanted) or is_number(got) or (_is_numeral(wanted) and _is_numeral(got)):
        return bool(amounts(wanted) & amounts(got)) or str(wanted) == str(got)
    if _spelling(wanted) == _spelling(got):
        return True
    return bool(moments := _moments(wanted)) and bool(moments & _moments(got))


def _is_numeral(text: str) -> bool:
    return bool(regex.fullmatch(rf"\s*-?\p{{Sc}}?{_NUMERAL}\s*", text))


def _spelling(text: str) -> str:
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words(text)))  # 3-5 is not 35


def _as_phone(value: Any) -> str:
    digits = re.sub(r"\D", "", str(value))
    grouped = re.fullmatch(r"[+(]?\d[\d ()-]*", str(value))
    return digits if grouped and len(digits) >= _PHONE_DIGITS else ""


def _moments(text: str) -> set[tuple[datetime.datetime, ...]]:
    """A date or time under both orders of day and month, with the parts it leaves out marked."""
    if not (4 < len(text) < 40 and re.search(r"\d", text)) or _is_numeral(text):
        return set()
    defaults = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
    orders = (False,) if re.match(r"\d{4}", text) else (False, True)
    try:
        return {
            tuple(dates.parse(text, default=day, dayfirst=order, ignoretz=True) for day in defaults)
            for order in orders
        }
    except (ValueError, ArithmeticError):
        return set()


class Source:
    """A text that values may have been taken from."""

    def __init__(self, text: str) -> None:
        self._words = f" {' '.join(words(text))} "
        found = {*words(re.sub(_NEGATIVE, " ", text)), *re.findall(_NEGATIVE, text)}
        self._amounts = {number for word in found for number in amounts(word)}
        for scaled in re.findall(rf"{_NUMERAL} ?(?:{'|'.join(_SCALES)})\b", text.lower()):
            self._amounts |= amounts(scaled)

    def gives(self, value: Any) -> bool:
        if isinstance(value, bool) or is_nothing(value):
            return False
        if is_number(value) or (_is_numeral(value) and amounts(value)):
            return self._has_amount(value)
        return f" {' '.join(words(value))} " in self._words

    def _has_amount(self, value: Any) -> bool:
        """`12 below zero` gives -12, but `-12` does not give 12."""
        return any({number, abs(number)} & self._amounts for number in amounts(value))

    def count(self, value: Any) -> int:
        return len(re.findall(f" (?={re.escape(' '.join(words(value)))} )", self._words))

    def gives_amount(self, value: Any) -> bool:
        """Like `gives`, but `2.75 kg` also counts where the text has `2.75 kilos`."""
        short = len(words(value)) <= 2
        return self.gives(value) or (short and self._has_amount(value))

    def gives_date(self, value: Any) -> bool:
        """Whether the parts of a date or time are all there, in any order or spelling."""
        parts = [word for word in words(value) if word.isdecimal() and len(word) < 9]
        missing = [part for part in parts if Decimal(part) not in self._amounts]
        return len(parts) > 1 and len(missing) <= 1 and bool(_moments(str(value)))
