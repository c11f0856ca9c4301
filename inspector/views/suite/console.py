"""A suite's result and its progress, in a terminal."""

import sys
import time
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType

from inspector.core.tasks import Download
from inspector.core.text import one_line
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.verdict import marked
from inspector.suite.gate import Check
from inspector.suite.standings import Standings
from inspector.views.suite import sentences as words
from inspector.views.terminal import (
    STYLES,
    DownloadWatcher,
    fix_line,
    heading,
    table,
    text,
    verdict_line,
)

GROUPS = 8
WORST_ROWS = 5
LOG_SECONDS = 10  # a CI log gets a line this often


class ProgressWatcher(DownloadWatcher):
    """On stderr, so that stdout holds the result alone."""

    def __init__(self) -> None:
        super().__init__()
        self._live = sys.stderr.isatty()
        self._told = -float("inf")

    def stage(self, text: str, fraction: float | None = None) -> None:
        if self._live:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif fraction is not None and time.monotonic() - self._told > LOG_SECONDS:
            self._told = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    def download(self, progress: Download) -> None:
        if self._live:
            self.stage(str(progress))
        else:
            super().download(progress)

    def clear(self) -> None:
        if self._live:
            self.stage("")


def result_view(result: Standings) -> RenderableType:
    return Group(*_summary(result), *_findings(result), *_worst_rows(result), *_variants(result))


def _summary(result: Standings) -> Iterator[RenderableType]:
    level, headline = words.headline(result)
    yield verdict_line(level, headline)
    yield text(words.facts(result.base), "dim")
    yield from (text(note, "italic") for note in result.notes)
    yield ""
    for check in result.checks:
        yield text(f"{_mark(check)} {check}", "" if check.passed else STYLES["harmful"])
    if result.baseline:
        moved = result.changes()
        yield text(f"Since the baseline, {words.tally(moved)}.")
        for change in [each for each in moved if each.verdict == "worse"][:WORST_ROWS]:
            yield text(f"  row {change.after.number}: {one_line(change.after.faults[0])}")


def _mark(check: Check) -> str:
    if check.limit is None:
        return "·"
    return "✓" if check.passed else "✕"


def _findings(result: Standings) -> Iterator[RenderableType]:
    if groups := result.base.serious_groups:
        yield heading("Findings")
    for group in groups[:GROUPS]:
        standing = "accepted" if group.accepted else group.severity
        line = marked(standing, f"{group.path}: {group.sentence} ({standing} {group.kind})")
        yield text(line, STYLES.get(standing, "dim"))
        row, finding = group.example
        yield text(f"  Row {row.number}: {finding.message}")
        yield from (text(f"  {mapped}") for mapped in group.mappings[:WORST_ROWS])
    if len(groups) > GROUPS:
        yield text(f"And {len(groups) - GROUPS} more; --report lists them all.", "dim")


def _worst_rows(result: Standings) -> Iterator[RenderableType]:
    if faulty := [row for row in result.base.worst_first if any(row.badness)]:
        yield heading(f"Worst rows, of {len(faulty):,} with a fault")
    for row in faulty[:WORST_ROWS]:
        yield text(f"Row {row.number}: {words.given(row, result.base, 100)}")
        if row.text:
            yield text(f"  {one_line(row.text)}", "dim")
        yield from (text(f"  {fault}") for fault in row.faults[:3])


def _variants(result: Standings) -> Iterator[RenderableType]:
    if result.suite.variants:
        yield heading("Variants")
        yield table(words.VARIANT_HEADER, words.variant_rows(result))
        yield text(words.VARIANT_LEGEND, "dim")
    for each in result.scorecards.values():
        if each.refusal:
            yield text(f"{each.name} did not run: {each.refusal}")


def fixes_view(fixes: Sequence[Fix], tried: Standings | None) -> RenderableType:
    if not fixes:
        return heading("No harmful finding calls for a fix.")
    if tried is None:
        listed = (text(f"· {fix}") for fix in fixes)
        return Group(heading("Proposed fixes; --try-fixes runs each over all the rows"), *listed)
    lines = [heading("Fixes, each tried on all the rows")]
    for fix, name in zip(fixes, tried.suite.variants, strict=True):
        works, summary = words.trial(tried, name)
        lines += [fix_line(fix, works), text(f"  {summary}")]
        if works:
            lines += (text(f"  {line}", "dim") for line in fix.diff(tried.suite.case).split("\n"))
    return Group(*lines)
