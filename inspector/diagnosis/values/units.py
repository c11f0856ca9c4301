"""Units and currencies: their spellings from CLDR, their sizes from pint.

A unit is a CLDR identifier such as "mass-kilogram", or "money-" and a currency's code.
"""

from collections import defaultdict
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from inspector.diagnosis.values import standards
from inspector.diagnosis.values.kinds import Cues
from inspector.diagnosis.values.numbers import scale_of
from inspector.diagnosis.values.standards import LANGUAGES, Table, cldr
from inspector.diagnosis.values.wording import EVERYDAY, compatible, pattern, split_words

Units = frozenset[str]
PERCENT = "concentr-percent"
# Units whose names are far more often other words.
_RARE = (
    r".*-(person|jp|it|item|part|dot|point|em|drop|pinch|night|quarter|generic|grain|dram|gray"
    r"|chain|rod|slug|rin|sun|ken|cho|fun|sai|henry|tesla|weber|siemens|force|revolution|speed)"
    r"|concentr-ofglucose|pressure-ofhg"
)
# Forms in common use that CLDR does not list.
_INFORMAL = {
    "temperature-celsius": ("C", "celsius", "centigrade", "degrees C", "° C", "°", "degrees"),
    "temperature-fahrenheit": ("F", "fahrenheit", "degrees F", "° F", "degrees"),
    "duration-year": ("years old", "year old", "year-old"),
    "mass-kilogram": ("kilo",),
    "mass-microgram": ("mcg",),
    "speed-kilometer-per-hour": ("kph", "kmh"),
    "area-square-meter": ("sqm",),
    "area-square-foot": ("sqft",),
    "energy-kilocalorie": ("calories", "cal"),
    PERCENT: ("pct", "percentage"),
    "concentr-permyriad": ("bps", "basis points"),
}
_NO_UNITS_IN_KEYS = ("a", "d", "j", "k", "n", "y", "id", "at")
MINOR = ("cents", "cent", "pence", "pennies", "minor", "¢")


class AskedUnits(NamedTuple):
    """What a field's key or description says about its numbers."""

    units: Units = frozenset()
    scale: int = 1
    minor: bool = False  # in cents, or the like


def _forms(language: str) -> list[tuple[str, str]]:
    forms = []
    for unit in cldr(language, "unit_patterns"):
        if pattern(_RARE).fullmatch(unit):
            continue
        for width in ("long", "short", "narrow"):
            for count, form in cldr(language, "unit_patterns", unit, width).items():
                if count != "per" and form.startswith("{0}"):
                    forms.append((compatible(form[3:]).strip(" ."), unit))
    return forms


@cache
def _spellings() -> dict[str, set[str]]:
    """English comes first. Very short forms of other languages would match anything."""
    english = _forms("en") + _forms("en_GB")
    english += [(form, unit) for unit, forms in _INFORMAL.items() for form in forms]
    taken = {form.lower() for form, _ in english} | EVERYDAY | {"", "#"}
    foreign = [
        (form, unit)
        for language in LANGUAGES[1:]
        for form, unit in _forms(language)
        if form.lower() not in taken and (len(form) > 2 or not form.isascii())
    ]
    spellings: dict[str, set[str]] = defaultdict(set)
    for form, unit in english + foreign:
        spellings[form].add(unit)
    for form, unit in english + foreign:
        if len(form) > 1:
            spellings[f"~{form.lower()}"].add(unit)  # for when no form has the case as written
    return dict(spellings)


def physical(text: str) -> Units:
    table, lower = _spellings(), text.lower()
    singular = lower.removesuffix("s") if len(lower) > 2 else lower
    found = table.get(text) or table.get(f"~{lower}") or table.get(f"~{singular}")
    return frozenset(found or ())


@cache
def names() -> tuple[Table, Table]:
    pairs = [(form, unit) for form, units in _spellings().items() for unit in units]
    pairs = [(form, unit) for form, unit in pairs if form[:1] != "~" and form.strip("'\"")]
    long = [(form, unit) for form, unit in pairs if len(form) > 3 or not form.isascii()]
    return Table(long), Table(pairs)


def money(text: str) -> Units:
    names, codes = standards.currencies()
    if text.lower() in EVERYDAY and not text.isupper():
        return frozenset()
    is_code = text.isupper() or text.upper() in cldr("en", "currency_symbols")
    found = (codes.get(text) if is_code else None) or names.get(text)
    return frozenset(f"money-{code}" for code in found)


@lru_cache(maxsize=4096)
def lookup(text: str) -> Units:
    text = compatible(text)
    if len(text) < 3 and text.isalpha() and physical(text):  # "ft" is not the forint
        return physical(text)
    return physical(text) | (money(text) if text[-1:] not in ".,-'" else frozenset())


def family(unit: str) -> str:
    return unit.partition("-")[0]


@lru_cache(maxsize=256)
def asked(cues: Cues) -> AskedUnits:
    """The unit of `weight_kg` or "Weight in grams", but not of `price_per_kg`."""
    said = pattern(r"(?i)(?:\bin |\()([^,.;()]{1,30})").findall(cues.description)
    phrases = [list(cues.key), *(split_words(phrase)[:3] for phrase in said)]
    results = (_asked_by(phrase) for phrase in phrases)
    return next((result for result in results if result != AskedUnits()), AskedUnits())


def _asked_by(key: list[str]) -> AskedUnits:
    units = _unit_among(key)
    if "per" in key and not any("-per-" in unit for unit in units):
        key = key[: key.index("per")]
        units = _unit_among(key)
    scales = [scale_of(word) for word in key if word not in ("m", "grand")]
    scale = next((each for each in scales if each >= 1000), 1)
    return AskedUnits(units, scale, any(word in MINOR for word in key) and PERCENT not in units)


def _unit_among(key: list[str]) -> Units:
    """The last and longest run of words that names a unit."""
    for end in range(len(key), 0, -1):
        for start in range(max(0, end - 3), end):
            run = key[start:end]
            text = " ".join(run) if len(run) > 1 and run[-1].isalpha() else "".join(run)
            is_word = text in ("min", "in", "second") and (start == 0 or end < len(key))
            found = lookup(text) | physical(text.upper())  # a key has lost the case of "MB"
            if found and not is_word and text not in _NO_UNITS_IN_KEYS:
                return found
    return frozenset()


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("permyriad = 1e-4")
    return registry


@lru_cache(maxsize=1024)
def _line(source: str, target: str) -> tuple[Decimal, Decimal] | None:
    """The slope and the offset of a conversion."""
    import pint

    def name(unit: str) -> str:
        spaced = pattern(r"(?<=square|cubic|per)-|-(?=per-)").sub(" ", unit.partition("-")[2])
        return spaced.replace("-", "_")

    try:
        zero, one = (_registry().Quantity(x, name(source)).m_as(name(target)) for x in (0.0, 1.0))
    except pint.PintError, ValueError, TypeError:
        return None
    return Decimal(f"{one - zero:.12g}"), Decimal(f"{zero:.12g}")


def convert(value: Decimal, source: str, target: str) -> Decimal | None:
    if source == target:
        return value
    if family(source) != family(target) or family(source) == "money":
        return None
    line = _line(source, target)
    return value * line[0] + line[1] if line else None
