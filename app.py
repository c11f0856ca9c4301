"""The dashboard's navigation. Start it with `logit-inspector`, or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from inspector.dashboard.access import Gate
from inspector.dashboard.services import services
from inspector.dashboard.ui import browser, dialogs, editor, parts, visit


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
    with parts.refusals():
        with st.container():
            dialogs.import_result()
        if page.title != "Learn":
            with st.sidebar:
                editor.editor(runs=page.title != "Suite")  # there it holds a template
        page.run()
        services.warm_up((visit.current().draft["model"],))


app = st.App(main, middleware=[Middleware(Gate, policy=services.policy)])
