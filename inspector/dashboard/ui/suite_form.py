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
from inspector.core.splicing import spliced
from inspector.core.text import counted, one_line
from inspector.dashboard.policy import Policy
from inspector.dashboard.ui.belonging import name_case, stale_mark
from inspector.dashboard.ui.parts import literal, notice, refusals, show, uploader
from inspector.dashboard.ui.visit import Visit, memo
from inspector.diagnosis import variants as usual
from inspector.readers.table import Inputs, read_inputs
from inspector.records.case import Case
from inspector.suite.gate import check_rules, notes_before_running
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
from inspector.suite.template import filled_texts, placeholders

JOB = "suite"
FIX_JOB = "suite-fix"
PREVIEWED_ROWS = 3
PREVIEWED_COLUMNS = 12
PASTED_CHARACTERS = 20_000  # a longer table is held as a file: the draft is saved at each keystroke
TABLE_HINT = "note,expected.weight_kg\nThe parcel weighs 2.75 kg.,2.75\nA box of 12 kg.,12"
VARIANTS_HINT = "variants:\n  xgrammar: {engine: xgrammar}"
RULES_HINT = (
    VARIANTS_HINT
    + """
accept:
  - {path: $.city, kind: cut-short}
thresholds: {max_harmful: 0.02, min_accuracy: 0.9}
locale: de_DE  # if the table leaves 2,750 or 01/02/2024 open"""
)


def inputs_form(visit: Visit) -> None:
    table, rules = st.tabs(["Inputs", "Variants and rules"])
    with table:
        left, right = st.columns([3, 2])
        with left:
            _table(visit)
        with right:
            label = "Or upload CSV, TSV, Excel, JSON Lines or a suite file"
            uploader(label, "suite-upload", lambda name, data: _take_file(visit, name, data))
        _preview(visit)
    with rules:
        label = "Variants, accepted findings and thresholds (YAML)"
        visit.widget(st.text_area, "pasted_suite_rules", label, height=150, placeholder=RULES_HINT)
        with st.container(horizontal=True):
            engines = st.button("Compare the engines")
            models = st.button("Compare the models", help="One that is not here is downloaded")
        if engines or models:
            with refusals():
                _add_variants(visit, engines)


def _table(visit: Visit) -> None:
    if table := visit.draft["suite_table"]:
        st.caption("The inputs are in this file")
        # With the file in its key, a late click cannot remove the file that came after.
        key, hint = f"remove-{table['key']}", "Remove it, and paste a table"
        if st.button(literal(table["name"]), key=key, icon=":material/close:", help=hint):
            visit.change(f"removing {table['name']}", suite_table=None)
            st.rerun()
    else:
        label = "Paste a table, with a header row"
        visit.widget(st.text_area, "pasted_suite_inputs", label, height=130, placeholder=TABLE_HINT)


def _take_file(visit: Visit, name: str, data: bytes) -> None:
    if name.lower().endswith((".yaml", ".yml")):
        fill_in(visit, suite_from_data(parse_suite(files.decode(data)), None), name)
    else:
        visit.change(f"the upload of {name}", suite_table=_held(visit, name, data))


def _held(visit: Visit, name: str, data: bytes) -> dict[str, str]:
    """Kept by its content, so that no other tab's upload, and no later one, takes its place."""
    key = digest(visit.owner, "upload", hashlib.sha256(data).hexdigest())
    RowStore().put(key, body=data)
    return {"name": name, "key": key}


def _table_bytes(visit: Visit) -> bytes:
    """As bytes, a table is never taken for a file's name."""
    if not (table := visit.draft["suite_table"]):
        return visit.draft["pasted_suite_inputs"].encode(errors="replace")
    if (data := RowStore().body(table["key"])) is None:
        raise InspectorError(f"{table['name']} is not stored any more. Upload it again.")
    return data


def _preview(visit: Visit) -> None:
    """How the table is read, before anything runs."""
    draft = visit.draft
    if not (draft["suite_table"] or draft["pasted_suite_inputs"].strip()):
        return
    texts = (draft[key] for key in ("system", "history", "prompt", "prefill"))
    needed = placeholders(Case(prompt="\n".join(texts)))
    version = (_typed(visit), needed, draft["kind"], draft.get(draft["kind"]))
    inputs, notes = memo("suite-preview", version, lambda: _read(visit, needed))
    if inputs:
        columns = inputs.columns[:PREVIEWED_COLUMNS]
        size = f"{counted(len(inputs.rows), 'row')} and {counted(len(inputs.columns), 'column')}"
        show("faint", f"{size}. It starts:")
        rows = [
            [number, *(one_line(row.cells[column], 80) for column in columns)]
            for number, row in enumerate(inputs.rows[:PREVIEWED_ROWS], 1)
        ]
        show("table", ["Row", *columns], rows)
    for note in notes:
        notice(note)


def _read(visit: Visit, needed: list[str]) -> tuple[Inputs | None, list[str]]:
    """As much as can be read, and what to say of it. The template may not be ready yet."""
    inputs = None
    try:
        inputs = read_inputs(_table_bytes(visit), needed)
        suite = typed_suite(visit)
        return suite.inputs, notes_before_running(suite)
    except InspectorError as error:
        return inputs, [str(error)]


def fill_in(visit: Visit, suite: Suite, name: str) -> None:
    rules = suite.rules()
    work: dict[str, Any] = {"pasted_suite_rules": files.to_yaml(rules) if rules else ""}
    if len(suite.inputs.text) > PASTED_CHARACTERS:
        work["suite_table"] = _held(visit, name, suite.inputs.text.encode())
    else:
        work |= {"suite_table": None, "pasted_suite_inputs": suite.inputs.text}
    visit.bring_in(suite.case, f"loading {name}", **work)


def load_sample(visit: Visit) -> None:
    sample = load_suite(SAMPLE)
    fill_in(visit, dataclasses.replace(sample, case=visit.policy.fitted(sample.case)), "the sample")


def _rules(visit: Visit) -> dict[str, Any]:
    with files.naming("Variants and rules"):
        rules = files.parse_data(visit.draft["pasted_suite_rules"]) or {}
        if not isinstance(rules, dict) or rules.keys() - set(RULE_KEYS):
            raise InspectorError(f"The keys here are {', '.join(RULE_KEYS)}.")
    return rules


def _add_variants(visit: Visit, engines: bool) -> None:
    case, rules = visit.case(), _rules(visit)
    had = rules.get("variants") or {}
    if not isinstance(had, list | dict):
        raise InspectorError(f"Mend `variants` first. It names each variant:\n{VARIANTS_HINT}")
    models = visit.policy.models_for(case)
    cases = usual.across_engines(case) if engines else usual.across_models(case, models)
    added = {name: changes for name, each in cases.items() if (changes := changes_to(case, each))}
    if not added:
        raise InspectorError("This server runs no other model.")
    if isinstance(had, list):
        names = [each.get("name") for each in had if isinstance(each, dict)]
        variants: Any = had + [{"name": name, **added[name]} for name in added if name not in names]
    else:
        variants = had | {name: added[name] for name in added if name not in had}
    text = visit.draft["pasted_suite_rules"]
    whole = files.to_yaml(rules | {"variants": variants})
    if rules:
        text = spliced(text, rules | {"variants": variants}) or whole
    else:  # it holds comments at most
        text = f"{text.rstrip()}\n{whole}".lstrip()
    visit.change("adding variants", pasted_suite_rules=text)
    st.rerun()


def typed_suite(visit: Visit) -> Suite:
    """Raises InspectorError if what is typed is no suite yet."""
    return build_suite(visit.case(), _rules(visit) | {"inputs": _table_bytes(visit)}, None)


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
    visit.remember(suite={"key": key, "typed": _typed(visit)}, suite_fix=None)
    if trial := visit.ticket(FIX_JOB):
        visit.queue.stop(trial)


def run_changed(visit: Visit) -> None:
    """After a change to the editor, which must be drawn anew even if the suite is refused."""
    try:
        run_typed(visit)
    except InspectorError as error:
        visit.say(str(error), "harmful")
    st.rerun()


def mark_if_edited(visit: Visit, suite: Suite) -> None:
    def restore() -> None:
        fill_in(visit, suite, "the last suite")
        visit.remember(suite=visit.draft["suite"] | {"typed": _typed(visit)})

    name_case(suite.case, "Template")
    is_as_run = _typed(visit) == visit.draft["suite"]["typed"]
    unless = visit.fingerprints(suite.case) if is_as_run else ()
    text = "You have edited the suite since. What follows is of its last run."
    stale_mark("suite", unless, text, "Put that suite back", restore)


def _typed(visit: Visit) -> str:
    """A digest of the inputs and rules, without reading the table."""
    draft = visit.draft
    return digest(draft["suite_table"] or draft["pasted_suite_inputs"], draft["pasted_suite_rules"])


def last_run(visit: Visit) -> Suite | None:
    def read() -> Suite | None:
        data = RowStore().body(last["key"])
        return suite_from_data(json.loads(data), None) if data else None

    last = visit.draft.get("suite", {})
    return memo("suite-run", last["key"], read) if last else None
