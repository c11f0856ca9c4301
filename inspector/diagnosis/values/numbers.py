"""Numbers without units: numerals of any locale, fractions, number words and scale words."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache

from inspector.diagnosis.values.standards import LANGUAGES, Table, cldr
from inspector.diagnosis.values.wording import ALNUM, EVERYDAY, LETTER, compatible, pattern

_SPACES = r" \xa0\u202f\u2009'’_"
_NUMERAL = (
    rf"(?:(?<!{ALNUM}|\d[.:]|(?<!\p{{L}})\.)|(?<=[\d ]x))(?>"
    r"(?<!/)(?:\d{1,9} )?\d\d?[/⁄](?:[2-9]|10|12|16|32|64)(?![\d/]|[.,]\d)|(?:\d{1,9} ?)?[¼-¾⅐-⅞]"
    rf"|[1-9]\d{{0,2}}(?:[{_SPACES}]\d{{3}}(?!\d)){{1,8}}(?:[.,]\d+)?"
    r"|(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d{1,3}(?!\w))?"
    r")(?!:\d)"
)
_LONGEST = 400  # characters of a numeral
# Scales that CLDR's compact formats do not have.
_SPOKEN_SCALES = {"dozen": 12, "hundred": 100, "grand": 10**3, "lakh": 10**5, "crore": 10**7}
_TRADE_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "MM": 10**6, "bn": 10**9}
_COMPOSING = ("en", "de", "fr", "es", "it", "pt", "nl")  # the languages that text2num reads


def find_numerals(text: str) -> Iterator[tuple[int, int]]:
    """Commas part numbers in a row of CSV, or where they could not be in one number."""
    for match in pattern(_NUMERAL).finditer(text):
        in_row = pattern(r"(?<=[\p{L}\"],)").match(text, match.start())
        if "," in match[0] and (in_row or not numerals(match[0])):
            yield from (cell.span() for cell in pattern(r"[^,]+").finditer(text, *match.span()))
        else:
            yield match.span()


def numerals(text: str, point: str = "") -> list[tuple[Decimal, bool]]:
    """The values of a numeral, each with whether it is the usual reading.

    "1,250" is usually 1250 and "1.250" usually 1.25, unless the decimal `point` is known.
    """
    text = compatible(text)
    if len(text) > _LONGEST or pattern(r"0\d\d+").fullmatch(text):  # a code, whose zeros matter
        return []
    if text.isdecimal():
        return [(Decimal(text), True)]
    if "/" in text:
        return _fraction(text)
    text = pattern(f"[{_SPACES}]").sub("", text)
    values = {}
    for mark, group in ((".", ","), (",", ".")):
        whole = rf"(?!0)\d{{1,3}}(?:[{group}]\d{{3}})+|\d\d?(?:,\d\d)+,\d{{3}}|\d*"
        if pattern(rf"(?:{whole})(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?").fullmatch(text):
            with suppress(ArithmeticError):
                values[mark] = Decimal(text.replace(group, "").replace(mark, "."))
    if point in values:
        return [(values[point], True)]
    return [(value, not rank) for rank, value in enumerate(dict.fromkeys(values.values()))]


def _fraction(text: str) -> list[tuple[Decimal, bool]]:
    *whole, over, under = (Decimal(part) for part in pattern(r"\d+").findall(text))
    return [(sum(whole) + over / under, True)] if under else []


def decimal_point(text: str) -> str:
    """The decimal mark of a document, where its numerals agree on one."""
    marks = set(pattern(r"(?<![\d.,])\d[\d.,]{0,20}?([.,])\d\d?(?![.,]?\d)").findall(text))
    return marks.pop() if len(marks) == 1 else ""


@cache
def _scales() -> dict[str, int]:
    scales = _SPOKEN_SCALES | _TRADE_SCALES
    for language in LANGUAGES:
        for width in ("long", "short"):
            for forms in cldr(language, "compact_decimal_formats", width).values():
                for size, form in forms.items():
                    word = form.pattern.strip("0 \xa0'.")
                    is_vague = language != "en" and len(word) < 3 and word.isascii()
                    if word and not is_vague and word not in EVERYDAY:
                        scale = int(size) // 10 ** max(form.pattern.count("0") - 1, 0)
                        scales.setdefault(word if len(word) == 1 else word.lower(), scale)
    return scales


def scale_of(word: str) -> int:
    """1000 for "k" or "thousands"; 0 for a word that is no scale."""
    if len(word) < 3 and word in _scales():
        return _scales()[word]
    word = word.lower()
    if word in ("mm", "ms", "ks"):
        return 0
    return _scales().get(word) or _scales().get(word.removesuffix("s"), 0)


@cache
def _number_words() -> Table:
    """Cardinals up to a hundred and ordinals up to 31, from CLDR's spell-out rules."""
    from unicode_rbnf import RbnfEngine

    pairs = [("half", "0.5"), ("dozen", "12"), ("hundred", "100"), ("thousand", "1000")]
    wanted = r"spellout-(numbering|(cardinal|ordinal)(-masculine|-feminine|-neuter|-[nr])?)"
    for language in LANGUAGES:
        engine = RbnfEngine.for_language(language)
        for rules in filter(pattern(wanted).fullmatch, engine.rulesets):
            for number in range(1, 32) if "ordinal" in rules else range(101):
                word = "".join(engine.iter_format_number(number, ruleset_name=rules))
                if word not in EVERYDAY and not pattern(r"\d").search(word):
                    pairs.append((word.replace("\xad", ""), str(number)))
    return Table(pairs)


@lru_cache(maxsize=4096)
def spelled(text: str) -> tuple[Decimal, ...]:
    """The value of number words: "third", "vingt et un", "two hundred and five"."""
    from text_to_num import alpha2digit

    if known := _number_words().get(text):
        return tuple(Decimal(number) for number in sorted(known))
    if len(text) < 6 or not pattern(rf"[{LETTER} -]+").fullmatch(text):
        return ()
    if text.lower().endswith(" and a half"):
        return tuple(whole + Decimal("0.5") for whole in spelled(text[: -len(" and a half")]))
    for language in _COMPOSING:
        digits = alpha2digit(text.lower(), language, 0)
        if pattern(r"[1-9][0-9]*([.,][0-9]+)?|0[.,][0-9]+").fullmatch(digits):
            return (Decimal(digits.replace(",", ".")),)
    return ()


def find_spelled(text: str) -> Iterator[tuple[int, int]]:
    """Runs of number words, each as long as it can be read."""
    reached = 0
    for start, end in _number_words().find(text):
        if start < reached or not spelled(text[start:end]):
            continue
        more = pattern(rf"([ -]{LETTER}+){{0,9}}").match(text, end)
        ends = [end, *(more.ends(1) if more else ())]
        reached = end
        for count, later in enumerate(ends):
            if spelled(text[start:later]):
                reached = later
            elif count > ends.index(reached) + 2:  # past any "and a"
                break
        yield start, reached


def roman(text: str) -> list[Decimal]:
    """II to XXXIX only: other Roman numerals are more often letters, sizes or words."""
    if not pattern(r"X{0,3}(IX|IV|V?I{0,3})").fullmatch(text) or not text:
        return []
    values = [{"I": 1, "V": 5, "X": 10}[letter] for letter in text]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return [Decimal(sum(-value if value < after else value for value, after in pairs))]
