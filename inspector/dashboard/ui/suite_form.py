"""The top of the Suite page: the inputs with their preview, and the variants and rules."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import streamlit as st

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.splicing import spliced
from inspector.core.text import counted, one_line
from inspector.dashboard.ui.connecting import offer
from inspector.dashboard.ui.parts import literal, notice, refusals, show, uploader
from inspector.dashboard.ui.places import place_menu, place_name
from inspector.dashboard.ui.suite_draft import (
    fill_in,
    held_table,
    table_bytes,
    typed_digest,
    typed_rules,
    typed_suite,
)
from inspector.dashboard.ui.visit import Visit, memo
from inspector.diagnosis import variants as usual
from inspector.readers.table import Inputs, read_inputs
from inspector.records.case import Case
from inspector.suite.gate import notes_before_running
from inspector.suite.suite import changes_to, parse_suite, suite_from_data
from inspector.suite.template import placeholders

PREVIEWED_ROWS = 3
PREVIEWED_COLUMNS = 12
TABLE_HINT = "note,expected.weight_kg\nThe parcel weighs 2.75 kg.,2.75\nA box of 12 kg.,12"
VARIANTS_HINT = "variants:\n  xgrammar: {engine: xgrammar}"
RULES_HINT = "\n".join(
    [
        VARIANTS_HINT,
        "accept:\n  - {path: $.city, kind: cut-short}",
        "thresholds: {max_harmful: 0.02, min_accuracy: 0.9}",
        "locale: de_DE  # if the table leaves 2,750 or 01/02/2024 open",
    ]
)


class _Reading(NamedTuple):
    """As much of the typed suite as can be read."""

    inputs: Inputs | None
    notes: list[str]
    addresses: Sequence[str] = ()  # of the variants' own servers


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
            is_local = not visit.draft["endpoint"]
            engines = is_local and st.button("Compare the engines")
            hint = "One that is not here is downloaded"
            models = is_local and st.button("Compare the models", help=hint)
            place = place_menu(visit, "Compare with")
        with refusals():
            if engines:
                _add_variants(visit, usual.across_engines(visit.case()))
            elif models:
                case = visit.case()
                _add_variants(visit, usual.across_models(case, visit.policy.models_for(case)))
            elif place:
                _add_variants(visit, {place_name(visit, place): visit.case(**place)})


def offer_servers(visit: Visit) -> None:
    """Those that the variants name, and the user has not chosen."""
    for index, address in enumerate(_reading(visit).addresses):
        if address not in visit.servers and offer(
            visit, address, "A variant names", f"suite-{index}"
        ):
            st.rerun()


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
        suite = suite_from_data(parse_suite(files.decode(data)), None)
        fill_in(visit, suite, name, **visit.staying(suite.case))
    else:
        visit.change(f"the upload of {name}", suite_table=held_table(visit, name, data))


def _preview(visit: Visit) -> None:
    """How the table is read, before anything runs."""
    inputs, notes, _ = _reading(visit)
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


def _reading(visit: Visit) -> _Reading:
    draft = visit.draft
    if not (draft["suite_table"] or draft["pasted_suite_inputs"].strip()):
        return _Reading(None, [])
    texts = (draft[key] for key in ("system", "history", "prompt", "prefill"))
    needed = placeholders(Case(prompt="\n".join(texts)))
    version = (
        typed_digest(visit),
        needed,
        draft["kind"],
        draft.get(draft["kind"]),
        draft["endpoint"],
    )
    return memo("suite-preview", version, lambda: _read(visit, needed))


def _read(visit: Visit, needed: list[str]) -> _Reading:
    try:
        suite = typed_suite(visit)
        named = {each.endpoint for each in suite.variants.values()} - {suite.case.endpoint}
        return _Reading(suite.inputs, notes_before_running(suite), sorted(filter(None, named)))
    except InspectorError as error:  # the template may not be ready yet, and the table be sound
        refusal = str(error)
    try:
        return _Reading(read_inputs(table_bytes(visit), needed), [refusal])
    except InspectorError as error:
        return _Reading(None, [str(error)])


def _add_variants(visit: Visit, cases: dict[str, Case]) -> None:
    case, rules = visit.case(), typed_rules(visit)
    had = rules.get("variants") or {}
    if not isinstance(had, list | dict):
        raise InspectorError(f"Mend `variants` first. It names each variant:\n{VARIANTS_HINT}")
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
