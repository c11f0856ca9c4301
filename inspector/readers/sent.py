"""What a paste would send, and what the keys of a request's body mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

PROMPT_KEYS = ("messages", "input", "prompt", "inputs", "text")
LENGTH_KEYS = (
    "max_completion_tokens",
    "max_tokens",
    "max_output_tokens",
    "max_new_tokens",
    "n_predict",
    "num_predict",
)
GROUPS = ("extra_body", "parameters", "sampling_params", "options")
# These do not change which tokens the model picks.
TRANSPORT = {
    "stream",
    "stream_options",
    "user",
    "metadata",
    "store",
    "service_tier",
    "timeout",
    "api_key",
    "token",
    "headers",
    "extra_headers",
    "extra_query",
    "keep_alive",
    "request_id",
    "logprobs",
    "top_logprobs",
    "prompt_logprobs",
    "return_logprob",
    "n_probs",
    "top_n_tokens",
    "details",
    "decoder_input_details",
    "return_full_text",
    "echo",
    "include",
    "background",
    "cache_prompt",
    "id_slot",
    "prompt_cache_key",
    "safety_identifier",
    "parallel_tool_calls",
    "num_gpu",
    "num_thread",
    "priority",
    "skip_special_tokens",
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


@dataclass(frozen=True)
class Sent:
    """What a paste would send. The URL may hold a secret, and only ever hints at the server."""

    body: Any
    url: str | None = None  # empty if there is one that cannot be read
    server: str | None = None  # what the SDK is made for
    notes: tuple[str, ...] = ()
    # For a schema in the body that a pasted class made, the keys of a case that name the class.
    class_keys: Callable[[dict[str, Any]], dict[str, Any]] | None = None
