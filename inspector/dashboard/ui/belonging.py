"""The case that a result belongs to, and the mark that it gets once the editor holds another.

The editor reruns alone as the user types. So each result always carries its mark, and the editor
writes a style rule that hides the marks of results whose case it holds.
"""

from collections.abc import Callable, Collection
from typing import Any

import streamlit as st

from inspector.core import files
from inspector.core.text import counted, one_line, shortened
from inspector.dashboard.matching import cases_behind, fingerprint
from inspector.dashboard.tickets import Ticket
from inspector.dashboard.ui.connecting import offer
from inspector.dashboard.ui.parts import notice, show
from inspector.dashboard.ui.visit import Visit, current
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.readers.case_file import sample_files
from inspector.records.case import Case
from inspector.records.settings import CONSTRAINT_KEYS, Labels, keys_of

SHOWN_CHARACTERS = 6_000
LOCALLY = "locally-"  # before the fingerprint of a case with its server taken away
RESTORE = "Put this case in the editor"
EDITOR_CHANGED = "The editor holds another case. What follows is of the case above."


def name_case(case: Case, label: str = "Case") -> None:
    kind = next((key for key in CONSTRAINT_KEYS if getattr(case, key) is not None), "no constraint")
    data = {key: value for key, value in case.to_stored().items() if key not in keys_of(Labels)}
    if case.images:
        data["images"] = counted(len(case.images), "picture")
    line = f"{label}: “{one_line(case.prompt, 90)}” · {kind} · {case.short_model_name}"
    if case.endpoint:
        line += f" on {case.endpoint}"
    show("case_line", line, shortened(files.to_yaml(data), SHOWN_CHARACTERS))


def stale_mark(
    key: str, unless: Collection[str], text: str, button: str, restore: Callable[[], None]
) -> None:
    """It shows `unless` the editor's case has one of these fingerprints."""
    with st.container(horizontal=True, vertical_alignment="center", key=f"stale-{key}"):
        show("stale", text, " ".join(sorted(unless)))
        if st.button(button, key=f"restore-{key}", type="tertiary", icon=":material/edit:"):
            restore()
            st.rerun()


def hide_current_marks(visit: Visit) -> None:
    held = [visit.fingerprint()]
    if visit.draft["endpoint"]:
        held.append(LOCALLY + visit.fingerprint(endpoint=None))
    rule = ":is({})".format(", ".join(f'[data-cases~="{each}"]' for each in held))
    hidden = f':has(> [class*="st-key-stale-"] {rule}) {{ display: none; }}'
    # A style with no element beside it would outlive this fragment's next run.
    st.html(f'<i class="li-unseen"></i><style>{hidden}</style>')


def case_of_job(ticket: Ticket[Any] | None, key: str, always_local: bool = False) -> None:
    """A job that is `always_local` also belongs to its case while that is set to a server."""
    if ticket and ticket.case:
        fingerprints = current().fingerprints(ticket.case)
        if always_local:
            fingerprints |= {LOCALLY + each for each in fingerprints}
        _named_and_marked(ticket.case, key, fingerprints)


def case_of_run(trace: Diagnosed, key: str) -> None:
    visit = current()
    case = visit.asked(trace)
    fingerprints = visit.fingerprints(*cases_behind(trace, case))
    if row := visit.store.suite_row(trace.id):
        fingerprints.add(row.template)  # a row belongs to its template too
        expected = " ".join(row.expected) or "It has no expected value."
        with st.container(horizontal=True, vertical_alignment="center", key=f"row-{key}"):
            notice(f"Row {row.number} of a suite. {expected}")
            hint = "In place of the template, which Undo brings back"
            if st.button("Edit this row's case", key=f"edit-row-{key}", type="tertiary", help=hint):
                _restore(case)
                st.rerun()
    if visit.server and (trace.id in sample_files() or visit.policy.shared) and not case.endpoint:
        fingerprints |= {LOCALLY + fingerprint(each) for each in cases_behind(trace, case)}
        notice(
            f"This run was made locally, on {case.short_model_name}. Press Run to see what "
            f"{visit.server.address} answers."
        )
    elif (served := visit.policy.fitted(case)).model != case.model:
        made_on, runs_on = case.short_model_name, served.short_model_name
        notice(f"This run was made on {made_on}. Press Run to see what {runs_on} answers here.")
    _named_and_marked(case, key, fingerprints)
    if address := trace.case.endpoint_offered and trace.case.endpoint:
        introduction = "Fixes and what-ifs need the server that made this run"
        if offer(visit, address, introduction, key):
            st.rerun()


def _named_and_marked(case: Case, key: str, fingerprints: set[str]) -> None:
    name_case(case)
    stale_mark(key, fingerprints, EDITOR_CHANGED, RESTORE, lambda: _restore(case))


def _restore(case: Case) -> None:
    current().bring_in(case, "putting a result's case in the editor")
