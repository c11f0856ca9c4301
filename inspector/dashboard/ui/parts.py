"""Small pieces of a page. Users' and models' text goes through these, never through Markdown."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st
from cachetools import LRUCache

from inspector.api.jobs import Job
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.text import counted
from inspector.dashboard.tickets import Ticket
from inspector.dashboard.ui.visit import current
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.charts import CONFIG, Spec, figure
from inspector.views.pieces import piece, streaming_strip
from inspector.views.tokens import inert

QUICK_SECONDS = 0.6  # a job that ends this soon is shown at once, with no progress before it
POLL_SECONDS = 0.5
STREAMED_TOKENS = 120
HELD_ANSWERS = 32
ENDINGS = {
    "done": "Finished",
    "failed": "Failed",
    "stopped": "Stopped",
    "cut": "Cut short: the server was restarted before this ended",
}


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


def finished(ticket: Ticket[Any] | None) -> bool:
    """Whether a job is done. If not, this shows its progress, or why it has no result."""
    if ticket is None:
        return False
    if not ticket.ended.wait(QUICK_SECONDS):
        visit = current()
        visit.watched.add(ticket.id)
        # Thirty pages that each ask twice a second would slow the runs they wait for.
        st.fragment(_progress, run_every=1 if visit.policy.shared else POLL_SECONDS)(ticket)
        return False
    if ticket.state == "failed":
        notice(ticket.error, "harmful")
    elif ticket.state != "done":
        notice(f"{status_of(ticket)}.")
    return ticket.state == "done"


def result_of[T](ticket: Ticket[T] | None) -> T | None:
    return ticket.result if ticket and finished(ticket) else None


def status_of(ticket: Ticket[Any]) -> str:
    if ticket.ended.is_set():
        return ENDINGS[ticket.state]
    if place := current().queue.place(ticket):
        return f"Waiting: you are number {place} in the queue…"
    return f"{ticket.stage}… {counted(len(ticket.tokens), 'token') if ticket.tokens else ''}"


def answer_to[T](key: str, job: Job[T]) -> T | None:
    """The result of a job that needs no button. One that failed is tried again the next time."""
    visit = current()
    asked = st.session_state.setdefault("answers", LRUCache(HELD_ANSWERS))
    if (ticket := asked.get(key)) is None:
        ticket = asked[key] = visit.queue.submit(visit.owner, job)
    result = result_of(ticket)
    if ticket.state in ("failed", "stopped"):
        del asked[key]
    return result


def forget_answers() -> None:
    st.session_state.pop("answers", None)


def uploader(label: str, name: str, take: Callable[[str, bytes], None]) -> None:
    """`take` gets each file's name and bytes once, before the script runs. It may refuse them."""
    count, refusal = st.session_state.get(name, (0, ""))
    key = f"{name}-{count}"

    def arrived() -> None:
        if upload := st.session_state[key]:
            st.session_state[name] = (count + 1, "")  # a new key empties the box
            try:
                with files.naming(upload.name):
                    take(upload.name, upload.getvalue())
            except InspectorError as error:
                st.session_state[name] = (count + 1, str(error))

    st.file_uploader(label, key=key, on_change=arrived)
    if refusal:
        notice(refusal, "harmful")
        st.session_state[name] = (count, "")


def _progress(ticket: Ticket[Any]) -> None:
    visit = current()
    if ticket.ended.is_set():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(f'<div class="li-busy">{piece("faint", status_of(ticket))}</div>')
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
