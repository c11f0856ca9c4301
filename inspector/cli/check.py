"""`logit-inspector check`"""

from pathlib import Path
from typing import Any

import click

from inspector.api.suites import SuiteResult, run_suite
from inspector.cli.flags import case_options, given
from inspector.cli.printing import echo_csv
from inspector.core import files
from inspector.diagnosis.fixes import Fix
from inspector.suite import result_file
from inspector.suite.running import WIDTH
from inspector.suite.standings import with_fixes
from inspector.suite.suite import Suite, make_suite
from inspector.views import terminal
from inspector.views.suite import console, frames
from inspector.views.suite.console import ProgressWatcher
from inspector.views.tokens import inert

FAILED = 1


@click.command()
@click.argument("suite_file", required=False, metavar="[SUITE]")
@click.option("--inputs", metavar="FILE", help="The table: CSV, TSV, Excel or JSON Lines.")
@click.option("--locale", metavar="NAME", help="How the table spells 2,750 and 01/02/2024: de_DE.")
@case_options
@click.option("--variant", metavar="NAME", help="Run and judge only this variant of the suite.")
@click.option("--baseline", metavar="FILE", help="Pass if no worse than this saved result.")
@click.option("--concurrency", default=WIDTH, help=f"Rows at work at once; {WIDTH} unless given.")
@click.option("--try-fixes", is_flag=True, help="Run each proposed fix over all the rows.")
@click.option("--format", "form", type=click.Choice(["text", "csv", "json"]), default="text")
@click.option("--save", metavar="FILE", help="Save the result as JSON, for --baseline.")
@click.option("--junit", metavar="FILE", help="Write JUnit XML.")
@click.option("--csv", metavar="FILE", help="Write the rows as CSV.")
@click.option("--report", metavar="FILE", help="Write an HTML report that works offline.")
@click.option("--traces", metavar="FOLDER", help="Save the trace of each row that has a fault.")
def check(
    suite_file: str | None,
    concurrency: int,
    try_fixes: bool,
    form: str,
    save: str | None,
    junit: str | None,
    csv: str | None,
    report: str | None,
    traces: str | None,
    **flags: Any,
) -> None:
    """Run a prompt with {{column}} placeholders over a table of inputs, and gate it.

    SUITE is a suite file. Flags change what it says, or stand in its place:

    \b
        logit-inspector check --prompt 'As JSON: {{note}}' --schema FILE --inputs FILE

    Exits 0 if the suite passes, 1 if it fails, and 2 on bad input. After an interruption, the
    same command goes on from the rows that were finished.
    """
    result = _run(make_suite(suite_file, **given(flags)), concurrency)
    if save:
        result.save(save)
    if junit:
        result.save_junit(junit)
    if csv:
        result.save_csv(csv)
    if report:
        result.save_report(report)
    if traces:
        _save_faulty_traces(result, Path(traces))
    fixes = result.fixes() if try_fixes or form == "text" else []
    tried = None
    if try_fixes and fixes:
        tried = _run(with_fixes(result.suite, fixes), concurrency, result)
    _print(result, fixes, tried, form, try_fixes)
    if not result.passed:
        click.get_current_context().exit(FAILED)


def _run(suite: Suite, concurrency: int, earlier: SuiteResult | None = None) -> SuiteResult:
    watcher = ProgressWatcher()
    try:
        return run_suite(suite, watcher, earlier.baseline if earlier else None, concurrency)
    except KeyboardInterrupt:
        watcher.clear()
        click.echo("Stopped. The finished rows are stored: the same command goes on.", err=True)
        raise
    finally:
        watcher.clear()


def _save_faulty_traces(result: SuiteResult, folder: Path) -> None:
    with files.naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for row in result.base.ran:
        if any(row.badness):
            result.trace(row.number).save(folder / f"row-{row.number}.json")


def _print(
    result: SuiteResult, fixes: list[Fix], tried: SuiteResult | None, form: str, asked: bool
) -> None:
    if form == "json":
        more = {}
        if asked:
            more["fixes"] = result_file.fixes_data(fixes, tried) if tried else []
        click.echo(result_file.dumps(result, **more), nl=False)
    elif form == "csv":
        for note in result.notes:
            click.echo(inert(note), err=True)
        echo_csv(frames.rows_csv(tried or result))
    else:
        terminal.show(console.result_view(result))
        if fixes or asked:
            terminal.show(console.fixes_view(fixes, tried))
