"""Bringing a case, a request or a trace in."""

import streamlit as st

from inspector.core import files
from inspector.dashboard.ui.parts import refusals
from inspector.dashboard.ui.visit import Visit, current
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.readers.case_file import is_trace, read_case
from inspector.readers.markdown import unfenced
from inspector.records import trace_file


def import_case() -> None:
    visit = current()
    label = "Paste a request (JSON, curl or a Python SDK call), or a case"
    hint = "OpenAI, vLLM, SGLang, TGI, SageMaker, llama.cpp or Ollama. Nothing is sent or run."
    # Not kept in the draft, which goes to disk: a pasted request may hold an API key.
    text = st.text_area(label, key="pasted", height=220, placeholder=hint, persist_state="session")
    with st.container(), refusals():
        if st.button("Load into the editor", type="primary"):
            _load(visit, text)
    if upload := st.file_uploader("Or open a file: a trace, a case or a request"):
        with refusals(), files.naming(upload.name):
            _load(visit, files.decode(upload.getvalue()))


def _load(visit: Visit, text: str) -> None:
    if is_trace(text):
        trace = Diagnosed.of(trace_file.loads(unfenced(text)))
        visit.open(visit.keep(trace, renamed=True))
    case = read_case(text).case
    visit.bring_in(case, "the import", **visit.staying(case))
    message, left_out = "Loaded into the editor.", case.dropped
    if visit.server or not visit.draft["endpoint"]:
        message += " Press Run."
    if case.request and visit.sends_as_pasted:
        left_out = case.request.gaps
    if left_out:
        message += " Not carried over:" + "".join(f"\n• {sentence}" for sentence in left_out)
    visit.say(message)
    visit.dialog = None
    st.rerun()
