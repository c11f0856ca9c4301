"""A pasted request to a case, with a list of what could not be carried over."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.python.calls import read_python
from inspector.readers.python.script import MAX_CHARACTERS as MAX_SOURCE_CHARACTERS
from inspector.readers.python.script import unwrap
from inspector.readers.requests import body as bodies
from inspector.readers.requests import curl
from inspector.readers.requests.body import MAX_CHARACTERS, Body, Sent
from inspector.readers.requests.conversation import PROMPT_KEYS, read_conversation
from inspector.readers.requests.formats import PLACES, read_constraint
from inspector.readers.requests.origin import OWN_KEYS, server_of
from inspector.readers.requests.settings import LENGTH_KEYS, read_sampling
from inspector.records.case import CASE_KEYS, Case
from inspector.records.settings import MODELS

_CASE_KEYS = {*CASE_KEYS, "version", "messages", "any_json"}
_REQUEST_KEYS = {
    *(*PROMPT_KEYS, *PLACES, *LENGTH_KEYS),
    *(*bodies.GROUPS, *bodies.TRANSPORT, *bodies.NEUTRAL, *bodies.STOPS),
    *(key for keys in OWN_KEYS.values() for key in keys),
    *("response_format", "tools", "tool_choice", "functions", "instructions", "logit_bias"),
    *("continue_final_message", "add_generation_prompt", "chat_template_kwargs", "raw"),
}
_SHARED_KEYS = {"model", "system", "images", "temperature", "top_k", "top_p", "seed"}


@dataclass(frozen=True)
class Request:
    case: Case
    dropped: tuple[str, ...] = ()  # what it held that a case cannot, in sentences


def read_request(text: str) -> Request:
    """From a JSON body, a curl command or a Python call."""
    if len(text) > MAX_CHARACTERS:
        raise InspectorError(f"The request is over {MAX_CHARACTERS:,} characters.")
    sent = _sent(unwrap(text))
    body = Body(sent)
    server = server_of(body, sent)
    if server is None and sent.url is not None:
        body.drop("The address does not tell which server this is, so the engine may differ.")
    fields = {"server": server, **_model(body), **read_conversation(body, server)}
    fields |= read_constraint(body, server) | read_sampling(body, server)
    body.drop_the_rest()
    return Request(Case.from_dict(fields), tuple(dict.fromkeys(body.dropped)))


def is_request(data: dict[str, Any]) -> bool:
    """Whether parsed data is a server's request. A case with a misspelt key is still a case."""
    if not data.keys() & PROMPT_KEYS or data.keys() & (_CASE_KEYS - _REQUEST_KEYS - _SHARED_KEYS):
        return False
    if data.keys() & (_REQUEST_KEYS - _CASE_KEYS):
        return True
    messages = data.get("messages")
    return isinstance(messages, list) and any(map(_is_server_message, messages))


def _is_server_message(message: Any) -> bool:
    return isinstance(message, dict) and (
        message.get("role") == "developer"
        or isinstance(message.get("content"), list)
        or bool(message.keys() & {"images", "tool_calls", "tool_call_id", "name"})
    )


def _sent(text: str) -> Sent:
    text = re.sub(r"\A(?:\s*+//.*)++", lambda notes: "\n" * notes[0].count("\n"), text)
    if not text.strip():
        raise InspectorError("The request is empty.")
    if text.lstrip().startswith(("{", "[")):
        try:
            return Sent(files.parse_data(text))
        except InspectorError as error:
            if not _lacks_a_comma(error):  # Python would join the two strings in silence
                with suppress(InspectorError):
                    return read_python(text)  # a dict with True, None or single quotes
            raise
    if curl.COMMAND.search(text) and not re.search(r"(?m)^(import|from) \w", text):
        return curl.read_curl(text)
    if len(text) <= MAX_SOURCE_CHARACTERS and re.search(rf"(?m)^({'|'.join(PROMPT_KEYS)}):", text):
        with suppress(InspectorError):  # Python's annotated assignments look the same
            if isinstance(data := files.parse_data(text), dict) and is_request(data):
                return Sent(data)
    return read_python(text)


def _lacks_a_comma(error: InspectorError) -> bool:
    cause = error.__cause__  # json tells its errors apart only by their text
    return isinstance(cause, json.JSONDecodeError) and cause.msg == "Expecting ',' delimiter"


def _model(body: Body) -> dict[str, str]:
    name = body.take("model", kind=str)
    if not name or name == "tgi" or "://" in name:  # a placeholder, or an endpoint's address
        return {}
    return {"model" if name in MODELS else "requested_model": name}
