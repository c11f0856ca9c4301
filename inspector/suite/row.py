"""One input and what came of it, small enough that thousands are summed up without their traces."""

from dataclasses import dataclass, field
from typing import Any

from inspector.core.json_paths import format_path, without_indices
from inspector.core.text import quote
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.pressure import field_rows
from inspector.records.finding import Finding


@dataclass(frozen=True, kw_only=True, slots=True)
class Row:
    number: int  # from 1, in the order of the inputs
    inputs: dict[str, str]
    text: str = ""
    valid: bool | None = False  # None: the validator could not tell
    findings: tuple[Finding, ...] = ()
    accepted: tuple[int, ...] = ()  # the places in `findings` of those that the suite accepts
    error: str = ""  # why it did not run
    notes: tuple[str, ...] = ()  # the verdict's
    values: dict[str, Any] = field(default_factory=dict)  # by path
    pressure: dict[str, float] = field(default_factory=dict)  # on content, by field
    expected: dict[str, Any] = field(default_factory=dict)
    wrong: tuple[str, ...] = ()  # the paths whose value is not the expected one
    key: str = ""  # of its trace in the store

    @property
    def harmful(self) -> list[Finding]:
        """Without those that the suite accepts."""
        return [
            finding
            for index, finding in enumerate(self.findings)
            if finding.severity == "harmful" and index not in self.accepted
        ]

    @property
    def unjudged(self) -> list[Finding]:
        """Findings that might be harmful, had the entailment model been there to ask."""
        return [
            finding
            for index, finding in enumerate(self.findings)
            if finding.unjudged and index not in self.accepted
        ]

    @property
    def content_pressure(self) -> float:
        return sum(self.pressure.values())

    @property
    def badness(self) -> tuple[bool, bool, int, int]:
        """Orders rows from the best to the worst."""
        return bool(self.error), not self.valid, len(self.wrong), len(self.harmful)

    @property
    def faults(self) -> list[str]:
        """What is wrong with it, in sentences."""
        if self.error:
            return [f"Did not run: {self.error}"]
        faults = [f"{finding.path}: {finding.message}" for finding in self.harmful + self.unjudged]
        if not self.valid and not faults:
            faults.append("The output is invalid." if self.valid is False else "Not validated.")
        explained = {finding.path for finding in self.harmful}
        return faults + [self.miss(path) for path in self.wrong if path not in explained]

    def miss(self, path: str) -> str:
        wanted = self.expected[path]
        got = f", got {quote(self.values[path])}" if path in self.values else ", which it lacks"
        return f"{path}: Expected {wanted if isinstance(wanted, str) else quote(wanted)}{got}."


def summary_of(trace: Diagnosed) -> dict[str, Any]:
    """The fields of a Row that depend on the run alone."""
    reading = trace.reading
    pressure: dict[str, float] = {}
    for path in (format_path(place.path) for place in reading.places):  # in the output's order
        pressure.setdefault(without_indices(path), 0.0)
    for each in field_rows(trace):
        name = without_indices(each["path"])
        pressure[name] = pressure.get(name, 0.0) + each["content_pressure"]
    return {
        "text": trace.text,
        "valid": trace.valid,
        "findings": [vars(finding) for finding in trace.findings],
        "notes": trace.verdict.notes,
        "values": {
            format_path(path): reading.value_of(value)
            for path, value in reading.values.items()
            if value.complete
        },
        "pressure": pressure,
    }
