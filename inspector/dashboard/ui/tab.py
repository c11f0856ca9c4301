"""One browser tab's draft: shown in widgets, saved as it changes, and found again after a reload.

What a user types reaches the draft in a callback, before the script runs. A script that ends early
loses the state of every widget that it has not drawn yet, and so would lose the input with it.
"""

import secrets
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from inspector.dashboard.draft import Draft
from inspector.dashboard.services import services
from inspector.dashboard.tab_store import Saved
from inspector.dashboard.ui import form
from inspector.suite.plan import digest

TAB_COOKIE = "logit_inspector_tab"  # tab.js sets it for a moment, as the page is left
OTHER_WORK = {
    "pasted_output": "",
    "pasted_suite_inputs": "",
    "pasted_suite_rules": "",
    "suite_table": None,  # an upload: its name, and its key in the row store
}


class Tab:
    def __init__(self, owner: str, first_fields: dict[str, Any], first_run: str) -> None:
        self.owner, self.id = owner, secrets.token_hex(8)
        self.resumed: str | None = None  # the id that it had before this load
        self._first_work = first_fields | OTHER_WORK
        self._first_run = first_run
        self._versions: dict[str, int] = {}
        left = services.tabs.get(owner, st.context.cookies.get(TAB_COOKIE, ""))
        self._start_from(left or services.tabs.latest(owner))
        self._save(set(self.draft))

    def resume(self, earlier: str) -> bool:
        """Take over the draft that the browser says is this tab's. True if it is another."""
        self.resumed = earlier
        saved = services.tabs.get(self.owner, earlier)
        services.tabs.pass_on(self.owner, earlier)
        if saved is None or saved == self._started_from:
            return False
        shown = set(self.draft)
        self._start_from(saved)
        self._redraw(shown | set(self.draft))
        return True

    def remember(self, **values: Any) -> None:
        """Where the user is, which Undo leaves alone."""
        self._save(self.draft.remember(values))

    def change(self, change: str, **values: Any) -> None:
        """Write over the user's work, as one step that Undo takes back."""
        self._redraw(self.draft.change(change, values))

    def undo(self) -> None:
        self._redraw(self.draft.undo())

    def redo(self) -> None:
        self._redraw(self.draft.redo())

    def widget(
        self, widget: Callable[..., Any], name: str, label: str, default: Any = "", **options: Any
    ) -> Any:
        """A widget that shows one value of the draft."""
        key = f"{name}-{self._versions.get(name, 0)}"
        value = self.draft.get(name, default)
        choices = list(options.get("options", ()))
        if widget is st.multiselect:
            options["default"] = [each for each in value if each in choices]
        elif choices:
            options["index"] = choices.index(value) if value in choices else 0
        else:
            options["value"] = value
        also = options.pop("on_change", None)

        def typed() -> None:
            self._save(self.draft.type_in(name, label, st.session_state[key]))
            if also:
                also()

        value = widget(label, key=key, on_change=typed, **options)
        if choices and widget is not st.multiselect:  # it differs if an option is gone
            self.remember(**{name: value})
        return value

    def _start_from(self, saved: Saved | None) -> None:
        self._started_from = saved
        values = self._first_work | {"run": self._first_run}
        if saved:
            values |= saved.values if saved.history else _from_one_draft(self.owner, saved.values)
        self.draft = Draft(values, self._first_work.keys())
        if saved and saved.history:
            self.draft.take_history(saved.history)

    def _redraw(self, changed: set[str]) -> None:
        """A widget with a new key takes the draft's value."""
        for name in changed:
            self._versions[name] = self._versions.get(name, 0) + 1
        self._save(changed)

    def _save(self, changed: set[str]) -> None:
        if changed:
            services.tabs.save(self.owner, self.id, Saved(dict(self.draft), self.draft.history()))


def _from_one_draft(owner: str, old: Mapping[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 kept one draft, one upload and one suite for all of an owner's tabs."""
    values = {**old, **{key: form.number_text(old[key]) for key in form.NUMBERS if key in old}}
    if name := values.pop("suite_upload", None):
        values["suite_table"] = {"name": name, "key": digest(owner, "upload")}
    if values.pop("suite_run", None):
        values["suite"] = {"key": digest(owner, "last run"), "typed": []}
    return values
