"""The case editor in the sidebar. Every page works on the case that it holds."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from inspector.api import jobs
from inspector.core.pictures import to_data_url
from inspector.dashboard.policy import Policy
from inspector.dashboard.ui import form
from inspector.dashboard.ui.belonging import hide_current_marks
from inspector.dashboard.ui.case_notes import case_notes
from inspector.dashboard.ui.connecting import destination, server_panel
from inspector.dashboard.ui.dialogs import open_dialog
from inspector.dashboard.ui.parts import literal, refusals, uploader
from inspector.dashboard.ui.visit import Visit, current
from inspector.engines.servers import SERVERS
from inspector.readers.case_file import load_case, sample_files
from inspector.records.case import OFFERS, Case, value_type
from inspector.records.settings import MODELS

CONSTRAINT_HINTS = {
    "schema": "JSON, YAML, or Pydantic classes (read, never run)",
    "regex": r"\d{4}-\d{2}-\d{2}",
    "choices": "One on each line",
    "grammar": "Lark or GBNF",
}


def editor(runs: bool) -> None:
    visit = current()
    _keep_in_the_room(visit)
    _title_and_history(visit)
    _examples(visit)
    _field(visit, "prompt", st.text_area, height=96)
    kind = visit.widget(
        st.selectbox, "kind", "Constraint", options=form.KINDS, format_func=form.KINDS.get
    )
    # What comes and goes has a container, or it would move the expanders and so shut them.
    with st.container():
        if kind in CONSTRAINT_HINTS:
            visit.widget(
                st.text_area,
                kind,
                form.KINDS[kind],
                height=68 if kind == "regex" else 176,
                placeholder=CONSTRAINT_HINTS[kind],
                label_visibility="collapsed",
            )
        waits = bool(visit.draft["endpoint"]) and visit.server is None  # for the user's choice
        if runs and st.button("Run", type="primary", width="stretch", key="run", disabled=waits):
            with refusals():
                case = visit.case()
                visit.open(visit.start(jobs.Run(case), case=case).id)
        with st.container():
            destination(visit)
        case_notes(visit)
    with st.expander("Messages and pictures"):
        _messages(visit)
    with st.expander("Model and engine"):
        server_panel(visit)
        if visit.draft["endpoint"]:
            _request_keys(visit)
        else:
            _model(visit)
            _engine(visit)
        _field(visit, "constrain_after", placeholder="</think>")
        _field(visit, "mask", help="Without it, the output is only validated")
    with st.expander("Sampling"):
        _sampling(visit)
    hide_current_marks(visit)


def _keep_in_the_room(visit: Visit) -> None:
    """A draft or its history may be from a room with another endpoint."""
    if visit.policy.shared:
        visit.remember(endpoint=visit.policy.endpoint, request=None)
    if not visit.policy.runs_locally:
        visit.remember(requested_model=None)


def _title_and_history(visit: Visit) -> None:
    moves = (
        ("Undo", "Undid", visit.draft.past, visit.undo),
        ("Redo", "Redid", visit.draft.undone, visit.redo),
    )
    with st.container(horizontal=True, wrap=False, gap="small", vertical_alignment="center"):
        st.html('<div class="li-name">Logit Inspector</div>')
        for name, done, steps, move in moves:
            icon = f":material/{name.lower()}:"
            if st.button(name, icon=icon, type="tertiary", disabled=not steps, key=name) and steps:
                visit.say(f"{done} {steps[-1].change}.", "")
                move()
                st.rerun()


def _field(visit: Visit, key: str, widget: Callable[..., Any] | None = None, **options: Any) -> Any:
    """One key of the case, with the label, the options and the kind of widget that it implies."""
    offer = OFFERS[key]
    if offer.options:
        options.setdefault("options", offer.options)
    typed = st.checkbox if value_type(key) is bool else st.text_input
    implied: Any = st.selectbox if "options" in options else typed
    return visit.widget(widget or implied, key, offer.label, **options)


@cache
def _examples_for(policy: Policy) -> dict[str, Case]:
    """Those that this server can run. A picture needs the model that the example names."""
    examples = {name: load_case(path) for name, path in sample_files().items()}
    return {
        name: case
        for name, case in examples.items()
        if not policy.refusal(case if case.images else policy.fitted(case))
    }


def _examples(visit: Visit) -> None:
    examples = _examples_for(visit.policy)
    # In columns, since the menu arrives late and would push the buttons aside.
    menu, importing, runs = st.columns([8, 6, 5], gap="xsmall", wrap=False)
    chosen = menu.menu_button(
        "Examples",
        list(examples),
        format_func=lambda name: literal(examples[name].name),
        width="stretch",
    )
    hint = "Paste a request, or open a trace or a case"
    if importing.button("Import", width="stretch", help=hint):
        open_dialog("import")
    if runs.button("Runs", width="stretch", help="Your stored runs, and those at work"):
        open_dialog("runs")
    if chosen:
        case = examples[chosen]
        visit.edit(case, f"the example “{case.name}”", **visit.staying(case))
        visit.open(chosen)


def _messages(visit: Visit) -> None:
    _field(visit, "system", st.text_area, height=68)
    turns = "- role: user\n  content: Hello\n- role: assistant\n  content: Hi"
    visit.widget(
        st.text_area, "history", "Earlier turns (YAML or JSON)", height=100, placeholder=turns
    )
    _field(visit, "prefill", st.text_area, height=68)
    _field(visit, "schema_in_prompt")
    _field(visit, "chat_template")
    _pictures(visit)


def _pictures(visit: Visit) -> None:
    def add(name: str, data: bytes) -> None:
        visit.policy.check_count("images", len(visit.draft["images"]) + 1)
        visit.change(f"adding {name}", images=[*visit.draft["images"], to_data_url(data)])

    uploader(OFFERS["images"].label, "picture", add)
    if images := visit.draft["images"]:
        st.image(images, width=110)
        if not visit.draft["endpoint"]:
            _field(visit, "split_images")
        st.button(
            "Remove the pictures",
            on_click=lambda: visit.change("removing the pictures", images=[]),
        )


def _model(visit: Visit) -> None:
    if visit.policy.shared:
        _field(visit, "model", options=visit.policy.models)
        return
    # Not a select box, which drops a name that is typed without Enter.
    _field(visit, "model", help="Any Hub name or folder")
    usual = list(dict.fromkeys([*visit.policy.local_models, *MODELS]))
    if picked := st.menu_button("Usual models", usual, format_func=literal, type="tertiary"):
        visit.change("your change to Model", model=picked)
        st.rerun()
    with st.container(horizontal=True, wrap=False):
        _field(visit, "device")
        _field(visit, "precision")


def _server_label(name: str | None) -> str:
    if name is None:
        return "No server in particular"
    server = SERVERS[name]
    engine = f"approximate: {server.engines[0]}" if server.approximate else server.engines[0]
    return f"{server.label} ({engine})"


def _engine(visit: Visit) -> None:
    def take_its_engine() -> None:
        usual = {"engine": "auto", "whitespace": "default", "key_order": "default"}
        visit.change("taking the server's engine", **usual)

    servers = [None, *SERVERS]
    _field(visit, "server", options=servers, format_func=_server_label, on_change=take_its_engine)
    order = "auto takes the server's engine, or else the first that compiles the constraint"
    _field(visit, "engine", help=order)
    with st.container(horizontal=True, wrap=False):
        _field(visit, "whitespace")
        _field(visit, "key_order")


def _request_keys(visit: Visit) -> None:
    visit.widget(
        st.text_area,
        "extra_body",
        form.EXTRA_BODY,
        height=68,
        placeholder='{"repetition_penalty": 1}',
        help="JSON or YAML, added to the request as extra_body. It is stored, so give no key here.",
    )


def _sampling(visit: Visit) -> None:
    with st.container(horizontal=True, wrap=False):
        _field(visit, "temperature", placeholder="0", help="0 is greedy")
        _field(visit, "max_tokens", placeholder=str(Case.max_tokens))
    with st.container(horizontal=True, wrap=False):
        _field(visit, "top_k", placeholder="off")
        _field(visit, "top_p", placeholder="off")
    with st.container(horizontal=True, wrap=False):
        _field(visit, "seed", placeholder="drawn")
        if not visit.draft["endpoint"]:
            _field(visit, "beams", placeholder="1")
