"""Compare: variants of a case side by side, and samples with and without the mask."""

import streamlit as st

from inspector.api import jobs
from inspector.core.errors import InspectorError
from inspector.dashboard.run_store import short_id
from inspector.dashboard.ui.belonging import case_of_job, name_case
from inspector.dashboard.ui.comparing import sample_shifts, side_by_side
from inspector.dashboard.ui.parts import notice, refusals, result_of
from inspector.dashboard.ui.places import named_apart, place_menu
from inspector.dashboard.ui.run_list import described
from inspector.dashboard.ui.visit import current
from inspector.diagnosis import variants

SAMPLE_COUNTS = (5, 10, 20, 30, 50, 100, 200)

visit = current()
st.subheader("Compare", anchor=False)
st.caption("Run the case in the editor in several ways, or pick runs that you already have.")

with st.container(horizontal=True, vertical_alignment="center"):
    is_local = not visit.draft["endpoint"]
    engines = is_local and st.button("Across engines")
    hint = "A model that is not on this machine is downloaded"
    models = is_local and st.button("Across models", help=hint)
    place = place_menu(visit, "Beside another model")
    hint = f"No constraint, prompting, {'values only, ' if is_local else ''}the mask"
    approaches = st.button("Across approaches", help=hint)
    st.space("stretch")
    sampling = st.button("Sample with and without the mask")
    counts = [count for count in SAMPLE_COUNTS if count <= visit.policy.samples]
    count = visit.widget(
        st.selectbox,
        "samples",
        "Samples of each",
        20,
        options=counts,
        format_func="{} times each".format,
        width=160,
        label_visibility="collapsed",
    )

with st.container(), refusals():
    if engines or models or place or approaches or sampling:
        case = visit.case()
        if case.constraint is None and not (models or place):
            raise InspectorError("The case has no constraint. Choose one in the editor.")
        if sampling:
            cases = variants.samples(case, count)
        elif models:
            cases = variants.across_models(case, visit.policy.models_for(case))
        elif place:
            cases = named_apart(case, visit.case(**place), visit.servers)
        elif engines:
            cases = variants.across_engines(case)
        else:
            cases = variants.across_approaches(case)
            if case.endpoint:  # that one needs our own engine and layout
                cases.pop(variants.VALUES_ONLY, None)
        job = jobs.Sample(cases) if sampling else jobs.RunMany(variants.on_one_seed(cases))
        visit.start(job, "compare", case)
        visit.remember(sampled=sampling)
        visit.change("the comparison", picked=[])

runs = {
    run.id: " · ".join(filter(None, described(run).values()))
    for run in visit.store.runs(visit.owner)
}
picked = visit.widget(
    st.multiselect,
    "picked",
    "Stored runs",
    [],
    options=runs,
    format_func=runs.__getitem__,
    max_selections=6,
    placeholder="Or pick two or more stored runs",
    label_visibility="collapsed",
)

ticket = visit.ticket("compare")
if picked:
    traces: jobs.Results = {}
    for trace in filter(None, map(visit.trace, picked)):
        traces[f"Run {short_id(trace.id)}"] = trace
        name_case(trace.case, f"Run {short_id(trace.id)}")
    side_by_side(traces)
elif ticket is None:
    notice(
        "Nothing to compare yet. “Across approaches” is a good start: it shows what the model says "
        "unaided, what a schema in the prompt achieves, and what the mask adds."
    )
else:
    case_of_job(ticket, "compare")
    if results := result_of(ticket):
        if visit.draft["sampled"]:
            sample_shifts(results)
        else:
            side_by_side(results)
