"""The narrow interface to a model: tokens in, next-token logits out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


class Network(Protocol):
    guess_length: int  # how many guessed tokens are worth checking in one pass

    def logits(self, queries: Sequence["Query"]) -> list[np.ndarray]:
        """One float32 array (count, vocabulary) per query. Caching is the network's business."""


@dataclass(frozen=True)
class Query:
    """Asks for the logits that follow each of the last `count` tokens."""

    network: Network
    tokens: tuple[int, ...]
    count: int = 1
    pictures: Mapping[str, Any] | None = None  # the processor's tensors for the prompt's images
