"""How the mask shifts each field's values, from samples with and without it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from inspector.core.files import to_json
from inspector.core.json_paths import JsonPath, format_path, without_indices
from inspector.diagnosis.contents import Contents, contents_of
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

    def clearly_differs(self, other: Share) -> bool:
        """Their intervals do not overlap."""
        lower, higher = sorted((self.interval, other.interval))
        return lower[1] < higher[0]

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count} of {self.total} ({low:.0%} to {high:.0%})"


class Sides[T](NamedTuple):
    unmasked: T
    masked: T


@dataclass(frozen=True)
class FieldShift:
    samples: Sides[list[set[str]]]  # each sample's values; a list's field holds each of its items
    options: tuple[str, ...]  # those that the constraint lists, written or not

    @cached_property
    def values(self) -> dict[str, Sides[Share]]:
        """The commonest first."""
        counts = Counter(v for side in self.samples for sample in side for v in sorted(sample))
        counts.update(dict.fromkeys(self.options, 0))
        return {value: self.holding({value}) for value, _ in counts.most_common()}

    def holding(self, values: set[str]) -> Sides[Share]:
        """The samples that have any of these."""
        return self._shares(lambda sample: not sample.isdisjoint(values))

    @cached_property
    def present(self) -> Sides[Share]:
        return self._shares(bool)

    @cached_property
    def absent(self) -> Sides[Share]:
        return self._shares(lambda sample: not sample)

    def _shares(self, holds: Callable[[set[str]], bool]) -> Sides[Share]:
        return Sides(*(Share(sum(map(holds, side)), len(side)) for side in self.samples))


@dataclass(frozen=True)
class Shift:
    samples: Sides[list[Diagnosed]]
    fields: dict[str, FieldShift]  # those of the masked samples come first

    @cached_property
    def by_seed(self) -> dict[int | None, Sides[Diagnosed | None]]:
        """None stands for a sample that did not run."""
        unmasked, masked = ({t.case.seed: t for t in side} for side in self.samples)
        return {seed: Sides(unmasked.get(seed), masked.get(seed)) for seed in masked | unmasked}

    @cached_property
    def pairs(self) -> list[Sides[Diagnosed]]:
        """On one seed, only the mask can make two samples differ."""
        return [Sides(one, other) for one, other in self.by_seed.values() if one and other]

    def valid(self, inside: bool = False) -> Sides[Share]:
        """Of those that could be validated. `inside` admits valid JSON amid other text."""

        def share(side: list[Diagnosed]) -> Share:
            known = [trace.validation for trace in side if trace.valid is not None]
            count = sum(each.valid or (inside and each.valid_inside) for each in known)
            return Share(count, len(known))

        return Sides(*map(share, self.samples))


def shift_of(traces: Sequence[Diagnosed]) -> Shift:
    samples = Sides(*([t for t in traces if t.case.mask == mask] for mask in (False, True)))
    places: dict[str, tuple[Diagnosed, JsonPath]] = {}
    held: Sides[list[dict[str, set[str]]]] = Sides([], [])
    for side, found in zip(reversed(samples), reversed(held), strict=True):
        for trace in side:
            contents = contents_of(trace.reading)
            found.append(_by_field(contents))
            for path in contents.values:
                places.setdefault(_field_of(path), (trace, path))
    fields = {}
    for name, (trace, path) in places.items():
        values = Sides(*([sample.get(name, set()) for sample in side] for side in held))
        fields[name] = FieldShift(values, _options(trace, path))
    return Shift(samples, fields)


def _options(trace: Diagnosed, path: JsonPath) -> tuple[str, ...]:
    is_inside_a_choice = trace.case.choices and path
    return () if is_inside_a_choice else tuple(map(to_json, trace.reading.field(path).options))


def _by_field(contents: Contents) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for path, value in (contents.values | contents.containers).items():
        found.setdefault(_field_of(path), set()).add(value)
    return found


def _field_of(path: JsonPath) -> str:
    return without_indices(format_path(path))
