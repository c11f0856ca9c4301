"""A suite's result and its progress, in a terminal."""

import sys
import time
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType

from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.verdict import MARKS
from inspector.suite.result import SuiteResult
from inspector.views import suite_words as words
from inspector.views.terminal import STYLES, DownloadWatcher, table, text

GROUPS, WORST_ROWS = 8, 5
LOG_SECONDS = 10  # a CI log gets a line this often


class ProgressWatcher(DownloadWatcher):
    """On stderr, so that stdout holds the result alone."""

    def __init__(self) -> None:
        super().__init__()
        self._live, self._told = sys.stderr.isatty(), -float("inf")

    def stage(self, text: str, fraction: float | None = None) -> None:
        if self._live:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif text.startswith("Downloading"):
            super().stage(text, fraction)
        elif fraction is not None and time.monotonic() - self._told > LOG_SECONDS:
            self._told = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._live:
            self.stage("")


def result_view(result: SuiteResult) -> RenderableType:
    return Group(*_summary(result), *_findings(result), *_worst_rows(result), *_variants(result))


def _heading(title: str) -> RenderableType:
    return text(f"\n{title}", "bold")


def _summary(result: SuiteResult) -> Iterator[RenderableType]:
    level, headline = words.headline(result)
    yield text(f"{MARKS[level]} {headline}", STYLES.get(level, "bold"))
    yield text(words.facts(result.base), "dim")
    yield from (text(note, "italic") for note in result.notes)
    yield ""
    for check in result.checks:
        mark = "·" if check.limit is None else "✓" if check.passed else "✕"
        yield text(f"{mark} {check}", "" if check.passed else STYLES["harmful"])
    if result.baseline:
        yield text(f"Since the baseline, {words.tally(moved := result.changes())}.")
        for change in [each for each in moved if each.verdict == "worse"][:WORST_ROWS]:
            yield text(f"  row {change.after.number}: {words.one_line(change.after.faults[0])}")


def _findings(result: SuiteResult) -> Iterator[RenderableType]:
    if groups := [group for group in result.base.groups if group.severity != "cosmetic"]:
        yield _heading("Findings")
    for group in groups[:GROUPS]:
        standing = "accepted" if group.accepted else group.severity
        mark = MARKS.get(standing, "·")
        line = f"{mark} {group.path}: {group.sentence} ({standing} {group.kind})"
        yield text(line, STYLES.get(standing, "dim"))
        row, finding = group.example
        yield text(f"  Row {row.number}: {finding.message}")
    if len(groups) > GROUPS:
        yield text(f"And {len(groups) - GROUPS} more; --report lists them all.", "dim")


def _worst_rows(result: SuiteResult) -> Iterator[RenderableType]:
    if faulty := [row for row in result.base.worst_first if any(row.badness)]:
        yield _heading(f"Worst rows, of {len(faulty):,} with a fault")
    for row in faulty[:WORST_ROWS]:
        yield text(f"Row {row.number}: {words.given(row, result.base, 100)}")
        if row.text:
            yield text(f"  {words.one_line(row.text)}", "dim")
        yield from (text(f"  {fault}") for fault in row.faults[:3])


def _variants(result: SuiteResult) -> Iterator[RenderableType]:
    if result.suite.variants:
        yield _heading("Variants")
        yield table(words.VARIANT_HEADER, words.variant_rows(result))
        yield text(words.VARIANT_LEGEND, "dim")
    for each in result.outcomes.values():
        if each.refusal:
            yield text(f"{each.name} did not run: {each.refusal}")


def fixes_view(fixes: Sequence[Fix], tried: SuiteResult | None) -> RenderableType:
    if not fixes:
        return _heading("No harmful finding calls for a fix.")
    if tried is None:
        listed = (text(f"· {_title(fix)}") for fix in fixes)
        return Group(_heading("Proposed fixes; --try-fixes runs each over all the rows"), *listed)
    lines = [_heading("Fixes, each tried on all the rows")]
    for fix, name in zip(fixes, tried.suite.variants, strict=True):
        works, summary = words.trial(tried, name)
        mark, style = ("✓", STYLES["clean"]) if works else ("·", "bold")
        lines += [text(f"{mark} {_title(fix)}", style), text(f"  {summary}")]
        if works:
            lines += (text(f"  {line}", "dim") for line in fix.diff(tried.suite.case).split("\n"))
    return Group(*lines)


def _title(fix: Fix) -> str:
    contract = ", changes the output contract" * fix.changes_contract
    return f"{fix.title} ({fix.target}{contract}), for {fix.finding.path}"
