"""Reaching the server that a case names, if the user chose it."""

import dataclasses

from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Watcher
from inspector.decoding.backend import Identity
from inspector.decoding.remote.backend import RemoteBackend
from inspector.engines import sandbox
from inspector.models.remote.bodies import request_for
from inspector.models.remote.detection import server_for
from inspector.models.remote.server import Server, plain_name
from inspector.records.case import Case
from inspector.records.settings import MODELS
from inspector.records.trace import Record


class RemoteHost:
    def open(self, case: Case, watcher: Watcher) -> Task[RemoteBackend]:
        server = yield from self._server(case, watcher)
        return RemoteBackend(_pinned(case, server), server)

    def reopen(self, trace: Record, needs_mask: bool, watcher: Watcher) -> Task[RemoteBackend]:
        served = trace.server
        if served is None or served.sight == "output":
            raise InspectorError("This server cannot go on from a given text.")
        server = yield from self._server(trace.case, watcher)
        if (server.kind, server.model, server.revision) != (
            served.kind,
            served.model,
            trace.provenance.revision,
        ):
            raise InspectorError(
                f"{server.address} no longer serves the model that wrote this trace. Run it again."
            )
        listed = min(server.listed, served.listed or server.listed)
        return RemoteBackend(trace.case, dataclasses.replace(server, listed=listed), trace)

    def identify(self, case: Case, watcher: Watcher) -> Task[Identity]:
        server = yield from self._server(case, watcher, fresh=True)
        request_for(case, server)  # what no row could send is said once
        facts = (server.address, server.kind, server.version, server.model, server.revision)
        return Identity(facts, None, ())

    def load(self, case: Case, watcher: Watcher) -> None:
        """The server has done that."""

    def _server(self, case: Case, watcher: Watcher, fresh: bool = False) -> Task[Server]:
        assert case.endpoint
        if case.endpoint_offered:
            raise InspectorError(
                f"This names a server, {case.endpoint}, and an address from a file is never "
                "contacted unless you choose it. Give it as the endpoint: in Python with "
                "endpoint=, in a command with --endpoint, or in the editor."
            )
        sandbox.warm_up()
        watcher.stage(f"Connecting to {case.endpoint}")
        return server_for(case.endpoint, case, fresh)


def _pinned(case: Case, server: Server) -> Case:
    """With the model that runs. The one that was named is kept where it is another."""
    named = case.requested_model if case.model in MODELS else case.requested_model or case.model
    is_same = plain_name(named or "") == plain_name(server.model)
    return dataclasses.replace(case, model=server.model, requested_model=None if is_same else named)
