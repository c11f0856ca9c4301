"""The verdict, the findings, and trying their fixes."""

import dataclasses

import streamlit as st

from inspector.api import jobs
from inspector.core.text import counted, quote
from inspector.dashboard.ui.applying import apply_fix
from inspector.dashboard.ui.parts import literal, notice, refusals, result_of, run_card, show
from inspector.dashboard.ui.step_panel import choose_step
from inspector.dashboard.ui.visit import current, memo
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.rulings import ruling_on
from inspector.diagnosis.trials import Trial, best_first
from inspector.readers.fixing import fixes_of
from inspector.records.finding import Finding
from inspector.suite.plan import digest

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
    row = visit.store.suite_row(trace.id)
    held_its_template = row is not None and row.template == visit.fingerprint()
    if not visit.add_ruling(ruling_on(finding, right), trace.case):
        visit.say("The editor holds another case, so only this run keeps your ruling.", "")
    if row and held_its_template:
        row = dataclasses.replace(row, template=visit.fingerprint())
    with refusals():
        visit.open(visit.keep(trace.ruled(finding, right), renamed=True, row=row), finding.step)


def _finding(trace: Diagnosed, finding: Finding, index: int) -> None:
    fixes = [] if finding.severity == "cosmetic" else _fixes(trace, finding)
    fix = fixes[0] if fixes else None
    with st.container(horizontal=True, vertical_alignment="center", key=f"finding-{index}"):
        show("finding", finding)
        st.button(
            "Show", key=f"show-{index}", type="tertiary", on_click=choose_step, args=(finding.step,)
        )
        right = ruling_buttons(finding, str(index)) if finding.is_mapping else None
        trying = fix and _try_button(trace, fix, index)
    if right is not None:
        _rule(trace, finding, right)
    for trial in _trials(trace, [fix], f"finding-{index}", bool(trying)) if fix else ():
        with st.container(border=True):
            _trial(trial, f"finding-{index}")


def _trials(trace: Diagnosed, fixes: list[Fix], place: str, starting: bool) -> list[Trial]:
    """What came of these fixes, if they were tried from this place on the page."""
    visit = current()
    job = jobs.TryFixes(trace, fixes)
    key = f"try-{trace.id}-{place}-{digest(list(map(str, fixes)))}"
    if starting:
        with refusals():
            visit.start(job, key, trace.case)
    tried = result_of(visit.ticket(key))
    return memo(f"trials-{place}", tried, lambda: job.trials(tried)) if tried else []


def _try_button(trace: Diagnosed, fix: Fix, index: int) -> bool:
    hint = "The Fixes tab has others."
    if fix.changes_contract:
        hint = f"This changes the output contract. {hint}"
    refusal = _refusal(trace, fix)
    return st.button(
        f"Try: {literal(fix.title)}",
        key=f"try-{index}",
        type="primary" if fix.finding.severity == "harmful" and not index else "secondary",
        help=literal(refusal) or hint,
        disabled=bool(refusal),
    )


def fixes_tab(trace: Diagnosed) -> None:
    fixes = _fixes(trace, None)
    if not fixes:
        has_findings = bool(trace.serious_findings)
        notice("No fix is known for these findings." if has_findings else "Nothing needs a fix.")
        return
    triable = [fix for fix in fixes if not _refusal(trace, fix)]
    if not triable:
        notice(_refusal(trace, fixes[0]))
    starting = bool(triable) and st.button(f"Try all {len(triable)}")
    with st.container():
        together = best_first(_trials(trace, triable, "all", starting))
    ranked = [trial.fix for trial in together]
    for fix in [*ranked, *(fix for fix in fixes if fix not in ranked)]:
        key = f"fix-{fixes.index(fix)}"
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show("fix", fix)
                refusal = literal(_refusal(trace, fix)) or None
                trying = st.button("Try it", key=f"try-{key}", help=refusal, disabled=bool(refusal))
                applying = _apply_button(key)
            _diff(fix, trace, applying)
            alone = _trials(trace, [fix], key, trying)
            for trial in alone or [trial for trial in together if trial.fix == fix]:
                _outcome(trial, key)


def _trial(trial: Trial, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("fix", trial.fix)
        applying = _apply_button(key)
    _diff(trial.fix, trial.before, applying)
    _outcome(trial, key)


def _outcome(trial: Trial, key: str) -> None:
    notice(trial.summary, "clean" if trial.outcome == "fixed" else "")
    if trial.after:
        show("run", trial.before, "Before", None, False)
        run_card(trial.after, "After", key)


def _apply_button(key: str) -> bool:
    return st.button("Apply", key=f"apply-{key}", help="Make this change in the editor")


def _diff(fix: Fix, trace: Diagnosed, applying: bool) -> None:
    if applying:
        with refusals():
            apply_fix(current(), fix, trace, current().asked(trace))
            st.rerun()
    st.code(fix.diff(trace.case), "diff", wrap_lines=True)


def _fixes(trace: Diagnosed, finding: Finding | None) -> list[Fix]:
    place = trace.findings.index(finding) if finding else "all"
    return memo(f"fixes-{place}", trace, lambda: fixes_of(trace, finding))


def _refusal(trace: Diagnosed, fix: Fix) -> str:
    """Why this server cannot try a fix. On another model, a trial would prove nothing."""
    policy = current().policy
    if not policy.shared:
        return ""
    if trace.server is None and trace.case.model not in policy.models:
        return (
            f"This run was made on {trace.case.short_model_name}, which this server does not run. "
            "Run the case here, then try its fixes."
        )
    return policy.refusal(fix.apply(trace.case))
