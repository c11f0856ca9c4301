"""Which of a server's settings acted on an output, in words, and how to turn each off."""

from inspector.core.text import in_a_row, quote
from inspector.models.remote.bodies import Request
from inspector.models.remote.server import Server
from inspector.records.case import Case
from inspector.records.served import Setting
from inspector.records.settings import LOCAL_KEYS


def penalty_of(server: Server, request: Request) -> Setting:
    in_force = server.penalties(request.settings)
    names = [
        f"{'' if key in request.settings else 'the default '}{key} {quote(value, 20)}"
        for key, value in in_force.items()
    ]
    off = {key: server.no_penalty[key] for key in in_force}
    if server.may_hide_a_penalty(request.settings):
        off[server.hidden_penalty] = 1
        names = names or [f"{server.label}'s default {server.hidden_penalty}"]
    return Setting(in_a_row(names or ["a setting of the server"]), request.route.setting(**off))


def sampler_of(server: Server, request: Request) -> Setting | None:
    if "temperature" in request.settings or server.is_greedy(request.route, request.settings):
        return None
    return Setting(f"{server.label}'s default temperature", request.route.setting(temperature=0))


def stops_of(request: Request) -> Setting | None:
    if not (stops := request.settings.get("stop")):
        return None
    return Setting(quote(stops, 40), request.route.setting(stop=[]))


def unsent(case: Case) -> list[str]:
    """A note, where a case has settings that no request can carry."""
    keys = [key for key in LOCAL_KEYS if getattr(case, key) != getattr(Case, key)]
    if case.constrain_after and not case.prefill:
        keys.append("constrain_after")
    return [f"The server decides for itself: {in_a_row(keys)} did not apply."] if keys else []
