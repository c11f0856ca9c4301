"""`auto` moves on when an engine refuses, passes a limit or dies."""

import subprocess
import sys
import threading

import pytest

import inspector
from inspector.api import jobs
from inspector.core.tasks import Watcher
from inspector.engines import sandbox
from tests import tiny


def slow_for_outlines(length):
    """Its automaton has 2**length states. The other engines build theirs lazily."""
    return f"[ab]*a[ab]{{{length}}}"


def run(watcher=None, **options):
    case = inspector.make_case("Hi", model=tiny.folder(), max_tokens=4, **options)
    return jobs.perform(jobs.Run(case, probes=False), watcher)


def outcomes(trace):
    return [(attempt.engine, attempt.outcome) for attempt in trace.attempts]


def test_a_refusal():
    trace = run(choices=["東京", "🙂"])
    assert outcomes(trace) == [("outlines", "refused"), ("xgrammar", "compiled")]
    assert outcomes(inspector.run(trace.case)) == [("xgrammar", "compiled")]


def test_the_time_limit(monkeypatch):
    monkeypatch.setattr(sandbox, "LIMIT_SECONDS", 1.0)
    trace = run(regex=slow_for_outlines(24))
    assert outcomes(trace) == [("outlines", "limit"), ("xgrammar", "compiled")]
    with pytest.raises(inspector.InspectorError, match="outlines passed the time limit of 1 s"):
        run(regex=slow_for_outlines(24), engine="outlines")


def test_the_memory_limit(monkeypatch):
    monkeypatch.setattr(sandbox, "LIMIT_BYTES", 30_000_000)
    trace = run(regex=slow_for_outlines(25))
    assert outcomes(trace) == [("outlines", "limit"), ("xgrammar", "compiled")]
    assert "memory limit" in trace.attempts[0].reason


def kill_processes():
    for worker in sandbox._workers:
        worker.process.kill()


def test_a_process_killed_while_compiling():
    run(regex="a")
    timer = threading.Timer(0.5, kill_processes)
    timer.start()
    trace = run(regex=slow_for_outlines(26))
    assert outcomes(trace) == [("outlines", "limit"), ("xgrammar", "compiled")]
    assert trace.attempts[0].reason == "crashed while compiling"


def test_a_process_killed_between_steps_is_replaced():
    class Killer(Watcher):
        def token(self, piece, blocked):
            kill_processes()

    assert run(Killer(), regex="[a-z]{30}").text == run(regex="[a-z]{30}").text


def test_a_script_with_no_main_guard(tmp_path):
    (tmp_path / "regex.py").write_text("raise SystemExit('the working folder was imported')")
    script = tmp_path / "scripts" / "script.py"
    script.parent.mkdir()
    script.write_text(
        "import inspector\nprint('started')\n"
        f"print(inspector.run('Hi', model={tiny.folder()!r}, choices=['yes']).text)\n"
    )
    done = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, timeout=120, cwd=tmp_path
    )
    assert (done.stdout, done.stderr, done.returncode) == ("started\nyes\n", "", 0)
