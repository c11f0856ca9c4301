"""The case editor in the sidebar. Every page works on the case that it holds."""

from functools import cache
from typing import get_args

import streamlit as st

from inspector import case as cases
from inspector.case_file import load_case, sample_files
from inspector.servers import SERVERS
from inspector.ui import dialogs, form
from inspector.ui.browser import save_while_typing
from inspector.ui.parts import literal, refusals, show
from inspector.ui.visit import Visit, current

CONSTRAINT_HINTS = {
    "schema": "JSON, YAML, or Pydantic classes (read, never run)",
    "regex": r"\d{4}-\d{2}-\d{2}",
    "choices": "One on each line",
    "grammar": "Lark or GBNF",
}


@st.fragment
def editor(runs: bool) -> None:
    visit = current()
    _examples(visit)
    visit.widget(st.text_area, "prompt", "Prompt", height=96)
    kind = visit.widget(
        st.selectbox, "kind", "Constraint", options=form.KINDS, format_func=form.KINDS.get
    )
    if kind in CONSTRAINT_HINTS:
        height, hint = 68 if kind == "regex" else 176, CONSTRAINT_HINTS[kind]
        visit.widget(
            st.text_area,
            kind,
            form.KINDS[kind],
            height=height,
            placeholder=hint,
            label_visibility="collapsed",
        )
    if runs and st.button("Run", type="primary", width="stretch", key="run"):
        with refusals():
            visit.open(visit.start("run", visit.case()).id)
    _requested_model(visit)
    with st.expander("Messages and pictures"):
        _messages(visit)
    with st.expander("Model and engine"):
        _model(visit)
        _engine(visit)
    with st.expander("Sampling"):
        _sampling(visit)
    save_while_typing()


@cache
def _example_titles() -> dict[str, str]:
    return {name: load_case(path).name for name, path in sample_files().items()}


def _examples(visit: Visit) -> None:
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        titles = _example_titles()
        chosen = st.menu_button(
            "Examples", titles, format_func=lambda name: literal(titles[name]), width="stretch"
        )
        if st.button("Import", width="stretch", help="Paste a request, or open a trace or a case"):
            dialogs.import_case()
        if st.button("Runs", width="stretch", help="Your stored runs"):
            dialogs.stored_runs()
    if chosen:
        visit.edit(load_case(sample_files()[chosen]))
        visit.open(chosen)


def _requested_model(visit: Visit) -> None:
    named = visit.draft["requested_model"]
    if not named or named == visit.draft["model"]:
        return
    show("faint", f"Your request names {named}; this runs on {visit.draft['model']}.")
    loadable = named in visit.policy.models or ("/" in named and not visit.policy.shared)
    with st.container(horizontal=True):
        if loadable and st.button("Use that model", help="It is downloaded on the next run"):
            visit.set(model=named, requested_model=None)
            st.rerun()
        if st.button("Forget it"):
            visit.set(requested_model=None)
            st.rerun()


def _messages(visit: Visit) -> None:
    visit.widget(st.text_area, "system", "System prompt", height=68)
    turns = "- role: user\n  content: Hello\n- role: assistant\n  content: Hi"
    visit.widget(
        st.text_area, "history", "Earlier turns (YAML or JSON)", height=100, placeholder=turns
    )
    visit.widget(st.text_area, "prefill", "Start of the answer", height=68)
    visit.widget(st.checkbox, "schema_in_prompt", "Put the constraint in the prompt")
    visit.widget(st.checkbox, "chat_template", "Use the chat template")
    _pictures(visit)


def _pictures(visit: Visit) -> None:
    round_ = st.session_state.setdefault("picture-round", 0)
    if upload := st.file_uploader("Add a picture", key=f"picture-{round_}"):
        from inspector.pictures import to_data_url

        with refusals():
            visit.policy.check_count("images", len(visit.draft["images"]) + 1)
            visit.set(images=[*visit.draft["images"], to_data_url(upload.getvalue())])
            st.session_state["picture-round"] += 1
            st.rerun(scope="fragment")
    if images := visit.draft["images"]:
        st.image(images, width=110)
        visit.widget(st.checkbox, "split_images", "Split into tiles (sharper, slower)")
        if st.button("Remove the pictures"):
            visit.set(images=[])
            st.rerun(scope="fragment")


def _model(visit: Visit) -> None:
    if visit.policy.shared:
        visit.widget(st.selectbox, "model", "Model", options=visit.policy.models)
        return
    known = list(dict.fromkeys([*visit.policy.models, *cases.MODELS, visit.draft["model"]]))
    hint = "Type any Hub name or folder"
    visit.widget(st.selectbox, "model", "Model", options=known, accept_new_options=True, help=hint)
    with st.container(horizontal=True, wrap=False):
        visit.widget(st.selectbox, "device", "Device", options=get_args(cases.Device))
        visit.widget(st.selectbox, "precision", "Precision", options=get_args(cases.Precision))


def _engine(visit: Visit) -> None:
    def server_label(name: str | None) -> str:
        if name is None:
            return "No server in particular"
        server = SERVERS[name]
        return f"{server.label} ({'approximate: ' * server.approximate}{server.engines[0]})"

    before = visit.draft["server"]
    if (
        visit.widget(
            st.selectbox, "server", "Served by", options=[None, *SERVERS], format_func=server_label
        )
        != before
    ):
        visit.set(engine="auto", whitespace="default", key_order="default")
    order = "auto takes the server's engine, or else the first that compiles the constraint"
    visit.widget(st.selectbox, "engine", "Engine", options=["auto", *cases.ENGINES], help=order)
    with st.container(horizontal=True, wrap=False):
        visit.widget(st.selectbox, "whitespace", "Whitespace", options=get_args(cases.Whitespace))
        visit.widget(st.selectbox, "key_order", "Key order", options=get_args(cases.KeyOrder))
    visit.widget(st.text_input, "constrain_after", "Start the mask after", placeholder="</think>")
    visit.widget(
        st.checkbox, "mask", "Apply the mask", help="Without it, the output is only validated"
    )


def _sampling(visit: Visit) -> None:
    number = st.number_input
    with st.container(horizontal=True, wrap=False):
        visit.widget(
            number, "temperature", "Temperature", min_value=0.0, step=0.1, help="0 is greedy"
        )
        visit.widget(number, "max_tokens", "Token limit", min_value=1, step=64)
    with st.container(horizontal=True, wrap=False):
        visit.widget(number, "top_k", "Top-k", min_value=1, step=1, placeholder="off")
        visit.widget(
            number, "top_p", "Top-p", min_value=0.0, max_value=1.0, step=0.05, placeholder="off"
        )
    with st.container(horizontal=True, wrap=False):
        visit.widget(st.text_input, "seed", "Seed", placeholder="drawn")
        visit.widget(number, "beams", "Beams", min_value=1, step=1)
