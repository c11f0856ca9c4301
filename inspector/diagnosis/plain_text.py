"""What one overridden step did to an answer that is a single value: a regex's, or a choice."""

import re
from typing import Any

from inspector.core.text import quote
from inspector.diagnosis.meaning import Source, same_meaning, words
from inspector.diagnosis.override import Override
from inspector.diagnosis.scanner import read_value
from inspector.records.finding import Finding, Kind, Severity

PROSE_WORDS = 3


def in_text(override: Override) -> Finding:
    reading = override.reading
    before, ahead = reading.text[reading.start : override.offset], reading.text[override.offset :]
    wanted = re.split(r"(?<=\S)[^\S\n]*\n|(?<=\w\w)[.!?](?:\s|\Z)", override.probe.text)[0]
    if (before + wanted).split() == (before + ahead).split():
        return override.spelling()
    if not before.strip(' \n"'):
        return _at_start(override, wanted.strip(), _plain(reading.trace.answer))
    # An option that begins with "The" catches the start of a sentence.
    in_prose = wanted[:1] == " " and len(words(wanted)) >= PROSE_WORDS and bool(words(ahead))
    if in_prose and override.trace.case.choices:
        return _at_start(override, before + wanted, _plain(reading.trace.answer))
    if not words(wanted) and (override.probe.finished or wanted != override.probe.text):
        if words(ahead):
            return _changed(override, Kind.FORCED_ON, _plain(before), _plain(before + ahead))
        return override.finding(
            Kind.LAYOUT, "cosmetic", (), f"Wanted to end with {override.blocked}."
        )
    # Mid-way, the word that was broken off says most.
    stem = re.split(r'[\s"]', before)[-1]
    word = _through_next_word(stem, wanted).rstrip(',.;:!?"')
    written = _plain(_through_next_word(stem, ahead))
    if ahead.strip(' \n"'):
        if stem and wanted[:1].isspace() and ahead[:1].isalnum():  # it had finished the word
            return _changed(override, Kind.FORCED_ON, _plain(stem), written)
        return _changed(override, Kind.VALUE_BLOCKED, _plain(word), written)
    if words(word)[: len(words(stem))] == words(stem) and not _goes_on(override, word):
        message = f"Wanted to go on after the answer: {quote(wanted)}."
        return override.finding(Kind.LAYOUT, "cosmetic", (), message)
    return _changed(override, Kind.CUT_SHORT, _plain(word), written)


def _through_next_word(stem: str, rest: str) -> str:
    return (stem + re.split(r"(?<=\S)\s", rest)[0]).strip()


def _goes_on(override: Override, phrase: str) -> bool:
    """Whether the words after a complete answer were still being copied from the prompt."""
    is_free = override.trace.case.choices is None and not re.match(r"\W*\d", phrase)
    return is_free and len(words(phrase)) > 1 and override.reading.source.gives(phrase)


def _at_start(override: Override, wanted: str, got: Any) -> Finding:
    if len(words(wanted)) < PROSE_WORDS and words(wanted) and wanted[0] not in "`<{[":
        return _changed(override, Kind.VALUE_BLOCKED, _plain(wanted.rstrip(".")), got)
    if same_meaning(wanted, got) or Source(override.probe.text).gives(got):
        message = f"Wanted to say it in its own words: {quote(wanted)}."
        return override.finding(Kind.PREAMBLE, "cosmetic", (), message)
    message = (
        f"Wanted to begin {quote(wanted or override.probe.text)}. With {override.blocked} blocked, "
        f"the mask decided the answer: {quote(got)}."
    )
    if (named := _other_option(override, wanted)) is not None:
        return override.finding(Kind.PREAMBLE, "harmful", (), message, wanted=named)
    return override.finding(Kind.PREAMBLE, "suspect", (), message, wanted=override.probe.text)


def _other_option(override: Override, sentence: str) -> str | None:
    """The one option that the model's own sentence affirms, if any."""
    choices, said = (
        override.trace.scored_options,
        Source(sentence),
    )
    named = [
        option.text for choice in choices for option in choice.options if said.gives(option.text)
    ]
    denied = re.search(r"\b(not?|never|neither)\b|n't", sentence, re.IGNORECASE)
    return named[0] if len({text.casefold() for text in named}) == 1 and not denied else None


def _changed(override: Override, kind: Kind, wanted: Any, got: Any) -> Finding:
    constraint, reading = override.trace.case.constraint, override.reading
    keyword, why = override.rule_broken((), wanted)
    if constraint and constraint.kind != "schema":
        keyword = constraint.kind if constraint.kind in ("regex", "choices") else "grammar"
        why = f"{override.blocked} is blocked by the {keyword}"
    severity: Severity = "suspect"
    story = f"Wanted {quote(wanted)}, got {quote(got)}"
    if same_meaning(wanted, got) or same_meaning(wanted, _plain(reading.trace.answer)):
        kind, severity, story = Kind.VALUE_BLOCKED, "cosmetic", f"{story}, which means the same"
    elif override.lost(wanted, got, keyword) and not reading.source.gives(got):
        # One common word of the prompt proves nothing: it may only be the start of a sentence.
        severity = "harmful" if re.search(r"\d|\w{4}", str(wanted)) else "suspect"
    return override.finding(
        Kind.CUT_SHORT if keyword == "maxLength" and severity != "cosmetic" else kind,
        severity,
        (),
        f"{story}: {why}.",
        source="schema" if severity == "harmful" else "model",
        keyword=keyword,
        wanted=wanted,
    )


def _plain(text: str) -> Any:
    return read_value(text.strip().strip('"'))
