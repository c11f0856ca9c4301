"""The ladder for two values: typed readings first, then spellings."""

from collections.abc import Sequence
from typing import Any

from inspector.diagnosis.values import moments, names, phones, quantities, spellings
from inspector.diagnosis.values.kinds import (
    NO_FIELD,
    UNKNOWN,
    Comparison,
    Cues,
    Field,
    Relation,
    different,
    kindest,
    same,
)
from inspector.diagnosis.values.wording import is_nothing, pattern, plain, text_of


def compare(wanted: Any, got: Any, field: Field = NO_FIELD) -> Comparison:
    """Whether `got`, written under a constraint, says what the model `wanted` to write."""
    cues = Cues.of(field)
    one, other = plain(text_of(wanted)), plain(text_of(got))
    if one == other:
        return same("the same value" if wanted == got else "the same text")
    result = compare_texts(one, other, cues)
    if result.relation is Relation.DIFFERENT:
        return result
    return _against_other_options(one, other, cues, result)


def compare_typed(wanted: Any, got: Any, field: Field = NO_FIELD) -> Comparison:
    """Like `compare`, but unknown unless both are read as values of one kind."""
    return _typed(plain(text_of(wanted)), plain(text_of(got)), Cues.of(field)) or UNKNOWN


def is_words(value: Any, field: Field = NO_FIELD) -> bool:
    """Whether a value is ordinary words, about which an entailment model can speak."""
    if not isinstance(value, str):
        return False
    text, cues = plain(value), Cues.of(field)
    if not spellings.is_prose(text, cues) or moments.read(text, cues):
        return False
    readings = [each for named in names.told(cues) for each in named.read(text, cues)]
    is_amount = pattern(r"\d").search(text) and quantities.read(text, cues)
    return not is_amount and not (readings and all(each.is_code for each in readings))


def compare_texts(wanted: str, got: str, cues: Cues) -> Comparison:
    spelled = spellings.lossless(wanted, got, cues)
    if spelled and not pattern(r"\d|^.{1,3}$").search(wanted):  # no reading could tell them apart
        return spelled
    typed = _typed(wanted, got, cues)
    if typed and typed.relation is not Relation.UNKNOWN:
        return typed
    if spelled or typed:
        return spelled or UNKNOWN
    # Standard codes are not abbreviations: "Austrian" is not "AU".
    if not names.told(cues) and (short := spellings.abbreviated(wanted, got, cues)):
        return short
    return UNKNOWN if _is_within(wanted, got, cues) else spellings.lossy(wanted, got, cues)


def _is_within(wanted: str, got: str, cues: Cues) -> bool:
    """Whether a phrase such as "about 1,200 g" holds the value. The rest of it may matter."""
    is_phrase = " " in wanted and pattern(r"\p{Ll}{2}").search(wanted)
    if len(wanted) > 400 or _is_moment(wanted, cues):
        return False
    if not (is_phrase or pattern(r"[\d.]+/\d+").fullmatch(wanted)):
        return False
    for kind in (moments.MOMENTS, quantities.AMOUNTS):
        if others := kind.read(got, cues):
            results = (kind.judge(found.readings, others, cues) for found in kind.scan(wanted))
            return any(result.relation is not Relation.DIFFERENT for result in results)
    return False


def _against_other_options(wanted: str, got: str, cues: Cues, result: Comparison) -> Comparison:
    others = [option for option in cues.options if option != got]
    if wanted in others:
        return different("another option")
    if result.relation is Relation.SAME and spellings.lossless(wanted, got, cues):
        is_open = any(option.casefold() == got.casefold() for option in others)
        return UNKNOWN if is_open else result
    for option in others:
        if compare_texts(wanted, option, cues).relation is Relation.SAME:
            is_tied = result.relation is Relation.SAME
            if not is_tied or spellings.lossless(wanted, option, cues):
                return different("another option")
            return UNKNOWN
    return result


def _typed(wanted: str, got: str, cues: Cues) -> Comparison | None:
    """None unless both are of one kind; unknown if they are, and could be read either way."""
    if is_nothing(wanted) or is_nothing(got):
        is_code = names.told(cues) and "NA" in (wanted, got)  # Namibia
        return (names.compare(wanted, got, cues) if is_code else None) or _nothing(wanted, got)
    results = [_dated(wanted, got, cues), _dialled(wanted, got, cues)]
    if not results[0] and not _is_moment(wanted, cues):
        results.append(_counted(wanted, got, cues))
    if not any(results) or not (pattern(r"\d").search(wanted) and pattern(r"\d").search(got)):
        results.append(names.compare(wanted, got, cues))
    found = [result for result in results if result]
    return kindest(found) if found else None


def _nothing(wanted: str, got: str) -> Comparison:
    if is_nothing(wanted) and is_nothing(got):
        return same("no value in either")
    nothing, value = (wanted, got) if is_nothing(wanted) else (got, wanted)
    may_mean_nothing = pattern(r"(?i)(no|not|none|other|tbd|missing|empty)(?!\p{L})").match(value)
    if (
        may_mean_nothing
        or nothing == "NA"
        or (nothing.lower() in ("none", "nil") and value in ("0", "false"))
    ):
        return UNKNOWN
    return different("a value where there was none" if nothing is wanted else "a lost value")


def _dated(wanted: str, got: str, cues: Cues) -> Comparison | None:
    ones = moments.read(wanted, cues)
    if not ones:
        return None
    if others := moments.read(got, cues):
        return moments.MOMENTS.judge(ones, others, cues)
    return part_of(ones, got, cues) or _as_duration(wanted, got, cues)


def part_of(readings: Sequence[moments.Moment], got: str, cues: Cues) -> Comparison | None:
    """A date against its year, month or day, where the key asks for that part."""
    parts = [moments.part_asked(each, cues) for each in readings]
    results = [_typed(str(part), got, cues) for part in parts if part is not None]
    found = [result for result in results if result]
    return kindest(found) if found else None


def _as_duration(wanted: str, got: str, cues: Cues) -> Comparison | None:
    """A time such as "1:30" is also an hour and a half, or a minute and a half."""
    clock = pattern(r"(\d+)[:h](\d\d)(?::(\d\d))?").fullmatch(wanted)
    if not clock:
        return None
    spellings = [f"PT{clock[1]}H{clock[2]}M" + (f"{clock[3]}S" if clock[3] else "")]
    if not clock[3]:
        spellings.append(f"PT{clock[1]}M{clock[2]}S")
    results = [_counted(text, got, cues) for text in spellings]
    return next((each for each in results if each and each.relation is Relation.SAME), None)


def _dialled(wanted: str, got: str, cues: Cues) -> Comparison | None:
    ones, others = phones.read(wanted, cues), phones.read(got, cues)
    if not (ones and others and (ones[0].marked or others[0].marked)):
        return None
    return None if _is_moment(wanted, cues) else phones.PHONES.judge(ones, others, cues)


def _is_moment(text: str, cues: Cues) -> bool:
    """20240307 may as well be a number."""
    return bool(moments.read(text, cues)) and not text.isdigit()


def _counted(wanted: str, got: str, cues: Cues) -> Comparison | None:
    bounds = spellings.band(got) if got in cues.options or spellings.band(wanted) else None
    if bounds and bounds == spellings.band(wanted) and _signs(wanted) == _signs(got):
        return same("the same range")
    others = quantities.read(got, cues)
    ones = quantities.read(wanted, cues) if others or bounds else ()
    if ones and bounds and not others:
        is_inside = bounds[0] <= ones[0].value <= bounds[1]
        return same("a number in that range") if is_inside else different("another range")
    return quantities.AMOUNTS.judge(ones, others, cues) if ones and others else None


def _signs(text: str) -> set[str]:
    """The currency signs and the closing unit of a range."""
    return set(pattern(r"\p{Sc}|(?<=\d[ _])(?!plus)\p{L}+$").findall(text.lower()))


def code_like_options(name: str, field: Field) -> str | None:
    """AT for Austria, where the options are codes of that shape."""
    shapes = {(len(option), option.isupper()) for option in map(str, field.options)}
    for code in names.codes_of(name, Cues.of(field)):
        for spelled in (code.upper(), code.lower()):
            is_alike = (len(spelled), spelled.isupper()) in shapes
            if is_alike and compare(name, spelled, field).relation is Relation.SAME:
                return spelled
    return None
