"""Values as text: their plain form, their words, and the spellings of no value."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"  # scripts in which each character counts as a word
LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
ALNUM = rf"[\d{LETTER}]"
TOKEN = rf"{LETTER}+|[{UNSPACED}]"

# Everyday English that is also a code, or a name or a number in some language.
EVERYDAY = frozenset(
    re.findall(
        r"\w+",
        """a i am an as at be by do go he hi id if in is it me my no of ok on or so to up us we
        ago all and are bin can cup due elf for may mar net new not out pen per sat set sun the
        top try was wed cent mart once pies pond real march china chili polish prime turkey""",
    )
)
_NOTHING = (
    r"|-{1,2}|null|none|nil|nan|n/?a|n\.a|unknown|unspecified|undefined"
    r"|tb[acd]|to be (announced|confirmed|decided|determined)"
    r"|(not|none)[ _-]?(specified|stated|given|provided|mentioned|available|applicable|known)"
)
_NO_MARKS = str.maketrans("", "", "_.,'-")
# Combining accents, and the letters that do not decompose.
_NO_ACCENTS = str.maketrans("łøđı", "lodi", "".join(map(chr, range(0x300, 0x370))))
_QUOTES = {'""', "''", "``", "«»"}
_EQUIVALENTS = str.maketrans(
    dict.fromkeys("−‐‑‒–—", "-")
    | dict.fromkeys("‘’′", "'")
    | dict.fromkeys("“”„″", '"')
    | {"≥": ">=", "≤": "<=", "≠": "!=", "⁄": "/", "\xad": "", "\ufe0f": ""}
)


class Numeral(str):
    """The text of a JSON number: its point is a decimal point, whatever follows."""


@cache
def pattern(source: str) -> regex.Pattern[str]:
    """Compiles on first use, which keeps the import quick."""
    import regex

    return regex.compile(source, regex.V1)


def text_of(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return Numeral(Decimal(value))  # str() refuses a huge integer
    if isinstance(value, float):
        return Numeral(format(Decimal(str(value)), "f").removesuffix(".0"))
    return str(value)


def compatible(text: str) -> str:
    """Unicode compatibility forms, except those that would join digits: 10² is not 102."""
    if text.isascii() or (text.isalpha() and unicodedata.is_normalized("NFKC", text)):
        return text
    text = pattern(r"(?<=\d)(?=[¼-¾⅐-⅞])").sub(" ", text)
    text = pattern(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])").sub("^", text)
    return unicodedata.normalize("NFKC", text.translate(_EQUIVALENTS)).translate(_EQUIVALENTS)


def plain(text: str) -> str:
    """Without the whitespace, quotes and closing full stop around it."""
    if isinstance(text, Numeral):
        return text
    text = _without_stop(" ".join(compatible(text).split()))
    if len(text) > 1 and text[0] + text[-1] in _QUOTES:
        text = _without_stop(text[1:-1].strip())
    return text


def _without_stop(text: str) -> str:
    closes = text.endswith((".", "。")) and pattern(r"[\w\"')%\p{Sc}]").match(text[-2:])
    return text[:-1] if closes else text


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFD", text).translate(_NO_ACCENTS)


@lru_cache(maxsize=4096)
def name_key(text: str) -> str:
    """How a name is looked up: "Côte d’Ivoire" and "COTE_D_IVOIRE" share a key."""
    text = unaccented(compatible(text).casefold()).replace("&", "and")
    return "".join(text.translate(_NO_MARKS).split())


def words(value: Any) -> list[str]:
    """Casefolded words. Symbols count as words; the punctuation of prose does not."""
    text = compatible(text_of(value)).casefold()
    number = r"\d+(?:[.,]\d+)*"
    minus = r"(?<!\w)-(?=\d)|(?<=\w)-(?!\S)"
    return pattern(rf"{number}|{TOKEN}|{minus}|[\p{{S}}#@%&*]").findall(text)


def split_words(text: str) -> list[str]:
    """Like `words`, and also splits camelCase."""
    return words(pattern(r"(?<=\p{Ll})(?=\p{Lu})").sub(" ", text))


def is_nothing(value: Any) -> bool:
    return bool(pattern(_NOTHING).fullmatch(plain(text_of(value)).casefold()))


def is_filler(value: Any) -> bool:
    """Words such as "is a", which any prompt may hold, and which are no value."""
    parts = value.split() if isinstance(value, str) else []
    return len(parts) > 1 and EVERYDAY.issuperset(parts)
