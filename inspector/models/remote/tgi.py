"""Text Generation Inference. It lists tokens after its mask and samplers, and scores no text."""

import json
from dataclasses import dataclass
from typing import Any

from inspector.constraints.constraint import Constraint
from inspector.core.tasks import Task
from inspector.engines.byte_matcher import Dialect
from inspector.models.remote.output import Context, Output, Token, position_of
from inspector.models.remote.routes import CHAT, COMPLETIONS, Route
from inspector.models.remote.server import Server, optional
from inspector.records.pasted import Body


def _token(entry: Any) -> Token:
    return Token(entry["text"].encode(errors="replace"), entry["id"], entry["special"])


def _read_generation(reply: Any) -> Output:
    details = reply.get("details") or {}
    own = details.get("tokens") or []
    lists = details.get("top_tokens") or [()] * len(own)
    positions = (
        position_of(_token(entry), entry["logprob"], [(_token(e), e["logprob"]) for e in listed])
        for entry, listed in zip(own, lists, strict=True)
    )
    finished = details.get("finish_reason") != "length"
    return Output(reply["generated_text"], finished, tuple(positions))


def _watching(listed: int) -> Body:
    return {"parameters": {"details": True, "top_n_tokens": listed}}


GENERATE = Route("/generate", _watching, _read_generation, "max_new_tokens", "parameters")


@dataclass(frozen=True, kw_only=True)
class Tgi(Server):
    kind = "tgi"
    label = "TGI"
    routes = (CHAT, COMPLETIONS, GENERATE)
    reports = "q"

    listed: int = 5  # its default for --max-top-n-tokens

    def constraint_keys(self, constraint: Constraint, route: Route) -> Body:
        if constraint.kind == "schema":
            form = {"type": "json", "value": json.loads(constraint.text)}
        elif constraint.kind in ("regex", "choices"):
            form = {"type": "regex", "value": constraint.pattern}
        else:
            return super().constraint_keys(constraint, route)
        return route.setting(grammar=form) if route is GENERATE else {"response_format": form}

    def penalties(self, settings: Body) -> Body:
        found = super().penalties(settings)
        if (presence := settings.get("presence_penalty")) is not None:  # it adds 2, even to 0
            found["presence_penalty"] = presence
        return found

    def is_greedy(self, route: Route, settings: Body) -> bool:
        if route is not GENERATE:
            return settings.get("temperature") == 0
        implied = any(settings.get(key) for key in ("do_sample", "top_k", "top_p", "typical_p"))
        return not implied and settings.get("temperature") in (None, 1)

    def lists_q(self, route: Route, settings: Body) -> bool:
        is_plain = not self.penalties(settings) and not settings.get("top_p")
        return self.is_greedy(route, settings) and is_plain

    def dialects(self, constraint: Constraint) -> Task[list[Dialect]]:
        yield from ()
        return [Dialect(constraint, whitespace=" ")]

    def context_of(self, route: Route, body: Body, output: Output) -> Task[Context | None]:
        if route is not CHAT:
            prompt = body.get("inputs", body.get("prompt"))
            return Context(prompt) if isinstance(prompt, str) else None
        asked = self.post("/chat_tokenize", body)
        if not (text := (yield from optional(asked, lambda reply: reply["templated_text"]))):
            return None
        # /generate adds the opening token, which the template may have written already.
        first = yield from optional(self.post("/tokenize", {"inputs": text}), lambda r: r[:2])
        if first and first[1:] and first[0]["id"] == first[1]["id"]:
            text = text.removeprefix(first[1]["text"])
        return Context(text)

    def continuation(self, context: Context, limit: int) -> Task[Output]:
        settings = _watching(self.listed)["parameters"] | {"max_new_tokens": limit}
        return self.write(GENERATE, {"inputs": context.text, "parameters": settings})
