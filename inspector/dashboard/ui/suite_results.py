"""The Suite page's results: the verdict, the findings and their fixes, and the rows."""

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from inspector.core.errors import InspectorError
from inspector.core.text import counted, quote
from inspector.dashboard.matching import fingerprint
from inspector.dashboard.run_store import SuiteRow
from inspector.dashboard.ui import suite_runs
from inspector.dashboard.ui.applying import apply_fix
from inspector.dashboard.ui.findings_panel import ruling_buttons
from inspector.dashboard.ui.parts import finished, literal, notice, refusals, show
from inspector.dashboard.ui.suite_runs import FIX_JOB, row_owner
from inspector.dashboard.ui.visit import Visit, current, memo
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.rulings import ruling_on
from inspector.records.case import Case
from inspector.suite import result_file
from inspector.suite.groups import Group
from inspector.suite.row import Row
from inspector.suite.row_store import RowStore
from inspector.suite.scorecard import Scorecard
from inspector.suite.standings import Standings, read_result, with_fixes
from inspector.suite.suite import BASE, Suite
from inspector.views.pieces import piece
from inspector.views.suite import frames
from inspector.views.suite.html import report, suite_piece
from inspector.views.suite.junit import junit
from inspector.views.suite.sentences import no_findings

GROUPS = 4
MAPPINGS = 8
WORST_ROWS = 5
LIVE_SECONDS = 2


def show_suite(name: str, *arguments: Any) -> None:
    if (html := suite_piece(name, *arguments)).strip():
        st.html(html)


def results(visit: Visit, suite: Suite) -> None:
    ticket = visit.ticket(suite_runs.JOB)
    with st.container():
        suite_runs.mark_if_edited(visit, suite)
    with st.container():
        if ticket and ticket.state not in ("stopped", "cut"):  # those can be resumed
            finished(ticket)
    if ticket and not ticket.ended.is_set():
        _live(suite)
        return
    version = (visit.draft["suite"]["key"], ticket and ticket.id, tuple(visit.servers))
    result: Standings = memo("suite-result", version, lambda: read_result(suite, row_owner(visit)))
    if result.base.refusal:
        notice(result.base.refusal, "harmful")
        return
    _resume(visit, result)
    show_suite("summary", result)
    show_suite("variants", result)
    scorecard = _chosen_variant(visit, result)
    if not scorecard.rows:
        return
    _findings(visit, result, scorecard, version)
    show_suite("heatmap", scorecard)
    _rows(visit, scorecard, version)
    _downloads(result)
    show_suite("caveats", scorecard)


@st.fragment(run_every=LIVE_SECONDS)
def _live(suite: Suite) -> None:
    """What the rows so far add up to."""
    with refusals():
        result = read_result(dataclasses.replace(suite, variants={}), row_owner(current()))
        if (base := result.base).rows:
            show_suite("heading", "So far", f"{len(base.rows):,} of {counted(base.total, 'row')}")
            show_suite("tiles", result, base)
            show_suite("heatmap", base)


def _resume(visit: Visit, result: Standings) -> None:
    runnable = [each for each in result.scorecards.values() if not each.refusal]
    if left := sum(each.total - len(each.rows) for each in runnable):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            notice(f"Stopped with {counted(left, 'row')} to go. The finished rows are stored.")
            resuming = st.button("Resume", type="primary")
        if resuming:
            with refusals():
                suite_runs.start(visit, result.suite)
                st.rerun()


def _chosen_variant(visit: Visit, result: Standings) -> Scorecard:
    if not result.suite.variants:
        return result.base
    names = list(result.scorecards)
    name = visit.widget(st.selectbox, "suite_variant", "Look into", options=names, width=320)
    if name != BASE and result.scorecards[name].complete:
        show_suite("trial", result, name)
    return result.scorecards[name]


def _findings(visit: Visit, result: Standings, scorecard: Scorecard, version: Hashable) -> None:
    serious = scorecard.serious_groups
    show_suite(
        "heading",
        "Findings",
        "By field and kind" if serious else no_findings(scorecard),
    )
    fixable = serious[:GROUPS] if scorecard is result.base and scorecard.complete else []
    fixes = memo(
        "suite-fixes", (version, len(fixable)), lambda: [_fixes(g, scorecard) for g in fixable]
    )
    for index, group in enumerate(serious[:GROUPS]):
        offered = fixes[index] if fixable else []
        with st.container(horizontal=True, vertical_alignment="center", key=f"finding-{index}"):
            show_suite("group", group, False)
            chosen = _fix_buttons(offered, index, group.severity == "harmful" and not index)
        _mappings(visit, scorecard.case, group, index)
        if chosen is not None:
            with refusals():
                suite_runs.start(visit, with_fixes(result.suite, [offered[chosen]]), FIX_JOB)
                visit.remember(suite_fix=[index, offered[chosen].title])
        for fix in offered:
            if visit.draft.get("suite_fix") == [index, fix.title]:
                with st.container(border=True):
                    _trial(visit, result.suite, group, fix, (version, index))
    show_suite("folded_groups", serious[GROUPS:], "more")
    _harmless_mappings(visit, scorecard)
    show_suite("cosmetic", scorecard)


def _harmless_mappings(visit: Visit, scorecard: Scorecard) -> None:
    groups = [each for each in scorecard.groups if each.severity == "cosmetic" and each.mappings]
    if not groups:
        return
    count = sum(len(group.mappings) for group in groups)
    title = f"{counted(count, 'value')} changed, with no harm"
    harmless = st.expander(title, type="compact", key="suite-harmless", on_change="rerun")
    with harmless:
        for index, group in enumerate(groups[:GROUPS] if harmless.open else (), GROUPS):
            show("faint", group.path)
            _mappings(visit, scorecard.case, group, index)


def _mappings(visit: Visit, case: Case, group: Group, index: int) -> None:
    """A ruling goes into the editor's case. It runs no row again, so it shows at once."""
    for number, mapped in enumerate(group.mappings[:MAPPINGS]):
        with st.container(
            horizontal=True, vertical_alignment="center", key=f"mapping-{index}-{number}"
        ):
            st.html(piece("mapping", str(mapped)), width="content")
            right = ruling_buttons(mapped.finding, f"suite-{index}-{number}")
        if right is not None:
            if visit.add_ruling(ruling_on(mapped.finding, right), case):
                suite_runs.run_changed(visit)
            notice("The editor holds another case. Put that suite back, then rule.", "harmful")
    if unshown := group.mappings[MAPPINGS:]:
        show("faint", f"And {len(unshown):,} rarer ones, which the result file lists.")


def _fixes(group: Group, scorecard: Scorecard) -> list[Fix]:
    """Those that this server would run."""
    refusal = current().policy.refusal
    try:
        return [fix for fix in group.fixes() if not refusal(fix.apply(scorecard.case))]
    except InspectorError:  # its example's trace was pruned
        return []


def _fix_buttons(fixes: list[Fix], index: int, urgent: bool) -> int | None:
    if not fixes:
        return None
    buttons = st.container(horizontal=True, width="content")  # they wrap together
    first = buttons.button(
        f"Try: {literal(fixes[0].title)}",
        key=f"suite-try-{index}",
        type="primary" if urgent else "secondary",
        help="Run every row with this change",
    )
    other = None
    if fixes[1:]:
        other = buttons.menu_button(
            "Other fixes",
            range(1, len(fixes)),
            format_func=lambda place: literal(fixes[place].title),
            key=f"suite-other-{index}",
        )
    return 0 if first else other


def _trial(visit: Visit, suite: Suite, group: Group, fix: Fix, version: Hashable) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("fix", fix)
        applying = st.button("Apply", help="Make this change in the editor, and run the suite")
    if applying:
        with refusals():
            row, _ = group.example
            apply_fix(visit, fix, RowStore().trace(row.key), suite.case)
            suite_runs.run_changed(visit)
    st.code(fix.diff(suite.case), "diff", wrap_lines=True)
    if (ticket := visit.ticket(FIX_JOB)) and not finished(ticket):
        return
    fixed = with_fixes(suite, [fix])
    version = (version, fix.title, ticket and ticket.id)
    tried: Standings = memo("suite-trial", version, lambda: read_result(fixed, row_owner(visit)))
    scorecard = tried.scorecards[fix.title]
    if scorecard.complete or scorecard.refusal:
        show_suite("trial", tried, fix.title)
    else:
        notice("This trial was interrupted. Try the fix again, and it goes on from there.")


def _rows(visit: Visit, scorecard: Scorecard, version: Hashable) -> None:
    faulty = len(scorecard.rows) - scorecard.sound.count
    title = "Worst rows" if faulty else "Most pressed rows"
    show_suite(
        "heading", title, f"{faulty:,} of {counted(len(scorecard.rows), 'row')} with a fault"
    )
    for row in scorecard.worst_first[:WORST_ROWS]:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show_suite("row", row, scorecard)
            opening = st.button("Inspect", key=f"suite-row-{row.number}", disabled=bool(row.error))
        if opening:
            _open(visit, row, scorecard)
    every = st.expander(
        f"All {counted(len(scorecard.rows), 'row')}", key="suite-all", on_change="rerun"
    )
    with every:
        if every.open:
            st.caption("Tick a row to inspect it.")
            table = memo(
                "suite-table", (version, scorecard.name), lambda: frames.rows_table(scorecard)
            )
            picked = st.dataframe(
                table, hide_index=True, on_select="rerun", selection_mode="single-row"
            )
            for place in picked.selection.rows:
                _open(visit, scorecard.rows[place], scorecard)


def _open(visit: Visit, row: Row, scorecard: Scorecard) -> None:
    with refusals():
        if row.error:
            raise InspectorError(f"Row {row.number} did not run: {row.error}")
        expected = [
            row.miss(path) if path in row.wrong else f"{path}: {quote(value)}, as expected."
            for path, value in row.expected.items()
        ]
        origin = SuiteRow(row.number, tuple(expected), fingerprint(scorecard.case))
        visit.open(visit.keep(RowStore().trace(row.key), row=origin))


def _downloads(result: Standings) -> None:
    command = "logit-inspector check suite.yaml"
    if endpoint := result.suite.case.endpoint:  # the address in a file is only offered
        command += f" --endpoint {endpoint}"
    show_suite("heading", "Take it to CI", f"{command} gives this verdict")
    offered: list[tuple[str, str, Callable[[], str]]] = [
        ("Suite file", "suite.yaml", result.suite.to_yaml),
        ("HTML report", "suite-report.html", lambda: report(result)),
        ("CSV", "suite-rows.csv", lambda: frames.rows_csv(result)),
        ("JUnit XML", "suite-junit.xml", lambda: junit(result)),
        ("Result, for a baseline", "suite-result.json", lambda: result_file.dumps(result)),
    ]
    with st.container(horizontal=True):
        for label, name, make in offered:
            st.download_button(label, make, name, on_click="ignore", icon=":material/download:")
