"""Any transformers model, on any device, behind the narrow interface."""

import copy
import inspect
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from inspector.core.errors import InspectorError
from inspector.core.text import shared_length
from inspector.models.network import Pictures, Query

KEPT_CACHES = 4  # besides one for each row of the last pass
# Only CUDA raises torch.OutOfMemoryError. The allocators of MPS and the CPU raise a RuntimeError.
NO_MEMORY = ("MPS backend out of memory", "Invalid buffer size", "DefaultCPUAllocator")


@dataclass(frozen=True, eq=False)
class Computed:
    tokens: tuple[int, ...]
    pictures: Pictures | None
    cache: Any
    rope_deltas: Any  # Qwen-VL keeps on the module how far a prompt's pictures shift positions


class TransformersNetwork:
    prompt_chunk = 10**9

    def __init__(self, module: Any) -> None:
        self.module = module
        config = module.config.get_text_config()
        layer_types = getattr(config, "layer_types", None) or ()
        # What these layers cache is the picture, which no shorter text has less of.
        self._picture_layers = getattr(config, "cross_attention_layers", None) or ()
        # A recurrent layer cannot be wound back, so a wrong guess would cost a whole new reading.
        attention_only = {*layer_types} <= {"full_attention", "sliding_attention"}
        self.rewinds = attention_only and not getattr(module, "_is_stateful", False)
        self.spare_tokens = 0
        if self.rewinds:
            self.spare_tokens = 2 if module.device.type == "cpu" else 7
        self._trims = "logits_to_keep" in inspect.signature(module.forward).parameters
        self._computed: list[Computed] = []  # the most recent last
        self._lock = threading.Lock()

    def logits(self, queries: Sequence[Query]) -> list[np.ndarray]:
        with self._lock, torch.inference_mode():
            try:
                return [self._forward(query) for query in queries]
            except RuntimeError as error:
                if not _is_out_of_memory(error):
                    raise
                self._computed.clear()
                raise InspectorError("The device ran out of memory. Shorten the prompt.") from error
            finally:
                del self._computed[: -len(queries) - KEPT_CACHES]

    def _forward(self, query: Query) -> np.ndarray:
        known, cache, rope_deltas = self._fork(query)
        body = self.module.base_model
        if hasattr(body, "rope_deltas"):
            body.rope_deltas = rope_deltas
        inputs = {"input_ids": torch.tensor([query.tokens[known:]])}
        if query.pictures:
            inputs |= _picture_inputs(query.pictures, known, len(query.tokens))
        inputs = {name: self._placed(value) for name, value in inputs.items()}
        trimming = {"logits_to_keep": query.count} if self._trims else {}
        output = self.module(**inputs, **trimming, cache=cache, use_cache=True)
        if (cache := output.get("cache")) is not None:
            rope_deltas = getattr(body, "rope_deltas", None)
            self._computed.append(Computed(query.tokens, query.pictures, cache, rope_deltas))
        return output.logits[0, -query.count :].float().cpu().numpy()

    def _fork(self, query: Query) -> tuple[int, Any, Any]:
        """How many of the query's tokens are computed already, their cache, and their shift."""

        def usable(old: Computed) -> int:
            shared = shared_length(old.tokens, query.tokens[: -query.count])
            if old.pictures is not query.pictures:
                return 0
            if query.pictures and shared < query.pictures.prompt_length - 1:
                return 0
            continues = shared == len(old.tokens) == len(query.tokens) - 1
            return shared if self.rewinds or continues else 0

        best = max(reversed(self._computed), key=usable, default=None)
        if best is None or not (known := usable(best)):
            return 0, DynamicCache() if self.rewinds else None, None
        if known == len(best.tokens):  # a plain continuation takes the old one's place
            self._computed.remove(best)
            return known, best.cache, best.rope_deltas
        # The tensors are shared: a layer replaces them, and never changes them.
        cache = copy.copy(best.cache)
        cache.layers = [copy.copy(layer) for layer in cache.layers]
        for index, layer in enumerate(cache.layers):
            if index not in self._picture_layers:
                layer.crop(known - len(best.tokens))
        return known, cache, best.rope_deltas

    def _placed(self, value: Any) -> Any:
        if not torch.is_tensor(value):
            return value
        return value.to(
            self.module.device, self.module.dtype if value.is_floating_point() else None
        )


def _is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(
        words in str(error) for words in NO_MEMORY
    )


def _picture_inputs(pictures: Pictures, start: int, end: int) -> dict[str, Any]:
    """Pixels go in with the prompt. A tensor with an entry for each token goes on as it ended."""
    inputs = {}
    for name, value in pictures.tensors.items():
        if name.endswith(("token_type_ids", "cross_attention_mask")):
            inputs[name] = value[:, torch.arange(start, end).clamp(max=pictures.prompt_length - 1)]
        elif start == 0:
            inputs[name] = value
    return inputs
