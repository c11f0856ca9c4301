"""A tab's hold on the server: the case in its editor, its jobs, and its owner's runs."""

import dataclasses
import secrets
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import streamlit as st

from inspector.api.jobs import Job
from inspector.core.errors import InspectorError
from inspector.core.home import DASHBOARD, SAMPLES
from inspector.dashboard.access import owner_of
from inspector.dashboard.matching import as_asked, fingerprint, is_later_state
from inspector.dashboard.run_store import SuiteRow
from inspector.dashboard.services import services
from inspector.dashboard.tickets import Ticket
from inspector.dashboard.ui import form
from inspector.dashboard.ui.tab import Tab
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.rulings import with_ruling
from inspector.readers.case_file import load_case, sample_files
from inspector.records import trace_file
from inspector.records.case import Case
from inspector.records.settings import Ruling
from inspector.suite.plan import digest

T = TypeVar("T")
FIRST_RUN = "decimal-in-integer"
INSPECT = DASHBOARD / "pages" / "inspect_run.py"
KEPT_KEYS = 100  # of the jobs whose results this tab can show


@cache
def recorded_run(name: str) -> Diagnosed:
    """Its name is its id, so that a branch leads back to it."""
    record = trace_file.load(SAMPLES / "recorded" / f"{name}.json")
    return Diagnosed.of(dataclasses.replace(record, id=name))


class Visit(Tab):
    def __init__(self) -> None:
        self.policy, self.store, self.queue = services.policy, services.store, services.queue
        first = self.policy.fitted(load_case(sample_files()[FIRST_RUN]))
        owner = owner_of(self.policy, st.context.cookies)
        super().__init__(owner, form.fields_of(first), FIRST_RUN)
        self.messages: list[tuple[str, str]] = []  # text and level, for the top of the next page
        self.dialog: str | None = None  # the open one, which a rerun must draw again
        self.watched: set[str] = set()  # the tickets whose progress the page shows
        self._last_started: tuple[Job[Any], str | None, Ticket[Any]] | None = None

    def say(self, text: str, level: str = "clean") -> None:
        self.messages.append((text, level))

    def case(self) -> Case:
        """What the editor holds. Raises InspectorError if that is no case yet."""
        if self.draft["kind"] == "schema":
            self.policy.check_count("schema_text_characters", len(self.draft["schema"]))
        return form.case_of(self.draft)

    def case_if_any(self) -> Case | None:
        try:
            return self.case()
        except InspectorError:
            return None

    def fingerprint(self) -> str:
        typed = self.case_if_any()
        return fingerprint(typed) if typed else ""

    def fingerprints(self, *cases: Case) -> set[str]:
        """Of these cases, as the editor would hold them."""
        return {fingerprint(self.policy.fitted(case)) for case in cases}

    def asked(self, trace: Diagnosed) -> Case:
        ticket = self.queue.get(trace.id)
        return as_asked(trace, ticket.case if ticket else None)

    def edit(self, case: Case, change: str, **other_work: Any) -> None:
        """Put another case in the editor."""
        typed, fitted = self.case_if_any(), self.policy.fitted(case)
        fields = form.differing(typed, fitted) if typed else form.fields_of(fitted)
        self.change(change, **fields, **other_work)

    def bring_in(self, case: Case, change: str, **other_work: Any) -> None:
        """Like `edit`, for a user's own case: what this server cannot run of it is said."""
        fitted = self.policy.fitted(case)
        if fitted.model != case.model:
            self.say(f"This server does not run {case.model}. It will run {fitted.model}.", "")
            case = dataclasses.replace(case, requested_model=case.requested_model or case.model)
        if fitted.precision != case.precision:
            self.say(f"This server runs in {fitted.precision}, not {case.precision}.", "")
        self.edit(case, change, **other_work)

    def add_ruling(self, ruling: Ruling, about: Case) -> bool:
        """To the editor's case, unless that is not a state of `about`."""
        typed = self.case_if_any()
        if typed is None or not is_later_state(about, typed):
            return False
        rulings = [dataclasses.asdict(each) for each in with_ruling(typed.rulings, ruling)]
        self.change("your ruling", rulings=rulings)
        return True

    def start(self, job: Job[T], key: str | None = None, case: Case | None = None) -> Ticket[T]:
        """It takes the place of this tab's job with `key`. `case` is the one to name with it."""
        self.draft.end_typing()
        if self._last_started and self._last_started[:2] == (job, key):
            ticket = self._last_started[2]
            if not ticket.ended.is_set():  # an impatient second press
                return ticket
        if key and (old := self.ticket(key)):
            self.queue.stop(old)
        ticket = self.queue.submit(self.owner, job, job.title, case)
        self._last_started = (job, key, ticket)
        if key:
            others = [pair for pair in self.draft.get("jobs", []) if pair[0] != key]
            self.remember(jobs=[*others, [key, ticket.id]][-KEPT_KEYS:])
        return ticket

    def ticket(self, key: str) -> Ticket[Any] | None:
        ticket_id = dict(self.draft.get("jobs", [])).get(key)
        return self.queue.get(ticket_id) if ticket_id else None

    def trace(self, run_id: str) -> Diagnosed | None:
        return recorded_run(run_id) if run_id in sample_files() else self.store.get(run_id)

    def keep(self, trace: Diagnosed, *, renamed: bool = False, row: SuiteRow | None = None) -> str:
        """Store a trace as this owner's run. One is `renamed` if another may have its id."""
        if not renamed and self.store.owns(self.owner, trace.id):
            return trace.id
        # Thirty learners open one lesson's run, and each may delete their own copy.
        run_id = secrets.token_hex(8) if renamed else digest(self.owner, trace.id, row)[:16]
        if self.store.get(run_id) is None:
            self.queue.check_room(self.owner)
            self.store.add(self.owner, dataclasses.replace(trace, id=run_id), row)
        return run_id

    def open(self, run_id: str, step: int | None = None) -> None:
        """Go to Inspect, on that run. Does not return."""
        self.remember(run=run_id)
        self.dialog = None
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
