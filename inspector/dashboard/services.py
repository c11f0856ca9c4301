"""The one policy, stores and queue of this server process."""

import atexit
import secrets
import threading
from contextlib import suppress

from inspector.api import jobs
from inspector.core.errors import InspectorError
from inspector.core.home import data_folder
from inspector.dashboard.job_queue import Queue
from inspector.dashboard.policy import Policy
from inspector.dashboard.run_store import RunStore
from inspector.dashboard.tab_store import TabStore

HOST_OWNER = "host"
FIRST_SCREEN_SECONDS = 2  # the browser gets the processor first


class Services:
    def __init__(self) -> None:
        self.store = RunStore(data_folder() / "runs.sqlite")
        self.tabs = TabStore(self.store.path)
        self.queue = Queue(self.store, Policy())  # `launch` sets another policy, to share
        self.servers = self.queue.servers
        self.id = secrets.token_hex(8)  # another after each restart
        atexit.register(self.queue.close)
        self._warmed = threading.Event()

    @property
    def policy(self) -> Policy:
        return self.queue.policy

    def warm_up(self, models: tuple[str, ...]) -> None:
        """Load models that are on disk while the user still reads and types."""
        if self._warmed.is_set() or self.policy.endpoint:
            return
        self._warmed.set()

        def load() -> None:
            for model in models:
                with suppress(InspectorError):
                    self.queue.submit(HOST_OWNER, jobs.WarmUp(model, for_good=self.policy.shared))

        later = threading.Timer(0 if self.policy.shared else FIRST_SCREEN_SECONDS, load)
        later.daemon = True
        later.start()


services = Services()
