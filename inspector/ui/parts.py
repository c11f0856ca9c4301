"""Small pieces of a page. Users' and models' text goes through these, never through Markdown."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from inspector.errors import InspectorError
from inspector.server.jobs import Job
from inspector.trace import Trace
from inspector.ui.visit import current
from inspector.views.charts import CONFIG, Spec, figure
from inspector.views.pieces import piece, streaming_strip
from inspector.views.tokens import inert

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


def result_of(job: Job | None) -> Any:
    """What a job gave. Until then None, and in its place the progress, or why it has none."""
    if job is None:
        return None
    if not job.ended.wait(QUICK_SECONDS):
        # Thirty pages that each ask twice a second would slow the runs they wait for.
        st.fragment(_progress, run_every=1 if current().policy.shared else POLL_SECONDS)(job)
    elif job.state == "done":
        return job.result
    elif job.state == "failed":
        notice(job.result, "harmful")
    else:
        notice("Stopped.")
    return None


def answer_to(key: str, name: str, *arguments: Any) -> Any:
    """The result of a job that needs no button. One that failed is tried again the next time."""
    visit = current()
    job = visit.job(key) or visit.start(name, *arguments, key=key)
    result = result_of(job)
    if job.state in ("failed", "stopped"):
        job.key = ""
    return result


def _progress(job: Job) -> None:
    visit = current()
    if job.ended.is_set():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        place = visit.queue.place(job)
        text = f"Waiting: you are number {place} in the queue" if place else job.stage
        written = f" {len(job.tokens)} tokens" if job.tokens else ""
        st.html(f'<div class="li-busy">{piece("faint", f"{text}…{written}")}</div>')
        if job.owner == visit.owner and st.button("Stop", key=f"stop-{job.id}"):
            visit.queue.stop(job)
    if job.fraction is not None:
        st.progress(job.fraction)
    if job.tokens:
        st.html(streaming_strip(job.tokens[-STREAMED_TOKENS:]))
    if job.ended.wait(0.8 * POLL_SECONDS):  # the result need not wait for the next poll
        st.rerun()


def run_card(trace: Trace, title: str, key: str, marked: int | None = None) -> None:
    """A run in brief, one click from Inspect."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show("run", trace, title, marked)
        opening = st.button("Open", key=f"open-{key}", help="Inspect this run")
    if opening:
        with refusals():
            current().open(current().keep(trace))
