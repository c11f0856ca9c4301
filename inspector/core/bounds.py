"""A figure that may be known only within limits."""

import math
from typing import NamedTuple

from inspector.core.text import percent


class Bounds(NamedTuple):
    low: float
    high: float

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    @property
    def value(self) -> float:
        """NaN unless it is known."""
        return self.low if self.is_exact else math.nan

    def __str__(self) -> str:
        """As a share."""
        low, high = percent(self.low), percent(self.high)
        if low == high:
            return low
        if high.startswith(">") or self.high == 1:
            return "?" if self.low == 0 else f"≥{low.lstrip('>')}"
        return f"≤{high}" if self.low == 0 else f"{low.removesuffix('%')}–{high}"
