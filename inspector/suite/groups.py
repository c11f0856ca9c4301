"""Findings across rows, by field and kind, and the fixes that suit a whole group."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.constraints.edits import Action
from inspector.core.json_paths import without_indices
from inspector.core.text import counted, quote
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.override import LISTS
from inspector.diagnosis.schema_edits import new_option
from inspector.readers.fixing import fixes_of
from inspector.records.finding import SEVERITIES, Finding, Kind, Severity
from inspector.suite.row import Row
from inspector.suite.row_store import RowStore

MAX_NEW_OPTIONS = 12


class Mapped(NamedTuple):
    finding: Finding  # of the first row
    rows: list[int]

    def __str__(self) -> str:
        wanted, got = (
            quote(each, 40).strip('"') for each in (self.finding.wanted, self.finding.got)
        )
        return f"{wanted} → {got}, {counted(len(self.rows), 'row')}"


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
        return max(alike, key=lambda each: (each[1].source == "schema", len(str(each[1].wanted))))

    @property
    def mappings(self) -> list[Mapped]:
        """Among options, what became of each wanted value, the commonest first."""
        rows: dict[tuple[str, str], list[tuple[Row, Finding]]] = {}
        for row, finding in self.members:
            if finding.is_mapping and finding.keyword in LISTS:
                rows.setdefault((str(finding.wanted), str(finding.got)), []).append((row, finding))
        found = (Mapped(each[0][1], [row.number for row, _ in each]) for each in rows.values())
        return sorted(found, key=lambda each: -len(each.rows))

    def fixes(self) -> list[Fix]:
        """Changes that may cure it. `Fix.apply` fits them to the template."""
        row, finding = self.example
        trace = RowStore().trace(row.key)
        return [self._with_every_option(fix, trace) for fix in fixes_of(trace, finding)]

    def _with_every_option(self, fix: Fix, trace: Diagnosed) -> Fix:
        """One row's fix adds one option, and other rows wanted others."""
        if not fix.edits or fix.edits[0].action is not Action.ADD_OPTION or fix.addition:
            return fix
        edit = fix.edits[0]
        field = trace.reading.field(edit.path)
        lacking = (each.supported for _, each in self.members if each.source == "schema")
        new = (new_option(value, field) for value in lacking)
        options = list(dict.fromkeys([edit.value, *(each for each in new if each is not None)]))
        if not 1 < len(options) <= MAX_NEW_OPTIONS:
            return fix
        edits = tuple(dataclasses.replace(edit, value=option) for option in options)
        return dataclasses.replace(
            fix, title=f"Allow {', '.join(map(quote, options))}", edits=edits
        )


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
