"""The live parts of lessons, on a teaching vocabulary: the mask, the sampler and the automaton."""

import secrets
from collections.abc import Collection
from typing import Any

import numpy as np
import streamlit as st

from inspector.constraints.automaton import Automaton
from inspector.core.text import percent
from inspector.dashboard.lessons import teaching
from inspector.dashboard.ui.automaton_panel import automaton_picture
from inspector.dashboard.ui.parts import literal, notice, show
from inspector.dashboard.ui.visit import current
from inspector.engines.sandboxed import drawable
from inspector.views.bars import TITLES, Bars, Row, exactly
from inspector.views.states import way
from inspector.views.tokens import legible

DRAWS = 100
MAX_PATTERN = 80


def mask_playground() -> None:
    visit = current()
    _label()
    with st.container(
        horizontal=True, vertical_alignment="center", key="lesson-mask", gap="medium"
    ):
        st.html("Allowed:", width="content")
        allowed = [
            token
            for token in teaching.LOGITS
            if visit.widget(st.checkbox, f"allow/{token}", token, True)
        ]
    stages = teaching.stages(allowed)
    rows = [
        ["1. Logit", *(f"{logit:g}" for logit in teaching.LOGITS.values()), ""],
        _row("2. Softmax", stages.softmax),
        _row("3. Mask", stages.masked),
        _row("4. Renormalise", stages.renormalised),
    ]
    show("table", ["", *teaching.LOGITS, "In all"], rows)
    _bars(allowed, stages.softmax, stages.renormalised, TITLES)


def sampler_playground() -> None:
    visit = current()
    size = len(teaching.PETS)
    _label(" The mask allows only animals.")
    sliders: dict[str, dict[str, Any]] = {
        "Temperature": {"default": 1.0, "min_value": 0.0, "max_value": 5.0, "step": 0.1},
        "Top-k": {"default": size, "min_value": 1, "max_value": size},
        "Top-p": {"default": 1.0, "min_value": 0.05, "max_value": 1.0, "step": 0.05},
    }
    settings = []
    for column, (name, options) in zip(st.columns(3, gap="large"), sliders.items(), strict=True):
        with column:
            settings.append(visit.widget(st.slider, f"sampler/{name}", name, **options))
    stages = teaching.stages(teaching.PETS, *settings)
    titles = ("After the mask", "What the sampler draws from")
    _bars(teaching.PETS, stages.renormalised, stages.sampler, titles)
    if st.button(f"Draw {DRAWS} times", type="primary"):
        counts = stages.counts(secrets.randbits(32), DRAWS)
        show("table", ["", *teaching.LOGITS], [["Times drawn", *map(str, counts)]])


def _label(more: str = "") -> None:
    show(
        "faint",
        f"A teaching vocabulary of {len(teaching.LOGITS)} tokens with made-up scores, not a real "
        f"model.{more}",
    )
    st.html(f'<div class="li-prose"><code>{teaching.TEXT_SO_FAR}</code> …</div>')


def _row(name: str, shares: np.ndarray) -> list[str]:
    return [name, *map(percent, shares), percent(round(float(shares.sum()), 9))]


def _bars(
    allowed: Collection[str], left: np.ndarray, right: np.ndarray, titles: tuple[str, str]
) -> None:
    rows = [
        Row(token, (exactly(before), exactly(after)), "allowed" if token in allowed else "blocked")
        for token, before, after in zip(teaching.LOGITS, left.tolist(), right.tolist(), strict=True)
    ]
    show("bars", Bars(rows, titles, exact=True))


def automaton_playground() -> None:
    visit = current()
    pattern = visit.widget(
        st.text_input, "pattern", "Pattern (press Enter)", teaching.PATTERN, max_chars=MAX_PATTERN
    )
    if not pattern:
        notice(f"Type a pattern, such as {teaching.PATTERN}")
        return
    automaton = drawable(pattern)
    written_under, written = visit.draft.get("written", ("", []))
    written = written if written_under == pattern else []

    def write(tokens: list[str]) -> None:
        visit.remember(written=[pattern, tokens])

    states = automaton.walk("".join(written)) or [0]
    last_path = states[-1 - len(written[-1]) :] if written else []
    automaton_picture(automaton, states[-1], last_path)
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(_written_so_far(automaton, written, last_path))
        st.button("Undo", on_click=write, args=(written[:-1],), disabled=not written)
        st.button("Start again", on_click=write, args=([],), disabled=not written)
    show(
        "faint",
        "A teaching vocabulary, not a real model's. Greyed tokens are blocked; point at one to see "
        "why. ␣ is a space.",
    )
    with st.container(horizontal=True, gap="xsmall", key="lesson-tokens"):
        for index, token in enumerate(teaching.vocabulary(automaton)):
            allowed = automaton.walk(token, states[-1]) is not None
            st.button(
                literal(legible(token.encode())),
                key=f"token-{index}",
                help=literal(way(automaton, states[-1], token)),
                type="primary" if allowed else "secondary",
                disabled=not allowed,
                on_click=write,
                args=([*written, token],),
            )


def _written_so_far(automaton: Automaton, written: list[str], last_path: list[int]) -> str:
    state = last_path[-1] if last_path else 0
    ending = (
        "It may end here: the double ring." if state in automaton.finals else "It may not end here."
    )
    if not written:
        return f"Nothing is written yet. {ending}"
    crossed = way(automaton, last_path[0], written[-1])
    return f"Written: “{''.join(written)}”. The last token went {crossed}. {ending}"
