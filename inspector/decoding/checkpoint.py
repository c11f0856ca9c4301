"""Reading a bfloat16 Llama checkpoint for the fast pass."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._paths: dict[str, Path] = {}
        self._kinds: dict[str, tuple[str, list[int]]] = {}
        for path in folder.glob("model*.safetensors"):
            with safe_open(path, "pt") as file:
                for name in file.keys():  # noqa: SIM118
                    tensor = file.get_slice(name)
                    self._paths[name], self._kinds[name] = (
                        path,
                        (tensor.get_dtype(), tensor.get_shape()),
                    )

    def fits(self, config: Any) -> bool:
        """Whether it holds what the config says. The kernels check no bounds."""
        shapes = _shapes(config).items()
        return all(self._kinds.get(f"{name}.weight") == ("BF16", shape) for name, shape in shapes)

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
    shapes = {"model.embed_tokens": [config.vocab_size, hidden], "model.norm": [hidden]}
    if not config.tie_word_embeddings:
        shapes["lm_head"] = [config.vocab_size, hidden]
    for index in range(config.num_hidden_layers):
        shapes |= {f"model.layers.{index}.{name}": shape for name, shape in layer.items()}
    return shapes
