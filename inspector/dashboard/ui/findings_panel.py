"""The verdict, the findings, and trying their fixes."""

import streamlit as st

from inspector.api import jobs
from inspector.core.errors import InspectorError
from inspector.core.text import counted, quote
from inspector.dashboard.ui.parts import literal, notice, refusals, result_of, run_card, show
from inspector.dashboard.ui.step_panel import choose_step
from inspector.dashboard.ui.visit import current, memo
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.rulings import ruling_on
from inspector.diagnosis.trials import Trial, best_first
from inspector.readers.fixing import fixes_of
from inspector.records.finding import Finding

SHOWN = 3


def findings_panel(trace: Diagnosed) -> None:
    serious = trace.serious_findings
    for index, finding in enumerate(serious[:SHOWN]):
        _finding(trace, finding, index)
    if rest := serious[SHOWN:]:
        more = st.expander(
            f"{len(rest)} more", type="compact", key=f"more-{trace.id}", on_change="rerun"
        )
        with more:
            for index, finding in enumerate(rest if more.open else (), SHOWN):
                _finding(trace, finding, index)
    cosmetic = trace.findings[len(serious) :]
    mappings = [finding for finding in cosmetic if finding.is_mapping]
    if mappings:
        title = f"{counted(len(mappings), 'value')} changed, with no harm"
        harmless = st.expander(title, type="compact", key=f"harmless-{trace.id}", on_change="rerun")
        with harmless:
            for index, finding in enumerate(mappings if harmless.open else (), len(serious)):
                _finding(trace, finding, index)
    show("cosmetic", [finding for finding in cosmetic if not finding.is_mapping])


def ruling_buttons(finding: Finding, key: str) -> bool | None:
    """The user's word on a mapping, if just given. Only a word that changes anything is offered."""
    mapping = literal(f"{quote(finding.wanted, 30)} → {quote(finding.got, 30)}")
    for right, label, settled in (
        (True, "It's right", "cosmetic"),
        (False, "It's wrong", "harmful"),
    ):
        hint = f"Rule {mapping} {'right' if right else 'wrong'}. The case keeps your word."
        if finding.severity == settled:
            continue
        if st.button(label, key=f"rule-{key}-{right}", type="tertiary", help=hint):
            return right
    return None


def _rule(trace: Diagnosed, finding: Finding, right: bool) -> None:
    visit = current()
    if visit.holds(trace.case):
        visit.add_ruling(ruling_on(finding, right))
    with refusals():
        visit.open(visit.keep(trace.ruled(finding, right), renamed=True), finding.step)


def _finding(trace: Diagnosed, finding: Finding, index: int) -> None:
    fixes = [] if finding.severity == "cosmetic" else _allowed_fixes(trace, finding)
    fix = fixes[0] if fixes else None
    with st.container(horizontal=True, vertical_alignment="center", key=f"finding-{index}"):
        show("finding", finding)
        st.button(
            "Show", key=f"show-{index}", type="tertiary", on_click=choose_step, args=(finding.step,)
        )
        right = ruling_buttons(finding, str(index)) if finding.is_mapping else None
        trying = fix and _try_button(fix, index, finding.severity == "harmful" and not index)
    if right is not None:
        _rule(trace, finding, right)
    key = f"try-{trace.id}-{index}"
    if fix and trying:
        with refusals():
            current().start(jobs.TryFixes(trace, [fix]), key)
    for trial in result_of(current().ticket(key)) or ():
        with st.container(border=True):
            _trial(trial, key)


def _try_button(fix: Fix, index: int, urgent: bool) -> bool:
    hint = "The Fixes tab has others."
    if fix.changes_contract:
        hint = f"This changes the output contract. {hint}"
    return st.button(
        f"Try: {literal(fix.title)}",
        key=f"try-{index}",
        type="primary" if urgent else "secondary",
        help=hint,
    )


def fixes_tab(trace: Diagnosed) -> None:
    visit = current()
    fixes = _allowed_fixes(trace, None)
    if not fixes:
        notice("No finding here calls for a fix.")
        return
    every = f"try-{trace.id}-all"
    if st.button(f"Try all {len(fixes)}"):
        with refusals():
            visit.start(jobs.TryFixes(trace, fixes), every)
    listed: list[tuple[Fix, Trial | None]] = [(fix, None) for fix in fixes]
    if tried := result_of(visit.ticket(every)):
        listed = [(trial.fix, trial) for trial in best_first(tried)]
    for fix, trial in listed:
        key = f"fix-{trace.id}-{fixes.index(fix)}"
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show("fix", fix)
                if st.button("Try it", key=f"try-{key}"):
                    with refusals():
                        visit.start(jobs.TryFixes(trace, [fix]), key)
                _apply_button(fix, trace, key)
            st.code(fix.diff(trace.case), "diff", wrap_lines=True)
            if tried_alone := result_of(visit.ticket(key)):
                _outcome(tried_alone[0], key)
            elif trial:
                _outcome(trial, key)


def _trial(trial: Trial, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("fix", trial.fix)
        _apply_button(trial.fix, trial.before, key)
    st.code(trial.fix.diff(trial.before.case), "diff", wrap_lines=True)
    _outcome(trial, key)


def _outcome(trial: Trial, key: str) -> None:
    notice(trial.summary, "clean" if trial.outcome == "fixed" else "")
    if trial.after:
        show("run", trial.before, "Before", None, False)
        run_card(trial.after, "After", key)


def _apply_button(fix: Fix, trace: Diagnosed, key: str) -> None:
    if st.button("Apply", key=f"apply-{key}", help="Put the changed case in the editor"):
        visit = current()
        try:
            visit.edit(fix.apply_to_edited(trace.case, visit.case()))
        except InspectorError:  # the editor holds no case just now
            visit.edit(fix.apply(trace.case))
        st.session_state["dropped"] = ()
        st.rerun()


def _allowed_fixes(trace: Diagnosed, finding: Finding | None) -> list[Fix]:
    """Those that this server would run."""
    place = trace.findings.index(finding) if finding else "all"
    allows = current().policy.allows
    return memo(
        f"fixes-{place}",
        trace,
        lambda: [fix for fix in fixes_of(trace, finding) if allows(fix.apply(trace.case))],
    )
