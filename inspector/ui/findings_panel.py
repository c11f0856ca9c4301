"""The verdict, the findings, and trying their fixes."""

from typing import Any

import streamlit as st

from inspector.diagnosis.finding import Finding
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.trials import Trial
from inspector.errors import InspectorError
from inspector.trace import Trace
from inspector.ui.parts import literal, notice, refusals, result_of, run_card, show
from inspector.ui.step_panel import choose_step
from inspector.ui.visit import current

SHOWN = 3
TARGETS = {"schema": "To the constraint", "prompt": "To the prompt", "engine": "To the engine"}


def findings_panel(trace: Trace) -> None:
    serious = [finding for finding in trace.findings if finding.severity != "cosmetic"]
    for index, finding in enumerate(serious[:SHOWN]):
        _finding(trace, finding, index)
    if rest := serious[SHOWN:]:
        more = st.expander(
            f"{len(rest)} more", type="compact", key=f"more-{trace.id}", on_change="rerun"
        )
        with more:
            for index, finding in enumerate(rest if more.open else (), SHOWN):
                _finding(trace, finding, index)
    show("cosmetic", trace.findings[len(serious) :])


def _finding(trace: Trace, finding: Finding, index: int) -> None:
    fix = next(iter(_allowed_fixes(trace, finding)), None)
    with st.container(horizontal=True, vertical_alignment="center", key=f"finding-{index}"):
        show("finding", finding)
        st.button(
            "Show", key=f"show-{index}", type="tertiary", on_click=choose_step, args=(finding.step,)
        )
        trying = fix and st.button(
            f"Try: {literal(fix.title)}",
            key=f"try-{index}",
            type="primary" if finding.severity == "harmful" and not index else "secondary",
            help="This changes the output contract. The Fixes tab has others."
            if fix.changes_contract
            else "The Fixes tab has others.",
        )
    key = f"try-{trace.id}-{index}"
    if trying:
        with refusals():
            current().start("try_fixes", trace, [fix], key=key)
    for trial in result_of(current().job(key)) or ():
        with st.container(border=True):
            _trial(trial, key)


def fixes_tab(trace: Trace) -> None:
    visit, fixes = current(), _allowed_fixes(trace, None)
    if not fixes:
        notice("No finding here calls for a fix.")
        return
    every = f"try-{trace.id}-all"
    if st.button(f"Try all {len(fixes)}"):
        with refusals():
            visit.start("try_fixes", trace, fixes, key=every)
    tried = result_of(visit.job(every)) or [None] * len(fixes)
    for index, (fix, trial) in enumerate(zip(fixes, tried, strict=True)):
        key = f"fix-{trace.id}-{index}"
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show("fix", fix, TARGETS[fix.target])
                if st.button("Try it", key=f"try-{key}"):
                    with refusals():
                        visit.start("try_fixes", trace, [fix], key=key)
                _apply_button(fix, trace, key)
            st.code(fix.diff(trace.case), "diff", wrap_lines=True)
            if trial := (result_of(visit.job(key)) or [trial])[0]:
                _outcome(trial, key)


def _trial(trial: Trial, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("fix", trial.fix, TARGETS[trial.fix.target])
        _apply_button(trial.fix, trial.before, key)
    st.code(trial.fix.diff(trial.before.case), "diff", wrap_lines=True)
    _outcome(trial, key)


def _outcome(trial: Trial, key: str) -> None:
    notice(trial.summary, "clean" if trial.outcome == "fixed" else "")
    if trial.after:
        show("run", trial.before, "Before", None, False)
        run_card(trial.after, "After", key)


def _apply_button(fix: Fix, trace: Trace, key: str) -> None:
    if st.button("Apply", key=f"apply-{key}", help="Put the changed case in the editor"):
        visit = current()
        try:
            visit.edit(fix.apply_to_edited(trace.case, visit.case()))
        except InspectorError:  # the editor holds no case just now
            visit.edit(fix.apply(trace.case))
        st.session_state["dropped"] = ()
        st.rerun()


def _allowed_fixes(trace: Trace, finding: Finding | None) -> list[Fix]:
    """Those that this server would run."""
    held: Any = st.session_state.get("fixes")
    if held is None or held[0] is not trace:
        held = st.session_state["fixes"] = (trace, {})
    if (place := trace.findings.index(finding) if finding else None) not in held[1]:
        allows = current().policy.allows
        held[1][place] = [fix for fix in trace.fixes(finding) if allows(fix.apply(trace.case))]
    return held[1][place]
