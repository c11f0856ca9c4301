"""How a suite's case and its variants stand, from the stored rows, even while they still run."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from inspector.core.errors import InspectorError
from inspector.core.json_paths import covers, format_path
from inspector.diagnosis.causes import worst_first
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.rulings import held_to_expected, ruled
from inspector.records.case import Case
from inspector.records.finding import Finding
from inspector.suite import gate
from inspector.suite.expected import has_value
from inspector.suite.plan import Pin, Plan
from inspector.suite.row import Row
from inspector.suite.row_store import RowStore
from inspector.suite.scorecard import Change, Scorecard, changes, collapses, paired
from inspector.suite.suite import BASE, Suite

FIXED_GROUPS = 3  # fixes are proposed for this many of the worst groups


@dataclass(frozen=True, repr=False)
class Standings:
    """The gate judges the suite's own case. Variants are ranked beside it."""

    suite: Suite
    scorecards: dict[str, Scorecard]
    baseline: Scorecard | None = None

    @property
    def base(self) -> Scorecard:
        return self.scorecards[BASE]

    @cached_property
    def checks(self) -> list[gate.Check]:
        return self.checks_of(self.base)

    @property
    def passed(self) -> bool:
        return self.passes(self.base)

    def checks_of(self, scorecard: Scorecard) -> list[gate.Check]:
        return list(gate.checks(scorecard, self.suite.thresholds, self.baseline))

    def passes(self, scorecard: Scorecard) -> bool:
        return scorecard.complete and all(check.passed for check in self.checks_of(scorecard))

    @cached_property
    def ranked(self) -> list[Scorecard]:
        """By sound rows, and then by how little forcing they took."""
        return sorted(
            self.scorecards.values(),
            key=lambda each: (not each.complete, -each.sound.count, each.pressure),
        )

    def changes(self, variant: str | None = None) -> list[Change]:
        """The rows that a variant moved; without one, those that moved since the baseline."""
        if variant is not None:
            return changes(self.base, self.scorecard_of(variant))
        return changes(self.baseline, self.base) if self.baseline else []

    @cached_property
    def notes(self) -> list[str]:
        """What the reader must know to trust the figures."""
        notes = [*self.suite.notes, *collapses(self.base)]
        for note, count in Counter(n for row in self.base.ran for n in row.notes).most_common(5):
            everywhere = count == len(self.base.ran)
            notes.append(note if everywhere else f"In {count:,} of the rows: {note}")
        if not self.suite.case.mask:
            notes.append("No mask was applied: these are the model's own answers.")
        if self.baseline:
            shared = sum(1 for _ in paired(self.baseline.rows, self.base.rows))
            if not shared == len(self.baseline.rows) == len(self.base.rows):
                notes.append(
                    f"The baseline had other inputs: {shared:,} of its {len(self.baseline.rows):,} "
                    "rows are in this suite. Its shares are compared all the same."
                )
        return notes

    def fixes(self) -> list[Fix]:
        """Changes to the template that may cure its commonest harmful findings."""
        found: dict[str, Fix] = {}
        for group in self.base.harmful_groups[:FIXED_GROUPS]:
            for fix in group.fixes():
                found.setdefault(fix.diff(self.suite.case), fix)
        return [fix for diff, fix in found.items() if diff]

    def scorecard_of(self, name: str) -> Scorecard:
        if name not in self.scorecards:
            raise InspectorError(f"No variant '{name}'. There are: {', '.join(self.scorecards)}.")
        return self.scorecards[name]


def with_fixes(suite: Suite, fixes: Sequence[Fix]) -> Suite:
    """One variant for each fix, in place of the suite's own."""
    variants: dict[str, Case] = {}
    for fix in fixes:
        name = fix.title if fix.title not in variants else f"{fix.title} ({len(variants) + 1})"
        variants[name] = fix.apply(suite.case)
    return suite.with_cases(suite.case, variants)


def plans_of(suite: Suite, owner: str = "") -> list[Plan]:
    return [Plan(case, suite.inputs, owner) for case in suite.cases.values()]


def read_result(
    suite: Suite,
    owner: str = "",
    pins: Sequence[Pin] | None = None,
) -> Standings:
    """Without the job's `pins`, the rows are those of each template's latest run."""
    plans = plans_of(suite, owner)
    if pins is None:
        stored = [_as_last_run(plan) for plan in plans]
        plans, pins = [plan for plan, _ in stored], [pin for _, pin in stored]
    total = len(suite.inputs.rows)
    scorecards = {
        name: Scorecard(
            name, plan.template, pin.engine, tuple(_rows(suite, plan, pin)), total, pin.refusal
        )
        for name, plan, pin in zip(suite.cases, plans, pins, strict=True)
    }
    return Standings(suite, scorecards)


def _as_last_run(plan: Plan) -> tuple[Plan, Pin]:
    """It may have been run by release 0.1.0, under other keys."""
    for each in (plan, dataclasses.replace(plan, version=1)):
        (pin,) = RowStore().pins([each.settings_key])
        if pin:
            return each, pin
    return plan, Pin()


def with_users_word(row: Row, suite: Suite, case: Case) -> Row:
    """Rulings, expected values and accepted findings apply as rows are read, and rerun nothing."""
    rulings = [*case.rulings, *(rule.ruling for rule in suite.accept if rule.ruling)]
    right = [path for path in row.expected if path not in row.wrong]

    def settled(finding: Finding) -> Finding:
        if any(covers(path, finding.path) for path in right):
            return held_to_expected(finding, True)
        finding = ruled(finding, rulings)
        return held_to_expected(finding, False) if finding.path in row.wrong else finding

    findings = tuple(worst_first([settled(finding) for finding in row.findings]))
    accepted = tuple(
        index
        for index, finding in enumerate(findings)
        if any(rule.covers(finding) for rule in suite.accept)
    )
    return dataclasses.replace(row, findings=findings, accepted=accepted)


def _rows(suite: Suite, plan: Plan, pin: Pin) -> Iterator[Row]:
    if not pin.stamp:
        return
    keys = plan.keys(pin)
    stored = zip(suite.inputs.rows, suite.answer_key.rows, RowStore().rows(keys), strict=True)
    for number, (given, expected, row) in enumerate(stored, 1):
        if error := given.problem or (row and row.error):
            yield Row(number=number, inputs=dict(given.cells), error=error)
        elif row:
            # An answer in text may spell a number or a date just as the table does.
            typed = {
                format_path(path): given.cells[column].strip()
                for column, path in suite.scored_columns.items()
                if path is not None and given.cells[column].strip()
            }
            wrong = tuple(
                path
                for path, value in expected.items()
                if not (path in typed and row.values.get(path) == typed[path])
                and not has_value(row.values, path, value, plan.template)
            )
            row = dataclasses.replace(
                row, number=number, inputs=dict(given.cells), expected=expected, wrong=wrong
            )
            yield with_users_word(row, suite, plan.template)
