"""vLLM. Its log-probabilities are q, and a second request scores the same tokens for p."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from inspector.constraints.constraint import Constraint
from inspector.core.tasks import Task
from inspector.models.remote.by_ids import ServerOfIds, can_be_scored
from inspector.models.remote.output import Context, Output, Position, Token, position_of
from inspector.models.remote.routes import CHAT, COMPLETIONS, RESPONSES, Route, read_choice
from inspector.models.remote.server import Scores, optional
from inspector.records.pasted import Body


@dataclass(frozen=True, kw_only=True)
class Vllm(ServerOfIds):
    kind = "vllm"
    label = "vLLM"
    routes = (
        CHAT.asking_also(return_token_ids=True),
        COMPLETIONS.asking_also(return_token_ids=True),
        RESPONSES,
    )
    hidden_penalty = "repetition_penalty"  # from the model's generation_config.json

    def constraint_keys(self, constraint: Constraint, route: Route) -> Body:
        if constraint.kind == "schema":
            return super().constraint_keys(constraint, route)
        if constraint.kind == "choices":
            return {"structured_outputs": {"choice": json.loads(constraint.text)}}
        key = "regex" if constraint.kind == "regex" else "grammar"
        return {"structured_outputs": {key: constraint.text}}

    def lists_q(self, route: Route, settings: Body) -> bool:
        return True

    def context_of(self, route: Route, body: Body, output: Output) -> Task[Context | None]:
        yield from ()
        return Context("", output.prompt_tokens) if output.prompt_tokens else None

    def go_on(self, contexts: Sequence[Context], limit: int) -> Task[list[Output]]:
        body = {
            "model": self.model,
            "prompt": (yield from self.prompts(contexts)),
            "max_tokens": limit,
            "temperature": 0,
            "repetition_penalty": 1,
            "logprobs": self.listed,
            "return_token_ids": True,
        }
        reply = yield from self.post(COMPLETIONS.path, body)
        with self.reading(COMPLETIONS.path):
            reply["choices"].sort(key=lambda choice: choice["index"])
            return [read_choice(reply, index) for index in range(len(contexts))]

    def score(self, context: Context, tokens: Sequence[Token]) -> Task[Scores | None]:
        if not can_be_scored(context, tokens):
            return None
        (prompt,) = yield from self.prompts([context.after(*tokens)])
        body = {
            "model": self.model,
            "prompt": prompt,
            "max_tokens": 0,
            "echo": True,
            "skip_special_tokens": False,
            "prompt_logprobs": self.listed,
        }
        reply = yield from self.post(COMPLETIONS.path, body)
        with self.reading(COMPLETIONS.path):
            (choice,) = reply["choices"]
            entries = choice["prompt_logprobs"][-len(tokens) :]
            positions = [self._position(*each) for each in zip(entries, tokens, strict=True)]
            written = b"".join(each.token.piece for each in positions).decode()
            # An output that is cut in mid-character ends in marks that its tokens lack.
            whole = choice["text"].rstrip("\ufffd")
            return Scores(positions, whole[: len(whole) - len(written.rstrip("\ufffd"))])

    def detokenize(self, ids: Sequence[int]) -> Task[str | None]:
        asked = self.post("/detokenize", {"model": self.model, "tokens": list(ids)})
        return optional(asked, lambda reply: reply["prompt"])

    def _position(self, entry: Any, token: Token) -> Position:
        def named(id: str) -> Token:
            return Token.named(entry[id]["decoded_token"] or "", int(id))

        top = [id for id, each in entry.items() if each["rank"] <= self.listed]
        own = entry[str(token.id)]
        listed = [(named(id), entry[id]["logprob"]) for id in top]
        position = position_of(named(str(token.id)), own["logprob"], listed)
        return dataclasses.replace(position, rank=own["rank"])
