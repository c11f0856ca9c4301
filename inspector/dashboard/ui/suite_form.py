"""The top of the Suite page: the inputs, the variants and rules, and starting a run.

The template is the case in the editor. What was last run is kept apart from what is being typed,
so that the results on the page always belong to the suite that gave them.
"""

import dataclasses
import hashlib
import json
from typing import Any

import streamlit as st

from inspector.api import jobs
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.dashboard.policy import Policy
from inspector.dashboard.ui.parts import literal, refusals
from inspector.dashboard.ui.visit import Visit, memo
from inspector.diagnosis import variants as usual
from inspector.suite.gate import check_rules
from inspector.suite.plan import Plan, digest
from inspector.suite.row_store import RowStore
from inspector.suite.running import SHARED_WIDTH, WIDTH
from inspector.suite.standings import plans_of
from inspector.suite.suite import (
    RULE_KEYS,
    SAMPLE,
    Suite,
    build_suite,
    changes_to,
    load_suite,
    parse_suite,
    suite_from_data,
)
from inspector.suite.template import filled_texts

JOB = "suite"
FIX_JOB = "suite-fix"
PASTED_CHARACTERS = 20_000  # a longer table is held as a file: the draft is saved at each keystroke
TABLE_HINT = "note,expected.weight_kg\nThe parcel weighs 2.75 kg.,2.75\nA box of 12 kg.,12"
RULES_HINT = """variants:
  xgrammar: {engine: xgrammar}
accept:
  - {path: $.city, kind: cut-short}
thresholds: {max_harmful: 0.02, min_accuracy: 0.9}"""


def inputs_form(visit: Visit) -> None:
    table, rules = st.tabs(["Inputs", "Variants and rules"])
    with table:
        left, right = st.columns([3, 2])
        with left:
            _table(visit)
        with right:
            _uploader(visit)
    with rules:
        label = "Variants, accepted findings and thresholds (YAML)"
        visit.widget(st.text_area, "pasted_suite_rules", label, height=130, placeholder=RULES_HINT)
        with st.container(horizontal=True):
            engines = st.button("Compare the engines")
            models = st.button("Compare the models", help="One that is not here is downloaded")
        if engines or models:
            with refusals():
                _add_variants(visit, engines)


def _table(visit: Visit) -> None:
    if name := visit.draft.get("suite_upload"):
        st.caption("The inputs are in this file")
        if st.button(literal(name), icon=":material/close:", help="Remove it, and paste a table"):
            visit.set(suite_upload=None)
            st.rerun()
    else:
        label = "Paste a table, with a header row"
        visit.widget(st.text_area, "pasted_suite_inputs", label, height=130, placeholder=TABLE_HINT)


def _uploader(visit: Visit) -> None:
    round_ = st.session_state.setdefault("suite-upload-round", 0)
    label = "Or upload CSV, TSV, Excel, JSON Lines or a suite file"
    if upload := st.file_uploader(label, key=f"suite-upload-{round_}"):
        with refusals(), files.naming(upload.name):
            if upload.name.lower().endswith((".yaml", ".yml")):
                data = parse_suite(files.decode(upload.getvalue()))
                fill_in(visit, suite_from_data(data, None), upload.name)
            else:
                _hold_table(visit, upload.name, upload.getvalue())
            st.session_state["suite-upload-round"] += 1
            st.rerun()


def _hold_table(visit: Visit, name: str, data: bytes) -> None:
    RowStore().put(digest(visit.owner, "upload"), body=data)
    visit.set(suite_upload=name, suite_upload_digest=hashlib.sha256(data).hexdigest())


def fill_in(visit: Visit, suite: Suite, name: str) -> None:
    visit.edit(suite.case)
    rules = suite.rules()
    visit.set(pasted_suite_rules=files.to_yaml(rules) if rules else "")
    if len(suite.inputs.text) > PASTED_CHARACTERS:
        _hold_table(visit, name, suite.inputs.text.encode())
    else:
        visit.set(suite_upload=None, pasted_suite_inputs=suite.inputs.text)


def load_sample(visit: Visit) -> None:
    fill_in(visit, load_suite(SAMPLE), SAMPLE.name)


def _rules(visit: Visit) -> dict[str, Any]:
    with files.naming("Variants and rules"):
        rules = files.parse_data(visit.draft.get("pasted_suite_rules", "")) or {}
        if not isinstance(rules, dict) or rules.keys() - set(RULE_KEYS):
            raise InspectorError(f"The keys here are {', '.join(RULE_KEYS)}.")
    return rules


def _add_variants(visit: Visit, engines: bool) -> None:
    case, rules = visit.case(), _rules(visit)
    models = visit.policy.models_for(case)
    cases = usual.across_engines(case) if engines else usual.across_models(case, models)
    added = {name: changes for name, each in cases.items() if (changes := changes_to(case, each))}
    if not added:
        raise InspectorError("This server runs no other model.")
    had = rules.get("variants") or {}
    listed = [{"name": name, **changes} for name, changes in added.items()]
    rules["variants"] = had + listed if isinstance(had, list) else {**dict(had), **added}
    visit.set(pasted_suite_rules=files.to_yaml(rules))
    st.rerun()


def typed_suite(visit: Visit) -> Suite:
    """Raises InspectorError if what is typed is no suite yet."""
    if name := visit.draft.get("suite_upload"):
        if (table := RowStore().body(digest(visit.owner, "upload"))) is None:
            raise InspectorError(f"{name} is not stored any more. Upload it again.")
    else:  # as bytes, a table is never taken for a file's name
        table = visit.draft.get("pasted_suite_inputs", "").encode(errors="replace")
    return build_suite(visit.case(), _rules(visit) | {"inputs": table}, None)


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
    visit.start(jobs.RunPlans(plans, SHARED_WIDTH if policy.shared else WIDTH), key)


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
    RowStore().put(digest(visit.owner, "last run"), body=data)
    visit.remember(suite_run=digest(data.decode()), suite_typed=_typed(visit), suite_fix=None)
    if trial := visit.ticket(FIX_JOB):
        visit.queue.stop(trial)


def is_as_run(visit: Visit) -> bool:
    return _typed(visit) == visit.draft.get("suite_typed")


def _typed(visit: Visit) -> str | None:
    """A digest of all that the user may edit, without reading the table."""
    names = ("pasted_suite_inputs", "pasted_suite_rules", "suite_upload", "suite_upload_digest")
    try:
        return digest(visit.case(), [visit.draft.get(name) or "" for name in names])
    except InspectorError:
        return None


def last_run(visit: Visit) -> Suite | None:
    def read() -> Suite | None:
        data = RowStore().body(digest(visit.owner, "last run"))
        return suite_from_data(json.loads(data), None) if data else None

    version = visit.draft.get("suite_run")
    return memo("suite-run", version, read) if version else None
