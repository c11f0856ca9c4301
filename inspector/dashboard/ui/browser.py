"""The pieces that need JavaScript. Python says what they show; scripts/ only shows it."""

import secrets
from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import Any

import streamlit as st

from inspector.dashboard.ui.tab import TAB_COOKIE
from inspector.dashboard.ui.visit import current, memo
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.pieces import asset, strip


def _script(name: str) -> str:
    return (resources.files(__package__) / "scripts" / name).read_text("utf-8")


@cache
def _component(name: str) -> Callable[..., Any]:
    return st.components.v2.component(name, js=_script(f"{name}.js"), isolate_styles=False)


def set_up_page() -> None:
    st.html(f"<style>{asset('style.css')}{_script('page.css')}</style>")
    _component("history")(key="script-history")
    _component("typing")(key="script-typing")
    _component("connection")(key="script-connection", on_back_change=lambda: None)


def complete_address(**named: str) -> None:
    """Name in the URL what the page fell back on. Unlike `st.query_params`, it adds no history."""
    missing = {name: value for name, value in named.items() if st.query_params.get(name) != value}
    _component("address")(key="script-address", data=missing)
    st.session_state["address"] = named


def change_address(**named: str) -> None:
    """Streamlit does not learn what `complete_address` added, and would drop it."""
    st.query_params.update(st.session_state.get("address", {}) | named)


def bring_into_view(container: str | None) -> None:
    """Scroll to the container of that key, or with None to the top. Call it once for each time."""
    _component("scroll")(key="script-scroll", data={"key": container, "id": secrets.token_hex(4)})


def centre_lit_state() -> None:
    _component("states")(key="script-states")


@st.fragment(key="follow-tab")
def follow_tab() -> None:
    """Tell this tab from others, so that a reload finds its own draft."""
    visit = current()

    def resume(scope: str) -> None:
        earlier = st.session_state["tab-identity"]["earlier"]
        # A browser that reconnects repeats what it told an earlier session.
        if earlier["of"] != visit.id:
            return
        is_another = memo("tab-resumed", earlier, lambda: visit.resume(str(earlier["id"])))
        if is_another or earlier["withInput"]:
            st.rerun(scope)

    # A plain rerun from a callback drops the presses that came with it, and a rerun of a named
    # fragment keeps them. Asked for by two callbacks, they make a whole rerun that keeps them.
    _component("tab")(
        key="tab-identity",
        data={"id": visit.id, "resumed": visit.resumed, "cookie": TAB_COOKIE},
        on_earlier_change=lambda: resume("app"),
        on_echo_change=lambda: resume("follow-tab"),
    )


def token_strip(trace: Diagnosed, key: str, step: int, on_choose: Callable[[int], None]) -> None:
    """`on_choose` is called before the rerun that a click or an arrow key starts."""
    html = memo("strip-html", trace, lambda: str(strip(trace)))
    _component("strip")(
        key=key,
        data={"key": key, "html": html, "step": step},
        on_chosen_change=lambda: on_choose(int(st.session_state[key]["chosen"]["step"])),
    )


def follow_strip(key: str, views: dict[str, Any]) -> None:
    """Show the step that the strip of `key` has chosen, from views that are sent in advance.

    They hold nothing that a click changes, so Streamlit sends them only once.
    """
    _component("steps")(key=f"{key}-steps", data={"strip": key} | views)
