"""Several runs on one page."""

from typing import Any

import streamlit as st

from inspector.dashboard.ui.parts import notice, refusals, run_card, show
from inspector.dashboard.ui.visit import current
from inspector.diagnosis.shifts import shift_of
from inspector.views import comparison, conclusions, samples
from inspector.views.comparison import Results, comparison_piece, traces_of


def side_by_side(results: Results) -> None:
    _open_with(conclusions.conclusion(results), results)
    if not (traces := traces_of(results)):
        return
    _show("runs", list(traces), comparison.sections(traces))
    for meaning in comparison.terms(traces):
        show("faint", meaning)
    for name, trace in traces.items():
        run_card(trace, name, name)


def engines_table(results: Results) -> None:
    _open_with(conclusions.conclusion(results, "engine"), results)
    traces = traces_of(results)
    _show("engines", comparison.ENGINE_COLUMNS, comparison.engine_rows(results))
    for note in conclusions.notes(traces):
        show("faint", note)
    with st.container(horizontal=True), refusals():
        for name, trace in traces.items():
            if st.button(f"Inspect {name}", type="tertiary"):
                current().open(current().keep(trace))


def sample_shifts(results: Results) -> None:
    traces = list(traces_of(results).values())
    shift = shift_of(traces)
    _open_with(samples.sample_conclusion(shift, results), results)
    if traces:
        temperature = traces[0].case.temperature
        _show("samples", shift, *samples.charts(shift), temperature, samples.shared_notes(shift))


def _open_with(conclusion: str, results: Results) -> None:
    _show("style")
    _show("conclusion", conclusion)
    for failure in conclusions.failures(results):
        notice(failure, "harmful")


def _show(name: str, *arguments: Any) -> None:
    st.html(comparison_piece(name, *arguments))
