"""What keeps helper processes sound on Windows, as far as any system can show it."""

import os
import sys
from types import SimpleNamespace

import pytest

from inspector.core import processes

HELPER = """
import os, sys
from inspector.core.processes import channel_to_parent

def main():
    channel = channel_to_parent()
    print("noise", flush=True)
    stdin_is_null = os.path.samestat(os.fstat(0), os.stat(os.devnull))
    channel.send((channel.receive(), stdin_is_null, os.getpid(), os.getppid(), sys.prefix))
"""


@pytest.fixture
def ask_helper(tmp_path, monkeypatch):
    (tmp_path / "helper.py").write_text(HELPER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def ask(message):
        process, channel = processes.start("helper", quiet=True)
        with process:
            channel.send(message)
            return process, channel.receive()

    return ask


def test_messages_do_not_come_through_stdin(ask_helper):
    _, (echo, stdin_is_null, *_) = ask_helper(b"\r\n\x1a")
    assert (echo, stdin_is_null) == (b"\r\n\x1a", True)


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="not in a venv")
def test_a_venvs_launcher_is_bypassed_and_the_venv_kept(ask_helper, monkeypatch):
    monkeypatch.setattr(processes, "psutil", SimpleNamespace(WINDOWS=True))
    process, (_, _, own_id, parent_id, prefix) = ask_helper(None)
    assert process.args[0] == sys._base_executable != sys.executable
    assert (own_id, parent_id, prefix) == (process.pid, os.getpid(), sys.prefix)
