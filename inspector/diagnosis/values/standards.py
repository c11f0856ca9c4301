"""Names from CLDR (through Babel) and ISO (through pycountry). Each table is built on first use."""

import gettext
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

from inspector.diagnosis.values.wording import LETTER, TOKEN, name_key, pattern

LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "ja", "zh")
# Only their own name and their currency's sign are taken from these.
_MORE_LANGUAGES = ("sv", "da", "no", "fi", "cs", "hu", "el", "uk", "ko", "th", "vi", "ar", "hi")
# Forms that CLDR calls "short" or "variant", which Babel leaves out, and the parts of the UK.
_COMMON_COUNTRIES = {
    "GB": ("UK", "Britain", "Great Britain", "England", "Scotland", "Wales", "Northern Ireland"),
    "US": ("USA", "U.S.A"),
    "AE": ("UAE",),
    "NL": ("Holland", "The Netherlands"),
    "TR": ("Turkey",),
    "KR": ("Korea", "Republic of Korea"),
    "CI": ("Ivory Coast",),
}
_COMMON_CURRENCIES = {
    "GBP": ("sterling", "pounds sterling"),
    "CNY": ("RMB", "元"),
    "INR": ("Rs",),
    "CHF": ("Fr",),
    "RUB": ("руб",),
}
# What a bare "dollars", "pounds" or "$" means when nothing else is said.
_LEADING_CURRENCIES = frozenset({"USD", "EUR", "GBP", "JPY", "CHF", "INR", "RUB", "KRW"})
_LONGEST_NAME = 9  # in words

Pairs = Iterable[tuple[str, str]]


class Table:
    """Spellings, each with the things that it may stand for."""

    def __init__(self, pairs: Pairs) -> None:
        self._spellings = set(pairs)
        self._things: dict[str, set[str]] = defaultdict(set)
        for spelling, thing in self._spellings:
            self._things[name_key(spelling)].add(thing)

    def get(self, text: str) -> frozenset[str]:
        return frozenset(self._things.get(name_key(text), ()))

    @cached_property
    def _lengths(self) -> dict[str, int]:
        """For each first word, the most words that a spelling has."""
        lengths: dict[str, int] = {}
        for spelling, _ in self._spellings:
            if tokens := pattern(TOKEN).findall(spelling):
                first = name_key(tokens[0])
                lengths[first] = min(max(lengths.get(first, 0), len(tokens) + 1), _LONGEST_NAME)
        return lengths

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """The longest spellings in a text: "Guinea" is not found in "Papua New Guinea"."""
        reached = 0
        for first in pattern(rf"(?<!{LETTER}|[@_]){LETTER}+|(?!{LETTER})\p{{L}}").finditer(text):
            start = first.start()
            length = self._lengths.get(name_key(first[0]), 0)
            if start < reached or not length:
                continue
            tokens = pattern(TOKEN).finditer(text, start, start + 80)
            ends = [token.end() for _, token in zip(range(length), tokens, strict=False)]
            for end in reversed(ends):
                if name_key(text[start:end]) in self._things:
                    reached = end
                    yield start, end
                    break


@cache
def _locale(language: str) -> dict[str, Any]:
    """Babel's raw data, because its wrappers resolve aliases into data that locales share."""
    from babel import localedata

    return localedata.load(language)


def cldr(language: str, *path: str) -> Any:
    node = _locale(language)
    for step in path:
        node = _own(node).get(step, {})
    return _own(node)


def _own(node: Any) -> Any:
    """Drops an alias, which only repeats names that are listed elsewhere."""
    if isinstance(node, tuple):
        return node[1]
    return node if isinstance(node, dict | str) else {}


def supplement(name: str) -> Any:
    from babel.core import get_global

    return get_global(name)  # type: ignore[arg-type]


def _named(section: str, languages: Iterable[str] = LANGUAGES) -> Pairs:
    for language in languages:
        yield from ((name, code) for code, name in cldr(language, section).items())


@cache
def countries() -> tuple[Table, Table]:
    """Names and codes, as for each kind below."""
    import pycountry

    codes = [("XK", "XK")]  # Kosovo is in CLDR, and not yet in ISO 3166
    names = [(name, code) for code, forms in _COMMON_COUNTRIES.items() for name in forms]
    for country in pycountry.countries:
        code = country.alpha_2
        codes += [(code, code), (country.alpha_3, code)]
        for form in ("name", "official_name", "common_name", "flag"):
            names.append((getattr(country, form, country.name), code))
    known = {code for _, code in codes}
    names += [(name, code) for name, code in _named("territories") if code in known]
    return Table(names), Table(codes)


@cache
def regions(*only: str) -> tuple[Table, Table]:
    """The ISO 3166-2 regions of some countries, or of all."""
    import pycountry

    english = gettext.translation("iso3166-2", pycountry.LOCALES_DIR, ["en"], fallback=True)
    names, codes = [], []
    for region in pycountry.subdivisions:
        if only and region.country_code not in only:
            continue
        codes += [(region.code, region.code), (region.code[3:], region.code)]
        for name in {region.name, english.gettext(region.name)}:
            # ISO writes "Catalunya [Cataluña]" and "Madrid, Comunidad de".
            forms = name.split(",")[0].rstrip("]").split(" [")
            names += [(form, region.code) for form in forms]
    return Table(names), Table(code for code in codes if not code[0].isdigit())


@cache
def languages() -> tuple[Table, Table]:
    def is_major(code: str) -> bool:
        return len(code.split("_")[0]) == 2 or code in ("fil", "yue")

    names = [(name, code) for name, code in _named("languages") if is_major(code)]
    names += [(cldr(code, "languages", code), code) for code in _MORE_LANGUAGES]
    names.append(("Mandarin", "zh"))
    known = {code for _, code in names}
    aliases = [pair for pair in supplement("language_aliases").items() if pair[1] in known]
    return Table(names), Table([*aliases, *((code, code) for code in known)])


@cache
def _currencies_in_use() -> frozenset[str]:
    return frozenset(
        code
        for history in supplement("territory_currencies").values()
        for code, _, until, is_tender in history
        if is_tender and until is None
    )


@cache
def currencies() -> tuple[Table, Table]:
    in_use = _currencies_in_use()
    names = [(name, code) for name, code in _named("currency_names") if code in in_use]
    for language in LANGUAGES:
        for code, forms in cldr(language, "currency_names_plural").items():
            names += [(form, code) for form in forms.values() if code in in_use]
    english = [(name, code) for name, code in _english_currency_names() if code in in_use]
    names += [(name.split()[-1], code) for name, code in english]  # "francs", "yen"
    names += [("$", code) for name, code in english if name.endswith(("dollar", "peso"))]
    names += [(name, code) for code, forms in _COMMON_CURRENCIES.items() for name in forms]
    for sign, code in _named("currency_symbols", (*LANGUAGES, *_MORE_LANGUAGES)):
        is_letter = len(sign) == 1 and sign.isalpha() and sign.isascii()
        if code in in_use and sign != code and not is_letter:
            names.append((sign, code))
    return Table(names), Table((code, code) for code in cldr("en", "currency_names"))


def _english_currency_names() -> Pairs:
    for code, forms in cldr("en", "currency_names_plural").items():
        yield from ((form, code) for form in forms.values())


def leading(things: frozenset[str]) -> frozenset[str]:
    """The usual meanings of a spelling with several. None, for "pesos"."""
    return things & _LEADING_CURRENCIES


def minor_digits(currency: str) -> int:
    return supplement("currency_fractions").get(currency, (2,))[0]


def _calendar(section: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Full names and English short ones; then the other short ones, which may be any word."""
    first = 1 if section == "days" else 0  # CLDR counts Monday as 0, and ISO as 1
    names: list[tuple[str, str]] = []
    short: list[tuple[str, str]] = []
    for language in (*LANGUAGES, "en_GB"):
        for cues in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                into = names if width == "wide" or language.startswith("en") else short
                forms = cldr(language, section, cues, width)
                into += [(name, str(number + first)) for number, name in forms.items()]
    return names, short


@cache
def months() -> tuple[Table, Table]:
    names, short = _calendar("months")
    numbers = [(f"{month:0{width}}", str(month)) for month in range(1, 13) for width in (1, 2)]
    return Table(names), Table(short + numbers)


@cache
def weekdays() -> tuple[Table, Table]:
    names, short = _calendar("days")
    english = [(name, str(day + 1)) for day, name in cldr("en", "days", "format", "wide").items()]
    names += [(name + "s", day) for name, day in english]
    short += [(name[:length], day) for name, day in english for length in (2, 4, 5)]
    return Table(names), Table(short + [(str(day), str(day or 7)) for day in range(8)])


@cache
def zones() -> tuple[Table, Table]:
    """A name such as "Pacific Time" stands for every IANA zone that keeps it."""
    members = supplement("meta_zones") | {"UTC": "GMT", "Etc/UTC": "GMT"}
    names = [("UTC", "UTC"), ("Z", "UTC"), ("Etc/UTC", "UTC")]
    for zone, group in members.items():
        for forms in cldr("en_GB", "meta_zones", group).values():
            names += [(name, zone) for name in _own(forms).values()]
        for name in cldr("en", "meta_zones", group, "short").values():
            names.append((name, zone))
    codes = [(zone, zone) for zone in members if "UTC" not in zone]
    aliases = [pair for pair in supplement("zone_aliases").items() if "/" in pair[0]]
    return Table(pair for pair in names if pair[0].isascii()), Table(codes + aliases)


@cache
def truths() -> tuple[Table, Table]:
    """CLDR has these words too, but Babel does not ship them."""
    yes = ("true", "yes", "ja", "oui", "sí", "sim", "tak", "да", "evet", "はい", "是")
    no = ("false", "no", "nein", "non", "não", "nee", "nie", "нет", "hayır", "いいえ", "否")
    names = [(word, "true") for word in yes] + [(word, "false") for word in no]
    return Table(names), Table(zip("yt1nf0", ["true"] * 3 + ["false"] * 3, strict=True))
