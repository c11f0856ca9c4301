"""The narrow interface to a model: tokens in, next-token logits out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


class Network(Protocol):
    spare_tokens: int  # how many guessed tokens a row can add to a pass at little cost
    prompt_chunk: int  # a longer prompt is read in parts, so that other work gets its turn

    def logits(self, queries: Sequence[Query]) -> list[np.ndarray]:
        """One float32 array (count, vocabulary) per query. Caching is the network's business."""


@dataclass(frozen=True, eq=False)
class Pictures:
    """The processor's tensors for a prompt's images."""

    tensors: Mapping[str, Any]
    prompt_length: int


@dataclass(frozen=True)
class Query:
    """Asks for the logits that follow each of the last `count` tokens."""

    network: Network
    tokens: tuple[int, ...]
    count: int = 1
    pictures: Pictures | None = None
