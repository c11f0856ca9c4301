"""Text Generation Inference. It lists tokens after its mask and samplers, and scores no text."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, Self

from inspector.constraints.constraint import Constraint
from inspector.core.tasks import Task
from inspector.engines.byte_matcher import Dialect
from inspector.models.remote.output import Context, Output, Position, Scored, Token, position_of
from inspector.models.remote.routes import CHAT, COMPLETIONS, Route
from inspector.models.remote.server import NO_PENALTY, Server, optional
from inspector.records.pasted import Body, merged

_PENALTIES = ("repetition_penalty", "frequency_penalty")
_SAMPLERS = ("do_sample", "top_k", "top_p", "typical_p")
_PASSED_ON = ("temperature", "top_k", "top_p", "seed", "stop", *_PENALTIES)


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


def _mended(position: Position, asked: int) -> Position:
    """A list leaves blocked tokens out, and its texts may lack the space that they start with."""
    listed = list(position.listed)
    for index, (token, logprob) in enumerate(listed if position.place is None else ()):
        if logprob == position.logprob and b" " + token.piece == position.token.piece:
            listed[index] = Scored(position.token, logprob)
    return dataclasses.replace(position, listed=tuple(listed), is_whole=0 < len(listed) < asked)


def _ids(tokens: Any) -> list[int]:
    return [each["id"] for each in tokens]


def _read_prompt(reply: Any) -> tuple[str, str, list[int]]:
    """Its text, that of its first token, and its ids."""
    tokens = reply["tokenize_response"]
    return reply["templated_text"], tokens[0]["text"], _ids(tokens)


GENERATE = Route("/generate", _watching, _read_generation, "max_new_tokens", "parameters")


@dataclass(frozen=True, kw_only=True)
class Tgi(Server):
    kind = "tgi"
    label = "TGI"
    routes = (CHAT, COMPLETIONS, GENERATE)
    reports = "q"
    no_penalty = NO_PENALTY | {"presence_penalty": -1}

    listed: int = 5  # its default for --max-top-n-tokens
    adapter: str | None = None

    def write(self, route: Route, body: Body) -> Task[Output]:
        output = yield from super().write(route, body)
        settings, text = route.settings(body), output.text
        if route is GENERATE and settings.get("return_full_text"):
            text = text.removeprefix(body["inputs"])
        asked = settings.get("top_n_tokens" if route is GENERATE else "top_logprobs") or 0
        positions = tuple(_mended(each, asked) for each in output.positions)
        return dataclasses.replace(output, text=text, positions=positions)

    def with_model(self, name: str) -> Task[Self]:
        return super().with_model(self.models[0] if name == "tgi" and self.models else name)

    def following(self, settings: Body) -> Self:
        return dataclasses.replace(self, adapter=settings.get("adapter_id"))

    def constraint_keys(self, constraint: Constraint, route: Route) -> Body:
        if constraint.kind == "schema":
            form = {"type": "json", "value": json.loads(constraint.text)}
        elif constraint.kind in ("regex", "choices"):
            form = {"type": "regex", "value": constraint.pattern}
        else:
            return super().constraint_keys(constraint, route)
        return route.setting(grammar=form) if route is GENERATE else {"response_format": form}

    def reads_constraint(self, route: Route, body: Body) -> bool:
        key = "grammar" if route is GENERATE else "response_format"
        return bool(route.settings(body).get(key))

    def fitted(self, route: Route, body: Body) -> tuple[Route, Body]:
        """Its /v1/completions drops the constraint, and /generate refuses a temperature of 0."""
        if route is COMPLETIONS:
            settings = {key: body[key] for key in _PASSED_ON if key in body} | {"do_sample": True}
            renamed = {"max_tokens": "max_new_tokens", "response_format": "grammar"}
            settings |= {new: body[old] for old, new in renamed.items() if old in body}
            route, body = GENERATE, {"inputs": body["prompt"], "parameters": settings}
        if route is GENERATE and (settings := route.settings(body)).get("temperature") == 0:
            sampling = ("temperature", *_SAMPLERS)
            body = body | {"parameters": {k: v for k, v in settings.items() if k not in sampling}}
        return route, body

    def penalties(self, settings: Body) -> Body:
        found = super().penalties(_applied(settings))
        if "messages" in settings and found.pop("repetition_penalty", None):
            found["presence_penalty"] = settings["presence_penalty"]
        return found

    def is_greedy(self, route: Route, settings: Body) -> bool:
        if route is not GENERATE:
            return settings.get("temperature") == 0 and not settings.get("top_p")
        return not any(map(settings.get, _SAMPLERS)) and settings.get("temperature") in (None, 1)

    def lists_q(self, route: Route, settings: Body) -> bool:
        is_cut = any(map(settings.get, ("top_k", "top_p", "typical_p", "watermark")))
        is_unscaled = settings.get("temperature") in (None, 0, 1)
        return is_unscaled and not is_cut and not self.penalties(settings)

    def dialects(self, constraint: Constraint) -> Task[list[Dialect]]:
        yield from ()
        return [Dialect(constraint, whitespace=" ")]

    def context_of(self, route: Route, body: Body, output: Output) -> Task[Context | None]:
        if route is not CHAT:
            prompt = body.get("inputs", body.get("prompt"))
            is_whole = isinstance(prompt, str) and not route.settings(body).get("truncate")
            return Context(str(prompt)) if is_whole else None
        if not (told := (yield from optional(self.post("/chat_tokenize", body), _read_prompt))):
            return None
        # /generate may add an opening token, whether or not the template has written one.
        text, opening, ids = told
        for prompt in (text, text.removeprefix(opening)):
            if ids == (yield from optional(self.post("/tokenize", {"inputs": prompt}), _ids)):
                return Context(prompt)
        return None

    def continuation(self, context: Context, limit: int) -> Task[Output]:
        settings = {"max_new_tokens": limit, "adapter_id": self.adapter}
        body = {"inputs": context.text, "parameters": settings}
        return self.write(GENERATE, merged(body, _watching(self.listed)))


def _applied(settings: Body) -> Body:
    """The penalties as /generate names them. Chat makes presence_penalty + 2 the repetition one."""
    found = {key: settings[key] for key in _PENALTIES if key in settings}
    if "messages" in settings:
        presence = settings.get("presence_penalty")
        found["repetition_penalty"] = None if presence is None else presence + 2
    return found
