"""The dashboard's navigation. Start it with `logit-inspector`, or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from inspector.dashboard.access import Gate
from inspector.dashboard.services import services
from inspector.dashboard.ui import browser, dialogs, parts
from inspector.dashboard.ui.editor import editor
from inspector.dashboard.ui.run_list import job_lines
from inspector.dashboard.ui.visit import Visit, current


def main() -> None:
    st.set_page_config("Logit Inspector", "🔍", "wide", 350)
    browser.set_up_page()
    pages = [
        st.Page("pages/inspect_run.py", title="Inspect", default=True),
        st.Page("pages/compare.py", title="Compare"),
        st.Page("pages/engines.py", title="Engines"),
        st.Page("pages/suite.py", title="Suite"),
        st.Page("pages/learn.py", title="Learn"),
    ]
    page = st.navigation(pages, position="top")
    visit = current()
    visit.watched.clear()
    with st.container(key="script-tab"):
        browser.follow_tab()
    dialogs.draw_open_dialog()
    if page.title != "Learn":
        with st.sidebar:
            if page.title == "Suite":  # there it holds a template, which the whole page depends on
                editor(runs=False)
            else:
                st.fragment(editor)(runs=True)
    top = st.container()
    with parts.refusals():
        page.run()
    with top:
        news(visit)
    if not visit.draft["endpoint"]:
        services.warm_up((visit.draft["model"],))


def news(visit: Visit) -> None:
    """What the last action has to say, and the jobs that the page does not show."""
    for text, level in visit.messages:
        parts.notice(text, level)
    visit.messages.clear()
    active = visit.queue.active(visit.owner)
    job_lines([ticket for ticket in active if ticket.id not in visit.watched], "top")


app = st.App(main, middleware=[Middleware(Gate, policy=services.policy)])
