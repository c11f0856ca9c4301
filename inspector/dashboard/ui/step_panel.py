"""The strip and the chosen step. A fragment, so that a click redraws nothing else."""

import streamlit as st

from inspector.api import jobs
from inspector.core.errors import InspectorError
from inspector.core.text import percent
from inspector.dashboard.ui.browser import bring_into_view, change_address, token_strip
from inspector.dashboard.ui.parts import answer_to, finished, notice, refusals, run_card, show
from inspector.dashboard.ui.step_views import Look, step_views
from inspector.dashboard.ui.visit import current
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import KEPT
from inspector.views import sight, tables
from inspector.views.tokens import is_partial, label

PINNED = 3
TOP = 8
TABS_OF_A_STEP = ("States", "Heatmap")  # they are outside the fragment, and follow it too
STANDINGS = {True: "", False: ", blocked", None: ", perhaps blocked"}


def chosen_step(trace: Diagnosed) -> int:
    """The URL holds it, so that a link and a reload lead to the same step."""
    named = st.query_params.get("step", "")
    valid = named.isascii() and named.isdigit() and len(named) < 9 and int(named) < len(trace.steps)
    return int(named) if valid else trace.verdict.step


def choose_step(step: int) -> None:
    change_address(step=str(step))


def _clicked(step: int) -> None:
    choose_step(step)
    if st.session_state.get("tab") in TABS_OF_A_STEP:
        st.rerun()


@st.fragment
def step_view(trace: Diagnosed, key: str, step: int | None = None) -> None:
    """The strip and the bars of Inspect, for a lesson."""
    state = f"step-{key}"
    step = st.session_state.get(state, trace.verdict.step if step is None else step)
    token_strip(
        trace, f"strip-{key}", step, lambda chosen: st.session_state.update({state: chosen})
    )
    show("legend", trace)
    step_views(trace, f"strip-{key}", step, Look(top=6, table=False))


@st.fragment
def step_panel(trace: Diagnosed) -> None:
    if sight.is_output_only(trace):
        _output_panel(trace)
    else:
        _whole_panel(trace)


def _output_panel(trace: Diagnosed) -> None:
    """All that there is, where a server shows nothing of its mask."""
    step = chosen_step(trace)
    show("beside", trace)
    token_strip(trace, "strip", step, _clicked)
    show("legend", trace)
    if trace.has_scores:
        step_views(trace, "strip", step, Look(TOP))
    with st.container(horizontal=True, vertical_alignment="center"):
        show("faint", sight.what_is_missing(trace))
        _download_button(trace)


def _whole_panel(trace: Diagnosed) -> None:
    step = chosen_step(trace)
    token_strip(trace, "strip", step, _clicked)
    with st.container(horizontal=True, vertical_alignment="center"):
        show("legend", trace)
        only = st.toggle("All overridden steps", key="overridden", persist_state="session")
        free = st.toggle(
            "Without the constraint",
            key=f"free-{trace.id}",
            disabled=not any(each.masked for each in trace.steps),
        )
    unconstrained, views = st.container(), st.container()
    pins = st.session_state.setdefault(f"pins-{trace.id}", [])
    with st.container(horizontal=True, vertical_alignment="center"):
        top = st.slider("Tokens shown", 3, KEPT, TOP, key="top", width=130, persist_state="session")
        threshold = st.slider(
            "Highlight a gap over",
            0.0,
            1.0,
            tables.GAP_THRESHOLD,
            0.05,
            format="percent",
            key="gap",
            width=140,
            persist_state="session",
        )
        log = st.toggle("Log scale", key="log", persist_state="session")
        st.space("stretch")
        hint = "Keep this step's bars in view beside the next one that you choose"
        st.button(
            "Unpin" if step in pins else "Pin", help=hint, on_click=_toggle, args=(pins, trace)
        )
        tool = st.segmented_control(
            "At this step",
            ("What if", "Look up"),
            key="tool",
            label_visibility="collapsed",
            on_change=_show_tool,
        )
        _download_button(trace)
    with views:
        step_views(trace, "strip", step, Look(top, log, threshold, only, tuple(pins)))
    if free:
        with unconstrained:
            _without_constraint(trace)
    with st.container(key="tools"):
        if tool:
            with st.container(border=True):
                (_ask_what_if if tool == "What if" else _look_up)(trace, step)
        _branch(trace)
        if st.session_state.pop("tool-used", False):
            bring_into_view("tools")


def _download_button(trace: Diagnosed) -> None:
    st.download_button(
        "Download CSV",
        lambda: tables.to_csv(tables.step_table(trace)),
        "steps.csv",
        "text/csv",
        on_click="ignore",
    )


def _show_tool() -> None:
    st.session_state["tool-used"] = True


def _toggle(pins: list[int], trace: Diagnosed) -> None:
    step = chosen_step(trace)  # the bars on view may be newer than the button
    if step in pins:
        pins.remove(step)
    else:
        pins.append(step)
        del pins[:-PINNED]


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
    written = trace.steps[step].token
    candidates = {each.token: each for each in trace.steps[step].candidates}
    others = [token for token in candidates if token != written and not is_partial(trace, token)]

    def described(token: int) -> str:
        each = candidates[token]
        return f"{label(trace, token)}   {percent(each.score)}{STANDINGS[each.allowed]}"

    with st.container(horizontal=True, vertical_alignment="bottom"):
        token = st.selectbox(
            f"Another token at step {step}",
            others,
            format_func=described,
            key=f"force-{trace.id}-{step}",
            width=260,
        )
        text = st.text_input("Or any text", key="force-text", width=200, persist_state="session")
        forcing = st.button("Force it", type="primary", on_click=_show_tool)
        lifting = st.button("Lift the mask here", on_click=_show_tool)
    st.caption("After a blocked token the engine has no state, so the mask is lifted from there.")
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
    name = f"A token or text at step {step}"
    text = st.text_input(
        name, key="look-up", width=460, on_change=_show_tool, persist_state="session"
    )
    if not text:
        return
    with refusals():
        if found := answer_to(f"look-up-{trace.id}-{step}-{text}", jobs.LookUp(trace, step, text)):
            show("table", tables.LOOKED_UP, tables.lookup_cells(trace, found, step))
