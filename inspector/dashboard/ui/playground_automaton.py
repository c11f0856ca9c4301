"""Writing under a pattern by hand: the learner plays the model, on the teaching vocabulary."""

import streamlit as st

from inspector.constraints.automaton import Automaton
from inspector.dashboard.lessons import teaching
from inspector.dashboard.ui.automaton_panel import automaton_picture
from inspector.dashboard.ui.parts import literal, notice, show
from inspector.dashboard.ui.visit import current
from inspector.engines.sandboxed import drawable
from inspector.views.state_walk import way
from inspector.views.tokens import legible

MAX_PATTERN = 80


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
        notice(_progress(automaton, written, last_path))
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


def _progress(automaton: Automaton, written: list[str], last_path: list[int]) -> str:
    state = last_path[-1] if last_path else 0
    ending = (
        "It may end here: the double ring." if state in automaton.finals else "It may not end here."
    )
    if not written:
        return f"Nothing is written yet. {ending}"
    crossed = way(automaton, last_path[0], written[-1])
    return f"Written: “{''.join(written)}”. The last token went {crossed}. {ending}"
