"""Which engine each inference server uses, and the stand-in where we lack it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Server:
    label: str
    engines: tuple[str, ...]  # in the order that it tries them
    approximate: bool = False


SERVERS = {
    "vllm": Server("vLLM", ("xgrammar", "llguidance")),
    "sglang": Server("SGLang", ("xgrammar",)),
    "tgi": Server("TGI", ("outlines",)),
    "openai": Server("OpenAI", ("llguidance", "xgrammar"), approximate=True),
    "llama.cpp": Server("llama.cpp", ("xgrammar", "llguidance"), approximate=True),
    "ollama": Server("Ollama", ("xgrammar", "llguidance"), approximate=True),
}

_XGRAMMAR_FORMATS = {
    "email",
    "date",
    "time",
    "date-time",
    "duration",
    "ipv4",
    "ipv6",
    "hostname",
    "uuid",
    "uri",
    "uri-reference",
    "uri-template",
    "json-pointer",
    "relative-json-pointer",
}
_REROUTED = {
    "integer": ("multipleOf",),
    "number": ("multipleOf",),
    "array": ("uniqueItems", "contains", "minContains", "maxContains"),
    "object": ("patternProperties", "propertyNames"),
}


def keyword_that_vllm_reroutes(part: Any) -> str | None:
    """vLLM gives a schema with one of these to llguidance, without trying xgrammar."""
    if isinstance(part, dict):
        kind = str(part.get("type"))
        if found := next((key for key in _REROUTED.get(kind, ()) if key in part), None):
            return found
        if kind == "string" and str(part.get("format", "date")) not in _XGRAMMAR_FORMATS:
            return f"the format {part['format']}"
        shaped, bounded = {"pattern", "format"}, {"minLength", "maxLength"}
        if kind == "string" and shaped & part.keys() and bounded & part.keys():
            return "a length limit beside a pattern or format"
        part = list(part.values())
    children = part if isinstance(part, list) else ()
    return next(filter(None, map(keyword_that_vllm_reroutes, children)), None)
