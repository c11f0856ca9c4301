"""Starting a suite, and the one that this tab ran last.

That one is kept apart from what is being typed, so the results always belong to the suite that
gave them.
"""

import dataclasses
import json

import streamlit as st

from inspector.api import jobs
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.dashboard.policy import Policy
from inspector.dashboard.ui.belonging import name_case, stale_mark
from inspector.dashboard.ui.suite_draft import fill_in, typed_digest, typed_suite
from inspector.dashboard.ui.visit import Visit, memo
from inspector.suite.gate import check_rules
from inspector.suite.plan import Plan, digest
from inspector.suite.row_store import RowStore
from inspector.suite.running import SHARED_WIDTH, WIDTH
from inspector.suite.standings import plans_of
from inspector.suite.suite import Suite, build_suite, case_in
from inspector.suite.template import filled_texts

JOB = "suite"
FIX_JOB = "suite-fix"


def row_owner(visit: Visit) -> str:
    """Alone on a machine, the page and the command share their rows."""
    return visit.owner if visit.policy.shared else ""


def start(visit: Visit, suite: Suite, key: str = JOB) -> None:
    policy = visit.policy
    plans = plans_of(suite, row_owner(visit))
    if key == FIX_JOB:  # a fix is tried beside rows that have run
        plans = plans[1:]
    policy.check_count("suite_rows", len(suite.inputs.rows) * len(plans))
    for plan in plans:
        policy.check(plan.template)
        if policy.shared:
            _check_each_row(plan, policy)
    check_rules(suite)
    visit.start(jobs.RunPlans(plans, SHARED_WIDTH if policy.shared else WIDTH), key, suite.case)


def _check_each_row(plan: Plan, policy: Policy) -> None:
    for number, row in enumerate(plan.inputs.rows, 1):
        with files.naming(f"Row {number}"):
            # The cells first, since a prompt may repeat one many times.
            policy.check_count("prompt_characters", max(map(len, row.cells.values()), default=0))
            if not row.problem:
                texts = filled_texts(plan.template, row.cells)
                policy.check(dataclasses.replace(plan.template, **texts))


def run_typed(visit: Visit) -> None:
    suite = typed_suite(visit)
    start(visit, suite)
    data = json.dumps(suite.to_dict()).encode()
    key = digest(visit.owner, "suite", data.decode())
    RowStore().put(key, body=data)
    last = {"key": key, "typed": [typed_digest(visit)], "rules": visit.draft["pasted_suite_rules"]}
    visit.remember(suite=last, suite_fix=None)
    if trial := visit.ticket(FIX_JOB):
        visit.queue.stop(trial)


def run_changed(visit: Visit) -> None:
    """After a change to the editor, which must be drawn anew even if the suite is refused."""
    try:
        run_typed(visit)
    except InspectorError as error:
        visit.say(str(error), "harmful")
    st.rerun()


def last_run(visit: Visit) -> Suite | None:
    def read() -> Suite | None:
        if not (body := RowStore().body(last["key"])):
            return None
        data = json.loads(body)
        return build_suite(case_in(data, None).choosing(*chosen), data, None, chosen)

    last, chosen = visit.draft.get("suite", {}), list(visit.servers)
    return memo("suite-run", (last["key"], chosen), read) if last else None


def mark_if_edited(visit: Visit, suite: Suite) -> None:
    last = visit.draft["suite"]
    is_as_run = typed_digest(visit) in last["typed"]

    def restore() -> None:
        if is_as_run:
            visit.bring_in(suite.case, "putting the template back")
            return
        fill_in(visit, suite, "the last suite", pasted_suite_rules=last.get("rules"))
        # The same suite in other words, if its table was a file.
        visit.remember(suite=last | {"typed": [*last["typed"], typed_digest(visit)]})

    name_case(suite.case, "Template")
    unless = visit.fingerprints(suite.case) if is_as_run else ()
    text = "You have edited the suite since. What follows is of its last run."
    stale_mark("suite", unless, text, "Put that suite back", restore)
