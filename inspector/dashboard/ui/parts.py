"""Small pieces of a page. Users' and models' text goes through these, never through Markdown."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st

from inspector.api.jobs import Job
from inspector.core.errors import InspectorError
from inspector.dashboard.job_queue import Ticket
from inspector.dashboard.ui.visit import current
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.charts import CONFIG, Spec, figure
from inspector.views.pieces import piece, streaming_strip
from inspector.views.tokens import inert

T = TypeVar("T")
QUICK_SECONDS = 0.6  # a job that ends this soon is shown at once, with no progress before it
POLL_SECONDS = 0.5
STREAMED_TOKENS = 120


def show(name: str, *arguments: Any) -> None:
    """One macro of views/templates/pieces.html."""
    if (html := piece(name, *arguments)).strip():
        st.html(html)


def notice(text: str, level: str = "") -> None:
    show("notice", text, level)


def literal(text: str) -> str:
    """For a button's label, which Streamlit reads as Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", "\\\\\\1\u200b", " ".join(inert(text).split()))


def chart(spec: Spec, key: str, **options: Any) -> Any:
    return st.plotly_chart(figure(spec), key=key, config=CONFIG, **options)


@contextmanager
def refusals() -> Iterator[None]:
    """Bad input shows its message here, and the rest of the page goes on."""
    try:
        yield
    except InspectorError as error:
        notice(str(error), "harmful")


def result_of(ticket: Ticket[T] | None) -> T | None:
    """What a job gave. Until then None, and in its place the progress, or why it has none."""
    if ticket is None:
        return None
    if not ticket.ended.wait(QUICK_SECONDS):
        # Thirty pages that each ask twice a second would slow the runs they wait for.
        st.fragment(_progress, run_every=1 if current().policy.shared else POLL_SECONDS)(ticket)
    elif ticket.state == "done":
        return ticket.result
    elif ticket.state == "failed":
        notice(ticket.result, "harmful")
    else:
        notice("Stopped.")
    return None


def answer_to(key: str, job: Job[T]) -> T | None:
    """The result of a job that needs no button. One that failed is tried again the next time."""
    visit = current()
    ticket = visit.ticket(key) or visit.start(job, key)
    result = result_of(ticket)
    if ticket.state in ("failed", "stopped"):
        ticket.key = ""
    return result


def _progress(ticket: Ticket[Any]) -> None:
    visit = current()
    if ticket.ended.is_set():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        place = visit.queue.place(ticket)
        text = f"Waiting: you are number {place} in the queue" if place else ticket.stage
        written = f" {len(ticket.tokens)} tokens" if ticket.tokens else ""
        st.html(f'<div class="li-busy">{piece("faint", f"{text}…{written}")}</div>')
        if ticket.owner == visit.owner and st.button("Stop", key=f"stop-{ticket.id}"):
            visit.queue.stop(ticket)
    if ticket.fraction is not None:
        st.progress(ticket.fraction)
    if ticket.tokens:
        st.html(streaming_strip(ticket.tokens[-STREAMED_TOKENS:]))
    if ticket.ended.wait(0.8 * POLL_SECONDS):  # the result need not wait for the next poll
        st.rerun()


def run_card(trace: Diagnosed, title: str, key: str, marked: int | None = None) -> None:
    """A run in brief, one click from Inspect."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("run", trace, title, marked)
        opening = st.button("Open", key=f"open-{key}", help="Inspect this run")
    if opening:
        with refusals():
            current().open(current().keep(trace))
