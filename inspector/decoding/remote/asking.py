"""Sending the user's request, and finding out which part of it a server will not take."""

import dataclasses
import re
import threading
from dataclasses import dataclass

from cachetools import TTLCache

from inspector.core.tasks import Task
from inspector.models.remote.bodies import Request
from inspector.models.remote.http import Rejected, Unreadable
from inspector.models.remote.output import Output
from inspector.models.remote.server import Server

FEWER_LISTED = (5, 0)
NOT_FOUND = 404
REMEMBERED_SECONDS = 600
# A service may count the schema as part of the prompt, and then take the request without it.
_TOO_LONG = re.compile(r"(?i)context[ _](length|size|window)|prompt is too long|`inputs`")
_most_listed: TTLCache[tuple[str, str, str], int] = TTLCache(64, REMEMBERED_SECONDS)
_lock = threading.Lock()


@dataclass(frozen=True)
class Answer:
    server: Server  # with the number of candidates that it would list
    request: Request  # the one that it took
    output: Output
    refusal: str = ""  # of the constraint, which `request` then lacks


def ask(server: Server, request: Request) -> Task[Answer]:
    """An error's cause is found by leaving parts out, since every server words it otherwise.

    Candidates go first: a refused request is free, and an answer without the constraint is not.
    """
    answer = yield from _with_most_listed(server, request)
    if isinstance(answer, Answer):
        return answer
    error, free = answer, request.unconstrained()
    if free != request:
        answer = yield from _with_most_listed(server, free)
    if isinstance(answer, Rejected):
        raise _with_models(error, server)
    if not _is_firm(error):  # again, so that a passing fault is not taken for a refusal
        again = yield from _tried(answer.server, request)
        if isinstance(again, Answer):
            return again
    return dataclasses.replace(answer, refusal=error.words or f"status {error.status}")


def _with_most_listed(server: Server, request: Request) -> Task[Answer | Rejected]:
    """The error is that of the request with no log-probabilities, as the user would send it."""
    key = (server.address, server.model, request.route.path)
    with _lock:
        most = _most_listed.get(key, server.listed)
    server = dataclasses.replace(server, listed=min(server.listed, most))
    answer = yield from _tried(server, request)
    for listed in [each for each in FEWER_LISTED if each < server.listed]:
        if isinstance(error := answer, Answer):
            break
        answer = yield from _tried(dataclasses.replace(server, listed=listed), request)
        if isinstance(answer, Answer) and _is_firm(error):
            with _lock:
                _most_listed[key] = listed
    return answer


def _tried(server: Server, request: Request) -> Task[Answer | Rejected]:
    """Raises an error that leaving parts out cannot explain."""
    try:
        output = yield from server.write(request.route, request.watched(server.listed))
    except Rejected as error:
        is_too_long = _TOO_LONG.search(error.words)
        if is_too_long or error.status == NOT_FOUND or isinstance(error, Unreadable):
            raise _with_models(error, server) from None
        return error
    return Answer(server, request, output)


def _is_firm(error: Rejected) -> bool:
    return 400 <= error.status < 500


def _with_models(error: Rejected, server: Server) -> Rejected:
    if server.model in server.models or not _is_firm(error):
        return error
    return Rejected(f"{str(error).rstrip('.')}. {server.offers}", error.status, error.words)
