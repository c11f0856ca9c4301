"""One overridden step, and the questions that every explanation of it asks."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import percent, quote
from inspector.diagnosis.intent import leader_alone
from inspector.diagnosis.ladder import UNSEEN, Ladder, Weighed
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import Lexeme
from inspector.diagnosis.values import Relation, compare
from inspector.records.finding import Blame, Finding, Kind, Severity
from inspector.records.trace import Probe

LIMITS = {
    *("maxLength", "minLength", "maxItems", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}
LISTS = ("enum", "const", "choices")
UNIT_RATIOS = (1, 10, 60, 100, 1000, 3600, 10**6, 10**9)


class Reaction(Exception):
    """The model only reacts to the start of an option that was forced on it."""


class Override:
    """One step at which the leader was blocked, with what the model would have written."""

    def __init__(self, reading: Reading, probe: Probe, explained: Collection[str]) -> None:
        """`explained` holds the paths of values that an earlier override already moved."""
        self.explained = explained
        self.reading, self.probe, self.trace = reading, probe, reading.trace
        self.schema = self.trace.case.schema
        self.offset = self.trace.offsets[probe.step]
        self.leader = leader_alone(self.trace, probe.step)
        self.leading_score = self.trace.steps[probe.step].leading.score

    @property
    def blocked(self) -> str:
        """The blocked token in a sentence: `"." (97%)`."""
        token = quote(self.leader.text) if self.leader.text else "part of a character"
        return (
            f"{'the stop token' if self.leader.finished else token} ({percent(self.leading_score)})"
        )

    def finding(
        self, kind: Kind, severity: Severity, path: JsonPath, message: str, **more: Any
    ) -> Finding:
        return Finding(kind, severity, self.probe.step, format_path(path), message, **more)

    def spelling(self) -> Finding:
        """The same characters in other tokens, or other whitespace."""
        ahead = self.reading.text[self.offset :]
        if self.leader.text.strip() and ahead.startswith(self.leader.text):
            message = f"The engine blocks {self.blocked}, and wrote the same text in other tokens."
            return self.finding(Kind.TOKEN_SPLIT, "cosmetic", (), message, source="engine")
        return self.finding(
            Kind.LAYOUT, "cosmetic", (), f"Wanted other whitespace: {self.blocked}."
        )

    def rule_broken(self, path: JsonPath, value: Any) -> tuple[str | None, str]:
        """The keyword that a value breaks, and a clause that says so."""
        rule = None if self.schema is None else self.reading.lookup.broken_rule(path, value)
        if rule is None:
            return None, f"{self.blocked} is blocked"
        return rule.keyword, f"{self.blocked} is blocked by {rule.keyword}: {quote(rule.setting)}"

    def weigh(self, path: JsonPath, got: Any, wanted: Any = UNSEEN) -> Weighed:
        is_decided = format_path(path) in self.explained and self.reading.field(path).options
        if is_decided and not self.reading.gives(path, wanted):
            raise Reaction
        return Ladder(self.reading, path, got, wanted, self.leading_score).weigh()

    def moved(
        self, kind: Kind, path: JsonPath, story: str, weighed: Weighed, **more: Any
    ) -> Finding:
        """The finding for a value that the ladder has weighed."""
        more.setdefault("source", blame_for(self.reading, path, weighed, more.get("keyword")))
        return self.finding(
            kind,
            weighed.severity,
            path,
            f"{story} {weighed.because}".strip(),
            supported=weighed.supported,
            unjudged=weighed.unjudged,
            **more,
        )


def blame_for(reading: Reading, path: JsonPath, weighed: Weighed, keyword: str | None) -> Blame:
    """The constraint's only if it has no way at all to say what the input says."""
    value, field, lookup = weighed.supported, reading.field(path), reading.lookup
    if weighed.severity != "harmful" or value is None:
        return "model"
    if not (reading.trace.case.images or reading.gives(path, value)):
        return "model"  # another model may not work out this value
    spellings: Sequence[Any] = ()
    if keyword in LISTS:
        spellings = field.options
    elif keyword == "type" and lookup.types(path) <= {"integer", "null"}:
        spellings = _whole_numbers_near(str(value))
    elif keyword in LIMITS and lookup.broken_rule(path, value):
        return "schema"
    fits = any(compare(value, each, field).relation is Relation.SAME for each in spellings)
    return "schema" if spellings and not fits else "model"


def _whole_numbers_near(text: str) -> list[int]:
    """Those that a number in a text could be, in some unit."""
    if not (found := re.search(r"-?\d{1,15}(?:[.,]\d{1,15})?", text)):
        return []
    number, digits = float(found[0].replace(",", ".")), re.sub(r"\D", "", text)[:30]
    return [int(digits), -int(digits), *(round(number * ratio) for ratio in UNIT_RATIOS)]


def shown(lexeme: Lexeme, around: int = 0) -> str:
    """A long text is shown from a little before the character `around`."""
    if not lexeme.quoted:
        return lexeme.text if len(lexeme.text) <= 40 else f"{lexeme.text[:39]}…"
    text = lexeme.value if around < 50 else f"…{lexeme.value[around - 25 :]}"
    return quote(text if lexeme.complete else f"{text}…")
