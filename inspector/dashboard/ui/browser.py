"""The two pieces that need JavaScript: the clickable strip, and saving text as it is typed."""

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


@st.fragment
def follow_tab() -> None:
    """Tell this tab from others, and keep what is typed in it."""
    visit = current()

    def resume() -> None:
        earlier = st.session_state["tab-identity"]["earlier"]
        # A browser that reconnects repeats what it told an earlier session.
        if earlier["of"] == visit.id and visit.resume(str(earlier["id"])):
            st.rerun()

    data = {"id": visit.id, "resumed": visit.resumed, "cookie": TAB_COOKIE}
    _component("tab")(key="tab-identity", data=data, on_earlier_change=resume)
    _component("typing")(key="typing")


def token_strip(trace: Diagnosed, key: str, step: int, on_choose: Callable[[int], None]) -> None:
    """`on_choose` is called before the rerun that a click or an arrow key starts."""
    html = memo("strip-html", trace, lambda: str(strip(trace)))
    _component("strip")(
        key=key,
        data={"html": html, "step": step},
        on_chosen_change=lambda: on_choose(int(st.session_state[key]["chosen"]["step"])),
    )
