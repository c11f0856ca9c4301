"""The dashboard's side of a user's server: its key, the choice of its address, and a room's."""

import dataclasses
import json

import pytest

from inspector import InspectorError, make_case
from inspector.api import jobs
from inspector.cli.main import main
from inspector.dashboard.job_queue import Queue
from inspector.dashboard.matching import as_asked, fingerprint
from inspector.dashboard.policy import Policy
from inspector.dashboard.run_store import RunStore
from inspector.dashboard.servers import Chosen, Servers
from inspector.dashboard.ui import form
from inspector.dashboard.ui.places import named_apart
from inspector.models.judge import JUDGE_MODEL
from inspector.readers.case_file import read_case
from inspector.records.case import Case
from tests.mock_server import HANG, serve  # noqa: F401
from tests.scripted import object_of, scripted

KEY = "sk-only-in-memory"
HOSTS, OTHER = "http://host.invalid", "http://other.invalid"
LOCAL = make_case("It weighs 2 kg.", schema=object_of(kg="integer"), model="own/model", beams=2)
REMOTE = LOCAL.replace(endpoint=HOSTS, model="big", beams=1)
PASTED = read_case('{"messages": [{"role": "user", "content": "Hi"}], "n": 99}').case
ROOM = Policy.for_a_room("CODE-CODE", ("big",), HOSTS)


@pytest.fixture
def service(serve):  # noqa: F811
    return serve(models=("big", "small"), key=KEY)


def test_a_key_reaches_a_restarted_process_and_no_file_and_stop_hangs_up(service, tmp_path):
    queue = Queue(RunStore(tmp_path / "runs.sqlite"), Policy())
    with pytest.raises(InspectorError, match="401"):
        queue.servers.connect(service.address, "wrong")
    assert queue.servers.chosen == queue.servers.keys == {}
    assert queue.servers.connect(f"{service.address}/v1", KEY).models == ["big", "small"]
    case = make_case("Hello", endpoint=service.address, model="big")
    service.cue(HANG, "/v1/chat/completions", times=1)
    try:
        waiting = queue.submit("ann", jobs.RunMany({"one": case}), "A comparison", case)
        assert service.waiting.wait(60)
        queue.stop(waiting)
        assert service.hung_up.wait(60) and waiting.ended.wait(60)
        queue.process.kill()
        ticket = queue.submit("ann", jobs.Run(case), "A run", case)
        assert ticket.ended.wait(60) and ticket.state == "done", ticket.error
    finally:
        queue.close()
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())

    store, restarted = RunStore(queue.store.path), Servers(queue.store.path)
    assert restarted.has_lost_key(restarted.chosen[service.address])
    assert not queue.servers.has_lost_key(queue.servers.chosen[service.address])
    assert store.get(ticket.id, restarted.chosen).case.chosen_endpoint == service.address
    restarted.forget(service.address)
    assert store.get(ticket.id, Servers(store.path).chosen).case.offered_address == service.address


def test_prepare_checks_the_server_and_gets_only_the_entailment_model(service, monkeypatch, capsys):
    fetched = []
    monkeypatch.setenv("LOGIT_INSPECTOR_API_KEY", KEY)
    monkeypatch.setattr("inspector.models.hub.fetch", lambda name, _: fetched.append(name))
    with pytest.raises(SystemExit):
        main(["prepare", "--endpoint", service.address, "--model", "big"])
    assert "OpenAI-style service. It has big, small." in capsys.readouterr().out
    assert fetched == [JUDGE_MODEL]


@pytest.mark.parametrize("flag", ["--endpoint", "--model"])
def test_a_flag_before_the_command_is_not_passed_over(flag, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([flag, HOSTS, "run"])
    assert f"Put {flag} after run." in capsys.readouterr().err


def test_a_server_s_case_is_not_said_to_lose_what_only_a_local_run_would(tmp_path, capsys):
    REMOTE.replace(dropped=["n is not applied."]).save(tmp_path / "case.yaml")
    with pytest.raises(SystemExit, match="2"):
        main(["run", str(tmp_path / "case.yaml")])
    assert capsys.readouterr().err.startswith(f"Error: This names a server, {HOSTS}")


def test_no_job_starts_on_an_address_that_is_only_offered():
    offered = Case.from_stored(REMOTE.to_stored())
    uploaded = dataclasses.replace(scripted("?", "a"), case=offered)
    for job in (jobs.Replay(offered, "a"), jobs.LookUp(uploaded, 0, "a")):
        with pytest.raises(InspectorError, match="Connect to it"):
            Policy().check_job(job)
    Policy().check_job(jobs.Run(offered.choosing(HOSTS)))


def test_two_places_are_named_by_what_tells_them_apart():
    servers = {address: Chosen(address, "vLLM 1", [], []) for address in (HOSTS, OTHER)}
    others = [LOCAL, REMOTE.replace(endpoint=OTHER), REMOTE.replace(model="maker/small")]
    assert [list(named_apart(REMOTE, other, servers)) for other in others] == [
        ["vLLM 1", "local"],
        [HOSTS, OTHER],
        ["big", "small"],
    ]


def test_each_place_keeps_its_own_fields():
    fields = form.fields_of(LOCAL) | {"endpoint": HOSTS, "server_model": "big"}
    fields["extra_body"] = "min_p: 0.1"
    remote = form.case_of(fields)
    assert remote == REMOTE.replace(extra_body={"min_p": 0.1}) and remote.endpoint_offered
    assert form.case_of(fields | {"endpoint": None}) == LOCAL
    usual = make_case("Another case.")
    assert form.case_of(fields | form.differing(remote, usual)) == usual
    assert "model" not in form.differing(LOCAL, REMOTE)


def test_a_pasted_request_survives_the_draft_s_store():
    fields = json.loads(json.dumps(form.fields_of(PASTED)))
    assert form.case_of(fields).request == PASTED.request
    assert form.differing(PASTED, LOCAL)["request"] is None


def test_the_server_s_own_name_for_a_model_is_no_other_case():
    trace = dataclasses.replace(scripted("?", "a"), case=REMOTE.replace(model="big:latest"))
    assert fingerprint(as_asked(trace)) == fingerprint(form.case_of(form.fields_of(REMOTE)))
    unnamed = REMOTE.replace(model=None)
    assert fingerprint(as_asked(trace, unnamed)) == fingerprint(unnamed) != fingerprint(REMOTE)
    assert fingerprint(REMOTE.replace(endpoint=OTHER)) != fingerprint(REMOTE)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"endpoint": OTHER}, f"not on {OTHER}"),
        ({"endpoint": None}, "not on a local model"),
        ({"model": "small"}, "runs only big"),
        ({"requested_model": "small"}, "as it was pasted"),
        ({"request": PASTED.request}, "as it was pasted"),
        ({"extra_body": {"n": 99}}, "may only turn off"),
        ({"extra_body": {"min_tokens": 9999}}, "may only turn off"),
        ({"extra_body": {"options": {"num_predict": -1}}}, "may only turn off"),
    ],
)
def test_a_room_runs_only_the_host_s_endpoint_within_its_limits(changes, cause):
    case = REMOTE.replace(**changes)
    uploaded = dataclasses.replace(scripted("?", "a"), case=case)
    for job in (jobs.Run(case), jobs.RunMany({"a": case}), jobs.LookUp(uploaded, 0, "a")):
        with pytest.raises(InspectorError, match=cause):
            ROOM.check_job(job)
    assert ROOM.fitted(case) == REMOTE and not ROOM.refusal(ROOM.fitted(case))


def test_a_room_takes_a_fix_s_keys_and_without_an_endpoint_no_address():
    ROOM.check(REMOTE.replace(extra_body={"options": {"repeat_penalty": 1, "temperature": 0}}))
    assert "only on its own models" in Policy.for_a_room("CODE-CODE", ("big",)).refusal(REMOTE)
