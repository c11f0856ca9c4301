"""A request's body, and which server it is meant for.

Its keys are taken one by one, so that what is left was not carried over.
"""

import re
from typing import Any

from inspector.core.errors import InspectorError
from inspector.readers.sent import GROUPS, NEUTRAL, PENALTIES, STOPS, TRANSPORT, Sent

MAX_CHARACTERS = 10_000_000
MAX_LISTED_KEYS = 30
_KINDS = {str: "text", list: "a list", dict: "an object", bool: "true or false"}
# Keys that only one server takes. Earlier rows win.
OWN_KEYS = {
    "vllm": {
        "structured_outputs",
        "guided_json",
        "guided_regex",
        "guided_choice",
        "guided_grammar",
        "guided_decoding_backend",
        "guided_whitespace_pattern",
        "use_beam_search",
    },
    "sglang": {"sampling_params", "ebnf", "regex"},
    "tgi": {"inputs"},
    "ollama": {"format", "options", "keep_alive"},
    "llama.cpp": {"json_schema", "grammar", "n_predict", "cache_prompt", "n_probs"},
}
_ADDRESSES = {
    r"\bapi\.openai\.com\b|\.openai\.azure\.com\b": "openai",
    r":11434\b|/api/(chat|generate)\b|\bollama\b": "ollama",
    r"\.huggingface\.cloud\b|/generate_stream\b|\btgi\b": "tgi",
    r":30000\b|\bsglang\b": "sglang",
    r":8000\b|\bvllm\b": "vllm",
    r":8080\b|/completion\b": "llama.cpp",
}


class Body:
    def __init__(self, sent: Sent) -> None:
        self.dropped = list(sent.notes)
        self._left = dict(checked(sent.body, dict, "The request's body"))
        self.keys: set[str] = set()  # all that it came with
        for group in GROUPS:
            self.keys |= self._left.keys()
            self._left |= self.take(group, kind=dict) or {}
        self.keys |= self._left.keys()
        inner = self.take("structured_outputs", kind=dict) or {}
        self._left |= {f"structured_outputs.{key}": value for key, value in inner.items()}

    def peek(self, key: str) -> Any:
        return self._left.get(key)

    def take(self, *spellings: str, kind: type = object) -> Any:
        """The value under the first spelling that has one."""
        given = [(key, self._left.pop(key, None)) for key in spellings]
        return next((checked(value, kind, key) for key, value in given if value is not None), None)

    def drop(self, sentence: str) -> None:
        self.dropped.append(sentence)

    def drop_the_rest(self) -> None:
        """Names keys only: the value of an unknown key could be a secret."""
        others = []
        for key, value in self._left.items():
            if key in TRANSPORT or value in (None, [], {}, NEUTRAL.get(key)):
                continue
            if key in PENALTIES:
                self.drop(f"{key} is not applied: runs have no penalties.")
            elif key in STOPS:
                self.drop(f"{key} is not applied: the run goes on past the stop strings.")
            elif key in ("n", "best_of"):
                self.drop(f"{key} is not applied: a run makes one answer.")
            else:
                others.append(str(key)[:60])
        for key in others[:MAX_LISTED_KEYS]:
            self.drop(f"{key} is not applied.")
        if len(others) > MAX_LISTED_KEYS:
            self.drop(f"{len(others) - MAX_LISTED_KEYS:,} more keys are not applied.")


def checked(value: Any, kind: type, place: str) -> Any:
    if kind is float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise InspectorError(f"{place} must be a number.")
    elif not isinstance(value, kind):
        raise InspectorError(f"{place} must be {_KINDS[kind]}.")
    return value


def server_of(body: Body, sent: Sent) -> str | None:
    """From the body's keys, or else the SDK, or else the address."""
    for server, keys in OWN_KEYS.items():
        if keys & body.keys:
            return server
    form, model = body.peek("response_format"), body.peek("model")
    form = form if isinstance(form, dict) else {}
    if "value" in form or model == "tgi":
        return "tgi"
    if "schema" in form:
        return "llama.cpp"
    if isinstance(body.peek("text"), str):
        return "sglang"
    if sent.server:
        return sent.server
    if sent.url is not None:
        return next((name for hint, name in _ADDRESSES.items() if re.search(hint, sent.url)), None)
    # Many servers take OpenAI's shape, but only they have models like "org/name" or "name:8b".
    is_open_model = isinstance(model, str) and re.search("[/:]", model.partition("ft:")[0])
    return None if is_open_model else "openai"
