"""Sending the user's request, and finding out which part of it a server will not take."""

import dataclasses
from dataclasses import dataclass

from inspector.core.tasks import Task
from inspector.models.remote.bodies import Request
from inspector.models.remote.http import Rejected
from inspector.models.remote.output import Output
from inspector.models.remote.server import Server

FEWER_LISTED = (5, 0)
NOT_FOUND = 404


@dataclass(frozen=True)
class Answer:
    server: Server  # with the number of candidates that it would list
    request: Request  # the one that it took
    output: Output
    refusal: str = ""  # of the constraint, which `request` then lacks


def ask(server: Server, request: Request) -> Task[Answer]:
    """An error's cause is found by leaving parts out, since every server words it otherwise."""
    first = yield from _tried(server, request)
    if isinstance(first, Output):
        return Answer(server, request, first)
    if first.status == NOT_FOUND:
        raise Rejected(f"{first} {server.offers}", first.status, first.words)
    free = request.unconstrained()
    taking, free_output = yield from _most_listed(server, free, first)
    if free == request:
        return Answer(taking, request, free_output)
    # Again, so that a passing fault is not taken for a refusal.
    second = yield from _tried(taking, request)
    if isinstance(second, Output):
        return Answer(taking, request, second)
    return Answer(taking, free, free_output, second.words or f"status {second.status}")


def _most_listed(server: Server, request: Request, error: Rejected) -> Task[tuple[Server, Output]]:
    """Raises the error if asking for fewer candidates, or for none, does not help."""
    for listed in (server.listed, *(each for each in FEWER_LISTED if each < server.listed)):
        trying = dataclasses.replace(server, listed=listed)
        if isinstance(output := (yield from _tried(trying, request)), Output):
            return trying, output
    raise error


def _tried(server: Server, request: Request) -> Task[Output | Rejected]:
    try:
        return (yield from server.write(request.route, request.watched(server.listed)))
    except Rejected as error:
        return error
