"""Several runs on one page."""

from typing import NamedTuple

import streamlit as st

from inspector.api.jobs import Results
from inspector.dashboard.ui.parts import chart, notice, run_card, show
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.shifts import shift_of
from inspector.views import comparison
from inspector.views.figures import shift_spec

FIELDS_SHOWN = 12


class Section(NamedTuple):
    title: str
    rows: dict[str, list[str]]
    marks_differences: bool = False


def side_by_side(results: Results) -> None:
    traces = _ran(results)
    sections = [
        Section("What differs in the cases", comparison.differences(traces)),
        Section("The outputs, field by field", comparison.outputs(traces), marks_differences=True),
        Section("The runs", comparison.measures(traces)),
    ]
    if traces:
        show("comparison", list(traces), sections)
    for name, trace in traces.items():
        run_card(trace, name, name)


def sample_shifts(results: Results) -> None:
    traces = list(_ran(results).values())
    if not traces:
        return
    shift = shift_of(traces)
    for note in traces[0].verdict.notes:
        show("faint", note)
    rows = [[name, f"{share.share:.0%}", str(share)] for name, share in shift.valid.items()]
    show("table", ["Valid", "Share", "Count, and 95% interval"], rows)
    st.caption(
        f"Sampled at temperature {traces[0].case.temperature:g}, on the same seeds for both."
    )
    fields = list(shift.values)[:FIELDS_SHOWN]
    for row in range(0, len(fields), 2):
        for column, field in zip(st.columns(2), fields[row : row + 2], strict=False):
            with column:
                show("faint", f"{field}: its commonest values")
                chart(shift_spec(shift.values[field]), f"shift-{field}")


def _ran(results: Results) -> dict[str, Diagnosed]:
    refused = {
        str(error): name for name, error in results.items() if not isinstance(error, Diagnosed)
    }
    for message, name in refused.items():
        notice(f"{name} did not run: {message}", "harmful")
    return {name: trace for name, trace in results.items() if isinstance(trace, Diagnosed)}
