"""Which server a request is meant for, from its keys, its SDK or its address."""

import re

from inspector.readers.requests.body import Body, Sent

# Keys that only one server takes. Earlier rows win.
OWN_KEYS = {
    "vllm": {
        *("structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar"),
        *("guided_decoding_backend", "guided_whitespace_pattern", "use_beam_search"),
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


def server_of(body: Body, sent: Sent) -> str | None:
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
