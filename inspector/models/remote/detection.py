"""What kind of server is at an address, and which models it has."""

import hashlib
import threading
from typing import Any

from cachetools import TTLCache

from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, gather
from inspector.models.remote import http
from inspector.models.remote.llama_cpp import LlamaCpp
from inspector.models.remote.ollama import Ollama
from inspector.models.remote.server import Server, optional
from inspector.models.remote.sglang import Sglang
from inspector.models.remote.tgi import Tgi
from inspector.models.remote.vllm import Vllm
from inspector.records.settings import DEFAULT_MODEL, MODELS, ModelSettings

REMEMBERED_SECONDS = 60
FAULT = 500  # any other error of a lookup means that there is no such route
_servers: TTLCache[tuple[str, str, str | None], Server] = TTLCache(64, REMEMBERED_SECONDS)
_lock = threading.Lock()


def detect(address: str) -> Task[Server]:
    prefix, cards = yield from _cards(address)
    models = tuple(str(card["id"]) for card in cards)
    found: dict[str, Any] = {"address": address, "models": models, "prefix": prefix}
    owners = {card.get("owned_by") for card in cards}
    if "vllm" in owners:
        version = _version((yield from _told(address, "/version")))
        return Vllm(**found, version=version, revision=_digest([c.get("root") for c in cards]))
    if "sglang" in owners:
        return (yield from _sglang(found, cards))
    if "llamacpp" in owners:
        return _llama_cpp(found, cards, (yield from _told(address, "/props")))
    # Only what its cards allow is looked up, so any other service need not answer for these routes.
    if all(card.get("owned_by") == card["id"] for card in cards):
        info = yield from _told(address, "/info")
        if "router" in info:
            return Tgi(**found, version=_version(info), revision=_digest(info.get("model_sha")))
    if all(":" in name for name in models):
        info = yield from _told(address, "/api/version")
        if "version" in info:
            return Ollama(**found, version=_version(info))
    return Server(**found)


def server_for(address: str, named: ModelSettings, fresh: bool = False) -> Task[Server]:
    key = (address, named.model, named.requested_model)
    with _lock:
        known = None if fresh else _servers.get(key)
    if known:
        return known
    server = yield from detect(address)
    server = yield from server.with_model(model_on(server, named))
    with _lock:
        _servers[key] = server
    return server


def model_on(server: Server, named: ModelSettings) -> str:
    """A case holds one of the usual local models unless the user named another."""
    model, requested = named.model, named.requested_model
    if requested and model in MODELS:
        return model if model in server.models and requested not in server.models else requested
    if model != DEFAULT_MODEL or model in server.models:
        return model
    if not server.models:
        raise InspectorError(
            f"{server.address} lists no models. Check that it is the address of an inference "
            "server, and name the model to run."
        )
    if len(server.models) > 1:
        raise InspectorError(f"Name the model to run on {server.address}. {server.offers}")
    return server.models[0]


def _cards(address: str) -> Task[tuple[str, list[dict[str, Any]]]]:
    for prefix in ("/v1", ""):
        try:
            reply = yield from http.get(address, f"{prefix}/models")
        except http.Rejected as error:
            if error.status == FAULT:
                raise
            continue
        listed = reply.get("data") if isinstance(reply, dict) else reply
        cards = listed if isinstance(listed, list) else []
        return prefix, [card for card in cards if isinstance(card, dict) and "id" in card]
    return "/v1", []  # some services list no models


def _told(address: str, *paths: str) -> Task[dict[str, Any]]:
    """By the first of these routes that it has. A fault is raised, as it tells nothing."""
    for path in paths:
        try:
            reply = yield from http.get(address, path)
        except (http.Rejected, http.Denied) as error:
            if isinstance(error, http.Rejected) and error.status == FAULT:
                raise
            continue
        if isinstance(reply, dict):
            return reply
    return {}


def _sglang(found: dict[str, Any], cards: list[Any]) -> Task[Sglang]:
    """Its /server_info holds its keys too, so only named facts are taken."""
    address = found["address"]
    settings, model = yield from gather(
        [
            optional(_told(address, "/server_info", "/get_server_info"), dict),
            _told(address, "/model_info", "/get_model_info"),
        ]
    )
    settings = settings or {}
    facts = [
        model.get(key) for key in ("model_path", "weight_version", "preferred_sampling_params")
    ]
    facts += [
        settings.get(key) for key in ("chat_template", "grammar_backend", "sampling_defaults")
    ]
    return Sglang(
        **found,
        version=_version(settings),
        revision=_digest([facts, [card.get("root") for card in cards]]),
        bases={str(card["id"]): str(card["parent"]) for card in cards if card.get("parent")},
        reads_generation_config=settings.get("sampling_defaults") != "openai",
        prefers_settings=bool(model.get("preferred_sampling_params")),
    )


def _llama_cpp(found: dict[str, Any], cards: list[Any], props: dict[str, Any]) -> LlamaCpp:
    settings = (props.get("default_generation_settings") or {}).get("params") or {}
    # Its settings are 32-bit numbers: 0.8 comes as 0.800000011920929.
    defaults = {key: round(value, 5) for key, value in settings.items() if isinstance(value, float)}
    facts = [props.get("model_path"), props.get("chat_template"), settings]
    return LlamaCpp(
        **found,
        version=_version(props, "build_info"),
        revision=_digest([facts, [card.get("meta") for card in cards]]),
        defaults=defaults,
    )


def _version(told: dict[str, Any], key: str = "version") -> str | None:
    return str(told[key])[:40] if told.get(key) else None


def _digest(facts: Any) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]
