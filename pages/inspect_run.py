"""Inspect: one run, from its verdict down to each step."""

import streamlit as st

from inspector.dashboard.ui.belonging import case_of_job, case_of_run
from inspector.dashboard.ui.browser import complete_address
from inspector.dashboard.ui.findings_panel import findings_panel
from inspector.dashboard.ui.lesson_page import exercise_reminder
from inspector.dashboard.ui.parts import finished, notice, run_card, show
from inspector.dashboard.ui.run_tabs import run_tabs
from inspector.dashboard.ui.step_panel import step_panel
from inspector.dashboard.ui.visit import FIRST_RUN, current
from inspector.readers.case_file import sample_files

visit = current()
with st.container():
    exercise_reminder()
run_id = st.query_params.get("run") or visit.draft["run"]
complete_address(run=run_id)

trace = visit.trace(run_id)
ticket = None if trace else visit.queue.get(run_id)
with st.container():
    if finished(ticket):
        trace, ticket = visit.trace(run_id), None
    case_of_job(ticket, "job")
if trace or ticket:
    visit.remember(run=run_id)

if trace:
    with st.container():
        if run_id == FIRST_RUN:
            show("introduction")
        case_of_run(trace, "run")
        show("verdict", trace)
        if run_id in sample_files():
            show("faint", f"A recorded example. {trace.case.note}")
        if why := visit.store.unsaved.get(run_id):
            notice(f"This run is not on disk, so download it under Export. {why}", "harmful")
        findings_panel(trace)
        if trace.origin.parent and (parent := visit.trace(trace.origin.parent)):
            run_card(parent, "Branched from", "parent", trace.origin.step)
    step_panel(trace)
    run_tabs(trace)
    show("caveats", trace)
elif ticket is None:
    notice(
        "No run has this link. It was deleted, or made on another server. "
        "Press Run, or pick an example."
    )
