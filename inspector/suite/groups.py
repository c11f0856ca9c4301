"""Findings across rows, by field and kind, and the fixes that suit a whole group."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from inspector.core.json_paths import without_indices
from inspector.core.text import counted, quote
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.records.finding import SEVERITIES, Finding, Kind, Severity
from inspector.suite.row import Row
from inspector.suite.row_store import RowStore

MAX_NEW_OPTIONS = 12
LISTED = ("enum", "const", "choices")


@dataclass(frozen=True)
class Group:
    path: str  # with [*] for a list's items
    kind: Kind
    severity: Severity
    accepted: bool
    members: tuple[tuple[Row, Finding], ...]  # one for each row
    total: int  # the rows that ran

    @property
    def sentence(self) -> str:
        """Specific only where that is true of every row."""
        what = {_what_happened(finding) for _, finding in self.members}
        said = what.pop() if len(what) == 1 else self.kind.happened
        return f"{said} in {len(self.members):,} of {counted(self.total, 'row')}"

    @property
    def example(self) -> tuple[Row, Finding]:
        """Of the commonest cause, the one that wanted the most: its fix covers the others."""
        ((keyword, _),) = Counter(finding.keyword for _, finding in self.members).most_common(1)
        alike = (member for member in self.members if member[1].keyword == keyword)
        return max(alike, key=lambda member: len(str(member[1].wanted)))

    def fixes(self) -> list[Fix]:
        """Changes that may cure it. `Fix.apply` fits them to the template."""
        row, finding = self.example
        trace = RowStore().trace(row.key)
        lacks_option = finding.keyword in LISTED and finding.wanted is not None
        return [
            self._with_every_option(fix, trace) if lacks_option and fix.target == "schema" else fix
            for fix in trace.fixes(finding)
        ]

    def _with_every_option(self, fix: Fix, trace: Diagnosed) -> Fix:
        """One row's fix adds one option, and other rows wanted others."""
        others = {
            quote(finding.wanted): finding
            for _, finding in self.members
            if finding.keyword in LISTED and finding.wanted not in (None, fix.finding.wanted)
        }
        if not 0 < len(others) < MAX_NEW_OPTIONS:
            return fix
        added = [quote(fix.finding.wanted)]
        whole = fix
        for name, finding in others.items():
            widened = dataclasses.replace(trace, case=whole.apply(trace.case))
            if more := [each for each in widened.fixes(finding) if each.target == "schema"]:
                added.append(name)
                whole = more[-1]
        return dataclasses.replace(fix, title=f"Allow {', '.join(added)}", changes=whole.changes)


def groups_of(rows: Sequence[Row]) -> list[Group]:
    """The worst first, and the commonest among equals."""
    found: dict[tuple[str, Kind, Severity, bool], dict[int, tuple[Row, Finding]]] = {}
    for row in rows:
        for index, finding in enumerate(row.findings):
            key = (without_indices(finding.path), finding.kind, finding.severity)
            members = found.setdefault((*key, index in row.accepted), {})
            members.setdefault(row.number, (row, finding))
    ran = sum(not row.error for row in rows)
    groups = (Group(*key, tuple(members.values()), ran) for key, members in found.items())
    return sorted(
        groups,
        key=lambda g: (
            g.severity == "cosmetic",
            g.accepted,
            SEVERITIES.index(g.severity),
            -len(g.members),
        ),
    )


def _what_happened(finding: Finding) -> str:
    if finding.kind == Kind.VALUE_BLOCKED and finding.keyword:
        if finding.keyword == "type" and isinstance(finding.wanted, float):
            return "a decimal was blocked"
        return f"a value was blocked by {finding.keyword}"
    if finding.kind in (Kind.CUT_SHORT, Kind.INVALID_OUTPUT) and finding.keyword:
        return f"{finding.kind.happened} ({finding.keyword})"
    return finding.kind.happened
