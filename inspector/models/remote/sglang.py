"""SGLang. Its log-probabilities follow the mask, the penalties and the temperature."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from inspector.constraints.constraint import Constraint
from inspector.core.tasks import Task
from inspector.models.remote.by_ids import ServerOfIds, can_be_scored
from inspector.models.remote.output import Context, Output, Position, Token, position_of
from inspector.models.remote.routes import CHAT, COMPLETIONS, RESPONSES, Route, read_choice
from inspector.models.remote.server import NO_PENALTY, Scores, optional
from inspector.records.pasted import Body

_PENALTIES = ("repetition_penalty", "frequency_penalty", "presence_penalty")


def _positions(meta: Any, side: str) -> tuple[Position, ...]:
    """Each entry is a log-probability, an id and a text."""
    own = meta.get(f"{side}_token_logprobs") or []
    lists = meta.get(f"{side}_top_logprobs") or [None] * len(own)
    return tuple(
        position_of(
            Token.named(text or "", id),
            logprob,
            [(Token.named(each[2] or "", each[1]), each[0]) for each in listed or ()],
        )
        for (logprob, id, text), listed in zip(own, lists, strict=True)
    )


def _read_chat(reply: Any) -> Output:
    output = read_choice(reply)
    meta = reply["choices"][0].get("meta_info")
    return dataclasses.replace(output, positions=_positions(meta, "output")) if meta else output


def _read_generation(reply: Any) -> Output:
    reply = reply[0] if isinstance(reply, list) else reply
    meta = reply["meta_info"]
    return Output(
        reply["text"],
        finished=meta["finish_reason"]["type"] == "stop",
        positions=_positions(meta, "output"),
        prompt_length=meta.get("prompt_tokens"),
    )


def _watching(listed: int) -> Body:
    return {"return_logprob": True, "top_logprobs_num": listed, "return_text_in_logprobs": True}


GENERATE = Route("/generate", _watching, _read_generation, "max_new_tokens", "sampling_params")
_CHAT = CHAT.asking_also(return_prompt_token_ids=True, return_meta_info=True)


@dataclass(frozen=True, kw_only=True)
class Sglang(ServerOfIds):
    kind = "sglang"
    label = "SGLang"
    routes = (dataclasses.replace(_CHAT, read=_read_chat), COMPLETIONS, RESPONSES, GENERATE)
    hidden_penalty = "repetition_penalty"  # from the model's generation_config.json

    bases: dict[str, str] = dataclasses.field(default_factory=dict)  # of its LoRA adapters
    adapter: str | None = None
    reads_generation_config: bool = True
    prefers_settings: bool = False  # it has sampling defaults of its own, for /generate

    def with_model(self, name: str) -> Task[Self]:
        """An adapter is asked for as base:adapter. Under its listed name, the base would run."""
        adapter = next((a for a, base in self.bases.items() if name in (a, f"{base}:{a}")), None)
        if adapter:
            model = f"{self.bases[adapter]}:{adapter}"
            return dataclasses.replace(self, model=model, adapter=adapter)
        return (yield from super().with_model(self.models[0] if name == "default" else name))

    def following(self, settings: Body) -> Self:
        return dataclasses.replace(self, adapter=self.adapter or settings.get("lora_path"))

    def constraint_keys(self, constraint: Constraint, route: Route) -> Body:
        if constraint.kind in ("regex", "choices"):
            return route.setting(regex=constraint.pattern)
        if constraint.kind == "gbnf":
            return route.setting(ebnf=constraint.text)
        if constraint.kind == "schema" and route is GENERATE:
            return route.setting(json_schema=constraint.text)
        return super().constraint_keys(constraint, route)

    def may_hide_a_penalty(self, settings: Body) -> bool:
        has_defaults = self.reads_generation_config or self.prefers_settings
        return has_defaults and super().may_hide_a_penalty(settings)

    def lists_q(self, route: Route, settings: Body) -> bool:
        if route is GENERATE:
            may_hide = self.prefers_settings
        else:
            may_hide = route is not COMPLETIONS and self.may_hide_a_penalty(settings)
        is_unscaled = settings.get("temperature", 1) in (0, 1)
        return is_unscaled and not may_hide and not self.penalties(settings)

    def context_of(self, route: Route, body: Body, output: Output) -> Task[Context | None]:
        if route is GENERATE and body.get("lora_path") != self.adapter:
            return None  # other weights would go on from it
        prompt = body.get("text", body.get("prompt"))
        if isinstance(prompt, str):
            asked = self.post("/tokenize", {"model": self.model, "prompt": prompt})
            ids = yield from optional(asked, lambda reply: tuple(reply["tokens"]))
            return Context(prompt, ids) if ids else None
        if not (ids := output.prompt_tokens):
            return None
        body = {"model": self.model, "tokens": ids, "skip_special_tokens": False}
        text = yield from optional(self.post("/detokenize", body), lambda reply: reply["text"])
        return Context(text, ids) if text else None  # a router without it has no /generate either

    def go_on(self, contexts: Sequence[Context], limit: int) -> Task[list[Output]]:
        body = {"input_ids": (yield from self.prompts(contexts)), **self._greedy(limit)}
        replies = yield from self.post(GENERATE.path, body)
        with self.reading(GENERATE.path):
            return [_read_generation(replies[index]) for index in range(len(contexts))]

    def score(self, context: Context, tokens: Sequence[Token]) -> Task[Scores | None]:
        if not can_be_scored(context, tokens):
            return None
        (prompt,) = yield from self.prompts([context.after(*tokens)])
        start = len(prompt) - len(tokens) - 1  # the first entry has no figure
        body = {"input_ids": prompt, "logprob_start_len": start, **self._greedy(0)}
        reply = yield from self.post(GENERATE.path, body)
        with self.reading(GENERATE.path):
            positions = _positions(reply["meta_info"], "input")[1:]
            return Scores([_of(*each) for each in zip(positions, tokens, strict=True)])

    def _greedy(self, limit: int) -> Body:
        unpenalised = {key: NO_PENALTY[key] for key in _PENALTIES}
        body = GENERATE.setting(temperature=0, max_new_tokens=limit, **unpenalised)
        return body | _watching(self.listed) | ({"lora_path": self.adapter} if self.adapter else {})


def _of(position: Position, token: Token) -> Position:
    """In a prompt, it reports the last token of its vocabulary as token 0."""
    return position if position.token.id == token.id else dataclasses.replace(position, token=token)
