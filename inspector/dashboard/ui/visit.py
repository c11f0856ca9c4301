"""One browser tab's hold on the server: its owner, what it typed, and the run that it looks at."""

import dataclasses
import secrets
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import streamlit as st

from inspector.api.jobs import Job
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.home import DASHBOARD, SAMPLES
from inspector.dashboard.access import owner_of
from inspector.dashboard.job_queue import Ticket
from inspector.dashboard.services import services
from inspector.dashboard.ui import form
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.rulings import with_ruling
from inspector.readers.case_file import load_case, sample_files
from inspector.records import trace_file
from inspector.records.case import Case
from inspector.records.settings import Ruling

T = TypeVar("T")
FIRST_RUN = "decimal-in-integer"
INSPECT = DASHBOARD / "pages" / "inspect_run.py"


@cache
def recorded_run(name: str) -> Diagnosed:
    return Diagnosed.of(trace_file.load(SAMPLES / "recorded" / f"{name}.json"))


class Visit:
    def __init__(self) -> None:
        self.policy, self.store, self.queue = services.policy, services.store, services.queue
        self.owner = owner_of(self.policy, st.context.cookies)
        first = form.fields_of(self._runnable(load_case(sample_files()[FIRST_RUN])))
        # Everything typed or chosen, on any page. It is saved as it changes, for the next reload.
        self.draft: dict[str, Any] = (
            first | {"run": FIRST_RUN} | (self.store.draft(self.owner) or {})
        )
        self._versions: dict[str, int] = {}

    def remember(self, **values: Any) -> None:
        draft = self.draft
        if changed := {k: v for k, v in values.items() if k not in draft or draft[k] != v}:
            self.draft |= changed
            self.store.update_draft(self.owner, changed)

    def set(self, **values: Any) -> None:
        """Like `remember`, and the widgets that show these take the new values too."""
        for name in values:
            self._versions[name] = self._versions.get(name, 0) + 1
        self.draft |= values
        self.store.update_draft(self.owner, values)

    def widget(
        self, widget: Callable[..., Any], name: str, label: str, default: Any = "", **options: Any
    ) -> Any:
        """A widget whose value outlives the page and the tab."""
        key = f"{name}-{self._versions.get(name, 0)}"
        value = self.draft.get(name, default)
        if (choices := options.get("options")) is not None:
            options["index"] = list(choices).index(value) if value in choices else 0
        else:
            options["value"] = value
        value = widget(label, key=key, **options)
        self.remember(**{name: value})
        return value

    def case(self) -> Case:
        """What the editor holds. Raises InspectorError if that is no case yet."""
        if self.draft["kind"] == "schema":
            self.policy.check_count("constraint_characters", len(self.draft["schema"]) // 4)
        return form.case_of(self.draft)

    def holds(self, case: Case) -> bool:
        """Whether the editor has this case, but for what a run pins."""
        pinned = {"engine": "auto", "seed": None, "device": "auto"}
        try:
            given = self._runnable(case.unlabelled())
            return self.case().replace(**pinned) == given.replace(**pinned)
        except InspectorError:
            return False

    def edit(self, case: Case) -> None:
        self.set(**form.fields_of(self._runnable(case)))

    def add_ruling(self, ruling: Ruling) -> None:
        """To the case in the editor, whatever else that holds just now."""
        kept = [files.build(Ruling, each) for each in self.draft["rulings"]]
        self.set(rulings=[dataclasses.asdict(each) for each in with_ruling(kept, ruling)])

    def _runnable(self, case: Case) -> Case:
        """In a room, a case made elsewhere runs on the host's model."""
        if not self.policy.shared:
            return case
        model = case.model if case.model in self.policy.models else self.policy.models[0]
        return dataclasses.replace(case, model=model, device="auto", precision="float32")

    def start(self, job: Job[T], key: str | None = None) -> Ticket[T]:
        return self.queue.submit(self.owner, job, key)

    def ticket(self, key: str) -> Ticket[Any] | None:
        return self.queue.find(self.owner, key)

    def trace(self, run_id: str) -> Diagnosed | None:
        return recorded_run(run_id) if run_id in sample_files() else self.store.get(run_id)

    def keep(self, trace: Diagnosed, *, renamed: bool = False) -> str:
        """Store a trace as a run. One from outside is `renamed`, since its id may be taken."""
        if renamed:
            trace = dataclasses.replace(trace, id=secrets.token_hex(8))
        if self.store.get(trace.id) is None:
            self.queue.check_room(self.owner)
            self.store.add(self.owner, trace)
        return trace.id

    def open(self, run_id: str, step: int | None = None) -> None:
        """Go to Inspect, on that run. Does not return."""
        self.remember(run=run_id)
        query = {"run": run_id}
        if step is not None:
            query["step"] = str(step)
        st.switch_page(INSPECT, query_params=query)


def memo(name: str, version: object, make: Callable[[], T]) -> T:
    """Made once for each version, and kept for this tab until the next, so a click is quick."""
    held = st.session_state.get(name)
    if held is None or not (held[0] is version or held[0] == version):
        held = st.session_state[name] = (version, make())
    return held[1]


def current() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    return st.session_state["visit"]
