"""What one template gave over the inputs, and how two such scorecards differ row by row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from inspector.constraints.lookup import Lookup
from inspector.core.json_paths import parse_path
from inspector.core.text import quote
from inspector.diagnosis.prompt_text import field_at
from inspector.diagnosis.shifts import Share
from inspector.diagnosis.trials import came_back
from inspector.readers.header import EXPECTED
from inspector.records.case import Case
from inspector.records.finding import Finding
from inspector.suite.groups import Group, groups_of
from inspector.suite.row import Row

COLLAPSE_ROWS = 8
COLLAPSE_SHARE = 0.8


@dataclass(frozen=True, repr=False)
class Scorecard:
    """Every share is of the rows that ran."""

    name: str
    case: Case
    engine: str | None
    rows: tuple[Row, ...]  # those that have ended
    total: int
    refusal: str = ""  # why none could run

    @cached_property
    def ran(self) -> list[Row]:
        return [row for row in self.rows if not row.error]

    @property
    def complete(self) -> bool:
        return len(self.rows) == self.total

    @property
    def valid(self) -> Share:
        return Share(sum(bool(row.valid) for row in self.ran), len(self.ran))

    @cached_property
    def harmful(self) -> Share:
        return Share(sum(bool(row.harmful) for row in self.ran), len(self.ran))

    @property
    def judged(self) -> Share:
        return Share(sum(not row.unjudged for row in self.ran), len(self.ran))

    @cached_property
    def sound(self) -> Share:
        """Of all rows, those that are valid, unharmed and as expected."""
        return Share(sum(not any(row.badness) for row in self.rows), len(self.rows))

    @cached_property
    def accuracy(self) -> dict[str, Share]:
        """By field, of the rows that give it an expected value."""
        given = Counter(path for row in self.ran for path in row.expected)
        wrong = Counter(path for row in self.ran for path in row.wrong)
        return {path: Share(count - wrong[path], count) for path, count in given.items()}

    @property
    def all_fields_right(self) -> Share:
        scored = [row for row in self.ran if row.expected]
        return Share(sum(not row.wrong for row in scored), len(scored))

    @property
    def has_least_pressure(self) -> bool:
        """A row keeps only the least that is sure, and a server may have hidden more."""
        return bool(self.case.endpoint) and self.case.mask

    @cached_property
    def pressure(self) -> float:
        """On content, for an average row: how much forcing the model needs."""
        return sum(row.content_pressure for row in self.ran) / max(1, len(self.ran))

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self.rows)

    @property
    def serious_groups(self) -> list[Group]:
        return [group for group in self.groups if group.severity != "cosmetic"]

    @property
    def harmful_groups(self) -> list[Group]:
        """Without those that the suite accepts."""
        return [each for each in self.groups if each.severity == "harmful" and not each.accepted]

    @cached_property
    def worst_first(self) -> list[Row]:
        return sorted(self.rows, key=lambda row: (row.badness, row.content_pressure), reverse=True)


@dataclass(frozen=True)
class Change:
    # hidden: the finding went, and the value did not come
    verdict: Literal["better", "worse", "hidden"]
    before: Row
    after: Row


def changes(before: Scorecard, after: Scorecard) -> list[Change]:
    """The rows that moved, the worse first."""
    found = []
    for old, new in paired(before.rows, after.rows):
        if new.badness > old.badness:
            found.append(Change("worse", old, new))
        elif new.badness < old.badness:
            hidden = _is_hidden(old, new, after.case)
            found.append(Change("hidden" if hidden else "better", old, new))
    return sorted(found, key=lambda change: ("worse", "hidden", "better").index(change.verdict))


def paired(before: Sequence[Row], after: Sequence[Row]) -> Iterator[tuple[Row, Row]]:
    """By their inputs: a baseline may have had other rows, another order or another locale."""
    if not before or not after:
        return
    shared = [name for name in before[0].inputs if name in after[0].inputs]
    shared = [name for name in shared if not EXPECTED.fullmatch(name)] or shared
    if not shared:
        return
    waiting: dict[tuple[str | None, ...], list[Row]] = {}
    for row in reversed(before):
        waiting.setdefault(tuple(map(row.inputs.get, shared)), []).append(row)
    for row in after:
        if earlier := waiting.get(tuple(map(row.inputs.get, shared))):
            yield earlier.pop(), row


def _is_hidden(old: Row, new: Row, case: Case) -> bool:
    if new.badness[:3] < old.badness[:3]:
        return False
    left = {finding.path for finding in new.harmful}
    return any(_is_missing(each, new, case) for each in old.harmful if each.path not in left)


def _is_missing(finding: Finding, row: Row, case: Case) -> bool:
    if finding.field in row.expected:
        return finding.field in row.wrong
    field = field_at(case, Lookup(case.schema), parse_path(finding.field))
    return came_back(finding, row.values, field) is False


def collapses(scorecard: Scorecard) -> Iterator[str]:
    """A sentence for each field whose answers nearly all have one label, or one prefix."""
    case, lookup = scorecard.case, Lookup(scorecard.case.schema)
    for path in dict.fromkeys(path for row in scorecard.ran for path in row.values):
        answers = [str(row.values[path]) for row in scorecard.ran if path in row.values]
        accuracy = scorecard.accuracy.get(path)
        if len(answers) < COLLAPSE_ROWS or (accuracy and accuracy.share >= COLLAPSE_SHARE):
            continue
        options = [str(each) for each in case.choices or lookup.options(parse_path(path))]
        starts = [re.split(r"(?<=[^\W_][-_ .])", each)[0] for each in answers]
        for texts, how in ((answers, "are"), (starts, "begin with")):
            ((text, count),) = Counter(texts).most_common(1)
            others_exist = any(not option.startswith(text) for option in options)
            if count >= COLLAPSE_SHARE * len(answers) and others_exist:
                field = "" if path == "$" else f" for {path}"
                yield (
                    f"{count:,} of {len(answers):,} answers{field} {how} {quote(text)}. Unless the "
                    "inputs are that alike, the model does not know the labels: list them."
                )
                break
