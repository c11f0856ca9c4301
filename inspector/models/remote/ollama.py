"""Ollama. Its log-probabilities are p, with no ids, and with none for the stop token."""

import dataclasses
import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any, Self

from inspector.constraints.constraint import Constraint
from inspector.core.files import to_json
from inspector.core.tasks import Task
from inspector.engines.byte_matcher import Dialect
from inspector.models.remote.llama_cpp import WHITESPACE
from inspector.models.remote.output import Context, Output
from inspector.models.remote.routes import (
    CHAT,
    COMPLETIONS,
    RESPONSES,
    Route,
    message_output,
    positions_of,
    top_logprobs,
)
from inspector.models.remote.server import NO_PENALTY, Server, optional, plain_name
from inspector.records.pasted import Body
from inspector.records.settings import ANY_JSON

_PENALTIES = ("repeat_penalty", "frequency_penalty", "presence_penalty")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
# What its OpenAI route passes on, and what that route puts in place of the model's own settings.
_PASSED_ON = ("temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty")
_OPENAI_DEFAULTS = {"temperature": 1, "top_p": 1}
_LOADING = ("num_ctx", "num_batch", "num_gpu", "main_gpu", "use_mmap", "num_thread")
_ONLY_NATIVE = ("top_k", "min_p", "repeat_penalty")


def _read(reply: Any) -> Output:
    return message_output(
        reply.get("message") or {"content": reply["response"], "thinking": reply.get("thinking")},
        finished=reply.get("done_reason") == "stop",
        positions=positions_of(reply.get("logprobs")),
        prompt_length=reply.get("prompt_eval_count"),
    )


NATIVE_CHAT = Route("/api/chat", top_logprobs, _read, "num_predict", "options")
GENERATE = dataclasses.replace(NATIVE_CHAT, path="/api/generate")


@dataclass(frozen=True, kw_only=True)
class Ollama(Server):
    kind = "ollama"
    label = "Ollama"
    routes = (CHAT, COMPLETIONS, RESPONSES, NATIVE_CHAT, GENERATE)
    reports = "p"
    hidden_penalty = "repeat_penalty"  # 1.1 in some versions, and no route tells it

    # Options such as num_ctx. A request with other values would load the model again.
    loading: Body = dataclasses.field(default_factory=dict)

    def following(self, settings: Body) -> Self:
        loading = {key: value for key, value in settings.items() if key in _LOADING}
        return dataclasses.replace(self, loading=loading)

    def with_model(self, name: str) -> Task[Self]:
        listed = next((each for each in self.models if plain_name(each) == plain_name(name)), name)
        server = yield from super().with_model(listed)
        shown = yield from optional(self.post("/api/show", {"model": listed}), dict)
        if not shown:
            return server
        numbers = re.findall(r"(?m)^(\w+) +(-?\d+(?:\.\d+)?)$", shown.get("parameters") or "")
        revision = hashlib.sha256(str(shown.get("modelfile")).encode()).hexdigest()[:12]
        defaults = {key: float(value) for key, value in numbers}
        return dataclasses.replace(server, revision=revision, defaults=defaults)

    def constraint_keys(self, constraint: Constraint, route: Route) -> Body:
        keys = super().constraint_keys(constraint, route)
        return {"format": _format(keys["response_format"])} if route.group else keys

    def reads_constraint(self, route: Route, body: Body) -> bool:
        if route is CHAT:
            return _format(body.get("response_format") or {}) is not None
        return route is RESPONSES or (bool(route.group) and "format" in body)

    def fitted(self, route: Route, body: Body) -> tuple[Route, Body]:
        """Its OpenAI routes drop most sampling settings, and /v1/completions the constraint."""
        needs_native = "options" in body or any(key in body for key in _ONLY_NATIVE)
        if route is not COMPLETIONS and not (route is CHAT and needs_native):
            return route, body
        options = {key: body[key] for key in (*_PASSED_ON, *_ONLY_NATIVE) if key in body}
        if isinstance(options.get("stop"), str):
            options["stop"] = [options["stop"]]
        if "max_tokens" in body:
            options["num_predict"] = body["max_tokens"]
        native: Body = {key: body[key] for key in ("model", "tools", "think") if key in body}
        native["options"] = _OPENAI_DEFAULTS | options | body.get("options", {})
        if (form := _format(body.get("response_format") or {})) is not None:
            native["format"] = form
        if route is COMPLETIONS:
            return GENERATE, native | {"prompt": body["prompt"], "raw": True}
        return NATIVE_CHAT, native | {"messages": list(map(_native_message, body["messages"]))}

    def is_greedy(self, route: Route, settings: Body) -> bool:
        return super().is_greedy(route, settings if route.group else _OPENAI_DEFAULTS | settings)

    def write(self, route: Route, body: Body) -> Task[Output]:
        return super().write(route, body | {"stream": False} if route.group else body)

    def dialects(self, constraint: Constraint) -> Task[list[Dialect]]:
        """It builds llama.cpp's grammars. Some versions sort a schema's keys first."""
        yield from ()
        if constraint.kind != "schema":
            return [Dialect(constraint)]
        schema = json.loads(constraint.text) or ANY_JSON
        texts = (to_json(_as_built(schema, sort)) for sort in (False, True))
        return [Dialect(Constraint("schema", text), WHITESPACE) for text in dict.fromkeys(texts)]

    def context_of(self, route: Route, body: Body, output: Output) -> Task[Context | None]:
        if body.get("raw") and route is GENERATE:
            return Context(body["prompt"])
        # A version that lacks this key writes an answer: one token of it, then.
        asked = route.with_length(body, 1) | {"_debug_render_only": True, "stream": False}
        prompt = yield from optional(
            self.post(route.path, asked), lambda reply: reply["_debug_info"]["rendered_template"]
        )
        return Context(prompt) if prompt else None

    def continuation(self, context: Context, limit: int) -> Task[Output]:
        unpenalised = {key: NO_PENALTY[key] for key in _PENALTIES}
        options = self.loading | unpenalised | {"temperature": 0, "num_predict": limit}
        body = {"model": self.model, "prompt": context.text, "raw": True, "options": options}
        return self.write(GENERATE, body | top_logprobs(self.listed))


def _format(form: Body) -> Any:
    if form.get("type") == "json_object":
        return "json"
    return (form.get("json_schema") or {}).get("schema")


def _native_message(message: Body) -> Body:
    if not isinstance(parts := message.get("content"), list):
        return message
    urls = (part["image_url"] for part in parts if "image_url" in part)
    images = [(url["url"] if isinstance(url, dict) else url).partition(",")[2] for url in urls]
    text = "\n".join(part["text"] for part in parts if "text" in part)
    return message | {"content": text, "images": images}


def _as_built(rule: Any, sort: bool) -> Any:
    """Required keys come first, only an integer has bounds, and an empty rule means an object."""
    if isinstance(rule, list):
        return [_as_built(each, sort) for each in rule]
    if not isinstance(rule, dict):
        return rule
    ignored = _BOUNDS if rule.get("type") == "number" else ()
    built = {key: _as_built(value, sort) for key, value in rule.items() if key not in ignored}
    if isinstance(properties := built.get("properties"), dict):
        required = built.get("required") or ()
        names = sorted(properties) if sort else list(properties)
        names.sort(key=lambda name: name not in required)
        built["properties"] = {name: properties[name] or ANY_JSON for name in names}
    return built
