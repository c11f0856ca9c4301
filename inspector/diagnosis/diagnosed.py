"""A record, with what can be read from it alone. Each reading is made once, when asked for."""

from dataclasses import dataclass
from functools import cached_property

from inspector.diagnosis.causes import findings_of
from inspector.diagnosis.fixes import Fix, fixes_for
from inspector.diagnosis.inquiry import Inquiry
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.verdict import Verdict, verdict_of
from inspector.records.finding import Finding
from inspector.records.trace import Record


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnosed(Record):
    @cached_property
    def reading(self) -> Reading:
        """Each step's path, role, and pressure on content."""
        return Reading(self)

    @cached_property
    def findings(self) -> list[Finding]:
        """Where the constraint changed the answer, worst first."""
        return findings_of(self.reading)

    @property
    def inquiry(self) -> Inquiry:
        """What the diagnosis asked, with the questions that the evidence leaves open."""
        _ = self.findings
        return self.reading.inquiry

    @property
    def serious_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity != "cosmetic"]

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_of(self.reading, self.findings)

    def fixes(self, finding: Finding | None = None) -> list[Fix]:
        """Changes to the case that may cure one finding, or any that is not cosmetic."""
        return fixes_for(self.reading, [finding] if finding else self.serious_findings)
