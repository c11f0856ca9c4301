"""The fast forward pass: bfloat16 Llama checkpoints in float32 arithmetic on a CPU.

It gives the logits that transformers gives. It knows nothing of masks, sampling or text.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open

from inspector.decoding import kernels
from inspector.decoding.network import Query
from inspector.decoding.prefix_tree import PrefixTree

CACHE_BYTES = 150_000_000  # grows past this only for rows that are all live at once
SPAN_ROWS = 128  # attention is shared out among the cores in spans of this many tokens
FREE_TOKENS = kernels.TILE_ROWS  # a pass over this many costs about as much as a pass over one
_one_at_a_time = threading.Lock()  # for the cache, and for numba's simplest threading layer


@dataclass(frozen=True)
class Layer:
    attention_norm: np.ndarray
    qkv: np.ndarray
    output: np.ndarray
    mlp_norm: np.ndarray
    gate_and_up: np.ndarray
    down: np.ndarray


def suits(config: Any) -> bool:
    return (
        config.dtype == torch.bfloat16
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias)
        and config.rope_parameters["rope_type"] in ("default", "llama3")
        and config.head_dim % kernels.WIDTH == 0
        and getattr(config, "quantization_config", None) is None
    )


def can_read(folder: Path) -> bool:
    return _stored_types(folder) == {"BF16"} and "model.embed_tokens.weight" in _tensor_files(folder)


def _tensor_files(folder: Path) -> dict[str, Path]:
    paths = folder.glob("model*.safetensors")
    return {name: path for path in paths for name in safe_open(path, "pt").keys()}  # noqa: SIM118


def _stored_types(folder: Path) -> set[str]:
    files = [safe_open(path, "pt") for path in folder.glob("model*.safetensors")]
    return {file.get_slice(name).get_dtype() for file in files for name in file.keys()}  # noqa: SIM118


def _inverse_frequencies(config: Any) -> np.ndarray:
    if config.rope_parameters["rope_type"] == "llama3":
        from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

        return ROPE_INIT_FUNCTIONS["llama3"](config)[0].numpy()
    exponents = torch.arange(0, config.head_dim, 2).float() / config.head_dim
    return (1.0 / config.rope_parameters["rope_theta"] ** exponents).numpy()


class FastLlama:
    prompt_chunk = 384

    def __init__(self, config: Any, folder: Path) -> None:
        files = _tensor_files(folder)

        def bits(name: str) -> np.ndarray:
            # One mapping per tensor, so that the file's pages do not pile up in memory.
            with safe_open(files[f"{name}.weight"], "pt") as file:
                return file.get_tensor(f"{name}.weight").view(torch.uint16).numpy()

        def packed(*names: str) -> np.ndarray:
            return kernels.pack(np.concatenate([bits(name) for name in names]))

        self.config = config
        self.spare_tokens = FREE_TOKENS - 1
        self.layers = [
            Layer(
                kernels.widen(bits(f"{at}.input_layernorm")),
                packed(*(f"{at}.self_attn.{part}_proj" for part in "qkv")),
                packed(f"{at}.self_attn.o_proj"),
                kernels.widen(bits(f"{at}.post_attention_layernorm")),
                packed(f"{at}.mlp.gate_proj", f"{at}.mlp.up_proj"),
                packed(f"{at}.mlp.down_proj"),
            )
            for at in (f"model.layers.{index}" for index in range(config.num_hidden_layers))
        ]
        self.final_norm = kernels.widen(bits("model.norm"))
        self.embedding = packed("model.embed_tokens")
        self.head = packed("lm_head") if "lm_head.weight" in files else self.embedding
        self.frequencies = _inverse_frequencies(config)

        slot = (2, config.num_key_value_heads, config.head_dim)
        self.tree = PrefixTree(min(8192, CACHE_BYTES // (4 * len(self.layers) * np.prod(slot))))
        self.caches = [np.empty((self.tree.capacity, *slot), np.float32) for _ in self.layers]
        # Final states are kept too: logits at a known position cost only the head.
        self.states = np.empty((self.tree.capacity, config.hidden_size), np.float32)

    def logits(self, queries: Sequence[Query]) -> list[np.ndarray]:
        with _one_at_a_time:
            self.spare_tokens = max(0, FREE_TOKENS // len(queries) - 1)
            return self._logits(queries)

    def _logits(self, queries: Sequence[Query]) -> list[np.ndarray]:
        rows = [query.tokens for query in queries]
        try:
            placed = self.tree.place(rows)
            self._grow()
            self._compute(rows, placed)
        except BaseException:  # Ctrl-C included: slots that were never filled must not be reused
            self.tree.clear()
            raise
        wanted = [path[-query.count :] for query, (path, _) in zip(queries, placed, strict=True)]
        logits = _linear(self.states[np.concatenate(wanted)], self.head)
        ends = np.cumsum([query.count for query in queries])
        return np.split(logits[:, : self.config.vocab_size], ends[:-1])

    def _grow(self) -> None:
        def grown(old: np.ndarray) -> np.ndarray:
            new = np.empty((self.tree.capacity, *old.shape[1:]), np.float32)
            new[: len(old)] = old
            return new

        if len(self.states) < self.tree.capacity:
            for index, cache in enumerate(self.caches):
                self.caches[index] = grown(cache)
            self.states = grown(self.states)

    def _compute(self, rows: list[tuple[int, ...]], placed: list[tuple[list[int], int]]) -> None:
        tokens: list[int] = []
        positions: list[int] = []
        slots: list[int] = []
        paths: list[int] = []
        spans = []
        for row, (path, known) in zip(rows, placed, strict=True):
            for start in range(known, len(row), SPAN_ROWS):
                end = min(start + SPAN_ROWS, len(row))
                spans.append((len(tokens), end - start, len(paths), len(paths) + end))
                tokens += row[start:end]
                positions += range(start, end)
                slots += path[start:end]
            paths += path
        if tokens:
            self.states[slots] = self._forward(
                *(np.array(part, np.int64) for part in (tokens, positions, slots, paths, spans))
            )

    def _forward(
        self, tokens: np.ndarray, positions: np.ndarray, slots: np.ndarray, paths: np.ndarray,
        spans: np.ndarray,
    ) -> np.ndarray:  # fmt: skip
        config, heads = self.config, self.config.num_attention_heads
        epsilon = config.rms_norm_eps
        angles = positions.astype(np.float32)[:, None] * self.frequencies  # (tokens, dim / 2)
        cos, sin = np.cos(angles), np.sin(angles)
        x = kernels.widen(self.embedding[tokens // kernels.WIDTH, :, tokens % kernels.WIDTH])
        delta, normed = np.zeros_like(x), np.empty_like(x)  # (tokens, hidden)
        attended = np.empty((len(x), heads * config.head_dim), np.float32)
        gated = np.empty((len(x), config.intermediate_size), np.float32)
        for layer, cache in zip(self.layers, self.caches, strict=True):
            kernels.add_and_norm(x, delta, layer.attention_norm, epsilon, normed)
            qkv = _linear(normed, layer.qkv)
            kernels.rotate_and_store(qkv, cos, sin, slots, cache, heads)
            kernels.attend(qkv, cache, paths, spans, attended)
            delta = _linear(attended, layer.output)
            kernels.add_and_norm(x, delta, layer.mlp_norm, epsilon, normed)
            kernels.swiglu(_linear(normed, layer.gate_and_up), gated)
            delta = _linear(gated, layer.down)
        kernels.add_and_norm(x, delta, self.final_norm, epsilon, normed)
        return normed


def _linear(x: np.ndarray, panels: np.ndarray) -> np.ndarray:
    out = np.empty((len(x), len(panels) * kernels.WIDTH), np.float32)
    kernels.linear(x, panels, out)
    return out
