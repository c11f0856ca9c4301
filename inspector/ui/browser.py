"""The two pieces that need JavaScript: the clickable strip, and saving text as it is typed."""

from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import Any

import streamlit as st

from inspector.trace import Trace
from inspector.views.pieces import asset, strip


def _script(name: str) -> str:
    return (resources.files("inspector.ui") / "scripts" / name).read_text("utf-8")


@cache
def _component(name: str) -> Callable[..., Any]:
    return st.components.v2.component(name, js=_script(f"{name}.js"), isolate_styles=False)


def set_up_page() -> None:
    st.html(f"<style>{asset('style.css')}{_script('page.css')}</style>")


def save_while_typing() -> None:
    _component("typing")(key="typing")


def token_strip(trace: Trace, key: str, step: int, on_choose: Callable[[int], None]) -> None:
    """`on_choose` is called before the rerun that a click or an arrow key starts."""
    held = st.session_state.get("strip-html")
    if held is None or held[0] is not trace:
        held = st.session_state["strip-html"] = (trace, str(strip(trace)))
    _component("strip")(
        key=key,
        data={"html": held[1], "step": step},
        on_chosen_change=lambda: on_choose(int(st.session_state[key]["chosen"]["step"])),
    )
