"""Which engine each inference server uses, and the stand-in where we lack it."""

from dataclasses import dataclass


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
