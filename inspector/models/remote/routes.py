"""A route: how it is asked for log-probabilities, and how its reply reads. Here are OpenAI's."""

import dataclasses
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.text import one_line
from inspector.models.remote.output import Output, Position, Token, position_of
from inspector.records.pasted import Body, merged


@dataclass(frozen=True)
class Route:
    path: str
    watching: Callable[[int], Body]  # the keys that ask for this many candidates a step
    read: Callable[[Any], Output]
    length_key: str = "max_tokens"
    group: str = ""  # the key that holds its sampling settings, if they are not at the top

    def settings(self, body: Body) -> Body:
        return body.get(self.group) or {} if self.group else body

    def setting(self, **settings: Any) -> Body:
        """The keys of a request that set these."""
        return {self.group: settings} if self.group else settings

    def with_length(self, body: Body, length: int) -> Body:
        spellings = ("max_completion_tokens", "max_tokens", self.length_key)
        given = [key for key in spellings if key in self.settings(body)] or [self.length_key]
        return merged(body, self.setting(**dict.fromkeys(given, length)))

    def asking_also(self, **more: Any) -> Route:
        return dataclasses.replace(self, watching=lambda listed: self.watching(listed) | more)


def positions_of(entries: Iterable[Any] | None) -> tuple[Position, ...]:
    """From OpenAI's list of log-probabilities, which llama.cpp and Ollama use on all routes."""
    return tuple(
        position_of(
            _token(entry),
            entry.get("logprob"),
            [(_token(each), each.get("logprob")) for each in entry.get("top_logprobs") or ()],
        )
        for entry in entries or ()
    )


def _token(entry: Any) -> Token:
    token = Token.named(entry["token"], entry.get("id"))
    if entry.get("bytes"):
        return token._replace(piece=bytes(entry["bytes"]))
    if token.id is not None and not token.piece:  # llama.cpp gives a special token no text
        return Token(f"<special:{token.id}>".encode(), token.id, special=True)
    return token


def message_output(message: Any, **rest: Any) -> Output:
    if message.get("refusal") and not message.get("content"):
        raise InspectorError(f"The model declined to answer: {one_line(str(message['refusal']))}")
    reasoned = any(message.get(key) for key in ("reasoning", "reasoning_content", "thinking"))
    if not (calls := message.get("tool_calls")):
        return Output(message.get("content") or "", reasoned=reasoned, **rest)
    name, arguments = calls[0]["function"]["name"], calls[0]["function"]["arguments"]
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return Output(text, reasoned=reasoned, tool=name, **rest)


def read_choice(reply: Any, index: int = 0) -> Output:
    choice, usage = reply["choices"][index], reply.get("usage") or {}
    positions = _positions(choice.get("logprobs") or {})
    if len(ids := choice.get("token_ids") or ()) == len(positions):
        positions = tuple(
            dataclasses.replace(each, token=each.token._replace(id=id))
            for each, id in zip(positions, ids, strict=True)
        )
    prompt_tokens = choice.get("prompt_token_ids") or reply.get("prompt_token_ids") or ()
    return message_output(
        choice.get("message") or {"content": choice["text"]},
        finished=choice.get("finish_reason") not in ("length", "abort", "content_filter"),
        positions=positions,
        prompt_tokens=tuple(prompt_tokens),
        prompt_length=usage.get("prompt_tokens"),
        length=usage.get("completion_tokens") if len(reply["choices"]) == 1 else None,
    )


def _positions(logprobs: Any) -> tuple[Position, ...]:
    if "tokens" not in logprobs:
        return positions_of(logprobs.get("content"))
    texts = logprobs["tokens"]
    lists = logprobs.get("top_logprobs") or [None] * len(texts)
    return tuple(
        position_of(
            Token.named(text),
            logprob,
            [(Token.named(each), figure) for each, figure in (listed or {}).items()],
        )
        for text, logprob, listed in zip(texts, logprobs["token_logprobs"], lists, strict=True)
    )


def _read_response(reply: Any) -> Output:
    messages = (each for each in reply["output"] if each["type"] == "message")
    parts = [part for each in messages for part in each["content"] if "text" in part]
    calls = [{"function": each} for each in reply["output"] if each["type"] == "function_call"]
    return message_output(
        {"content": "".join(part["text"] for part in parts), "tool_calls": calls},
        finished=reply.get("status") != "incomplete",
        positions=positions_of(each for part in parts for each in part.get("logprobs") or ()),
        prompt_length=(reply.get("usage") or {}).get("input_tokens"),
    )


def top_logprobs(listed: int) -> Body:
    return {"logprobs": True, "top_logprobs": listed}


CHAT = Route("/v1/chat/completions", top_logprobs, read_choice)
COMPLETIONS = Route("/v1/completions", lambda listed: {"logprobs": listed}, read_choice)
RESPONSES = Route(
    "/v1/responses",
    lambda listed: {"include": ["message.output_text.logprobs"], "top_logprobs": listed},
    _read_response,
    "max_output_tokens",
)
