"""Findings across rows, by field and kind, and the fixes that suit a whole group."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from inspector.diagnosis.finding import SEVERITIES, Finding, Severity, quote
from inspector.diagnosis.fixes import Fix, fixes_for
from inspector.paths import without_indices
from inspector.suite.kinds import KINDS, what_happened
from inspector.suite.row import Row
from inspector.suite.store import RowStore
from inspector.trace import Trace

MAX_NEW_OPTIONS = 12
LISTED = ("enum", "const", "choices")


@dataclass(frozen=True)
class Group:
    path: str  # with [*] for a list's items
    kind: str
    severity: Severity
    accepted: bool
    members: tuple[tuple[Row, Finding], ...]  # one for each row
    total: int  # the rows that ran

    @property
    def sentence(self) -> str:
        """Specific only where that is true of every row."""
        what = {what_happened(finding) for _, finding in self.members}
        said = what.pop() if len(what) == 1 else KINDS.get(self.kind, self.kind)
        return f"{said} in {len(self.members):,} of {self.total:,} row{'s' * (self.total != 1)}"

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
        return [
            self._with_every_option(fix, trace)
            if fix.target == "schema" and finding.keyword in LISTED and finding.wanted is not None
            else fix
            for fix in fixes_for(trace, finding)
        ]

    def _with_every_option(self, fix: Fix, trace: Trace) -> Fix:
        """One row's fix adds one option, and other rows wanted others."""
        others = {
            quote(finding.wanted): finding
            for _, finding in self.members
            if finding.keyword in LISTED and finding.wanted not in (None, fix.finding.wanted)
        }
        if not 0 < len(others) < MAX_NEW_OPTIONS:
            return fix
        added, whole = [quote(fix.finding.wanted)], fix
        for name, finding in others.items():
            widened = dataclasses.replace(trace, case=whole.apply(trace.case))
            if more := [each for each in fixes_for(widened, finding) if each.target == "schema"]:
                added, whole = [*added, name], more[-1]
        return dataclasses.replace(fix, title=f"Allow {', '.join(added)}", changes=whole.changes)


def groups_of(rows: Sequence[Row]) -> list[Group]:
    """The worst first, and the commonest among equals."""
    found: dict[tuple[str, str, Severity, bool], dict[int, tuple[Row, Finding]]] = {}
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
