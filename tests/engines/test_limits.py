"""`auto` moves on for what the constraint does to an engine, never for what the machine does."""

import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest
import regex

import inspector
from inspector.api import jobs
from inspector.constraints import patterns
from inspector.core.processes import Channel
from inspector.core.tasks import Watcher, drive
from inspector.decoding.validity import validate
from inspector.engines import choosing, sandbox
from inspector.engines.sandboxed import few_matches
from inspector.engines.worker import Began
from inspector.models.model import tokenizer_for
from tests import tiny


def slow_for_outlines(length):
    """Its automaton has 2**length states. The other engines build theirs lazily."""
    return f"[ab]*a[ab]{{{length}}}"


def run(watcher=None, **options):
    case = inspector.make_case("Hi", model=tiny.folder(), max_tokens=4, **options)
    return jobs.perform(jobs.Run(case, probes=False), watcher)


def outcomes(trace):
    return [(attempt.engine, attempt.outcome) for attempt in trace.attempts]


@pytest.fixture
def no_estimate(monkeypatch):
    def never_heavy(case, vocabulary):
        return False
        yield

    monkeypatch.setattr(choosing, "_is_heavy_for_outlines", never_heavy)


@pytest.fixture
def befall(monkeypatch):
    """The next processes that are asked to call a function get these signals, one each."""
    submit = sandbox.Worker.submit

    def arrange(name, *signals):
        left = list(signals)

        def submit_and_signal(worker, request):
            if left and request.work.function.__name__ == name:
                os.kill(worker.process.pid, left.pop(0))
            submit(worker, request)

        monkeypatch.setattr(sandbox.Worker, "submit", submit_and_signal)
        return left

    return arrange


def test_a_refusal():
    trace = run(choices=["東京", "🙂"])
    assert outcomes(trace) == [("outlines", "refused"), ("xgrammar", "compiled")]
    assert outcomes(inspector.run(trace.case)) == [("xgrammar", "compiled")]


def test_a_heavy_constraint_passes_outlines_over(monkeypatch):
    monkeypatch.setattr(choosing, "OUTLINES_SECONDS", 0.1)
    trace = run(regex=slow_for_outlines(20))
    assert outcomes(trace) == [("outlines", "skipped"), ("xgrammar", "compiled")]
    assert any(note.startswith("outlines is passed over") for note in trace.verdict.notes)


def test_outlines_is_not_passed_over_when_named_or_needed(monkeypatch):
    monkeypatch.setattr(choosing, "OUTLINES_SECONDS", 0)
    assert run(regex="ab").engine == "xgrammar"
    assert inspector.replay("ab", "Hi", model=tiny.folder(), regex="ab").engine == "xgrammar"
    assert outcomes(run(regex="ab", engine="outlines")) == [("outlines", "compiled")]
    assert outcomes(run(regex="ab", server="tgi")) == [("outlines", "compiled")]
    for engine in ("xgrammar", "llguidance", "lm-format-enforcer"):
        monkeypatch.setitem(choosing.LACKS, engine, {"schema"})
    monkeypatch.setitem(choosing.FEATURES, "schema", "schemas")
    trace = run(schema=tiny.PERSON)
    assert outcomes(trace)[3:] == [("outlines", "compiled")]


def test_the_time_limit(monkeypatch, no_estimate):
    monkeypatch.setattr(sandbox, "LIMIT_SECONDS", 1.0)
    trace = run(regex=slow_for_outlines(24))
    assert outcomes(trace) == [("outlines", "limit"), ("xgrammar", "compiled")]
    with pytest.raises(inspector.InspectorError, match="outlines passed the time limit of 1 s"):
        run(regex=slow_for_outlines(24), engine="outlines")


def test_the_memory_limit(monkeypatch, no_estimate):
    monkeypatch.setattr(sandbox, "LIMIT_BYTES", 30_000_000)
    trace = run(regex=slow_for_outlines(25))
    assert outcomes(trace) == [("outlines", "limit"), ("xgrammar", "compiled")]
    assert "memory limit" in trace.attempts[0].reason


def test_a_starved_process_gives_the_same_engine(monkeypatch, no_estimate):
    """It is stopped in the middle of compiling, for longer than the limit."""
    monkeypatch.setattr(sandbox, "LIMIT_SECONDS", 1.0)
    vocabulary = drive(tokenizer_for(tiny.folder(), Watcher())).vocabulary
    case = inspector.make_case("Hi", regex=slow_for_outlines(12))
    stopped = []
    receive = Channel.receive

    def starve_once_begun(channel):
        message = receive(channel)
        if isinstance(message, Began) and not stopped:
            (worker,) = [each for each in sandbox._workers if each.channel is channel]
            stopped.append(psutil.Process(worker.process.pid))
            stopped[0].suspend()
            threading.Timer(1.3, stopped[0].resume).start()
        return message

    monkeypatch.setattr(Channel, "receive", starve_once_begun)
    _, attempts = drive(choosing.choose(case, vocabulary, Watcher()))
    assert [(each.engine, each.outcome) for each in attempts] == [("outlines", "compiled")]
    assert stopped[0].is_running()


def test_a_process_that_never_gets_a_turn_is_replaced(monkeypatch, befall):
    monkeypatch.setattr(sandbox, "STALLED_SECONDS", 1.0)
    monkeypatch.setattr(sandbox, "HEADWAY_SECONDS", 0.0)
    left = befall("compile_seconds", signal.SIGSTOP)
    assert (outcomes(run(regex="stalled")), left) == ([("outlines", "compiled")], [])


@pytest.mark.parametrize("work", ["suits_outlines", "compile_seconds", "mask", "validate"])
def test_a_killed_process_changes_nothing(work, befall):
    left = befall(work, signal.SIGKILL)
    trace = run(choices=[work[0]])
    assert (outcomes(trace), trace.valid, left) == ([("outlines", "compiled")], True, [])


def test_a_crash_is_a_refusal_only_if_it_repeats(befall):
    befall("compile_seconds", signal.SIGSEGV)
    assert outcomes(run(regex="once")) == [("outlines", "compiled")]
    befall("compile_seconds", signal.SIGSEGV, signal.SIGSEGV)
    with pytest.raises(inspector.InspectorError, match="outlines crashed while compiling"):
        run(regex="twice", engine="outlines")


def test_being_killed_every_time_is_an_error_that_is_not_kept(befall):
    case = inspector.make_case("Hi", regex="x|y")
    for work, task in {
        "compile_seconds": jobs.Run(case.replace(model=tiny.folder())).task(Watcher()),
        "validate": validate(case, "x"),
        "finite_strings": few_matches("x|y", 9),
    }.items():
        befall(work, *[signal.SIGKILL] * sandbox.TRIES)
        with pytest.raises(sandbox.Interrupted, match="killed from outside"):
            drive(task)
    assert outcomes(run(regex="x|y")) == [("outlines", "compiled")]
    assert drive(few_matches("x|y", 9)) == ["x", "y"]


def test_a_match_is_given_up_only_for_its_own_cpu_time(monkeypatch):
    def crowded_out(pattern, text, timeout):
        if timeout == patterns.MATCH_SECONDS:
            raise TimeoutError
        return regex.search(pattern, text)

    assert patterns.matches_in_time(crowded_out, "a", "a")
    monkeypatch.setattr(patterns, "MATCH_SECONDS", 0.05)
    with pytest.raises(TimeoutError):
        patterns.matches_in_time(regex.search, r"^(a|aa)+$", "a" * 60 + "b")


def test_a_process_killed_between_steps_is_replaced():
    class Killer(Watcher):
        def token(self, piece, blocked):
            for worker in sandbox._workers:
                worker.process.kill()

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
