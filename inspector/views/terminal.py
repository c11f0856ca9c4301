"""A trace in a terminal. Text goes in as rich Text, never as markup, with controls spelled out."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from inspector.core.tasks import Download, Watcher
from inspector.core.text import counted, one_line
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.trials import Trial
from inspector.diagnosis.verdict import marked
from inspector.records.finding import Finding
from inspector.views import unconstrained
from inspector.views.charts import ALLOWED, BLOCKED
from inspector.views.sight import is_output_only, what_is_missing
from inspector.views.tables import has_wide_gap, legible_rows, step_cells, step_labels, step_notes
from inspector.views.tokens import inert, shading, written_label

SETTINGS_BYTES = 1_500_000  # a download this small is a few settings files
STYLES = {"harmful": f"bold {BLOCKED}", "suspect": BLOCKED, "clean": f"bold {ALLOWED}"}


def show(*parts: RenderableType) -> None:
    # In a pipe or a log, nothing is folded to 80 columns.
    Console(highlight=False, width=None if sys.stdout.isatty() else 160).print(*parts)


def text(content: str, style: str = "") -> Text:
    return Text(inert(content), style)


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], styles: Iterable[str] = ()
) -> Table:
    built = Table(box=None, pad_edge=False)
    each_style = iter(styles)
    for name in header:
        built.add_column(text(name), overflow="fold")
    for row in rows:
        built.add_row(*map(text, row), style=next(each_style, ""))
    return built


def trace_view(trace: Diagnosed) -> RenderableType:
    verdict = trace.verdict
    return Group(
        verdict_line(verdict.level, verdict.headline),
        text(" · ".join(verdict.facts), "dim"),
        *(text(note, "italic") for note in verdict.notes),
        "",
        *map(finding_view, trace.findings),
        *_beside(trace),
        Padding(_strip(trace), (1 if trace.findings else 0, 0, 1, 0), expand=False),
        *(_steps(trace) if trace.has_scores else []),
        *([text(what_is_missing(trace), "dim")] if is_output_only(trace) else []),
    )


def _steps(trace: Diagnosed) -> Iterator[RenderableType]:
    rows = legible_rows(trace)
    labels = step_labels(rows[0])
    columns = [name for name in labels if name != "path"]  # to fit 80 characters
    yield table(
        [labels[name].lower().replace(" ", "\n") for name in columns],
        ([cells[name] for name in columns] for cells in map(step_cells, rows)),
        (BLOCKED if has_wide_gap(row) else "" for row in rows),
    )
    for note in step_notes(rows):
        yield text(note, "dim")


def _beside(trace: Diagnosed) -> Iterator[RenderableType]:
    if (both := unconstrained.beside(trace)) is None:
        return
    rows = [("≠" if row.differs else "", *row) for row in both.rows]
    if trace.findings:
        yield ""
    yield table(["", *(name.lower() for name in unconstrained.HEADER)], rows)
    if both.left_out:
        yield text(f"And {counted(both.left_out, 'more field')}.", "dim")
    yield text(f"Without the constraint: {one_line(both.text, 400)}", "dim")


def heading(title: str) -> Text:
    return text(f"\n{title}", "bold")


def verdict_line(level: str, headline: str) -> Text:
    return text(marked(level, headline), STYLES.get(level, "bold"))


def fix_line(fix: Fix, works: bool) -> Text:
    return verdict_line("clean" if works else "cosmetic", str(fix))


def finding_view(finding: Finding) -> Text:
    title = marked(finding.severity, f"{finding.title}, step {finding.step}")
    body = f"\n  {finding.message} {finding.reach}".rstrip()
    return Text.assemble(
        text(title, STYLES.get(finding.severity, "dim")),
        text(body, "dim" if finding.severity == "cosmetic" else ""),
    )


def trial_view(trial: Trial) -> Text:
    output = f"\n  {one_line(trial.after.text, 200)}" if trial.after else ""
    title = fix_line(trial.fix, trial.outcome == "fixed")
    return Text.assemble(title, text(f"{output}\n  {trial.summary}"))


def _strip(trace: Diagnosed) -> Text:
    strip = Text()
    for index, (step, shade) in enumerate(zip(trace.steps, shading(trace), strict=True)):
        style = f"black on rgb(255,{int(230 - 120 * shade)},{int(210 - 170 * shade)})"
        muted = "dim underline" if step.blocked_bounds.low > 0.5 else ""
        strip.append(written_label(trace, index), style if shade > 0.1 else muted)
        strip.append(" ")
    return strip


class DownloadWatcher(Watcher):
    """A download is the one wait that a script's user must be told about."""

    def __init__(self) -> None:
        self._tenth = -1

    def download(self, progress: Download) -> None:
        tenth = int(10 * progress.fraction)
        if progress.total_bytes > SETTINGS_BYTES and progress.done_bytes and tenth != self._tenth:
            self._tenth = tenth
            print(progress, file=sys.stderr)
