import time

import pytest

import inspector
from inspector import InspectorError
from inspector.api import jobs
from inspector.dashboard.job_queue import Queue
from inspector.dashboard.policy import Policy
from inspector.dashboard.run_store import RunStore
from tests.scripted import object_of, scripted

ROOM = Policy.for_a_room("CODE-CODE", ())
SHORT = inspector.make_case("Lena lives in Oslo.", schema=object_of(city="string"))
ENDLESS = inspector.make_case("Count.", regex="[a-z ]{900}", engine="llguidance", max_tokens=1000)


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    queue = Queue(RunStore(tmp_path_factory.mktemp("store") / "runs.sqlite"), ROOM)
    yield queue
    queue.close()


def finished(queue, job):
    assert job.ended.wait(180) and job.state == "done", job.error
    return queue.store.get(job.id)


def writing(job):
    while not job.tokens and not job.ended.is_set():
        time.sleep(0.01)
    return job


def test_one_visitor_s_backlog_does_not_hold_up_another(queue):
    backlog = [queue.submit("greedy", jobs.Run(ENDLESS)) for _ in range(ROOM.waiting_jobs)]
    with pytest.raises(InspectorError, match="6 waiting jobs"):
        queue.submit("greedy", jobs.Run(ENDLESS))
    assert [queue.place(job) for job in backlog] == [0, 0, 1, 2, 3, 4]
    assert finished(queue, queue.submit("patient", jobs.Run(SHORT))).valid
    assert not any(job.ended.is_set() for job in backlog)
    for job in reversed(backlog):
        queue.stop(job)
    assert all(job.ended.wait(60) for job in backlog)


def test_a_slow_schema_holds_up_only_its_owner(queue):
    slow = SHORT.replace(
        schema=object_of(a={"type": "string", "maxLength": 20_000}), engine="outlines"
    )
    stuck = queue.submit("slow", jobs.Run(slow))
    assert finished(
        queue, queue.submit("patient", jobs.Run(SHORT.replace(regex="[A-Z][a-z]{3}")))
    ).valid
    assert not stuck.ended.is_set()
    queue.stop(stuck)
    assert stuck.ended.wait(60) and stuck.state == "stopped"


def test_a_stopped_run_keeps_its_steps(queue):
    job = writing(queue.submit("owner", jobs.Run(ENDLESS)))
    queue.stop(job)
    trace = finished(queue, job)
    assert trace.stop_reason == "stopped" and trace.verdict.level == "unknown"


def test_killing_the_model_s_process_loses_nothing(queue):
    before = finished(queue, queue.submit("owner", jobs.Run(SHORT)))
    running = writing(queue.submit("owner", jobs.Run(ENDLESS.replace(max_tokens=80))))
    queue.process.kill()
    assert len(finished(queue, running).steps) == 80
    assert RunStore(queue.store.path).get(before.id) == before


def test_a_refused_job_does_not_end_the_others(queue):
    bad = queue.submit("a", jobs.Run(SHORT.replace(grammar="start: missing")))
    assert finished(queue, queue.submit("b", jobs.Run(SHORT))).valid
    assert bad.ended.wait(120) and bad.state == "failed" and "missing" in bad.error


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": "/etc"}, "runs only"),
        ({"precision": "bfloat16"}, "one copy"),
        ({"max_tokens": 1025}, "1,024 tokens"),
        ({"system": "x" * 8000}, "8,000 prompt characters"),
        ({"regex": "x" * 20_001}, "20,000 constraint characters"),
        ({"schema": '{"items":' * 30 + "{}" + "}" * 30}, "24 schema levels, and this needs 30"),
        ({"beams": 5}, "4 beams"),
    ],
)
def test_a_room_refuses_what_is_past_a_limit_however_it_arrives(queue, changes, cause):
    case = inspector.make_case(SHORT, **changes)
    uploaded = scripted("?", "a", **changes)
    for job in (jobs.Run(case), jobs.RunMany({"a": case}), jobs.Branch(uploaded, 0, "a", True)):
        with pytest.raises(InspectorError, match=cause):
            queue.submit("visitor", job)


def test_a_room_counts_levels_and_characters_as_its_visitors_do():
    schema = {"type": "string"}
    for _ in range(ROOM.schema_levels):
        schema = object_of(properties={"anyOf": [schema, {"type": "null"}]})
    ROOM.check(SHORT.replace(schema=schema))
    source = "class A(BaseModel):\n    a: int\n#".ljust(80_001, "x")
    assert "this needs 80,001" in ROOM.refusal(inspector.make_case(SHORT, schema=source))


def test_after_a_restart_a_result_is_there_and_an_unfinished_job_says_so(queue):
    cases = {"good": SHORT, "bad": SHORT.replace(regex=r"(a)\1", engine="outlines")}
    many = queue.submit("lena", jobs.RunMany(cases), "A comparison", SHORT)
    check = queue.submit("lena", jobs.CheckText(SHORT, "東京"), "A check", SHORT)
    assert many.ended.wait(120) and check.ended.wait(120)
    endless = queue.submit("lena", jobs.Run(ENDLESS), "A run", ENDLESS)
    assert queue.active("lena") == [endless]

    restarted = Queue(RunStore(queue.store.path), ROOM)
    again = restarted.get(many.id)
    assert (again.case, again.result["good"]) == (SHORT, many.result["good"])
    assert repr(again.result["bad"]) == repr(many.result["bad"])
    assert restarted.get(check.id).result == check.result
    assert [(each.id, each.case) for each in restarted.cut_short("lena")] == [(endless.id, ENDLESS)]
    queue.stop(endless)
