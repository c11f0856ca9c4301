"""`inspector.check`, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from inspector.api import jobs
from inspector.api.traces import Trace
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.tasks import Watcher
from inspector.diagnosis.fixes import Fix
from inspector.records.case import Case
from inspector.suite import result_file
from inspector.suite.gate import check_rules
from inspector.suite.result_file import load_baseline
from inspector.suite.row_store import RowStore
from inspector.suite.running import MAX_WIDTH, WIDTH
from inspector.suite.scorecard import Scorecard
from inspector.suite.standings import Standings, plans_of, read_result, with_fixes
from inspector.suite.suite import BASE, Suite, make_suite
from inspector.views.suite import frames, html
from inspector.views.suite.junit import junit

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class SuiteResult(Standings):
    concurrency: int = WIDTH

    @property
    def rows(self) -> pd.DataFrame:
        """One for each input: its cells, the output, and what is wrong with it."""
        return frames.rows_table(self.base)

    @property
    def findings(self) -> pd.DataFrame:
        """Grouped by field and kind."""
        return frames.findings_table(self.base)

    @property
    def pressure(self) -> pd.DataFrame:
        """On content, row by field."""
        return frames.pressure_table(self.base)

    @property
    def accuracy(self) -> pd.DataFrame:
        return frames.accuracy_table(self.base)

    @property
    def variants(self) -> pd.DataFrame:
        """The case and its variants, best first."""
        return frames.variants_table(self)

    def compare(self, variant: str | None = None) -> pd.DataFrame:
        """`changes` as a table."""
        return frames.changes_table(self.changes(variant))

    def trace(self, row: int, variant: str = BASE) -> Trace:
        """The whole trace of a row. Rows count from 1."""
        found = next((each for each in self.scorecard_of(variant).rows if each.number == row), None)
        if found is None:
            raise InspectorError(f"Row {row} has no trace.")
        if found.error:
            raise InspectorError(f"Row {row} has no trace. {found.error}")
        case = self.suite.cases[variant]
        return Trace.of(RowStore().trace(found.key)).choosing(case.chosen_endpoint)

    def try_fixes(self, fixes: Sequence[Fix] | None = None) -> SuiteResult:
        """Run each fix over all the inputs. They are the variants of the result."""
        fixed = with_fixes(self.suite, self.fixes() if fixes is None else fixes)
        return run_suite(fixed, baseline=self.baseline, concurrency=self.concurrency)

    def save(self, path: files.PathLike) -> None:
        """As JSON, which a later check can take as its baseline."""
        files.write_text(path, result_file.dumps(self))

    def save_report(self, path: files.PathLike) -> None:
        files.write_text(path, html.report(self))

    def save_junit(self, path: files.PathLike) -> None:
        files.write_text(path, junit(self))

    def save_csv(self, path: files.PathLike) -> None:
        files.write_text(path, frames.rows_csv(self))

    def __repr__(self) -> str:
        verdict = "passes" if self.passed else "fails"
        return f"<SuiteResult: {verdict}. {'. '.join(map(str, self.checks))}>"

    def _repr_html_(self) -> str:
        return html.notebook_view(self)


def check(
    suite: files.PathLike | Case | None = None, /, concurrency: int = WIDTH, **options: Any
) -> SuiteResult:
    """Run a template over a table of inputs, and judge the result.

    `suite` is a suite file, or a Case whose prompt has `{{column}}` placeholders. The options
    add to it or stand in its place: the arguments of `run`, and `inputs` (a file, a DataFrame or
    a list of dicts), `variants`, `accept`, `thresholds`, `baseline` and `locale`, as in a suite
    file. `variant=NAME` runs only that variant, as the suite's case.

    `concurrency` is how many rows are at work at once. Raise it for a large server.

    Rows that an earlier call finished are not run again.
    """
    return run_suite(make_suite(suite, **options), concurrency=concurrency)


def run_suite(
    suite: Suite,
    watcher: Watcher | None = None,
    baseline: Scorecard | None = None,
    concurrency: int = WIDTH,
) -> SuiteResult:
    """`baseline` is the suite's own, if already read: its file may have been replaced since."""
    if not isinstance(concurrency, int) or not 1 <= concurrency <= MAX_WIDTH:
        raise InspectorError(f"concurrency must be a whole number from 1 to {MAX_WIDTH}.")
    check_rules(suite)
    if suite.baseline and baseline is None:
        baseline = load_baseline(suite.baseline, suite)
    pins = jobs.perform(jobs.RunPlans(plans_of(suite), concurrency), watcher)
    if pins[0].refusal:
        raise InspectorError(pins[0].refusal)
    return SuiteResult(suite, read_result(suite, pins=pins).scorecards, baseline, concurrency)
