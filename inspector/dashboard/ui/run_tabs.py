"""The whole run, in tabs. Only the open one is drawn."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from inspector.core import files
from inspector.core.text import percent
from inspector.dashboard.ui.automaton_panel import automaton_tab
from inspector.dashboard.ui.findings_panel import fixes_tab
from inspector.dashboard.ui.parts import chart, run_card, show
from inspector.dashboard.ui.step_panel import choose_step, chosen_step
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records import trace_file
from inspector.views import figures, tables
from inspector.views.export import to_python, to_request
from inspector.views.report import report
from inspector.views.states import pattern_of

COLUMNS = {
    "step": "Step",
    "generated_token": "Generated",
    "generated_score": "Its p",
    "leading_token": "Leading",
    "leading_score": "Leader's p",
    "gap": "Gap",
    "constrained_score": "Its q",
    "blocked": "Blocked",
    "status": "Status",
    "path": "Path",
}


def run_tabs(trace: Diagnosed) -> None:
    views: dict[str, Callable[[Diagnosed], None]] = {
        "Along the run": _timeline,
        "Table": table_view,
        "Fields": _fields,
        "Heatmap": _heatmap,
        "Fixes": fixes_tab,
    }
    if trace.scored_options:
        views["Options"] = options_view
    if pattern_of(trace):
        views["States"] = automaton_tab
    if trace.other_beams:
        views["Beams"] = _beams
    views |= {"Prompt": _prompt, "Export": _export}
    tabs = st.tabs(list(views), key="tab", on_change="rerun")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                view(trace)


def _timeline(trace: Diagnosed) -> None:
    def clicked() -> None:
        for point in st.session_state["timeline"].selection.points[:1]:
            choose_step(int(point["x"]))

    chart(figures.timeline_spec(trace), "timeline", on_select=clicked, selection_mode="points")


def table_view(trace: Diagnosed, choosing: bool = True) -> None:
    """`choosing`: a click on a row chooses its step on Inspect."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        only = st.toggle("Overridden steps only", key="overridden-only")
        threshold = st.slider(
            "Highlight a gap over", 0.0, 1.0, tables.GAP_THRESHOLD, 0.05, width=200
        )
        st.download_button(
            "Download CSV",
            lambda: tables.to_csv(tables.step_table(trace)),
            "steps.csv",
            "text/csv",
            on_click="ignore",
        )
    rows = [row for row in tables.legible_rows(trace) if not only or row["status"] == "overridden"]
    table = tables.frame(rows, columns=list(COLUMNS))
    key = f"table-{trace.id}-{only}"

    def selected() -> None:
        selection = st.session_state[key].selection
        for row in [*selection.rows, *(row for row, _ in selection.cells)][-1:]:
            choose_step(rows[row]["step"])

    shares = [name for name in COLUMNS if name.endswith(("score", "gap", "blocked"))]
    styled = table.style.format(percent, subset=shares).map(
        lambda gap: "background-color: rgba(232,89,12,0.3)" if gap > threshold else "", subset="gap"
    )
    st.dataframe(
        styled,
        key=key,
        hide_index=True,
        column_config=COLUMNS,
        on_select=selected if choosing else "ignore",
        selection_mode="single-cell",
    )
    caption = (
        "**Leading** is the model's first choice. **p** is a probability before the mask, and "
        "**q** after it. **Gap** is the leader's p less the generated token's."
    )
    if choosing:
        caption += " Click a row to see its step."
    st.caption(caption)


def _fields(trace: Diagnosed) -> None:
    table = tables.field_table(trace).astype({"value": str})
    most = max(1.0, table["content_pressure"].max())
    config: dict[str, Any] = {
        "content_pressure": st.column_config.ProgressColumn(
            "Pressure on content", format="%.2f", max_value=most, color="orange"
        ),
        "layout_pressure": st.column_config.NumberColumn("On layout", format="%.2f"),
    }
    st.dataframe(
        table, hide_index=True, column_config={name: name.title() for name in table} | config
    )
    st.caption(
        "**Pressure** is −ln of the probability that the mask allowed, summed over a field's "
        "steps: 0.7 is half blocked, 4.6 is 99%. Pressure on layout is harmless."
    )


def _heatmap(trace: Diagnosed) -> None:
    first = 0
    last = len(trace.steps) - figures.HEATMAP_STEPS
    if last > 0:
        near = min(last, max(0, chosen_step(trace) - figures.HEATMAP_STEPS // 2))
        first = st.slider("From step", 0, last, near, key=f"heatmap-from-{trace.id}")
    chart(figures.heatmap_spec(trace, first), "heatmap")


def options_view(trace: Diagnosed) -> None:
    st.caption(
        "Left: the model's probability of each whole option, ending included, as a share of them "
        "all. Right: how often sampling token by token under the mask ends in it."
    )
    for place in trace.scored_options:
        total = percent(min(1.0, sum(option.score for option in place.options)))
        show(
            "faint",
            f"{place.path}, step {place.step}. Unconstrained, these options hold {total} in all.",
        )
        chart(figures.options_spec(place), f"options-{place.path}")


def _beams(trace: Diagnosed) -> None:
    for index, beam in enumerate(trace.beams[1:], 2):
        run_card(beam, f"Beam {index}", f"beam-{index}")


def _prompt(trace: Diagnosed) -> None:
    if trace.case.images:
        st.image(list(trace.case.images), width=240)
    st.caption(f"As the model read it: {len(trace.prompt_tokens):,} tokens.")
    st.code(trace.rendered_prompt, None, wrap_lines=True)
    made = trace.provenance
    facts = [
        trace.case.model,
        f"revision {(made.revision or 'unknown')[:12]}",
        made.device,
        made.precision,
    ]
    facts += [f"{name} {version}" for name, version in made.versions.items()]
    show("faint", " · ".join(facts))


def _export(trace: Diagnosed) -> None:
    downloads: dict[str, tuple[str, Callable[[], str]]] = {
        "Trace": (f"trace-{trace.id}.json", lambda: trace_file.dumps(trace)),
        "HTML report": (f"report-{trace.id}.html", lambda: report(trace)),
        "Case": ("case.yaml", trace.case.to_yaml),
    }
    with st.container(horizontal=True):
        for name, (file_name, content) in downloads.items():
            st.download_button(
                name, content, file_name, icon=":material/download:", on_click="ignore"
            )
    python, request = st.columns(2)
    python.caption("As Python")
    python.code(to_python(trace.case), "python", wrap_lines=True, height=300)
    request.caption("As an OpenAI-style request")
    request.code(files.to_json(to_request(trace.case), 2), "json", wrap_lines=True, height=300)
