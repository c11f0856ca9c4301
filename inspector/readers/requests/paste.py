"""A pasted request to a case, with a list of what could not be carried over."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.kinds import (
    JSON_LINES,
    is_json_lines,
    looks_like_python,
    opens_with_a_key,
    other_kind,
)
from inspector.readers.markdown import unwrap
from inspector.readers.python.reader import request_from_source
from inspector.readers.requests import curl
from inspector.readers.requests.body import MAX_CHARACTERS, OWN_KEYS, Body, server_of
from inspector.readers.requests.conversation import read_conversation
from inspector.readers.requests.formats import PLACES, read_constraint
from inspector.readers.requests.wire import as_sent
from inspector.readers.sent import GROUPS, LENGTH_KEYS, NEUTRAL, PROMPT_KEYS, STOPS, TRANSPORT, Sent
from inspector.records.case import CASE_KEYS, Case
from inspector.records.pasted import Pasted
from inspector.records.settings import MAX_TOKENS, MODELS

MAX_YAML_CHARACTERS = 300_000
_CASE_KEYS = {*CASE_KEYS, "version", "messages", "any_json"}
_OTHER_KEYS = {
    "response_format",
    "tools",
    "tool_choice",
    "functions",
    "instructions",
    "logit_bias",
    "continue_final_message",
    "add_generation_prompt",
    "chat_template_kwargs",
    "raw",
}
_REQUEST_KEYS = _OTHER_KEYS.union(
    PROMPT_KEYS, PLACES, LENGTH_KEYS, GROUPS, TRANSPORT, NEUTRAL, STOPS, *OWN_KEYS.values()
)
_SHARED_KEYS = {"model", "system", "images", "temperature", "top_k", "top_p", "seed"}


@dataclass(frozen=True)
class Request:
    case: Case

    @property
    def dropped(self) -> tuple[str, ...]:
        """What it held that a case cannot, in sentences."""
        return self.case.dropped


def read_request(text: str) -> Request:
    """From a JSON body, a curl command or a Python call."""
    if len(text) > MAX_CHARACTERS:
        raise InspectorError(f"The request is over {MAX_CHARACTERS:,} characters.")
    sent = _sent(unwrap(text))
    body = Body(sent)
    server = server_of(body, sent)
    if server is None and sent.url is not None:
        body.drop("The address does not tell which server this is, so the engine may differ.")
    fields = _fields(body, server)
    fields["request"] = as_sent(sent, server)
    if sent.class_keys and "schema" in fields:
        fields |= sent.class_keys(fields["schema"])
    body.drop_the_rest()
    return Request(Case.from_dict(fields | {"dropped": list(dict.fromkeys(body.dropped))}))


def case_of(pasted: Pasted) -> Case:
    """The case as it was pasted, before any edit."""
    return Case.from_dict(_fields(Body(Sent(pasted.body)), pasted.server))


def _fields(body: Body, server: str | None) -> dict[str, Any]:
    fields = {"server": server, **_model(body), **read_conversation(body, server)}
    return fields | read_constraint(body, server) | _sampling(body, server)


def is_request(data: dict[str, Any]) -> bool:
    """Whether parsed data is a server's request. A case with a misspelt key is still a case."""
    if not data.keys() & PROMPT_KEYS or data.keys() & (_CASE_KEYS - _REQUEST_KEYS - _SHARED_KEYS):
        return False
    if data.keys() & (_REQUEST_KEYS - _CASE_KEYS | {"extra_body"}):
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
    if remarks := re.match(r"(?:\s*+#.*+)++(?=\s*+[{\[])", text):
        text = "\n" * remarks[0].count("\n") + text[remarks.end() :]
    if not text.strip():
        raise InspectorError("The request is empty.")
    if text.lstrip().startswith(("{", "[")):
        try:
            return Sent(files.parse_data(text))
        except InspectorError as error:
            if is_json_lines(text):
                raise InspectorError(JSON_LINES) from None
            if _may_be_python(error):
                with suppress(InspectorError):
                    return request_from_source(text)  # a dict with True, None or single quotes
            raise
    if opens_with_a_key(text) and re.search(rf"(?m)^({'|'.join(PROMPT_KEYS)}):", text):
        if len(text) > MAX_YAML_CHARACTERS:
            raise InspectorError(f"A request in YAML is over {MAX_YAML_CHARACTERS:,} characters.")
        data = files.parse_data(text)
        if not (isinstance(data, dict) and (is_request(data) or "messages" in data)):
            raise InspectorError("This is a case, not a request. Open it as one, on its own.")
        return Sent(data)
    if curl.COMMAND.search(text) and not re.search(r"(?m)^(import|from) \w", text):
        return curl.read_curl(text)
    if not looks_like_python(text):
        raise InspectorError(
            f"{other_kind(text)} Give a case (with `prompt: ...`), or a request as JSON, curl "
            "or a Python call."
        )
    return request_from_source(text)


def _may_be_python(error: InspectorError) -> bool:
    """In silence, Python would drop a repeated key, and join two strings that lack a comma."""
    cause = error.__cause__  # json tells its errors apart only by their text
    lacking_a_comma = ("Expecting ','", "Missing a comma")
    return isinstance(cause, json.JSONDecodeError) and not cause.msg.startswith(lacking_a_comma)


def _model(body: Body) -> dict[str, str]:
    name = body.take("model", kind=str)
    if not name or name == "tgi" or "://" in name:  # a placeholder, or an endpoint's address
        return {}
    return {"model" if name in MODELS else "requested_model": name}


def _sampling(body: Body, server: str | None) -> dict[str, Any]:
    temperature = body.take("temperature", kind=float)
    top_k = body.take("top_k", kind=float)
    top_p = body.take("top_p", kind=float)
    seed = body.take("seed", "sampling_seed", kind=float)
    # Servers write "off", "random" and "no limit" as -1 or 0.
    fields = {
        "temperature": max(temperature or 0, 0),
        "top_k": top_k if top_k and top_k > 0 else None,
        "top_p": top_p or None,
        "seed": seed if seed is not None and seed >= 0 else None,
        "max_tokens": _length(body, server),
    }
    if top_p == 0:
        fields["top_k"] = 1
    do_sample = body.take("do_sample")
    if body.take("use_beam_search"):
        return fields | {"temperature": 0, "beams": body.take("n", "best_of", kind=float)}
    # TGI's /generate is greedy unless asked to sample, or given a setting that implies it.
    if "inputs" in body.keys and not (do_sample or top_k or top_p) and temperature in (None, 1):
        return fields | {"temperature": 0}
    if temperature is None and fields["top_k"] != 1:
        body.drop(
            "The request sets no temperature, so the server would sample at its own default. "
            "This run is greedy."
        )
    return fields


def _length(body: Body, server: str | None) -> float | None:
    length = body.take(*LENGTH_KEYS, kind=float)
    if length is None and "prompt" in body.keys and server in ("openai", "vllm"):
        body.drop("The request sets no max_tokens, so the server would stop after 16 tokens.")
    if length and length > MAX_TOKENS:
        body.drop(f"The token limit is lowered to {MAX_TOKENS:,}.")
        return MAX_TOKENS
    return length if length and length > 0 else None
