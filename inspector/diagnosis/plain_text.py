"""What one overridden step did to an answer that is a single value: a regex's, or a choice."""

import re
from typing import Any

from inspector.core.text import quote
from inspector.diagnosis import gaps
from inspector.diagnosis.ladder import SHORT_WORDS, UNSEEN, Weighed
from inspector.diagnosis.override import Override
from inspector.diagnosis.scanner import read_value
from inspector.diagnosis.values import Relation, Source, compare, words
from inspector.records.finding import Finding, Kind
from inspector.records.trace import Search

PROSE_WORDS = 3


def in_text(override: Override) -> Finding:
    reading = override.reading
    before, ahead = reading.text[reading.start : override.offset], reading.text[override.offset :]
    wanted = re.split(r"(?<=\S)[^\S\n]*\n|(?<=\w\w)[.!?](?:\s|\Z)", override.probe.text)[0]
    if (before + wanted).split() == (before + ahead).split():
        return override.spelling()
    if found := _valid_but_blocked(override, before, wanted):
        return found
    answer = _plain(reading.trace.answer)
    if not before.strip(' \n"'):
        return _at_start(override, wanted.strip(), answer)
    # An answer that begins with "The" or "I" catches the start of a sentence.
    is_prose = _length(before + wanted) > PROSE_WORDS and len(words(before)) == 1
    if is_prose and words(ahead) and before.strip().isalpha():
        return _at_start(override, before + wanted, answer)
    if not words(wanted) and (override.probe.finished or wanted != override.probe.text):
        if words(ahead):
            return _changed(override, Kind.FORCED_ON, _plain(before), answer)
        return override.finding(
            Kind.LAYOUT, "cosmetic", (), f"Wanted to end with {override.blocked}."
        )
    return _in_mid_answer(override, before, wanted, ahead)


def _in_mid_answer(override: Override, before: str, wanted: str, ahead: str) -> Finding:
    """The word that was broken off says most."""
    stem = re.split(r'[\s"]', before)[-1]
    word = _through_next_word(stem, wanted).rstrip(',.;:!?"')
    written = _plain(_through_next_word(stem, ahead))
    if ahead.strip(' \n"'):
        if stem and wanted[:1].isspace() and ahead[:1].isalnum():  # it had finished the word
            return _changed(override, Kind.FORCED_ON, _plain(stem), written)
        return _changed(override, Kind.VALUE_BLOCKED, _plain(word), written)
    is_next_word = wanted[:1].isspace() or not words(word)[len(words(stem)) :]
    stem_is_whole = word.startswith(stem) and not word[len(stem) :][:1].isalnum()
    if is_next_word and stem_is_whole and not _goes_on(override, word):
        message = f"Wanted to go on after the answer: {quote(wanted)}."
        return override.finding(Kind.LAYOUT, "cosmetic", (), message)
    return _changed(override, Kind.CUT_SHORT, _plain(word), written)


def _through_next_word(stem: str, rest: str) -> str:
    return (stem + re.split(r"(?<=\S)\s", rest)[0]).strip()


def _goes_on(override: Override, phrase: str) -> bool:
    """Whether the words after a complete answer were still being copied from the prompt."""
    is_name = override.trace.case.choices is None or phrase.istitle()
    is_amount = re.match(r"\W*\d", phrase)
    is_copied = len(words(phrase)) > 1 and override.reading.gives((), phrase)
    return is_name and is_copied and not is_amount


def _valid_but_blocked(override: Override, before: str, wanted: str) -> Finding | None:
    reading, got = override.reading, override.trace.answer
    ends = [found.end() for found in re.finditer(r"\w(?=\W|\Z)|\S\Z", wanted)]
    texts = (before + wanted[:end] for end in reversed(ends))
    text = next((each for each in texts if each != got and gaps.allows(reading, each)), None)
    if text is None or got.startswith(text):
        return None
    _, cause = gaps.why_blocked(reading, (), text, got)
    story = (
        f"Wanted {quote(text)}, got {quote(got)}: {override.trace.enforcer} blocks "
        f"{override.blocked}, which the constraint allows. {cause}"
    )
    weighed = override.weigh((), got, text)
    finding = override.moved(
        Kind.ENGINE_GAP, (), story.strip(), weighed, source="engine", wanted=text, got=got
    )
    return gaps.with_better_engine(reading, finding, Search(text, whole=True, allowing=True))


def _at_start(override: Override, wanted: str, got: Any) -> Finding:
    if 0 < _length(wanted) < PROSE_WORDS and wanted[0] not in "`<{[":
        return _changed(override, Kind.VALUE_BLOCKED, _plain(wanted.rstrip(".")), got)
    field = override.reading.field(())
    is_same = compare(wanted, got, field).relation is Relation.SAME
    if is_same or (Source(override.probe.text).mentions(got, field) and not _denies(wanted)):
        message = f"Wanted to say it in its own words: {quote(wanted)}."
        return override.finding(Kind.PREAMBLE, "cosmetic", (), message)
    story = (
        f"Wanted to begin {quote(wanted or override.probe.text)}. With {override.blocked} blocked, "
        f"the mask decided the answer: {quote(got)}."
    )
    is_label = len(words(wanted)) <= SHORT_WORDS and override.reading.gives((), wanted)
    weighed = override.weigh((), got, wanted if is_label else UNSEEN)
    named = _option_named(override, wanted)
    if named is not None and weighed.severity != "cosmetic":
        weighed = Weighed("harmful", supported=named)
    wanted = override.probe.text if weighed.supported is None else weighed.supported
    return override.moved(Kind.PREAMBLE, (), story, weighed, wanted=wanted)


def _length(text: str) -> int:
    """In words. An address or a code is one, however many parts it has."""
    count = len(words(text))
    return min(count, len(text.split())) if text.isascii() else count


def _denies(sentence: str) -> bool:
    return bool(re.search(r"\b(not|never|neither)\b|n't", sentence, re.IGNORECASE))


def _option_named(override: Override, sentence: str) -> str | None:
    """The one option that the model's own sentence affirms, if any."""
    said = Source(sentence)
    options = (option.text for each in override.trace.scored_options for option in each.options)
    named = [text for text in options if said.mentions(text)]
    is_one = len({text.casefold() for text in named}) == 1
    return named[0] if is_one and not _denies(sentence) else None


def _changed(override: Override, kind: Kind, wanted: Any, got: Any) -> Finding:
    constraint, answer = override.trace.case.constraint, _plain(override.trace.answer)
    keyword, why = override.rule_broken((), wanted)
    if constraint and constraint.kind != "schema":
        keyword = constraint.kind if constraint.kind in ("regex", "choices") else "grammar"
        why = f"{override.blocked} is blocked by the {keyword}"
    is_same = compare(wanted, answer, override.reading.field(())).relation is Relation.SAME
    if is_same or keyword == "choices":  # an option is one value, however many words it has
        got = answer
    weighed = override.weigh((), got, wanted)
    if weighed.severity == "cosmetic":
        kind = Kind.VALUE_BLOCKED
    elif keyword == "maxLength":
        kind = Kind.CUT_SHORT
    story = f"Wanted {quote(wanted)}, got {quote(got)}: {why}."
    return override.moved(kind, (), story, weighed, keyword=keyword, wanted=wanted, got=got)


def _plain(text: str) -> Any:
    return read_value(text.strip().strip('"'))
