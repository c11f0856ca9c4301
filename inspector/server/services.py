"""The one policy, store and queue of this server process."""

import atexit
import threading
from contextlib import suppress

from inspector.case import Case
from inspector.errors import InspectorError
from inspector.home import data_folder
from inspector.server.jobs import Queue
from inspector.server.policy import Policy
from inspector.server.store import Store

HOST_OWNER = "host"
FIRST_SCREEN_SECONDS = 2  # the browser gets the processor first


class Services:
    def __init__(self) -> None:
        self.store = Store(data_folder() / "runs.sqlite")
        self.queue = Queue(self.store, Policy())  # `launch` sets another policy, to share
        atexit.register(self.queue.close)
        self._warmed = threading.Event()

    @property
    def policy(self) -> Policy:
        return self.queue.policy

    def warm_up(self, models: tuple[str, ...]) -> None:
        """Load models that are on disk while the user still reads and types."""
        if self._warmed.is_set():
            return
        self._warmed.set()

        def load() -> None:
            for model in models:
                case = Case(prompt="Hello", choices=("Hi",), model=model, max_tokens=1)
                with suppress(InspectorError):
                    self.queue.submit(HOST_OWNER, "load_model", case, self.policy.shared)

        later = threading.Timer(0 if self.policy.shared else FIRST_SCREEN_SECONDS, load)
        later.daemon = True
        later.start()


services = Services()
