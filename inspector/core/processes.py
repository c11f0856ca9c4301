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


def start(module: str, quiet: bool = False) -> tuple["subprocess.Popen[bytes]", Channel]:
    # -P: a user's own json.py or regex.py in the working folder must not be imported.
    home = str(PACKAGE.parent)
    code = f"import sys; sys.path.append({home!r}); from {module} import main; main()"
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
    )
    assert process.stdin and process.stdout
    return process, Channel(process.stdout, process.stdin)


def channel_to_parent() -> Channel:
    """In the helper process: take over the pipes, and end when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library's print must not land among the messages
    parent = psutil.Process().parent()

    def follow_parent() -> None:
        while parent and parent.is_running():
            time.sleep(0.5)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    return Channel(sys.stdin.buffer, outgoing)
