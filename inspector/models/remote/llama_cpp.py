"""llama.cpp's server. Its log-probabilities are p, and it tells the grammar that it applies."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, Self

from cachetools import LRUCache

from inspector.constraints.constraint import Constraint
from inspector.constraints.regex_gbnf import regex_as_gbnf
from inspector.core.errors import InspectorError
from inspector.core.tasks import Task
from inspector.engines.byte_matcher import Dialect
from inspector.models.remote.output import Context, Output, Position, Token
from inspector.models.remote.routes import CHAT, COMPLETIONS, RESPONSES, Route, positions_of
from inspector.models.remote.server import NO_PENALTY, Server, optional
from inspector.records.pasted import Body
from inspector.records.step import KEPT

WHITESPACE = r" |\n{1,2}[ \t]{0,20}"  # of the grammars that it builds from schemas
_PENALTIES = ("repeat_penalty", "frequency_penalty", "presence_penalty", "dry_multiplier")
_grammars: LRUCache[tuple[str, str | None, str], str] = LRUCache(64)


def _read_completion(reply: Any) -> Output:
    return Output(
        reply["content"],
        finished=reply["stop_type"] != "limit",
        positions=positions_of(reply.get("completion_probabilities")),
        prompt_length=reply.get("tokens_evaluated"),
        length=reply.get("tokens_predicted"),
    )


COMPLETION = Route("/completion", lambda listed: {"n_probs": listed}, _read_completion, "n_predict")


def _unmerged(position: Position) -> Position:
    """A character of several tokens comes as one entry, with the figures of its last token."""
    token = position.token
    if token.piece.isascii() or any(each.token == token for each in position.listed):
        return position
    return Position(Token(token.piece))


@dataclass(frozen=True, kw_only=True)
class LlamaCpp(Server):
    kind = "llama.cpp"
    label = "llama.cpp"
    routes = (CHAT, COMPLETIONS, RESPONSES, COMPLETION)
    reports = "p"
    openings = (b"```json", b"<think>")

    listed: int = KEPT

    def write(self, route: Route, body: Body) -> Task[Output]:
        output = yield from super().write(route, body)
        if output.length == len(output.positions):
            return output
        return dataclasses.replace(output, positions=tuple(map(_unmerged, output.positions)))

    def with_model(self, name: str) -> Task[Self]:
        """With one model, it answers to any name."""
        return super().with_model(self.models[0] if len(self.models) == 1 else name)

    def constraint_keys(self, constraint: Constraint, route: Route) -> Body:
        if constraint.kind == "lark":
            raise InspectorError("llama.cpp reads grammars in GBNF, and not in Lark.")
        if constraint.kind != "schema":
            is_gbnf = constraint.kind == "gbnf"
            return {"grammar": constraint.text if is_gbnf else regex_as_gbnf(constraint.pattern)}
        if route is CHAT:
            return super().constraint_keys(constraint, route)
        return {"json_schema": json.loads(constraint.text)}

    def reads_constraint(self, route: Route, body: Body) -> bool:
        keys = ("json_schema", "grammar", *(["response_format"] if route is CHAT else []))
        return route is RESPONSES or any(key in body for key in keys)

    def dialects(self, constraint: Constraint) -> Task[list[Dialect]]:
        if constraint.kind != "schema":
            return [Dialect(constraint)]
        key = (self.address, self.version, constraint.text)
        if (grammar := _grammars.get(key)) is None:
            body = {"model": self.model, "prompt": "{", "n_predict": 1, "cache_prompt": False}
            asked = self.post(COMPLETION.path, body | self.constraint_keys(constraint, COMPLETION))
            grammar = yield from optional(asked, lambda r: r["generation_settings"]["grammar"])
        if not grammar:
            return [Dialect(constraint, WHITESPACE)]
        _grammars[key] = grammar
        return [Dialect(Constraint("gbnf", grammar)), Dialect(constraint, WHITESPACE)]

    def context_of(self, route: Route, body: Body, output: Output) -> Task[Context | None]:
        prompt = body.get("prompt")
        if route is CHAT:
            prompt = yield from optional(self.post("/apply-template", body), lambda r: r["prompt"])
        return Context(prompt) if isinstance(prompt, str) else None

    def continuation(self, context: Context, limit: int) -> Task[Output]:
        unpenalised = {key: NO_PENALTY[key] for key in _PENALTIES}
        # A prompt may mix texts and ids. A list of texts alone would be several prompts.
        parts = [each.text if each.id is None else each.id for each in context.tokens]
        has_ids = any(each.id is not None for each in context.tokens)
        body = {
            "model": self.model,
            "prompt": [context.prompt, *parts] if has_ids else context.text,
            "n_predict": limit,
            "n_probs": self.listed,
            "temperature": 0,
        }
        return self.write(COMPLETION, body | unpenalised)
