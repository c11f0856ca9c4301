"""Every view of a trace, as the words that a person reads."""

import html
import io
import json
import re

from rich.console import Console

from inspector.diagnosis.pressure import field_rows
from inspector.views import comparison, figures, report, tables, terminal
from inspector.views.bars import step_bars
from inspector.views.data import trace_data
from inspector.views.pieces import piece
from inspector.views.sight import is_output_only

# What Python prints for an unknown, and the numbers that a trace makes up for tokens.
LEAK = re.compile(r"\b(nan|NaN|None|inf)\b|(?<![\d.])\d{9,}(?![\d.])")


def words_of(page):
    bare = re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def printed(view):
    console = Console(file=io.StringIO(), width=160)
    console.print(view)
    return console.file.getvalue()


def views_of(trace):
    steps = range(len(trace.steps))
    views = {
        "terminal": printed(terminal.trace_view(trace)),
        "notebook": report.notebook_view(trace).partition("</style>")[2],
        "steps": "".join(piece("step", trace, step) for step in steps),
        "bars": "".join(piece("bars", step_bars(trace, step, log=step % 2)) for step in steps),
        "table": piece("step_table", tables.legible_rows(trace), tables.GAP_THRESHOLD),
        "options": piece("options", trace),
        "comparison": comparison.comparison_table({"run": trace}).to_string(),
    }
    specs = [figures.bars_spec(trace, step, log=step % 2) for step in steps]
    if not is_output_only(trace):
        views["fields"] = piece("fields", field_rows(trace))
        specs += [figures.timeline_spec(trace), figures.heatmap_spec(trace)]
    return views | {"figures": json.dumps(specs, allow_nan=False)}


def assert_no_view_leaks(trace):
    json.dumps(trace_data(trace), allow_nan=False)
    assert not re.search(r"\b(nan|None)\b", tables.to_csv(trace.table()))
    for name, view in views_of(trace).items():
        assert not (leak := LEAK.search(view.replace(trace.id, ""))), (name, leak)
