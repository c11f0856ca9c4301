"""What came of trying a fix, told honestly."""

from dataclasses import dataclass
from typing import Any, Literal

from inspector.diagnosis.finding import Finding, quote
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.meaning import Source, same_meaning
from inspector.paths import parse_path
from inspector.trace import Trace

Outcome = Literal["fixed", "traded", "hidden", "remains", "failed"]
OUTCOMES = {
    "fixed": "The finding went away.",
    "traded": "The finding went away, but another came.",
    "hidden": "The finding went away, but the output still lacks {}.",
    "remains": "The finding is still there.",
    "failed": "It did not run to the end.",
}


@dataclass(frozen=True)
class Trial:
    fix: Fix
    before: Trace
    after: Trace | None
    original_holds: bool | None = None  # whether the new output meets the old constraint
    error: str = ""  # why there is no `after`

    @property
    def new_findings(self) -> list[Finding]:
        old = {(finding.kind, finding.path, finding.severity) for finding in self.before.findings}
        found = self.after.findings if self.after else []
        return [
            f for f in found if f.severity != "cosmetic" and (f.kind, f.path, f.severity) not in old
        ]

    @property
    def outcome(self) -> Outcome:
        if self.after is None or self.after.evidence is None:
            return "failed"
        finding = self.fix.finding
        counted = [
            f
            for f in self.after.findings
            if f.severity != "cosmetic" or finding.severity == "cosmetic"
        ]
        if any((each.kind, each.path) == (finding.kind, finding.path) for each in counted):
            return "remains"
        if any(
            each.severity == "harmful" or each.path == finding.path for each in self.new_findings
        ):
            return "traded"
        return "hidden" if self._still_lacks_value(self.after) else "fixed"

    @property
    def _new_value(self) -> tuple[str, Any] | None:
        """The field that the finding is about, and what it holds now."""
        finding = self.fix.finding
        path = finding.wanted_path or finding.path
        if self.after is None or not (value := self.after.reading.values.get(parse_path(path))):
            return None
        return "The answer" if path == "$" else path, self.after.reading.value_of(value)

    def _still_lacks_value(self, after: Trace) -> bool:
        """A model that is told the rules may give the wrong value freely, with no override."""
        wanted = self.fix.finding.wanted
        if self.fix.finding.severity != "harmful" or wanted in (None, [], {}):
            return False
        got = self._new_value[1] if self._new_value else after.answer
        return not (same_meaning(wanted, got) or Source(str(got)).gives(wanted))

    @property
    def summary(self) -> str:
        sentences = [OUTCOMES[self.outcome].format(quote(self.fix.finding.wanted)), self.error]
        if self._new_value:
            sentences.append(f"{self._new_value[0]} is {quote(self._new_value[1])}.")
        if new := [f"{each.severity} {each.kind} at {each.path}" for each in self.new_findings]:
            sentences.append(f"New: {'; '.join(new)}.")
        if self.original_holds is not None:
            holds = "still meets" if self.original_holds else "does not meet"
            sentences.append(f"The output {holds} the original constraint.")
        return " ".join(filter(None, sentences))
