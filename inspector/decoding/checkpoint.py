"""Whether a Llama checkpoint holds what its config says. The fast pass checks no bounds."""

from pathlib import Path
from typing import Any

from safetensors import safe_open


def is_whole_llama(config: Any, folder: Path) -> bool:
    files = [safe_open(path, "pt") for path in folder.glob("model*.safetensors")]
    stored = {name: file.get_slice(name).get_shape() for file in files for name in file.keys()}  # noqa: SIM118
    return all(stored.get(f"{name}.weight") == shape for name, shape in _shapes(config).items())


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
