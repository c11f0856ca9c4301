"""One overridden step, and the questions that every explanation of it asks."""

from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import percent, quote
from inspector.diagnosis.intent import leader_alone
from inspector.diagnosis.meaning import Source, is_number, words
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import Lexeme
from inspector.records.finding import Finding, Kind, Severity
from inspector.records.trace import Probe

SURE = 0.3  # a leader with less is one of several words that the model had in mind
READ_FROM_PICTURE = 0.8  # a picture cannot be searched, so the model's certainty stands in
PLAUSIBLE = 0.05  # an option this likely with no mask is an answer in its own right
SHORT_WORDS = 4  # a longer text that an enum blocks is an echo of the prompt, not a missing option


class Override:
    """One step at which the leader was blocked, with what the model would have written."""

    def __init__(self, reading: Reading, probe: Probe) -> None:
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
        rule = Lookup(self.schema).broken_rule(path, value) if self.schema is not None else None
        if rule is None:
            return None, f"{self.blocked} is blocked"
        return rule[0], f"{self.blocked} is blocked by {rule[0]}: {quote(rule[1])}"

    def lost(self, wanted: Any, got: Any, keyword: str | None, shared: int = 0) -> bool:
        """Whether the prompt gave `wanted`, so that not getting it is harm."""
        source = self.reading.source
        if wanted is None:  # the prompt speaks of null, and what came in its place is made up
            return keyword is not None and source.count("null") > 0 and not source.gives(got)
        if keyword in ("enum", "const", "choices") and not is_number(wanted):
            # An enum is meant to turn the prompt's words into its own.
            echo = len(words(wanted)) > SHORT_WORDS or Source(str(wanted)).gives(got)
            sure = self.leading_score >= SURE and self._chosen_score() < PLAUSIBLE
            return sure and source.gives(wanted) and not echo and not source.gives(got)
        if self.trace.case.images and keyword and self.leading_score >= READ_FROM_PICTURE:
            return True
        if isinstance(wanted, str) and len(words(wanted)) > SHORT_WORDS:
            at = len(words(wanted[:shared]))  # enough that the words at the break were copied
            return source.gives(" ".join(words(wanted)[max(0, at - 2) :][:SHORT_WORDS]))
        return source.gives_amount(wanted)

    def _chosen_score(self) -> float:
        """The whole probability of the option that was written here, if options were scored."""
        path = format_path(self.reading.places[self.probe.step].path)
        choices = self.trace.scored_options
        return sum(
            o.score for c in choices if c.path == path for o in c.options if o.text == c.chosen
        )


def shown(lexeme: Lexeme, around: int = 0) -> str:
    """A long text is shown from a little before the character `around`."""
    if not lexeme.quoted:
        return lexeme.text if len(lexeme.text) <= 40 else f"{lexeme.text[:39]}…"
    text = lexeme.value if around < 50 else f"…{lexeme.value[around - 25 :]}"
    return quote(text if lexeme.complete else f"{text}…")
