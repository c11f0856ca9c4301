"""How the mask shifts each field's values, from samples with and without it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from inspector.core.json_paths import format_path, without_indices
from inspector.core.text import quote
from inspector.diagnosis.diagnosed import Diagnosed

Z = 1.96
MISSING = "(absent)"


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        n, p = self.total, self.share
        if not n:
            return 0.0, 1.0
        spread = Z * math.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
        middle, scale = p + Z**2 / (2 * n), 1 + Z**2 / n
        return max(0.0, min(p, (middle - spread) / scale)), min(
            1.0, max(p, (middle + spread) / scale)
        )

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count} of {self.total} ({low:.0%} to {high:.0%})"


@dataclass(frozen=True)
class Shift:
    valid: dict[str, Share]
    values: dict[str, dict[str, tuple[Share, Share]]]  # field -> value -> (unmasked, masked)


def shift_of(traces: Sequence[Diagnosed]) -> Shift:
    unmasked, masked = ([t for t in traces if t.case.mask == mask] for mask in (False, True))
    parsed = sum(bool(trace.valid or trace.validation.valid_inside) for trace in unmasked)
    valid = {
        "with the mask": Share(sum(bool(trace.valid) for trace in masked), len(masked)),
        "unaided": Share(sum(bool(trace.valid) for trace in unmasked), len(unmasked)),
        "unaided, after cutting the JSON out": Share(parsed, len(unmasked)),
    }
    sides = [[_values(trace) for trace in side] for side in (unmasked, masked)]
    values = {}
    for field in dict.fromkeys(field for sample in sides[1] for field in sample):
        counts = [
            Counter(v for sample in side for v in sample.get(field, {MISSING})) for side in sides
        ]
        values[field] = {
            value: (Share(counts[0][value], len(unmasked)), Share(counts[1][value], len(masked)))
            for value, _ in (counts[0] + counts[1]).most_common()
        }
    return Shift(valid, values)


def _values(trace: Diagnosed) -> dict[str, set[str]]:
    """The values that each field holds; a list's field holds each of its items."""
    found: dict[str, set[str]] = {}
    for path, lexeme in trace.reading.values.items():
        value = quote(trace.reading.value_of(lexeme), 40)
        found.setdefault(without_indices(format_path(path)), set()).add(value)
    return found
