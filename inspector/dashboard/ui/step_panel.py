"""The strip and the chosen step. A fragment, so that a click redraws nothing else."""

from collections.abc import Callable

import streamlit as st

from inspector.api import jobs
from inspector.core.errors import InspectorError
from inspector.core.text import percent
from inspector.dashboard.ui.browser import token_strip
from inspector.dashboard.ui.parts import (
    answer_to,
    chart,
    finished,
    notice,
    refusals,
    run_card,
    show,
)
from inspector.dashboard.ui.visit import current
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import KEPT
from inspector.views.figures import bars_spec
from inspector.views.tables import lookup_table
from inspector.views.tokens import label

PINNED = 3
SHARE = st.column_config.NumberColumn(format="%.4g")


def chosen_step(trace: Diagnosed) -> int:
    """The URL holds it, so that a link and a reload lead to the same step."""
    named = st.query_params.get("step", "")
    valid = named.isascii() and named.isdigit() and len(named) < 9 and int(named) < len(trace.steps)
    return int(named) if valid else trace.verdict.step


def choose_step(step: int) -> None:
    st.query_params["step"] = str(step)


@st.fragment
def step_view(
    trace: Diagnosed,
    key: str,
    step: int | None = None,
    below: Callable[[Diagnosed, int], None] | None = None,
) -> None:
    """The views of Inspect, for any page: strip, bars, and whatever goes `below` them."""
    state = f"step-{key}"
    step = st.session_state.get(state, trace.verdict.step if step is None else step)
    token_strip(
        trace, f"strip-{key}", step, lambda chosen: st.session_state.update({state: chosen})
    )
    show("legend")
    show("step", trace, step)
    chart(bars_spec(trace, step, top=6), f"bars-{key}")
    if below:
        below(trace, step)


@st.fragment
def step_panel(trace: Diagnosed) -> None:
    step = chosen_step(trace)
    if st.query_params.get("step") != str(step):
        choose_step(step)
    token_strip(trace, "strip", step, choose_step)
    with st.container(horizontal=True, vertical_alignment="center"):
        show("legend")
        free = st.toggle(
            "Without the constraint",
            key=f"free-{trace.id}",
            disabled=not any(each.masked for each in trace.steps),
        )
    if free:
        _without_constraint(trace)
    show("step", trace, step)
    bars = st.container()
    pins = st.session_state.setdefault(f"pins-{trace.id}", [])
    with st.container(horizontal=True, vertical_alignment="center"):
        top = st.slider("Tokens shown", 3, KEPT, 8, key="top", width=170, persist_state="session")
        log = st.toggle("Log scale", key="log", persist_state="session")
        st.space("stretch")
        hint = "Keep this step's bars in view beside the next one that you choose"
        st.button(
            "Unpin" if step in pins else "Pin", help=hint, on_click=_toggle, args=(pins, step)
        )
        for name, content in (("What if", _ask_what_if), ("Look up", _look_up)):
            if (popover := st.popover(name, key=name, on_change="rerun")).open:
                with popover:
                    content(trace, step)
    with bars:
        _bars(trace, sorted({*pins, step}), step, top, log)
    _branch(trace)


def _toggle(pins: list[int], step: int) -> None:
    if step in pins:
        pins.remove(step)
    else:
        pins.append(step)
        del pins[:-PINNED]


def _bars(trace: Diagnosed, steps: list[int], chosen: int, top: int, log: bool) -> None:
    for row in range(0, len(steps), 2):
        for column, step in zip(st.columns(min(2, len(steps))), steps[row : row + 2], strict=False):
            with column:
                if len(steps) > 1:
                    before = trace.text[: trace.offsets[step]][-30:]
                    show("faint", f"Step {step}, after “{before}”")
                chart(
                    bars_spec(trace, step, top=top, log=log),
                    "bars" if step == chosen else f"bars-{step}",
                )


def _without_constraint(trace: Diagnosed) -> None:
    key = f"free-{trace.id}"
    with refusals():
        case = trace.case.replace(mask=False, beams=1)
        results = answer_to(key, jobs.RunMany({"free": case}, probes=False))
        if not results:
            return
        if isinstance(free := results["free"], InspectorError):
            raise free
        show("faint", "With no mask, the model writes:")
        if free.stop_reason == "length":
            notice(f"{free.text} …")
        else:
            notice(free.text or "(nothing)")


def _ask_what_if(trace: Diagnosed, step: int) -> None:
    candidates = {each.token: each for each in trace.steps[step].candidates}
    others = [token for token in candidates if token != trace.steps[step].token]

    def described(token: int) -> str:
        each = candidates[token]
        return f"{label(trace, token)}   {percent(each.score)}{'' if each.allowed else ', blocked'}"

    token = st.selectbox(
        f"Another token at step {step}",
        others,
        format_func=described,
        key=f"force-{trace.id}-{step}",
    )
    text = st.text_input("Or any text", key=f"force-text-{trace.id}-{step}")
    st.caption("After a blocked token the engine has no state, so the mask is lifted from there.")
    with st.container(horizontal=True):
        forcing = st.button("Force it", type="primary")
        lifting = st.button("Lift the mask here")
    if forcing or lifting:
        with refusals():
            force = (text or token) if forcing else None
            current().start(jobs.Branch(trace, step, force, forcing), f"branch-{trace.id}")


def _branch(trace: Diagnosed) -> None:
    visit = current()
    ticket = visit.ticket(f"branch-{trace.id}")
    if ticket is None or not finished(ticket):
        return
    if branch := visit.trace(ticket.id):
        step = branch.origin.step
        with st.container(border=True):
            run_card(branch, f"What if, from step {step}", "branch", step)


def _look_up(trace: Diagnosed, step: int) -> None:
    if text := st.text_input(f"A token or text at step {step}", key="look-up", width=460):
        key = f"look-up-{trace.id}-{step}-{text}"
        with refusals():
            if found := answer_to(key, jobs.LookUp(trace, step, text)):
                table = lookup_table(found, step).drop(columns="token_idx")
                names = {"score": "p", "constrained_score": "q"}
                st.dataframe(
                    table.rename(columns=names),
                    hide_index=True,
                    column_config={"p": SHARE, "q": SHARE},
                )
