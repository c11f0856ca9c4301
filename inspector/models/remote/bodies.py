"""The request for a case: OpenAI-style, or the one that was pasted, with the case's edits."""

import json
from dataclasses import dataclass
from typing import Any

from inspector.core.errors import InspectorError
from inspector.models.remote.routes import CHAT, COMPLETIONS, Route
from inspector.models.remote.server import Server
from inspector.readers.requests.paste import case_of
from inspector.readers.sent import PROMPT_KEYS
from inspector.records.case import Case
from inspector.records.pasted import Body, Pasted, merged, without_constraint

SAMPLING_KEYS = ("temperature", "top_k", "top_p", "seed")
_MEDIA = {"image_url", "image", "images", "image_data", "input_audio", "audio_url", "video_url"}


@dataclass(frozen=True)
class Request:
    route: Route
    body: Body
    gaps: tuple[str, ...] = ()  # how it differs from what the user gave

    @property
    def settings(self) -> Body:
        return self.route.settings(self.body)

    @property
    def tools(self) -> dict[str, Any]:
        """The parameters of each, by its name."""
        listed = self.body.get("tools") or self.body.get("functions")
        tools = (
            [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        )
        functions = (each.get("function") or each for each in tools)
        return {str(each.get("name")): each.get("parameters") for each in functions}

    @property
    def has_media(self) -> bool:
        """A prompt's text or ids do not hold a picture, so nothing can be continued from them."""
        return _has_key(self.body, _MEDIA, within=(*PROMPT_KEYS, "content"))

    def unconstrained(self) -> Request:
        return Request(self.route, without_constraint(self.body), self.gaps)

    def watched(self, listed: int) -> Body:
        """In one piece, since streams leave out the figures of tokens that add no text."""
        body = {key: value for key, value in self.body.items() if key != "stream_options"}
        if body.get("stream"):
            body["stream"] = False
        if body.get("post_sampling_probs"):  # llama.cpp would then list neither p nor q
            body["post_sampling_probs"] = False
        return merged(body, self.route.watching(listed)) if listed else body


def request_for(case: Case, server: Server) -> Request:
    if case.beams > 1:
        raise InspectorError("No server masks a beam search. Use one beam with an endpoint.")
    request = case.request and _as_pasted(case, case.request, server)
    if request and not case.extra_body:
        return request
    request = request or _as_a_case(case, server)
    route, body = server.fitted(request.route, merged(request.body, case.extra_body or {}))
    return Request(route, body, request.gaps)


def conversation(case: Case) -> Body:
    if not case.chat_template:
        return {"prompt": "\n\n".join(turn.content for turn in case.messages) + case.prefill}
    messages: list[Body] = [{"role": each.role, "content": each.content} for each in case.messages]
    if case.images:
        parts = [{"type": "image_url", "image_url": {"url": url}} for url in case.images]
        messages[-1]["content"] = [*parts, {"type": "text", "text": messages[-1]["content"]}]
    if not case.prefill:
        return {"messages": messages}
    return {
        "messages": [*messages, {"role": "assistant", "content": case.prefill}],
        "continue_final_message": True,
        "add_generation_prompt": False,
    }


def _as_a_case(case: Case, server: Server) -> Request:
    constraint = case.constraint if case.mask else None
    if constraint and case.prefill and not case.prefill.endswith(case.constrain_after or "\0"):
        raise InspectorError(
            "A server starts its mask after the prefill, and knows nothing of it. Take the "
            "prefill away, or say that it is no part of the answer: set constrain_after to it."
        )
    route = server.route((CHAT if case.chat_template else COMPLETIONS).path)
    assert route
    body = {"model": server.model, **conversation(case), "max_tokens": case.max_tokens}
    body |= {key: value for key in SAMPLING_KEYS if (value := getattr(case, key)) is not None}
    if constraint:
        body |= server.constraint_keys(constraint, route)
    return Request(route, body, case.dropped)


def _as_pasted(case: Case, pasted: Pasted, server: Server) -> Request | None:
    """None if the server lacks its route, or the case has been edited beyond it."""
    original = case_of(pasted)
    route = server.route(pasted.route)
    body = route and _with_conversation(pasted.body, original, case)
    if not (route and body):
        return None
    if "model" in body or route.path.startswith(("/v1", "/api")):
        is_placeholder = body.get("model") == "tgi" and server.kind == "tgi"
        body = body if is_placeholder else body | {"model": server.model}
    for key in SAMPLING_KEYS:
        if (value := getattr(case, key)) != getattr(original, key):
            body = merged(body, route.setting(**{key: value}))
    if case.max_tokens != original.max_tokens:
        body = route.with_length(body, case.max_tokens)
    if not (case.mask and case.constraint):
        body = without_constraint(body)
    elif case.constraint != original.constraint:
        body = _with_constraint(body, original, case) or merged(
            without_constraint(body), server.constraint_keys(case.constraint, route)
        )
    return Request(route, body, pasted.gaps)


def _with_conversation(body: Body, original: Case, case: Case) -> Body | None:
    def frame(each: Case) -> tuple[Any, ...]:
        return [turn.role for turn in each.messages], each.images, each.prefill, each.chat_template

    if frame(original) == frame(case):
        edited: Body | None = body
        for old, new in zip(original.messages, case.messages, strict=True):
            if edited and old != new:
                edited = _replaced(edited, old.content, new.content)
        if edited:
            return edited
    return body | conversation(case) if "messages" in body and case.chat_template else None


def _with_constraint(body: Body, original: Case, case: Case) -> Body | None:
    """In the place and the form that the paste had, since the server may read no other."""
    if original.schema is not None and case.schema is not None:
        return _replaced(body, original.schema, case.schema)
    if original.choices and case.choices:
        return _replaced(body, list(original.choices), list(case.choices))
    for key in ("regex", "grammar"):
        if getattr(original, key) and getattr(case, key):
            return _replaced(body, getattr(original, key), getattr(case, key))
    return None


def _replaced(body: Body, old: Any, new: Any) -> Body | None:
    """None unless the old value stands in exactly one place."""
    places = 0

    def walk(value: Any) -> Any:
        nonlocal places
        is_spelled = isinstance(old, dict) and isinstance(value, str) and _parsed(value) == old
        if value == old or is_spelled:
            places += 1
            return json.dumps(new) if is_spelled else new
        if isinstance(value, dict):
            return {key: walk(item) for key, item in value.items()}
        return list(map(walk, value)) if isinstance(value, list) else value

    changed = walk(body)
    return changed if places == 1 else None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _has_key(value: Any, keys: set[str], within: tuple[str, ...]) -> bool:
    if isinstance(value, list):
        return any(_has_key(each, keys, within) for each in value)
    if not isinstance(value, dict):
        return False
    inner = (value[key] for key in within if key in value)
    return any(map(value.get, keys)) or any(_has_key(each, keys, within) for each in inner)
