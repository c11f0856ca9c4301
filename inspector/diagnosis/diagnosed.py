"""A record, with what can be read from it alone. Each reading is made once, when asked for."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from inspector.diagnosis.causes import findings_of
from inspector.diagnosis.inquiry import Inquiry
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.rulings import ruling_on, with_ruling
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

    def ruled(self, finding: Finding, right: bool) -> Self:
        """The same run, whose case keeps your word on the finding's mapping."""
        rulings = with_ruling(self.case.rulings, ruling_on(finding, right))
        return dataclasses.replace(self, case=dataclasses.replace(self.case, rulings=rulings))

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_of(self.reading, self.findings)
