"""Bringing a case in, and the list of stored runs."""

import streamlit as st

from inspector.core import files
from inspector.dashboard.ui.parts import notice, refusals
from inspector.dashboard.ui.visit import FIRST_RUN, Visit, current
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.verdict import MARKS
from inspector.readers.case_file import is_trace, read_case
from inspector.records import trace_file
from inspector.views.tables import frame


@st.dialog("Import", width="medium")
def import_case() -> None:
    visit = current()
    label = "Paste a request (JSON, curl or a Python SDK call), or a case"
    hint = "OpenAI, vLLM, SGLang, TGI, SageMaker, llama.cpp or Ollama. Nothing is sent or run."
    # Not kept in the draft, which goes to disk: a pasted request may hold an API key.
    text = st.text_area(label, key="pasted", height=220, placeholder=hint, persist_state="session")
    if st.button("Load into the editor", type="primary"):
        with refusals():
            _load(visit, text)
    if upload := st.file_uploader("Or open a file: a trace, a case or a request"):
        with refusals(), files.naming(upload.name):
            _load(visit, files.decode(upload.getvalue()))


def _load(visit: Visit, text: str) -> None:
    if is_trace(text):
        trace = Diagnosed.of(trace_file.loads(text))
        visit.open(visit.keep(trace, renamed=True))
    opened = read_case(text)
    visit.edit(opened.case)
    st.session_state["dropped"] = opened.dropped
    st.rerun()


def import_result() -> None:
    """Said once, at the top of the page that the dialog closes over."""
    if (dropped := st.session_state.pop("dropped", None)) is not None:
        message = "Loaded into the editor. Press Run: the page still shows the run before."
        if dropped:
            message += " Not carried over:" + "".join(f"\n• {sentence}" for sentence in dropped)
        notice(message, "clean")


@st.dialog("Your runs", width="medium")
def stored_runs() -> None:
    visit = current()
    with refusals():
        if not (runs := visit.store.runs(visit.owner)):
            notice("No runs yet. Each run that you make is kept here.")
            return
        rows = (
            {
                "": MARKS[run.level],
                "prompt": run.title,
                "when (UTC)": run.created[:16].replace("T", " "),
            }
            for run in runs
        )
        picked = st.dataframe(
            frame(rows), hide_index=True, on_select="rerun", key=f"runs-{len(runs)}"
        )
        chosen = [runs[row].id for row in picked.selection.rows]
        with st.container(horizontal=True):
            opening = st.button("Open", type="primary", disabled=len(chosen) != 1)
            deleting = st.button(f"Delete {len(chosen) or ''}", disabled=not chosen)
        if opening:
            visit.open(chosen[0])
        if deleting:
            for run_id in chosen:
                visit.store.delete(visit.owner, run_id)
            if visit.draft["run"] in chosen:
                visit.open(FIRST_RUN)
            st.rerun(scope="fragment")
