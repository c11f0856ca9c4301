"""A trace in a terminal. Text goes in as rich Text, never as markup, with controls spelled out."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from inspector.diagnosis.finding import Finding, percent
from inspector.diagnosis.verdict import MARKS
from inspector.tasks import Watcher
from inspector.trace import Trace
from inspector.views.charts import ALLOWED, BLOCKED
from inspector.views.tables import GAP_THRESHOLD, legible_rows
from inspector.views.tokens import STOP, inert, label, shading

if TYPE_CHECKING:
    from inspector.diagnosis.trials import Trial

STYLES = {"harmful": f"bold {BLOCKED}", "suspect": BLOCKED, "clean": f"bold {ALLOWED}"}


def show(*parts: RenderableType) -> None:
    # In a pipe or a log, nothing is folded to 80 columns.
    Console(highlight=False, width=None if sys.stdout.isatty() else 160).print(*parts)


def text(content: str, style: str = "") -> Text:
    return Text(inert(content), style)


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], styles: Iterable[str] = ()
) -> Table:
    built, each_style = Table(box=None, pad_edge=False), iter(styles)
    for name in header:
        built.add_column(text(name), overflow="fold")
    for row in rows:
        built.add_row(*map(text, row), style=next(each_style, ""))
    return built


def trace_view(trace: Trace) -> RenderableType:
    verdict, rows = trace.verdict, legible_rows(trace)
    columns = ["generated_token", "generated_score", "leading_token", "leading_score", "gap"]
    columns += ["constrained_score", "blocked", "status"]
    cells = (
        [
            str(row["step"]),
            *(percent(row[c]) if isinstance(row[c], float) else row[c] for c in columns),
        ]
        for row in rows
    )
    return Group(
        text(f"{MARKS[verdict.level]} {verdict.headline}", STYLES.get(verdict.level, "bold")),
        text(" · ".join(verdict.facts), "dim"),
        *(text(note, "italic") for note in verdict.notes),
        "",
        *map(finding_view, trace.findings),
        Padding(_strip(trace), (1 if trace.findings else 0, 0, 1, 0), expand=False),
        table(
            ("step", "generated", "p", "leading", "p", "gap", "q", "blocked", "status"),
            cells,
            (BLOCKED if row["gap"] > GAP_THRESHOLD else "" for row in rows),
        ),
    )


def finding_view(finding: Finding) -> Text:
    place = f"{finding.path}, step {finding.step}"
    title = f"{MARKS[finding.severity]} {finding.severity} {finding.kind} at {place}"
    origin = "" if finding.source == "model" else " This holds for any model."
    body = text(f"\n  {finding.message}{origin}", "dim" if finding.severity == "cosmetic" else "")
    return Text.assemble(text(title, STYLES.get(finding.severity, "dim")), body)


def trial_view(trial: "Trial") -> Text:
    fix, works = trial.fix, trial.outcome == "fixed"
    contract = ", changes the output contract" if fix.changes_contract else ""
    title = f"{'✓' if works else '·'} {fix.title} ({fix.target}{contract}), for {fix.finding.path}"
    output = f"\n  {' '.join(trial.after.text.split())[:200]}" if trial.after else ""
    return Text.assemble(
        text(title, STYLES["clean"] if works else "bold"), text(f"{output}\n  {trial.summary}")
    )


def _strip(trace: Trace) -> Text:
    strip = Text()
    for index, (step, shade) in enumerate(zip(trace.steps, shading(trace), strict=True)):
        style = f"black on rgb(255,{int(230 - 120 * shade)},{int(210 - 170 * shade)})"
        ends = index == len(trace.steps) - 1 and trace.stop_reason == "stop"
        muted = "dim underline" if step.blocked > 0.5 else ""
        strip.append(STOP if ends else label(trace, step.token), style if shade > 0.1 else muted)
        strip.append(" ")
    return strip


class DownloadWatcher(Watcher):
    """A download is the one wait that a script's user must be told about."""

    def __init__(self) -> None:
        self._tenth = -1

    def stage(self, text: str, fraction: float | None = None) -> None:
        small = text.endswith((" of 0 MB", " of 1 MB"))  # a few settings files
        if (
            text.startswith("Downloading")
            and not small
            and fraction
            and int(10 * fraction) != self._tenth
        ):
            self._tenth = int(10 * fraction)
            print(text, file=sys.stderr)
