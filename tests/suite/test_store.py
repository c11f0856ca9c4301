import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from inspector import Case, InspectorError
from inspector.readers.table import read_inputs
from inspector.suite import row_store as store
from inspector.suite import running
from inspector.suite.plan import Pin, Plan
from inspector.suite.standings import read_result
from inspector.suite.suite import make_suite
from tests.scripted import object_of

CASE = Case(prompt="{{note}}", choices=("a", "b"))
PIN = Pin("stamp", "outlines")


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGIT_INSPECTOR_HOME", str(tmp_path / "home"))


def keys(case=CASE, table="note\nx", owner="", pin=PIN):
    return Plan(case, read_inputs(table, ["note"]), owner).keys(pin)


def test_whatever_may_change_a_row_changes_its_key():
    changes = [{"prompt": "{{note}}!"}, {"system": "Hi"}, {"choices": ["a"]}, {"max_tokens": 9}]
    changes += [{"model": "other"}, {"whitespace": "compact"}, {"temperature": 1}, {"mask": False}]
    found = [keys(CASE.replace(**change)) for change in changes]
    found += [keys(), keys(table="note\ny"), keys(owner="visitor")]
    found += [keys(pin=Pin("newer", "outlines")), keys(pin=Pin("stamp", "xgrammar"))]
    assert len({key for (key,) in found}) == len(found)


def test_a_name_a_label_or_a_new_order_reruns_nothing():
    relabelled = keys(CASE.replace(name="New"), "expected,note\na,y\nb,x")
    assert relabelled[1] == keys()[0]


def test_unseeded_rows_sample_apart_and_the_same_way_each_time():
    def seeds(case):
        plan = Plan(case, read_inputs("note\nx\nx\ny", ["note"]))
        return [changes.get("seed", case.seed) for _, changes in plan.changes()]

    sampled = CASE.replace(temperature=1)
    assert len(set(seeds(sampled))) == 3
    assert seeds(sampled) == seeds(sampled.replace(prompt=f"Be exact. {sampled.prompt}"))
    assert seeds(sampled.replace(seed=5)) == [5, 5, 5]


def test_only_a_whole_row_counts_as_finished():
    rows = store.RowStore()
    rows.put("whole", {"valid": False}, b"trace")
    rows.put("failed", {"error": "Too long."})
    rows.put("unsure", {"valid": None}, b"trace")
    assert rows.claim(["whole", "failed", "unsure", "absent"]) == {"whole"}


@pytest.mark.parametrize(
    "damage",
    [
        "body = substr(body, 1, 6)",
        "body = 'text'",
        "summary = substr(summary, 1, 6)",
        "summary = cast(x'ff00' as text)",
        "summary = '[]'",
        """summary = '{"valid": true, "findings": [{"kind": "x"}]}'""",
    ],
)
def test_a_damaged_row_is_run_again(damage):
    rows = store.RowStore()
    for key in ("whole", "damaged"):
        rows.put(key, {"valid": True}, b"trace")
    with closing(sqlite3.connect(rows.path)) as database, database:
        database.execute(f"update contents set {damage} where key = 'damaged'")
    assert rows.claim(["whole", "damaged"]) == {"whole"}
    with pytest.raises(InspectorError, match="trace"):
        rows.trace("damaged")


def test_any_module_and_any_library_changes_the_stamp(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "PACKAGE", tmp_path)
    monkeypatch.setattr(running.site, "getsitepackages", lambda: [tmp_path])
    stamps = {running._software.__wrapped__()}
    for name in ("new_layer/module.py", "babel-9.0.dist-info/METADATA"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("changed")
        stamps.add(running._software.__wrapped__())
    assert len(stamps) == 3


def test_pruning_drops_the_longest_unused_and_spares_a_running_suite(monkeypatch):
    rows, now = store.RowStore(), time.time()
    for key, days in {"oldest": 9, "claimed": 8, "old": 7, "new": 0}.items():
        monkeypatch.setattr(time, "time", lambda days=days: now - days * 86400)
        rows.put(key, {"text": "x" * 88})
    rows.claim(["claimed"])
    monkeypatch.setattr(store, "MAX_BYTES", 300)
    rows.prune()
    assert list(map(bool, rows.rows(["oldest", "old"]))) == [False, True]
    monkeypatch.setattr(store, "MAX_BYTES", 0)
    rows.prune()
    assert list(map(bool, rows.rows(["old", "claimed", "new"]))) == [False, True, True]


def test_a_home_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "home").write_text("a file")
    with pytest.raises(InspectorError, match="LOGIT_INSPECTOR_HOME"):
        store.RowStore().put("key")


def test_the_rows_that_the_first_release_stored_are_read():
    stored = json.loads((Path(__file__).parent / "fixtures" / "rows-v1.json").read_text("utf-8"))
    for key, summary in stored.items():
        store.RowStore().put(key, summary)
    prompt = "It weighs {{kg}} kg. Reply in JSON with the key weight_kg."
    suite = make_suite(prompt, schema=object_of(weight_kg="integer"), inputs=[{"kg": "2.75"}])
    (row,) = read_result(suite).base.rows
    assert (row.values, row.harmful[0].kind) == ({"$.weight_kg": 275}, "value-blocked")
