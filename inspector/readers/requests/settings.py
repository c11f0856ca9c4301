"""A request's sampling settings, as the fields of a case."""

from typing import Any

from inspector.readers.requests.body import Body
from inspector.records.settings import MAX_TOKENS

LENGTH_KEYS = (
    *("max_completion_tokens", "max_tokens", "max_output_tokens", "max_new_tokens"),
    *("n_predict", "num_predict"),
)


def read_sampling(body: Body, server: str | None) -> dict[str, Any]:
    temperature = body.take("temperature", kind=float)
    top_k = body.take("top_k", kind=float)
    top_p = body.take("top_p", kind=float)
    seed = body.take("seed", "sampling_seed", kind=float)
    # Servers write "off", "random" and "no limit" as -1 or 0.
    fields = {
        "temperature": max(temperature or 0, 0),
        "top_k": 1 if top_p == 0 else top_k if top_k and top_k > 0 else None,
        "top_p": top_p or None,
        "seed": seed if seed is not None and seed >= 0 else None,
        "max_tokens": _length(body, server),
    }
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
