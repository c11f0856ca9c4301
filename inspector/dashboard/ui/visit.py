"""A tab's hold on the server: the case in its editor, its jobs, and its owner's runs."""

import dataclasses
import secrets
from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from inspector.api.jobs import Job
from inspector.core.errors import InspectorError
from inspector.core.home import DASHBOARD, SAMPLES
from inspector.dashboard.access import owner_of
from inspector.dashboard.matching import as_asked, fingerprint, is_later_state
from inspector.dashboard.run_store import SuiteRow
from inspector.dashboard.servers import Chosen
from inspector.dashboard.services import services
from inspector.dashboard.tab_store import Saved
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

    def _start_from(self, saved: Saved | None) -> None:
        """Once after each start, a draft moves to the command's endpoint."""
        super()._start_from(saved)
        server = self.servers.get(self.policy.endpoint or "")
        if server and self.draft.get("started_by") != services.id:
            named = self.policy.models or [server.listed(self.draft["server_model"])]
            fields = self.fields_on(server, named[0] or next(iter(server.models), ""))
            self.draft.change(
                f"connecting to {server.address}", fields | {"started_by": services.id}
            )

    @property
    def servers(self) -> dict[str, Chosen]:
        """Those that may be contacted, by address."""
        if not self.policy.shared:
            return services.servers.chosen
        if (address := self.policy.endpoint) is None:
            return {}
        return {address: services.servers.chosen[address]._replace(models=list(self.policy.models))}

    @property
    def server(self) -> Chosen | None:
        """The editor's. None for a local case, and for an address that is only offered."""
        return self.servers.get(self.draft["endpoint"])

    @property
    def sends_as_pasted(self) -> bool:
        """A server that lacks a pasted request's route gets the case as a plain chat request."""
        request = self.draft["request"]
        return bool(request and self.server and request["route"] in self.server.routes)

    def fields_on(self, server: Chosen, model: str) -> dict[str, Any]:
        """The fields that put the editor's case on a model of this server."""
        requested = self.draft["requested_model"]
        return {
            "endpoint": server.address,
            "server_model": model,
            "requested_model": None if server.listed(requested) else requested,
        }

    def say(self, text: str, level: str = "clean") -> None:
        self.messages.append((text, level))

    def case(self, **fields: Any) -> Case:
        """What the editor holds, but for `fields`. Raises InspectorError if that is no case yet."""
        if self.draft["kind"] == "schema":
            self.policy.check_count("schema_text_characters", len(self.draft["schema"]))
        return form.case_of({**self.draft, **fields}).choosing(*self.servers)

    def case_if_any(self, **fields: Any) -> Case | None:
        try:
            return self.case(**fields)
        except InspectorError:
            return None

    def fingerprint(self, **fields: Any) -> str:
        typed = self.case_if_any(**fields)
        return fingerprint(typed) if typed else ""

    def fingerprints(self, *cases: Case) -> set[str]:
        """Of these cases, as the editor would hold them."""
        return {fingerprint(self.policy.fitted(case)) for case in cases}

    def asked(self, trace: Diagnosed) -> Case:
        ticket = self.queue.get(trace.id)
        return as_asked(trace, ticket.case if ticket else None)

    def edit(self, case: Case, change: str, **other_work: Any) -> None:
        """Put another case in the editor. If it runs in another place, that is said."""
        typed, fitted = self.case_if_any(), self.policy.fitted(case)
        fields = form.differing(typed, fitted) if typed else form.fields_of(fitted)
        before = self.draft["endpoint"]
        self.change(change, **(fields | other_work))
        if before != self.draft["endpoint"]:
            self.say(self._moved_from(before), "")

    def _moved_from(self, before: str | None) -> str:
        address = self.draft["endpoint"]
        if address is None:
            return f"This case runs on the local model, so the editor has left {before}."
        if self.server:
            return f"This case names {address}, which you have used before. Run sends it there."
        left = f", so the editor has left {before}" if before else ""
        return f"This case names {address}{left}. Nothing is sent there unless you connect."

    def staying(self, case: Case) -> dict[str, Any]:
        """For `edit`: the fields that keep the editor on its server, if a new case names none."""
        if case.endpoint or (server := self.server) is None:
            return {}
        named = server.listed(case.requested_model or case.model)
        model = named or self.draft["server_model"]
        if not self.policy.shared:
            self.say(f"The editor stays on {server.address}: Run sends this case to {model}.", "")
        fields = {"endpoint": server.address, "server_model": model}
        return fields | {"requested_model": None} if named else fields

    def bring_in(self, case: Case, change: str, **other_work: Any) -> None:
        """Like `edit`, for a user's own case: what this server cannot run of it is said."""
        fitted = self.policy.fitted(case)
        if case.endpoint not in (None, fitted.endpoint):
            self.say(f"This room does not contact {case.endpoint}.", "")
        if fitted.endpoint and case.request and not fitted.request:
            self.say("This room sends only the editor's case, and not a request as pasted.", "")
        if fitted.extra_body != case.extra_body:
            self.say("This room takes no such extra_body, so that is left out.", "")
        named = case.requested_model or case.model if fitted.endpoint else case.model
        if fitted.model != case.model and not (self.server and self.server.listed(named)):
            model = other_work.get("server_model", fitted.model)
            self.say(f"This server does not run {named}. It will run {model}.", "")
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

    def start[T](self, job: Job[T], key: str | None = None, case: Case | None = None) -> Ticket[T]:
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
        if run_id in sample_files():
            return recorded_run(run_id)
        return self.store.get(run_id, self.servers)

    def keep(self, trace: Diagnosed, *, renamed: bool = False, row: SuiteRow | None = None) -> str:
        """Store a trace as this owner's run. One is `renamed` if another may have its id."""
        if not renamed and self.store.owns(self.owner, trace.id):
            return trace.id
        # Thirty learners open one lesson's run, and each may delete their own copy.
        run_id = secrets.token_hex(8) if renamed else digest(self.owner, trace.id, row)[:16]
        if self.trace(run_id) is None:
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


def memo[T](name: str, version: object, make: Callable[[], T]) -> T:
    """Made once for each version, and kept for this tab until the next, so a click is quick."""
    held = st.session_state.get(name)
    if held is None or not (held[0] is version or held[0] == version):
        held = st.session_state[name] = (version, make())
    return held[1]


def current() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    return st.session_state["visit"]
