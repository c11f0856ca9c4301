"""A request's body, whose keys are taken one by one, so that what is left was not carried over."""

from dataclasses import dataclass
from typing import Any

from inspector.core.errors import InspectorError

MAX_CHARACTERS = 10_000_000
MAX_LISTED_KEYS = 30
GROUPS = ("extra_body", "parameters", "sampling_params", "options")
# These do not change which tokens the model picks.
TRANSPORT = {
    *("stream", "stream_options", "user", "metadata", "store", "service_tier", "timeout"),
    *("api_key", "token", "headers", "extra_headers", "extra_query", "keep_alive", "request_id"),
    *("logprobs", "top_logprobs", "prompt_logprobs", "return_logprob", "n_probs", "top_n_tokens"),
    *("details", "decoder_input_details", "return_full_text", "echo", "include", "background"),
    *("cache_prompt", "id_slot", "prompt_cache_key", "safety_identifier", "parallel_tool_calls"),
    *("num_gpu", "num_thread", "priority", "skip_special_tokens"),
}
PENALTIES = {
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "repetition_penalty": 1,
    "repeat_penalty": 1,
}
# The setting under which a key does nothing.
NEUTRAL = PENALTIES | {"n": 1, "best_of": 1, "min_p": 0, "typical_p": 1, "min_tokens": 0}
STOPS = ("stop", "stop_sequences", "stop_token_ids")
_KINDS = {str: "text", list: "a list", dict: "an object", bool: "true or false"}


@dataclass(frozen=True)
class Sent:
    """What a paste would send. The URL may hold a secret, and only ever hints at the server."""

    body: Any
    url: str | None = None  # empty if there is one that cannot be read
    server: str | None = None  # what the SDK is made for
    notes: tuple[str, ...] = ()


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
