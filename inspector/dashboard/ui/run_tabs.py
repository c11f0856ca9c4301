"""The whole run, in tabs. Only the open one is drawn."""

from collections.abc import Callable

import streamlit as st

from inspector.core import files
from inspector.dashboard.ui.automaton_panel import automaton_tab
from inspector.dashboard.ui.findings_panel import fixes_tab
from inspector.dashboard.ui.parts import chart, run_card, show
from inspector.dashboard.ui.step_panel import choose_step, chosen_step
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.pressure import field_rows
from inspector.records import trace_file
from inspector.views import figures, sight
from inspector.views.export import to_python, to_request
from inspector.views.report import report
from inspector.views.states import pattern_of


def run_tabs(trace: Diagnosed) -> None:
    views: dict[str, Callable[[Diagnosed], None]] = {}
    if not sight.is_output_only(trace):
        # Fields opens first, and spares the first screen the loading of Plotly.
        views |= {"Fields": _fields, "Along the run": _timeline, "Heatmap": _heatmap}
    views["Fixes"] = fixes_tab
    if trace.scored_options:
        views["Options"] = _options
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


def _fields(trace: Diagnosed) -> None:
    show("fields", field_rows(trace))


def _heatmap(trace: Diagnosed) -> None:
    first = 0
    last = len(trace.steps) - figures.HEATMAP_STEPS
    if last > 0:
        near = min(last, max(0, chosen_step(trace) - figures.HEATMAP_STEPS // 2))
        first = st.slider("From step", 0, last, near, key=f"heatmap-from-{trace.id}-{near}")
    with st.container(key="wide-heatmap"):
        chart(figures.heatmap_spec(trace, first), "heatmap")


def _options(trace: Diagnosed) -> None:
    show("options", trace)


def _beams(trace: Diagnosed) -> None:
    for index, beam in enumerate(trace.beams[1:], 2):
        run_card(beam, f"Beam {index}", f"beam-{index}")


def _prompt(trace: Diagnosed) -> None:
    if trace.case.images:
        st.image(list(trace.case.images), width=240)
    how = "As the model read it"
    if not trace.rendered_prompt:
        how = "As it was sent. The server did not show what its template made of it"
    length = sight.prompt_length(trace)
    st.caption(f"{how}." if length is None else f"{how}: {length:,} tokens.")
    st.code(sight.prompt_text(trace), None, wrap_lines=True)
    show("faint", sight.server_facts(trace.server) if trace.server else _local_facts(trace))


def _local_facts(trace: Diagnosed) -> str:
    made = trace.provenance
    facts = [
        trace.case.model,
        f"revision {(made.revision or 'unknown')[:12]}",
        made.device,
        made.precision,
    ]
    facts += [f"{name} {version}" for name, version in made.versions.items()]
    return " · ".join(facts)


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
