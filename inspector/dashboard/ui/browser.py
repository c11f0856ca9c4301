"""The two pieces that need JavaScript: the clickable strip, and saving text as it is typed."""

from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import Any

import streamlit as st

from inspector.dashboard.ui.visit import memo
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.pieces import asset, strip


def _script(name: str) -> str:
    return (resources.files(__package__) / "scripts" / name).read_text("utf-8")


@cache
def _component(name: str) -> Callable[..., Any]:
    return st.components.v2.component(name, js=_script(f"{name}.js"), isolate_styles=False)


def set_up_page() -> None:
    st.html(f"<style>{asset('style.css')}{_script('page.css')}</style>")


def save_while_typing() -> None:
    _component("typing")(key="typing")


def token_strip(trace: Diagnosed, key: str, step: int, on_choose: Callable[[int], None]) -> None:
    """`on_choose` is called before the rerun that a click or an arrow key starts."""
    html = memo("strip-html", trace, lambda: str(strip(trace)))
    _component("strip")(
        key=key,
        data={"html": html, "step": step},
        on_chosen_change=lambda: on_choose(int(st.session_state[key]["chosen"]["step"])),
    )
