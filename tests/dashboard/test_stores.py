import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inspector import InspectorError
from inspector.api import jobs
from inspector.dashboard.job_queue import Queue
from inspector.dashboard.policy import Policy
from inspector.dashboard.run_store import RunStore, SuiteRow
from inspector.dashboard.tab_store import KEPT_TABS, Saved, TabStore
from inspector.dashboard.tickets import Ticket, TicketStore
from tests.scripted import scripted

VERSION_1 = """
create table runs (
    id text primary key, owner text, created text, level text, title text, trace text
);
create table drafts (owner text primary key, draft text);
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.sqlite"


def test_only_its_owner_deletes_a_run_and_it_can_be_brought_back(path):
    store, first, second = RunStore(path), scripted("Hello", "a"), scripted("Hello", "b")
    row = SuiteRow(3, ("As expected.",), "template")
    store.add("ann", first, row)
    store.add("ann", second)
    listed = store.runs("ann")
    assert [(run.id, run.summary.output) for run in listed] == [(second.id, "b"), (first.id, "a")]
    assert store.delete("bob", [first.id]) == store.runs("bob") == []
    with pytest.raises(InspectorError, match="2 stored runs"):
        Queue(store, Policy(stored_runs=2)).submit("ann", jobs.Run(first.case))
    deleted = store.delete("ann", [first.id])
    assert store.get(first.id) is None
    store.restore(deleted)
    assert (store.runs("ann"), store.suite_row(first.id)) == (listed, row)


def test_the_first_release_s_store_opens_whole(path):
    text = (Path(__file__).parents[1] / "fixtures" / "trace-v1.json").read_text("utf-8")
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(VERSION_1)
        for name, trace in (("whole", text), ("damaged", text[:99])):
            run = (name, "ann", "2026-12-01T10:00:00+00:00", "harmful", "Old", trace)
            database.execute("insert into runs values (?, ?, ?, ?, ?, ?)", run)
        database.execute("insert into drafts values ('ann', ?)", (json.dumps({"prompt": "Hi"}),))
    store = RunStore(path)
    damaged, whole = store.runs("ann")
    assert (damaged.summary.origin, whole.summary.output) == ("damaged", store.get("whole").text)
    assert TabStore(path).latest("ann") == Saved({"prompt": "Hi"}, None)


def test_what_cannot_be_stored_stays_open(tmp_path):
    (tmp_path / "file").touch()
    path = tmp_path / "file" / "runs.sqlite"
    store, trace = RunStore(path), scripted("Hello", "a")
    store.add("ann", trace)
    TabStore(path).save("ann", "tab", Saved({"prompt": "x"}, None))
    TicketStore(path).put(Ticket("ann"))
    assert store.get(trace.id) is trace and "Nothing can be kept" in store.unsaved[trace.id]


def test_no_number_of_reloads_pushes_out_another_tab(path):
    tabs = TabStore(path)
    tabs.save("ann", "idle", Saved({"prompt": "mine"}, None))
    for load in range(2 * KEPT_TABS):
        tabs.save("ann", f"load {load}", Saved({"prompt": "busy"}, None))
        tabs.pass_on("ann", f"load {load - 1}")
    assert tabs.get("ann", "idle").values == {"prompt": "mine"}
    assert tabs.latest("ann").values == {"prompt": "busy"}
    assert tabs.get("bob", "idle") is tabs.latest("bob") is None


def test_a_damaged_result_is_named(path):
    tried = [jobs.Tried(scripted("Hello", "a"), True)]
    ticket = Ticket("ann", "A trial", state="done", result=tried)
    TicketStore(path).put(ticket)
    ((after, holds),) = TicketStore(path).get(ticket.id).result
    assert (after.id, after.text, holds) == (tried[0].after.id, "a", True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("update tickets set result = substr(result, 1, 20)")
    assert "damaged" in TicketStore(path).get(ticket.id).error
