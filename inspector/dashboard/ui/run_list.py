"""An owner's runs: those that are stored, and the jobs that are still at work."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from inspector.core.text import counted, one_line
from inspector.dashboard.run_store import Listed, short_id
from inspector.dashboard.tickets import Ticket
from inspector.dashboard.ui.parts import notice, refusals, show, status_of
from inspector.dashboard.ui.visit import Visit, current
from inspector.diagnosis.verdict import MARKS
from inspector.views.tables import frame
from inspector.views.tokens import inert

POLL_SECONDS = 2


def described(run: Listed) -> dict[str, str]:
    summary = run.summary
    return {
        "": MARKS[run.level],
        "Run": short_id(run.id),
        "When": _local_time(summary.kept),
        "Output": inert(summary.output),
        "Model": summary.model,
        "Engine": summary.engine,
        "From": summary.origin,
        "Prompt": inert(run.title),
    }


def _local_time(moment: str) -> str:
    zone: tzinfo = UTC
    with suppress(ZoneInfoNotFoundError, ValueError):
        zone = ZoneInfo(st.context.timezone or "UTC")
    with suppress(ValueError):
        return datetime.fromisoformat(moment).astimezone(zone).strftime("%d %b %H:%M:%S")
    return moment


def run_list() -> None:
    visit = current()
    with st.container():
        job_lines([*visit.queue.active(visit.owner), *visit.queue.cut_short(visit.owner)], "list")
    with refusals():
        runs = visit.store.runs(visit.owner)
        chosen = _chosen(runs)
        with st.container(horizontal=True, vertical_alignment="center"):
            if runs and st.button("Open", type="primary", disabled=len(chosen) != 1):
                visit.open(chosen[0])
            if runs and st.button(f"Delete {len(chosen) or ''}", disabled=not chosen):
                st.session_state.setdefault("deleted", []).append(
                    visit.store.delete(visit.owner, chosen)
                )
                st.rerun()
            _undo_deleting(visit)


def _chosen(runs: list[Listed]) -> list[str]:
    if not runs:
        notice("No runs yet. Each run that you make is kept here.")
        return []
    # A selection is by row, so another list must start with none.
    key = f"runs-{hash(tuple(run.id for run in runs))}"
    table = st.dataframe(frame(map(described, runs)), hide_index=True, on_select="rerun", key=key)
    return [runs[row].id for row in table.selection.rows]


def _undo_deleting(visit: Visit) -> None:
    if deleted := st.session_state.get("deleted"):
        label = f"Bring back {counted(len(deleted[-1]), 'deleted run')}"
        if st.button(label, icon=":material/undo:", help="Until this page is closed or reloaded"):
            visit.store.restore(deleted[-1])
            deleted.pop()
            st.rerun()


def job_lines(tickets: list[Ticket[Any]], place: str) -> None:
    if tickets:
        at_work = not all(ticket.ended.is_set() for ticket in tickets)
        st.fragment(_job_lines, run_every=POLL_SECONDS if at_work else None)(tickets, place)


def _job_lines(tickets: list[Ticket[Any]], place: str) -> None:
    visit = current()
    for ticket in tickets:
        key = f"{place}-{ticket.id}"
        with st.container(horizontal=True, vertical_alignment="center", key=f"job-{key}"):
            prompt = f" of “{one_line(ticket.case.prompt, 50)}”" if ticket.case else ""
            show("faint", f"{ticket.title}{prompt} · {status_of(ticket)}")
            if ticket.makes_a_run and st.button("Open", key=f"open-{key}", type="tertiary"):
                visit.open(ticket.id)
            if not ticket.ended.is_set():
                st.button("Stop", key=f"stop-{key}", on_click=visit.queue.stop, args=(ticket,))
            elif ticket.state == "cut" and st.button("Forget", key=f"forget-{key}"):
                visit.queue.forget(ticket)
                st.rerun()
