"""The fast forward pass: bfloat16 Llama checkpoints in float32 arithmetic on a CPU.

It gives the logits that transformers gives. It knows nothing of masks, sampling or text.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch
from safetensors import safe_open

from inspector.models import contents, kernels
from inspector.models.network import Query
from inspector.models.prefix_tree import PrefixTree

CACHE_BYTES = 150_000_000  # grows past this only for rows that are all live at once
SPAN_ROWS = 128  # attention is shared out among the cores in spans of this many tokens
FREE_TOKENS = kernels.TILE_ROWS  # a pass over this many costs about as much as a pass over one
THREADS = min(8, numba.config.NUMBA_NUM_THREADS)  # more only queue for the memory


def suits(config: Any) -> bool:
    return (
        config.model_type == "llama"
        and not config.is_heterogeneous
        and config.dtype == torch.bfloat16
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias)
        and config.rope_parameters["rope_type"] in ("default", "llama3")
        and config.rope_parameters.get("partial_rotary_factor", 1) == 1
        and config.head_dim % kernels.WIDTH == 0
        and config.num_attention_heads % config.num_key_value_heads == 0
        and getattr(config, "quantization_config", None) is None
    )


def _inverse_frequencies(config: Any) -> np.ndarray:
    if config.rope_parameters["rope_type"] == "llama3":
        from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

        return ROPE_INIT_FUNCTIONS["llama3"](config)[0].numpy()
    exponents = torch.arange(0, config.head_dim, 2).float() / config.head_dim
    return (1.0 / config.rope_parameters["rope_theta"] ** exponents).numpy()


class Checkpoint:
    """The tensors that transformers would read from a folder. Of two alike, the later counts."""

    def __init__(self, folder: Path) -> None:
        self._paths: dict[str, Path] = {}
        self._kinds: dict[str, tuple[str, list[int]]] = {}
        paths = [folder / name for name in contents.weight_names(folder)]
        for path in (path for path in paths if path.suffix == ".safetensors"):
            with safe_open(path, "pt") as file:
                for name in file.keys():  # noqa: SIM118
                    tensor = file.get_slice(name)
                    self._paths[name] = path
                    self._kinds[name] = (tensor.get_dtype(), tensor.get_shape())

    @property
    def has_head(self) -> bool:
        return "lm_head.weight" in self._kinds

    def fits(self, config: Any) -> bool:
        """Whether it holds what the config says, and no more. The kernels check no bounds."""
        shapes = _shapes(config)
        if config.tie_word_embeddings and not self.has_head:
            del shapes["lm_head"]
        # Older checkpoints store the rotary frequencies, which transformers too works out anew.
        held = {name: kind for name, kind in self._kinds.items() if not name.endswith(".inv_freq")}
        return held == {f"{name}.weight": ("BF16", shape) for name, shape in shapes.items()}

    def bits(self, name: str) -> np.ndarray:
        # One mapping per tensor, so that the file's pages do not pile up in memory.
        with safe_open(self._paths[f"{name}.weight"], "pt") as file:
            return file.get_tensor(f"{name}.weight").view(torch.uint16).numpy()


def _shapes(config: Any) -> dict[str, list[int]]:
    hidden, inner = config.hidden_size, config.intermediate_size
    queries = config.num_attention_heads * config.head_dim
    keys = config.num_key_value_heads * config.head_dim
    layer = {
        "input_layernorm": [hidden],
        "post_attention_layernorm": [hidden],
        "self_attn.q_proj": [queries, hidden],
        "self_attn.k_proj": [keys, hidden],
        "self_attn.v_proj": [keys, hidden],
        "self_attn.o_proj": [hidden, queries],
        "mlp.gate_proj": [inner, hidden],
        "mlp.up_proj": [inner, hidden],
        "mlp.down_proj": [hidden, inner],
    }
    table = [config.vocab_size, hidden]
    shapes = {"model.embed_tokens": table, "lm_head": table, "model.norm": [hidden]}
    for index in range(config.num_hidden_layers):
        shapes |= {f"model.layers.{index}.{name}": shape for name, shape in layer.items()}
    return shapes


class FastLlama:
    prompt_chunk = 384

    def __init__(self, config: Any, checkpoint: Checkpoint) -> None:
        bits = checkpoint.bits

        def packed(*names: str) -> np.ndarray:
            return kernels.pack(np.concatenate([bits(name) for name in names]))

        def stacked(*parts: str) -> np.ndarray:
            """(layers, panels, inputs, WIDTH)"""
            stack = np.empty(
                (len(layers), *packed(*(f"{layers[0]}.{p}" for p in parts)).shape), np.uint16
            )

            def fill(index: int) -> None:
                stack[index] = packed(*(f"{layers[index]}.{part}" for part in parts))

            list(_helpers(os.getpid()).map(fill, range(len(layers))))
            return stack

        self.config = config
        self.spare_tokens = FREE_TOKENS - 1
        self._lock = threading.Lock()
        layers = [f"model.layers.{index}" for index in range(config.num_hidden_layers)]
        norms = [f"{at}.{part}_layernorm" for at in layers for part in ("input", "post_attention")]
        self.embedding = packed("model.embed_tokens").copy()
        # A stored head counts even where the config says that it is tied, as in transformers.
        self.head = self.embedding
        if checkpoint.has_head and not np.array_equal(bits("lm_head"), bits("model.embed_tokens")):
            self.head = packed("lm_head").copy()
        self.weights = (
            kernels.widen(np.stack([bits(name) for name in [*norms, "model.norm"]])),
            stacked("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
            stacked("self_attn.o_proj"),
            stacked("mlp.gate_proj", "mlp.up_proj"),
            stacked("mlp.down_proj"),
        )
        self.frequencies = _inverse_frequencies(config)

        slot = (2, config.num_key_value_heads, config.head_dim)
        self.tree = PrefixTree(min(8192, CACHE_BYTES // (4 * len(layers) * np.prod(slot))))
        self.caches = np.empty((len(layers), self.tree.capacity, *slot), np.float32)
        # Final states are kept too: logits at a known position cost only the head.
        self.states = np.empty((self.tree.capacity, config.hidden_size), np.float32)

    def logits(self, queries: Sequence[Query]) -> list[np.ndarray]:
        with self._lock:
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
        states = self.states[np.concatenate(wanted)]
        logits = np.empty((len(states), len(self.head) * kernels.WIDTH), np.float32)
        _on_all_cores(kernels.linear, 1, 0, states, self.head, logits)
        ends = np.cumsum([query.count for query in queries])
        return np.split(logits[:, : self.config.vocab_size], ends[:-1])

    def _grow(self) -> None:
        if (held := len(self.states)) < self.tree.capacity:
            caches, states = self.caches, self.states
            self.caches = np.empty((len(caches), self.tree.capacity, *caches.shape[2:]), np.float32)
            self.states = np.empty((self.tree.capacity, states.shape[1]), np.float32)
            self.caches[:, :held], self.states[:held] = caches, states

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
        self,
        tokens: np.ndarray,
        positions: np.ndarray,
        slots: np.ndarray,
        paths: np.ndarray,
        spans: np.ndarray,
    ) -> np.ndarray:
        config, heads = self.config, self.config.num_attention_heads
        angles = positions.astype(np.float32)[:, None] * self.frequencies  # (tokens, dim / 2)
        x = kernels.widen(self.embedding[tokens // kernels.WIDTH, :, tokens % kernels.WIDTH])
        qkv, delta, gate_and_up = (stack.shape[1] * kernels.WIDTH for stack in self.weights[1:4])
        widths = (x.shape[1], qkv, heads * config.head_dim, gate_and_up, config.intermediate_size)
        normed, *others = (np.empty((len(x), width), np.float32) for width in widths)
        _on_all_cores(
            kernels.forward,
            len(self.caches) * kernels.STAGES + 1,
            self.weights,
            self.caches,
            (np.cos(angles), np.sin(angles), slots, paths, spans),
            (x, np.zeros((len(x), delta), np.float32), normed, *others),
            heads,
            config.rms_norm_eps,
        )
        return normed


@cache
def _helpers(process_id: int) -> ThreadPoolExecutor:
    """A fork copies a pool without its threads, so each process has its own."""
    return ThreadPoolExecutor(THREADS, "logit-inspector")


def _on_all_cores(kernel: Callable[..., None], phases: int, *arguments: Any) -> None:
    """Returns when the work is done, whether or not any helper turned up."""
    board = np.zeros(2 * phases, np.int64)
    helpers = _helpers(os.getpid())
    helping = [helpers.submit(kernel, board, *arguments) for _ in range(THREADS - 1)]
    try:
        kernel(board, *arguments)
    except BaseException:  # after Ctrl-C, no helper may still write to the cache
        wait(helping)
        raise
