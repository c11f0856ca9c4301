"""The case editor in the sidebar. Every page works on the case that it holds."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from inspector.api import jobs
from inspector.core.pictures import to_data_url
from inspector.core.text import quote
from inspector.dashboard.ui import dialogs, form
from inspector.dashboard.ui.browser import save_while_typing
from inspector.dashboard.ui.parts import literal, refusals, show
from inspector.dashboard.ui.visit import Visit, current
from inspector.engines.servers import SERVERS
from inspector.readers.case_file import load_case, sample_files
from inspector.records.case import OFFERS, value_type
from inspector.records.settings import MODELS

SHOWN_RULINGS = 3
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
    _field(visit, "prompt", st.text_area, height=96)
    kind = visit.widget(
        st.selectbox, "kind", "Constraint", options=form.KINDS, format_func=form.KINDS.get
    )
    if kind in CONSTRAINT_HINTS:
        visit.widget(
            st.text_area,
            kind,
            form.KINDS[kind],
            height=68 if kind == "regex" else 176,
            placeholder=CONSTRAINT_HINTS[kind],
            label_visibility="collapsed",
        )
    if runs and st.button("Run", type="primary", width="stretch", key="run"):
        with refusals():
            visit.open(visit.start(jobs.Run(visit.case())).id)
    _requested_model(visit)
    _carried_along(visit)
    with st.expander("Messages and pictures"):
        _messages(visit)
    with st.expander("Model and engine"):
        _model(visit)
        _engine(visit)
    with st.expander("Sampling"):
        _sampling(visit)
    save_while_typing()


def _field(visit: Visit, key: str, widget: Callable[..., Any] | None = None, **options: Any) -> Any:
    """One key of the case, with the label, the options and the kind of widget that it implies."""
    offer = OFFERS[key]
    if offer.options:
        options.setdefault("options", offer.options)
    by_type = {bool: st.checkbox, int: st.number_input, float: st.number_input, str: st.text_input}
    implied: Any = st.selectbox if "options" in options else by_type[value_type(key)]
    return visit.widget(widget or implied, key, offer.label, **options)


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


def _carried_along(visit: Visit) -> None:
    """What the case holds that no field shows, and that counts for its verdict."""
    described = {
        "rulings": f"You ruled {_rulings_in_brief(visit.draft['rulings'])}.",
        "dropped": "This case is not quite the request that you pasted, so it earns no tick.",
    }
    for key, sentence in described.items():
        if visit.draft[key]:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show("faint", sentence)
                if st.button("Forget", key=f"forget-{key}", type="tertiary"):
                    visit.set(**{key: []})
                    st.rerun()


def _rulings_in_brief(rulings: list[dict[str, Any]]) -> str:
    latest = [
        f"{quote(each.get('wanted'), 20)} → {quote(each.get('got'), 20)} "
        f"{'right' if each.get('right') else 'wrong'}"
        for each in rulings[-SHOWN_RULINGS:]
    ]
    if earlier := len(rulings) - len(latest):
        latest.append(f"and {earlier} more")
    return ", ".join(latest)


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
    round_ = st.session_state.setdefault("picture-round", 0)
    if upload := st.file_uploader(OFFERS["images"].label, key=f"picture-{round_}"):
        with refusals():
            visit.policy.check_count("images", len(visit.draft["images"]) + 1)
            visit.set(images=[*visit.draft["images"], to_data_url(upload.getvalue())])
            st.session_state["picture-round"] += 1
            st.rerun(scope="fragment")
    if images := visit.draft["images"]:
        st.image(images, width=110)
        _field(visit, "split_images")
        if st.button("Remove the pictures"):
            visit.set(images=[])
            st.rerun(scope="fragment")


def _model(visit: Visit) -> None:
    if visit.policy.shared:
        _field(visit, "model", options=visit.policy.models)
        return
    known = list(dict.fromkeys([*visit.policy.models, *MODELS, visit.draft["model"]]))
    hint = "Type any Hub name or folder"
    _field(visit, "model", options=known, accept_new_options=True, help=hint)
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
    before = visit.draft["server"]
    if _field(visit, "server", options=[None, *SERVERS], format_func=_server_label) != before:
        visit.set(engine="auto", whitespace="default", key_order="default")
    order = "auto takes the server's engine, or else the first that compiles the constraint"
    _field(visit, "engine", help=order)
    with st.container(horizontal=True, wrap=False):
        _field(visit, "whitespace")
        _field(visit, "key_order")
    _field(visit, "constrain_after", placeholder="</think>")
    _field(visit, "mask", help="Without it, the output is only validated")


def _sampling(visit: Visit) -> None:
    with st.container(horizontal=True, wrap=False):
        _field(visit, "temperature", min_value=0.0, step=0.1, help="0 is greedy")
        _field(visit, "max_tokens", min_value=1, step=64)
    with st.container(horizontal=True, wrap=False):
        _field(visit, "top_k", min_value=1, step=1, placeholder="off")
        _field(visit, "top_p", min_value=0.0, max_value=1.0, step=0.05, placeholder="off")
    with st.container(horizontal=True, wrap=False):
        _field(visit, "seed", st.text_input, placeholder="drawn")
        _field(visit, "beams", min_value=1, step=1)
