"""Suite: the case in the editor over many inputs, and whether it may ship."""

import streamlit as st

from inspector.dashboard.ui import suite_runs
from inspector.dashboard.ui.parts import refusals
from inspector.dashboard.ui.suite_draft import load_sample
from inspector.dashboard.ui.suite_form import inputs_form, offer_servers
from inspector.dashboard.ui.suite_results import results, show_suite
from inspector.dashboard.ui.visit import current

visit = current()
show_suite("style")

with st.container(horizontal=True, vertical_alignment="center"):
    st.subheader("Suite", anchor=False)
    sample = st.button("Try the sample", help="Undo brings back the case and inputs that you had")
    running = st.button("Run the suite", type="primary")
with st.container(), refusals():
    if sample:
        load_sample(visit)
        suite_runs.run_changed(visit)
    if running:
        suite_runs.run_typed(visit)
        st.rerun()

suite = suite_runs.last_run(visit)
with st.container():
    offer_servers(visit)
    if suite is None:
        show_suite("welcome")
# Each new run folds the form away, since results come first.
form_key = f"suite-form-{visit.draft.get('suite', {}).get('key')}"
with st.expander("Inputs, variants and rules", expanded=suite is None, key=form_key):
    inputs_form(visit)
if suite:
    results(visit, suite)
