"""Values, counts and shares as people read them."""

import json
import math
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 160) -> str:
    return shortened(" ".join(text.split()), limit)


def first_sentences(text: str, limit: int = 250) -> str:
    """As many whole sentences of a library's message as fit, with no last full stop."""
    kept, *others = re.split(r"(?<=[.!?]) (?=[A-Z])", " ".join(text.split()))
    for sentence in others:
        if len(kept) + len(sentence) >= limit:
            break
        kept += f" {sentence}"
    return textwrap.shorten(kept, 2 * limit, placeholder=" …").rstrip(".")


def quote(value: Any, limit: int = 70) -> str:
    """A value as JSON spells it, shortened."""
    if isinstance(value, str):
        value = shortened(value, limit)
    return shortened(json.dumps(value, ensure_ascii=False), 2 * limit + 1)


def counted(count: int, thing: str) -> str:
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def in_a_row(names: Sequence[str]) -> str:
    """As in "a, b and c"."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def percent(share: float) -> str:
    """Always a percentage. Never rounds to 0% or 100% what is not."""
    if math.isnan(share):
        return "?"
    if share in (0, 1) or 0.095 <= share < 0.995:
        return f"{share:.0%}"
    if share >= 0.995:
        return f"{share:.1%}" if share < 0.9995 else ">99.9%"
    rounded = Decimal(f"{100 * share:.2g}")
    if (power := rounded.adjusted()) >= -6:
        return f"{rounded:f}%"
    return f"{rounded.scaleb(-power)}×10{str(power).translate(_RAISED)}%"  # too many zeros to count


def shared_start(texts: Sequence[str]) -> str:
    """What all of them begin with."""
    first, last = min(texts), max(texts)
    return first[: shared_length(first, last)]


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items both begin with."""
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


@dataclass(frozen=True)
class Layout:
    """Nested data as a formatter sets it out: what fits on a line stays on one."""

    spell: Callable[[Any], str]  # any value, on one line
    width: int
    indent: str
    last_comma: str = ""

    def of(self, value: Any, depth: int = 0, taken: int = 0) -> str:
        """`taken` characters of the first line are in use already."""
        line, margin = self.spell(value), self.indent * depth
        fits = len(margin) + taken + len(line) <= self.width
        if fits or not value or not isinstance(value, dict | list):
            return line
        if isinstance(value, dict):
            items = [(f"{self.spell(key)}: ", item) for key, item in value.items()]
        else:
            items = [("", item) for item in value]
        lines = ",\n".join(
            margin + self.indent + key + self.of(item, depth + 1, len(key)) for key, item in items
        )
        return f"{line[0]}\n{lines}{self.last_comma}\n{margin}{line[-1]}"
