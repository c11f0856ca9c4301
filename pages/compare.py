"""Compare: variants of a case side by side, and samples with and without the mask."""

import streamlit as st

from inspector.api import jobs
from inspector.core.errors import InspectorError
from inspector.dashboard.ui.comparing import sample_shifts, side_by_side
from inspector.dashboard.ui.parts import notice, refusals, result_of
from inspector.dashboard.ui.visit import current
from inspector.diagnosis import variants
from inspector.diagnosis.verdict import MARKS

visit = current()
st.subheader("Compare", anchor=False)
st.caption("Run the case in the editor in several ways, or pick runs that you already have.")

with st.container(horizontal=True, vertical_alignment="center"):
    engines = st.button("Across engines")
    models = st.button("Across models", help="A model that is not on this machine is downloaded")
    approaches = st.button(
        "Across approaches", help="No constraint, prompting, values only, the mask"
    )
    st.space("stretch")
    sampling = st.button("Sample with and without the mask")
    count = visit.widget(
        st.number_input,
        "samples",
        "Samples of each",
        20,
        min_value=2,
        step=10,
        width=120,
        label_visibility="collapsed",
    )
    st.caption("times each", width="content")

with refusals():
    if engines or models or approaches or sampling:
        case = visit.case()
        if case.constraint is None and not models:
            raise InspectorError("The case has no constraint. Choose one in the editor.")
        if sampling:
            visit.policy.check_count("samples", count)
            cases = variants.samples(case, count)
        elif models:
            cases = variants.across_models(case, visit.policy.models_for(case))
        elif engines:
            cases = variants.across_engines(case)
        else:
            cases = variants.across_approaches(case)
        visit.start(jobs.Sample(cases) if sampling else jobs.RunMany(cases), "compare")
        st.session_state["picked"] = []

runs = {
    run.id: f"{MARKS[run.level]} {run.created[11:19]} {run.title}"
    for run in visit.store.runs(visit.owner)
}
picked = st.multiselect(
    "Stored runs",
    runs,
    format_func=runs.__getitem__,
    key="picked",
    max_selections=6,
    placeholder="Or pick two or more stored runs",
    label_visibility="collapsed",
    persist_state="session",
)

ticket = visit.ticket("compare")
if picked:
    side_by_side(
        {f"Run {n}": trace for n, run in enumerate(picked, 1) if (trace := visit.trace(run))}
    )
elif ticket is None:
    notice(
        "Nothing to compare yet. “Across approaches” is a good start: it shows what the model says "
        "unaided, what a schema in the prompt achieves, and what the mask adds."
    )
elif results := result_of(ticket):
    if isinstance(ticket.job, jobs.Sample):
        sample_shifts(results)
    else:
        side_by_side(results)
