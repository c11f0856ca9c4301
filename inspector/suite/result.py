"""A suite's result, read from the stored rows. It may be read while they still run."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from inspector import files
from inspector.case import Case
from inspector.diagnosis.finding import Finding
from inspector.diagnosis.fixes import Fix
from inspector.errors import InspectorError
from inspector.suite import gate
from inspector.suite.expected import expectations, has_value
from inspector.suite.outcome import Change, Outcome, changes, paired
from inspector.suite.plan import Pin, Plan
from inspector.suite.row import Row
from inspector.suite.store import RowStore
from inspector.suite.suite import BASE, Suite
from inspector.suite.template import column_key, placeholders
from inspector.trace import Trace

if TYPE_CHECKING:
    import pandas as pd

FIXED_GROUPS = 3  # fixes are proposed for this many of the worst groups


@dataclass(frozen=True, repr=False)
class SuiteResult:
    """The gate judges the suite's own case. Variants are ranked beside it."""

    suite: Suite
    outcomes: dict[str, Outcome]
    baseline: Outcome | None = None

    @property
    def base(self) -> Outcome:
        return self.outcomes[BASE]

    @cached_property
    def checks(self) -> list[gate.Check]:
        return self.checks_of(self.base)

    @property
    def passed(self) -> bool:
        return self.passes(self.base)

    def checks_of(self, outcome: Outcome) -> list[gate.Check]:
        return list(gate.checks(outcome, self.suite.thresholds, self.baseline))

    def passes(self, outcome: Outcome) -> bool:
        return outcome.complete and all(check.passed for check in self.checks_of(outcome))

    @cached_property
    def ranked(self) -> list[Outcome]:
        """By sound rows, and then by how little forcing they took."""
        return sorted(
            self.outcomes.values(), key=lambda o: (not o.complete, -o.sound.count, o.pressure)
        )

    def changes(self, variant: str | None = None) -> list[Change]:
        """The rows that a variant moved; without one, those that moved since the baseline."""
        if variant is not None:
            return changes(self.base, self._outcome(variant))
        return changes(self.baseline, self.base) if self.baseline else []

    @cached_property
    def notes(self) -> list[str]:
        """What the reader must know to trust the figures."""
        notes = [
            f"The column '{column}' names no field of the schema, so it is not scored."
            for column, path in self.suite.scored_columns.items()
            if path is None
        ]
        used = set(map(column_key, placeholders(self.suite.case)))
        if empty := [
            str(row.number)
            for row in self.base.ran
            if any(
                not cell.strip() for name, cell in row.inputs.items() if column_key(name) in used
            )
        ]:  # such as a line of totals
            listed = ", ".join(empty[:8]) + f" and {len(empty) - 8:,} more" * (len(empty) > 8)
            notes.append(f"The prompt got an empty cell in row{'s' * (len(empty) > 1)} {listed}.")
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

    @property
    def rows(self) -> "pd.DataFrame":
        """One for each input: its cells, the output, and what is wrong with it."""
        return self._table("rows", self.base)

    @property
    def findings(self) -> "pd.DataFrame":
        """Grouped by field and kind."""
        return self._table("findings", self.base)

    @property
    def pressure(self) -> "pd.DataFrame":
        """On content, row by field."""
        return self._table("pressure", self.base)

    @property
    def accuracy(self) -> "pd.DataFrame":
        return self._table("accuracy", self.base)

    @property
    def variants(self) -> "pd.DataFrame":
        """The case and its variants, best first."""
        return self._table("variants", self)

    def compare(self, variant: str | None = None) -> "pd.DataFrame":
        """`changes` as a table."""
        return self._table("changes", self.changes(variant))

    def trace(self, row: int, variant: str = BASE) -> Trace:
        """The whole trace of a row. Rows count from 1."""
        found = next((each for each in self._outcome(variant).rows if each.number == row), None)
        if found is None or found.error:
            raise InspectorError(f"Row {row} has no trace. {found.error if found else ''}".strip())
        return RowStore().trace(found.key)

    def fixes(self) -> list[Fix]:
        """Changes to the template that may cure its commonest harmful findings."""
        harmful = [g for g in self.base.groups if g.severity == "harmful" and not g.accepted]
        found: dict[str, Fix] = {}
        for fix in (fix for group in harmful[:FIXED_GROUPS] for fix in group.fixes()):
            found.setdefault(fix.diff(self.suite.case), fix)
        return [fix for diff, fix in found.items() if diff]

    def try_fixes(self, fixes: Sequence[Fix] | None = None) -> "SuiteResult":
        """Run each fix over all the inputs. They are the variants of the result."""
        from inspector.suite.checking import run_suite

        fixed = with_fixes(self.suite, self.fixes() if fixes is None else fixes)
        return run_suite(fixed, baseline=self.baseline)

    def save(self, path: files.PathLike) -> None:
        """As JSON, which a later check can take as its baseline."""
        from inspector.suite.result_file import dumps

        files.write_text(path, dumps(self))

    def save_report(self, path: files.PathLike) -> None:
        from inspector.views.suite_report import report

        files.write_text(path, report(self))

    def save_junit(self, path: files.PathLike) -> None:
        from inspector.views.suite_junit import junit

        files.write_text(path, junit(self))

    def save_csv(self, path: files.PathLike) -> None:
        from inspector.views.suite_tables import rows_csv

        files.write_text(path, rows_csv(self))

    def _outcome(self, name: str) -> Outcome:
        if name not in self.outcomes:
            raise InspectorError(f"No variant '{name}'. There are: {', '.join(self.outcomes)}.")
        return self.outcomes[name]

    def _table(self, name: str, source: Any) -> "pd.DataFrame":
        from inspector.views import suite_tables

        return getattr(suite_tables, f"{name}_table")(source)

    def __repr__(self) -> str:
        verdict = "passes" if self.passed else "fails"
        return f"<SuiteResult: {verdict}. {'. '.join(map(str, self.checks))}>"

    def _repr_html_(self) -> str:
        from inspector.views.suite_report import notebook_view

        return notebook_view(self)


def with_fixes(suite: Suite, fixes: Sequence[Fix]) -> Suite:
    """One variant for each fix, in place of the suite's own."""
    variants: dict[str, Case] = {}
    for fix in fixes:
        name = fix.title if fix.title not in variants else f"{fix.title} ({len(variants) + 1})"
        variants[name] = fix.apply(suite.case)
    return dataclasses.replace(suite, variants=variants)


def plans_of(suite: Suite, owner: str = "") -> list[Plan]:
    return [Plan(case, suite.inputs, owner) for case in suite.cases.values()]


def read_result(
    suite: Suite,
    owner: str = "",
    pins: Sequence[Pin] | None = None,
    baseline: Outcome | None = None,
) -> SuiteResult:
    """Without the job's `pins`, the rows are those of each template's latest run."""
    plans = plans_of(suite, owner)
    if pins is None:
        stored = RowStore().summaries(plan.settings_key for plan in plans)
        pins = [Pin(**each or {}) for each in stored]
    total = len(suite.inputs.rows)
    outcomes = {
        name: Outcome(
            name, plan.template, pin.engine, tuple(_rows(suite, plan, pin)), total, pin.refusal
        )
        for name, plan, pin in zip(suite.cases, plans, pins, strict=True)
    }
    return SuiteResult(suite, outcomes, baseline)


def accepted_in(findings: Sequence[Finding], suite: Suite) -> tuple[int, ...]:
    return tuple(
        index
        for index, finding in enumerate(findings)
        if any(rule.covers(finding) for rule in suite.accept)
    )


def _rows(suite: Suite, plan: Plan, pin: Pin) -> Iterator[Row]:
    if not pin.stamp:
        return
    fields, keys = suite.scored_columns, plan.keys(pin)
    stored = zip(suite.inputs.rows, keys, RowStore().summaries(keys), strict=True)
    for number, (given, key, summary) in enumerate(stored, 1):
        if error := given.problem or (summary or {}).get("error"):
            yield Row(number=number, inputs=dict(given.cells), error=error)
        elif summary:
            findings = tuple(Finding(**each) for each in summary.pop("findings"))
            summary["notes"] = tuple(summary["notes"])
            expected = expectations(given.cells, fields)
            wrong = tuple(
                path
                for path, value in expected.items()
                if not has_value(summary["values"], path, value, plan.template)
            )
            yield Row(
                number=number, inputs=dict(given.cells), key=key, findings=findings,
                accepted=accepted_in(findings, suite), expected=expected, wrong=wrong, **summary,
            )  # fmt: skip
