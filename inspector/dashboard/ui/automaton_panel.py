"""The states of a regex or of choices, for a lesson or a tab of Inspect."""

import re
from collections.abc import Sequence

import streamlit as st

from inspector.constraints.automaton import Automaton
from inspector.core.errors import InspectorError
from inspector.dashboard.ui.browser import centre_lit_state, token_strip
from inspector.dashboard.ui.parts import notice, show
from inspector.dashboard.ui.step_panel import choose_step, chosen_step
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.engines.sandboxed import drawable
from inspector.views.sight import is_output_only
from inspector.views.states import HEADER, automaton_dot, pattern_of, walk_to

# Graphviz writes black text, which the dark theme would hide.
STYLE = """<style>
[data-testid="stGraphVizChart"] g:is(.node, .edge):not(.lit) text { fill: currentColor; }
[data-testid="stGraphVizChart"] .edge text { font-family: monospace; font-weight: 600; }
</style>"""


def automaton_picture(automaton: Automaton, lit: int | None, path: Sequence[int] = ()) -> None:
    dot = automaton_dot(automaton, lit, path)
    st.html(STYLE)
    where = "" if lit is None else f" State {lit} is the current one."
    with st.container(key="wide-states"):
        st.graphviz_chart(dot, alt=f"The pattern as {len(automaton.moves)} states.{where}")
        centre_lit_state()


def automaton_at(trace: Diagnosed, step: int) -> None:
    pattern = pattern_of(trace) or ""
    try:
        automaton = drawable(pattern)
        if (here := walk_to(automaton, trace, step)) is None:
            automaton_picture(automaton, None)
            notice(f"No state is lit: at step {step} the text is outside the pattern as drawn.")
            return
        automaton_picture(automaton, here.state, here.path(trace.steps[step].token))
    except InspectorError as error:  # the run is sound; only its picture is missing
        notice(str(error))
        return
    legend = (
        f"Filled: the state before step {step}. Thick arrows: the way of the token written, ▶. "
        "Double ring: the output may end."
    )
    if re.search(r"\\[dwsDWS]", pattern):
        legend += r" The picture reads \d, \w and \s as ASCII; an engine may allow more."
    show("faint", legend)
    if not is_output_only(trace):
        show("table", HEADER, here.rows())


def automaton_tab(trace: Diagnosed) -> None:
    step = chosen_step(trace)
    if len(trace.steps) > 1:
        key = f"automaton-{trace.id}-{step}"
        st.slider(
            "States at step",
            0,
            len(trace.steps) - 1,
            step,
            key=key,
            width=320,
            on_change=lambda: choose_step(st.session_state[key]),
        )
    automaton_at(trace, step)


@st.fragment
def strip_with_automaton(trace: Diagnosed, key: str, step: int | None) -> None:
    """The output as navigation, with the states where Inspect has its bars."""
    state = f"automaton-step-{key}"
    step = st.session_state.get(state, trace.verdict.step if step is None else step)
    token_strip(
        trace, f"automaton-strip-{key}", step, lambda n: st.session_state.update({state: n})
    )
    automaton_at(trace, step)
