"""A trace as one HTML file that works offline, and as a notebook's output."""

from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.charts import CONFIG
from inspector.views.figures import timeline_spec
from inspector.views.pieces import piece, templates
from inspector.views.sight import is_output_only
from inspector.views.step_selection import most_changed, overridden
from inspector.views.tables import GAP_THRESHOLD, legible_rows

NOTEBOOK_ROWS = 12


def report(trace: Diagnosed) -> str:
    from plotly.offline import get_plotlyjs

    timeline = None if is_output_only(trace) else timeline_spec(trace)
    data = {"timeline": timeline, "step": trace.verdict.step, "config": CONFIG}
    page = templates().get_template("report.html")
    return page.render(
        trace=trace,
        rows=legible_rows(trace),
        threshold=GAP_THRESHOLD,
        data=data,
    ).replace("/*plotly*/", get_plotlyjs(), 1)


def notebook_view(trace: Diagnosed) -> str:
    rows = legible_rows(trace)
    worst = most_changed(trace, overridden(trace), NOTEBOOK_ROWS)
    return piece("notebook", trace, [rows[step] for step in worst], GAP_THRESHOLD)
