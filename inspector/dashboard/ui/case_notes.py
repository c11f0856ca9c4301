"""The lines under Run: what counts for the editor's case, though no open field shows it."""

from typing import Any

import streamlit as st

from inspector.core.text import one_line, quote
from inspector.dashboard.ui import form
from inspector.dashboard.ui.parts import show
from inspector.dashboard.ui.visit import Visit
from inspector.records.case import OFFERS, Case
from inspector.records.settings import CONSTRAINT_KEYS

SHOWN_RULINGS = 3
IN_SIGHT = ("prompt", "endpoint", *CONSTRAINT_KEYS)


def case_notes(visit: Visit) -> None:
    _folded_settings(visit)
    _requested_model(visit)
    _carried_along(visit)


def _folded_settings(visit: Visit) -> None:
    """What counts for a run, though its expander is shut."""
    usual = form.fields_of(visit.policy.fitted(Case(prompt="")))
    labels = {key: offer.label for key, offer in OFFERS.items() if key not in IN_SIGHT}
    labels |= {"history": "Earlier turns", "images": "Pictures", "extra_body": form.EXTRA_BODY}
    unread = form.unread_fields(visit.draft["endpoint"])
    changed = []
    for key, label in labels.items():
        value = visit.draft[key]
        if key in unread or value in (usual[key], ""):
            continue
        if isinstance(value, bool):
            value = "yes" if value else "no"
        is_long = key in ("system", "history", "images")
        changed.append(label if is_long else f"{label}: {one_line(value, 40)}")
    if changed:
        show("faint", " · ".join(changed))


def _requested_model(visit: Visit) -> None:
    named = visit.draft["requested_model"]
    key = "server_model" if visit.draft["endpoint"] else "model"
    if not named or named == visit.draft[key]:
        return
    show("faint", f"Your request names {named}; this runs on {visit.draft[key]}.")
    if visit.draft["endpoint"]:
        usable, hint = not (visit.server and visit.server.models), None
    else:
        usable = named in visit.policy.local_models or ("/" in named and not visit.policy.shared)
        hint = "It is downloaded on the next run"
    with st.container(horizontal=True):
        if usable and st.button("Use that model", help=hint):
            visit.change("the change of model", **{key: named}, requested_model=None)
            st.rerun()
        if st.button("Forget it"):
            visit.change("forgetting the model", requested_model=None)
            st.rerun()


def _carried_along(visit: Visit) -> None:
    """What the case holds that no field shows, and that counts for its verdict."""
    if rulings := visit.draft["rulings"]:
        _forgettable(visit, "rulings", f"You ruled {_rulings_in_brief(rulings)}.", rulings=[])
    if sentence := _about_the_paste(visit):
        _forgettable(visit, "dropped", sentence, dropped=[], request=None)


def _forgettable(visit: Visit, key: str, sentence: str, **emptied: Any) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("faint", sentence)
        if st.button("Forget", key=f"forget-{key}", type="tertiary"):
            visit.change("Forget", **emptied)
            st.rerun()


def _about_the_paste(visit: Visit) -> str:
    request = visit.draft["request"]
    if visit.sends_as_pasted:
        return f"Your request goes to {request['route']} as you pasted it, with your edits."
    if visit.draft["dropped"]:
        return "This case is not quite the request that you pasted, so it earns no tick."
    if request and visit.server:
        return f"This server has no {request['route']}, so the case goes as a chat request."
    return "The request that you pasted is kept, for a server." if request else ""


def _rulings_in_brief(rulings: list[dict[str, Any]]) -> str:
    latest = [
        f"{quote(each.get('wanted'), 20)} → {quote(each.get('got'), 20)} "
        f"{'right' if each.get('right') else 'wrong'}"
        for each in rulings[-SHOWN_RULINGS:]
    ]
    if earlier := len(rulings) - len(latest):
        latest.append(f"and {earlier} more")
    return ", ".join(latest)
