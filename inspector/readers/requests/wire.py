"""A paste as the body that its server would get, and the route that it would go to."""

from typing import Any

from inspector.core.addresses import address_and_route, names_a_secret
from inspector.readers.sent import PROMPT_KEYS, TRANSPORT, Sent
from inspector.records.pasted import CONSTRAINT_PLACES, Body, Pasted

_OF_THE_CLIENT = ("timeout", "extra_query")
# The user's own data, in which "token" or "key" may be the name of a field.
_CONTENT = (*PROMPT_KEYS, *CONSTRAINT_PLACES, "tools", "functions", "logit_bias")
_OLLAMA_KEYS = {"format", "options", "keep_alive", "raw", "think"}


def as_sent(sent: Sent, server: str | None) -> Pasted:
    left_out: list[str] = []
    body = dict(sent.body)
    body |= body.pop("extra_body", None) or {}
    body = _without_secrets(body, left_out)
    address, route = address_and_route(sent.url or "")
    route = route or _route_for(body, server, sent)
    gaps = [f"{key} is left out, as it may be a secret." for key in left_out]
    return Pasted(
        route=route,
        body=_as_the_sdk_sends(body, route),
        server=server,
        address=address,
        gaps=(*sent.notes, *gaps),
    )


def _without_secrets(body: Body, left_out: list[str]) -> Body:
    kept = {}
    for key, value in body.items():
        if value is None or key in _OF_THE_CLIENT:
            continue
        if names_a_secret(str(key)):
            left_out += [] if key in TRANSPORT else [str(key)[:60]]
        elif isinstance(value, dict) and key not in _CONTENT:
            kept[str(key)] = _without_secrets(value, left_out)
        else:
            kept[str(key)] = value
    return kept


def _route_for(body: Body, server: str | None, sent: Sent) -> str:
    if server == "ollama" and (sent.server == "ollama" or _OLLAMA_KEYS & body.keys()):
        return "/api/chat" if "messages" in body else "/api/generate"
    if "messages" in body:
        return "/v1/chat/completions"
    if "input" in body:
        return "/v1/responses"
    if "prompt" not in body:
        return "/generate"
    return "/completion" if server == "llama.cpp" and "model" not in body else "/v1/completions"


def _as_the_sdk_sends(body: Body, route: str) -> Body:
    """Where a call's arguments are not quite the body."""
    if "inputs" in body and "parameters" not in body:
        settings = {key: value for key, value in body.items() if key not in ("inputs", "model")}
        return {"inputs": body["inputs"], "parameters": settings}
    form: Any = body.get("response_format")
    holder = form.get("json_schema") if isinstance(form, dict) else None
    if not isinstance(holder, dict) or "name" in holder or "schema" not in holder:
        return body
    holder = {"name": "answer", **holder}
    if route != "/v1/responses":
        return body | {"response_format": form | {"json_schema": holder}}
    others = {key: value for key, value in body.items() if key != "response_format"}
    return others | {"text": {"format": {"type": "json_schema", **holder}}}
