"""The model work of a suite: run the rows that are not stored yet, and store each as it ends."""

import dataclasses
import hashlib
import site
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.home import PACKAGE
from inspector.core.tasks import Stop, Task, Watcher, gather
from inspector.decoding import runs
from inspector.decoding.runs import host_of
from inspector.models.remote.http import Unavailable
from inspector.records import trace_file
from inspector.records.trace import Attempt
from inspector.suite.plan import Pin, Plan, digest
from inspector.suite.row import summary_of
from inspector.suite.row_store import RowStore

WIDTH = 16  # rows in flight; wider is no quicker on a CPU, and a kill loses more
SHARED_WIDTH = 4  # leaves most of each pass to the room
MAX_WIDTH = 512
MAX_UNANSWERED = 8  # rows in a row; then the server is taken to be gone
RESUMABLE = "The finished rows are stored: run the suite again to go on."


def run_plans(plans: Sequence[Plan], width: int, watcher: Watcher) -> Task[list[Pin]]:
    """One plan at a time, so that one model is loaded at a time."""
    store = RowStore()
    pins = []
    progress = Progress(sum(len(plan.inputs.rows) for plan in plans), width, watcher)
    for plan in plans:
        pins.append((yield from _run_plan(plan, store, progress)))
    store.prune()
    return pins


class Progress:
    """Time left goes by the pace of this call's own rows, without loading and stored rows."""

    def __init__(self, total: int, width: int, watcher: Watcher) -> None:
        self.total, self.width, self.watcher = total, width, watcher
        self.done = self.stored = self.ran = 0
        self.since = time.monotonic()

    def begin(self, stored: int, unreadable: int) -> None:
        self.done += stored + unreadable
        self.stored += stored
        self.ran = 0
        self.since = time.monotonic()
        self._tell()

    def row_ended(self) -> None:
        self.done += 1
        self.ran += 1
        self._tell()

    def _tell(self) -> None:
        text = f"{self.done:,} of {self.total:,} rows"
        if self.stored:
            text += f" ({self.stored:,} already stored)"
        if self.ran and self.done < self.total:
            # A batch's rows end together, so the first to end stands for all of them.
            pace = (time.monotonic() - self.since) / max(self.ran, min(self.width, self.total))
            text += f" · about {_duration(pace * (self.total - self.done))} left"
        self.watcher.stage(text, self.done / self.total)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _run_plan(plan: Plan, store: RowStore, progress: Progress) -> Task[Pin]:
    host = host_of(plan.template)
    watcher = progress.watcher
    try:
        facts, engine, attempts = yield from host.identify(plan.template, watcher)
        pin = Pin(digest(facts, _software()), engine)
        keys = plan.keys(pin)
        if missing := set(filter(None, keys)) - store.claim(keys):
            host.load(plan.template, watcher)  # weights that do not load are no one row's fault
    except InspectorError as error:
        pin = Pin(refusal=str(error))
        store.put(plan.settings_key, vars(pin))
        progress.begin(0, len(plan.inputs.rows))
        return pin
    store.put(plan.settings_key, vars(pin))
    stored = sum(bool(key) and key not in missing for key in keys)
    progress.begin(stored, len(keys) - stored - len(missing))

    def waiting() -> Iterator[tuple[str, dict[str, Any]]]:
        for key, (_, changes) in zip(keys, plan.changes(), strict=True):
            if changes and key in missing:
                missing.remove(key)  # equal rows run once
                yield key, changes | ({"engine": engine} if engine else {})

    unanswered = 0

    def lane(rows: Iterator[tuple[str, dict[str, Any]]]) -> Task[None]:
        nonlocal unanswered
        for key, changes in rows:
            try:
                summary, body = yield from _run_row(plan, changes, attempts)
                unanswered = 0
            except Unavailable as error:
                summary, body = {"error": str(error)}, None
                unanswered += 1
                if unanswered == MAX_UNANSWERED:
                    raise InspectorError(f"{error} {RESUMABLE}") from None
            store.put(key, summary, body)
            progress.row_ended()

    rows = waiting()
    yield from gather((lane(rows) for _ in range(progress.width)), progress.width)
    return pin


def _run_row(
    plan: Plan, changes: dict[str, Any], attempts: tuple[Attempt, ...]
) -> Task[tuple[dict[str, Any], bytes | None]]:
    """A summary and a trace. An error has no trace, so that the next run tries the row again."""
    try:
        trace = yield from runs.run(plan.template.replace(**changes, rulings=()), True, Watcher())
        if trace.server and trace.server.failure:
            raise Unavailable(trace.server.failure)
        if trace.evidence is None:  # a run answers a stop with what it has so far
            raise Stop
        # As if it had run alone: with the engines that refused before the pinned one.
        trace = dataclasses.replace(trace, attempts=attempts or trace.attempts)
        return summary_of(trace), trace_file.dumps(trace).encode()
    except Stop, Unavailable:
        raise
    except InspectorError as error:
        return {"error": str(error)}, None
    except Exception as error:  # a fault of ours on one row must not cost the others
        return {"error": f"An unexpected {type(error).__name__}: {error}"}, None


@cache
def _software() -> str:
    """All our source, and every installed library: a list of those that matter would go stale."""
    source = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        source.update(path.read_bytes())
    # Not sys.path, which differs between the command and the dashboard.
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    # A library's metadata folder has its version in its name.
    libraries = [each.name for folder in folders for each in Path(folder).glob("*.*-info")]
    return digest(source.hexdigest(), sorted(libraries))
