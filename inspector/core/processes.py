"""Helper processes that can be killed, and the messages to and from them.

Not multiprocessing, whose spawn re-imports the user's script and fails in a notebook. Messages are
pickles between our own processes, over private pipes.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import IO, Any

import psutil

from inspector.core.home import PACKAGE


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()

    def send(self, message: Any) -> None:
        data = pickle.dumps(message)
        with self._sending:
            self._outgoing.write(data)
            self._outgoing.flush()

    def receive(self) -> Any:
        """Raises EOFError when the other side is gone."""
        try:
            return pickle.load(self._incoming)
        except pickle.UnpicklingError as error:  # it died in the middle of a message
            raise EOFError from error


def start(module: str, quiet: bool = False) -> tuple[subprocess.Popen[bytes], Channel]:
    # -P: a user's own json.py or regex.py in the working folder must not be imported.
    home = str(PACKAGE.parent)
    code = f"import sys; sys.path.append({home!r}); from {module} import main; main()"
    interpreter, environment = _interpreter()
    process = subprocess.Popen(
        [interpreter, "-P", "-c", code],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
    )
    assert process.stdin and process.stdout
    return process, Channel(process.stdout, process.stdin)


def _interpreter() -> tuple[str, dict[str, str] | None]:
    """The program that is Python itself, and the environment that keeps it in our venv.

    On Windows a venv's python.exe is a launcher, which starts Python as its child. Limits and kills
    would then meet the launcher. So we do the launcher's job, as multiprocessing does.
    """
    base = getattr(sys, "_base_executable", sys.executable)
    if psutil.WINDOWS and os.path.normcase(base) != os.path.normcase(sys.executable):
        return base, os.environ | {"__PYVENV_LAUNCHER__": sys.executable}
    return sys.executable, None


def channel_to_parent() -> Channel:
    """In the helper process: take over the pipes, and end when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # numpy's libraries inspect stdin as they load. On Windows that waits for any read of the same
    # pipe to end, so an import would hang while another thread listens.
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)  # a library's print must not land among the messages
    parent = psutil.Process().parent()

    def follow_parent() -> None:
        while parent and parent.is_running():
            time.sleep(0.5)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    return Channel(incoming, outgoing)
