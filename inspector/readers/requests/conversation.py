"""A request's messages or raw prompt, as the fields of a case. No picture is ever fetched."""

import base64
from typing import Any

from inspector.core import files, pictures
from inspector.core.errors import InspectorError
from inspector.readers.requests.body import Body, checked
from inspector.readers.sent import PROMPT_KEYS

MAX_TURNS = 10_000
MAX_PICTURES = 16
_ROLES = {"developer": "system", "function": "tool"}
_CONTINUE_BY_DEFAULT = ("llama.cpp", "ollama", "tgi")
Turn = dict[str, Any]


def read_conversation(body: Body, server: str | None) -> dict[str, Any]:
    system = body.take("instructions", "system", kind=str)
    messages = body.take("messages", kind=list) or body.take("input")
    if messages is None:
        prompt = _raw_prompt(body)
        images = _pictures(body, body.take("images", "image_data"))
        # Ollama's /api/generate is the one prompt endpoint that applies the chat template.
        if server != "ollama" or body.take("raw"):
            if system:
                body.drop("The system prompt is left out: a raw prompt has no place for it.")
            return {"prompt": prompt, "images": images, "chat_template": False}
        return {"system": system, "prompt": prompt, "images": images}
    if isinstance(messages, str):
        return {"system": system, "prompt": messages}
    if len(checked(messages, list, "input")) > MAX_TURNS:
        raise InspectorError(f"The request has over {MAX_TURNS:,} messages.")
    turns = [] if system is None else [{"role": "system", "content": system, "images": []}]
    for number, message in enumerate(messages, 1):
        with files.naming(f"Message {number}"):
            turns += _turns(body, checked(message, dict, "It"))
    return _from_turns(body, turns, server)


def _raw_prompt(body: Body) -> str:
    text = None if isinstance(body.peek("text"), dict) else body.take("text")
    prompt = body.take("prompt", "inputs") or text
    if isinstance(prompt, list) and prompt:
        if len(prompt) > 1:
            body.drop(f"Only the first of the {len(prompt)} prompts is used.")
        prompt = prompt[0]
    if prompt is None:
        raise InspectorError(f"The request has no prompt: none of {', '.join(PROMPT_KEYS)}.")
    return checked(prompt, str, "The prompt")


def _turns(body: Body, message: dict[str, Any]) -> list[Turn]:
    if message.get("type") == "function_call_output":
        message = {"role": "tool", "content": message.get("output")}
    is_call = message.get("type") == "function_call"
    if is_call or message.get("tool_calls") or message.get("function_call"):
        body.drop("The tool calls in earlier turns are left out.")
        if not message.get("content"):
            return []
    elif message.get("type") == "reasoning":
        body.drop("The reasoning in earlier turns is left out.")
        return []
    role = checked(message.get("role"), str, "role")
    content = message.get("content") or ""
    parts = [content] if isinstance(content, str | dict) else checked(content, list, "content")
    texts, images = [], list(checked(message.get("images") or [], list, "images"))
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif "text" in checked(part, dict, "Each part of content"):
            texts.append(checked(part["text"], str, "text"))
        elif part.get("type") in ("image_url", "input_image", "image"):
            source = part.get("image_url", part.get("image", part.get("url")))
            images.append(source.get("url") if isinstance(source, dict) else source)
        else:
            body.drop("Message parts that are neither text nor a picture are left out.")
    return [{"role": _ROLES.get(role, role), "content": "\n".join(texts), "images": images}]


def _from_turns(body: Body, turns: list[Turn], server: str | None) -> dict[str, Any]:
    continues = body.take("continue_final_message")
    new_turn = body.take("add_generation_prompt")
    if continues is None:
        continues = server in _CONTINUE_BY_DEFAULT
    prefill = ""
    if len(turns) > 1 and turns[-1]["role"] == "assistant":
        last = turns.pop()["content"]
        if continues:
            prefill = last
        else:
            body.drop("The last assistant turn is left out: the server would not continue it.")
    if new_turn is False and not continues:
        body.drop("add_generation_prompt is not applied: the assistant's turn is always opened.")
    if turns and turns[-1]["role"] in ("system", "tool"):
        body.drop(f"The last turn is given as the user's, not as a {turns[-1]['role']} turn.")
        turns[-1]["role"] = "user"
    if any(turn["images"] for turn in turns[:-1]):
        body.drop("Pictures from earlier turns are moved to the last one.")
    return {
        "images": _pictures(body, [source for turn in turns for source in turn.pop("images")]),
        "messages": turns,
        # The server's mask starts at the first new token, and knows nothing of the prefill.
        "prefill": prefill,
        "constrain_after": prefill,
    }


def _pictures(body: Body, sources: Any) -> list[str]:
    if not isinstance(sources, list):
        sources = [sources] if sources else []
    if len(sources) > MAX_PICTURES:
        raise InspectorError(f"The request has over {MAX_PICTURES} pictures.")
    found = []
    for number, source in enumerate(sources, 1):
        try:
            found.append(pictures.to_data_url(_embedded(source)))
        except InspectorError as error:
            body.drop(f"Picture {number} is left out. {error}")
    return found


def _embedded(source: Any) -> str | bytes:
    """A data URL or bytes, and never other text, which would be opened as a path."""
    if isinstance(source, str) and source.startswith("data:image/"):
        return source
    try:
        encoded = source.partition(",")[2] if source.startswith("data:") else source
        return base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError, AttributeError:
        raise InspectorError("Links and files are never opened: add it by hand.") from None
