"""A trace as one HTML file that works offline, and as a notebook's output."""

from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.charts import CONFIG
from inspector.views.figures import bars_spec, options_spec, timeline_spec
from inspector.views.pieces import piece, templates
from inspector.views.tables import GAP_THRESHOLD, legible_rows

NOTEBOOK_ROWS = 12


def report(trace: Diagnosed) -> str:
    from plotly.offline import get_plotlyjs

    choices = trace.scored_options
    data = {
        "bars": [bars_spec(trace, step) for step in range(len(trace.steps))],
        "timeline": timeline_spec(trace),
        "options": [options_spec(choice) for choice in choices],
        "step": trace.verdict.step,
        "config": CONFIG,
    }
    page = templates().get_template("report.html")
    return page.render(
        trace=trace, rows=legible_rows(trace), choices=choices, threshold=GAP_THRESHOLD, data=data
    ).replace("/*plotly*/", get_plotlyjs(), 1)


def notebook_view(trace: Diagnosed) -> str:
    overridden = [row for row in legible_rows(trace) if row["status"] == "overridden"]
    worst = sorted(overridden, key=lambda row: -row["content_pressure"])[:NOTEBOOK_ROWS]
    return piece("notebook", trace, sorted(worst, key=lambda row: row["step"]), GAP_THRESHOLD)
