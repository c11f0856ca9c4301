"""What came of trying a fix, told honestly."""

from dataclasses import dataclass
from typing import Any, Literal

from inspector.core.json_paths import parse_path
from inspector.core.text import quote
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.meaning import Source, same_meaning
from inspector.records.finding import SEVERITIES, Finding, Kind

Outcome = Literal["fixed", "traded", "hidden", "remains", "failed"]
OUTCOMES = {
    "fixed": "The finding went away.",
    "traded": "The finding went away, but at a price.",
    "hidden": "The finding went away, but the value is no better.",
    "remains": "The finding is still there.",
    "failed": "It did not run to the end.",
}


@dataclass(frozen=True)
class Trial:
    fix: Fix
    before: Diagnosed
    after: Diagnosed | None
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
        place, rank = (finding.kind, finding.path), SEVERITIES.index(finding.severity)
        counted = (
            f for f in self.after.findings if f.severity in ("harmful", "suspect", finding.severity)
        )
        if place in {(each.kind, each.path) for each in counted}:
            return "remains"
        if self._only_hidden(self.after):
            return "hidden"
        as_bad = any(SEVERITIES.index(each.severity) <= rank for each in self.new_findings)
        return "traded" if as_bad or self.lost_values else "fixed"

    @property
    def lost_values(self) -> list[Any]:
        """What the prompt gave and the old output had, in other fields, and the new one lacks."""
        if self.after is None:
            return []
        before, written = self.before.reading, Source(self.after.answer)
        mended = parse_path(self.fix.finding.path)
        values = (
            before.value_of(v) for path, v in before.values.items() if path != mended and v.complete
        )
        return [v for v in dict.fromkeys(values) if before.source.gives(v) and not written.gives(v)]

    @property
    def _new_value(self) -> tuple[str, Any] | None:
        """The field that the finding is about, and what it holds now."""
        finding = self.fix.finding
        path = finding.wanted_path or finding.path
        if self.after is None or not (value := self.after.reading.values.get(parse_path(path))):
            return None
        return "The answer" if path == "$" else path, self.after.reading.value_of(value)

    def _only_hidden(self, after: Diagnosed) -> bool:
        """A model that is told the rules may give the wrong value freely, with no override."""
        finding, now = self.fix.finding, self._new_value
        if finding.kind == Kind.GUESS:
            return bool(now and not (now[1] is None or self.before.reading.source.gives(now[1])))
        needed = finding.severity == "harmful" or finding.kind == Kind.KEY_BLOCKED
        if not needed or finding.wanted in (None, [], {}):
            return False
        got = now[1] if now else after.answer
        return not (same_meaning(finding.wanted, got) or Source(str(got)).gives(finding.wanted))

    @property
    def summary(self) -> str:
        sentences = [OUTCOMES[self.outcome], self.error]
        if self._new_value:
            sentences.append(f"{self._new_value[0]} is {quote(self._new_value[1])}.")
        if new := [f"{each.severity} {each.kind} at {each.path}" for each in self.new_findings]:
            sentences.append(f"New: {'; '.join(new)}.")
        if self.lost_values:
            sentences.append(
                f"The output no longer has {', '.join(map(quote, self.lost_values[:5]))}."
            )
        if self.original_holds is not None:
            holds = "still meets" if self.original_holds else "does not meet"
            sentences.append(f"The output {holds} the original constraint.")
        return " ".join(filter(None, sentences))
