"""The dialogs. One stays open when the page behind it reruns, as it does when a job ends."""

import streamlit as st

from inspector.dashboard.ui.importing import import_case
from inspector.dashboard.ui.run_list import run_list
from inspector.dashboard.ui.visit import current


def open_dialog(name: str) -> None:
    current().dialog = name
    st.rerun()


def _dismissed() -> None:
    current().dialog = None


def draw_open_dialog() -> None:
    match current().dialog:
        case "import":
            st.dialog("Import", width="medium", on_dismiss=_dismissed)(import_case)()
        case "runs":
            st.dialog("Your runs", width="large", on_dismiss=_dismissed)(run_list)()
