"""What a diagnosis reports."""

import json
from dataclasses import dataclass
from typing import Any, Literal

Severity = Literal["harmful", "suspect", "cosmetic"]
SEVERITIES: tuple[Severity, ...] = ("harmful", "suspect", "cosmetic")
SOURCES = {
    "schema": "the constraint's, for any model",
    "engine": "the engine's, for any model",
    "model": "this model's own",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Severity
    step: int
    path: str
    message: str
    source: Literal["schema", "engine", "model"] = "model"
    keyword: str | None = None  # the schema keyword responsible
    wanted: Any = None  # the value that the model was about to write
    wanted_path: str | None = None  # where, if not at `path`

    @property
    def is_fallback(self) -> bool:
        """An engine could not take the constraint, so another ran."""
        return self.kind == "engine-gap" and self.keyword == "engine"

    def __str__(self) -> str:
        return f"{self.severity} {self.kind} at {self.path}: {self.message}"


def quote(value: Any, limit: int = 70) -> str:
    """A value as JSON spells it, shortened."""
    if isinstance(value, str) and len(value) > limit:
        value = value[: limit - 1] + "…"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 2 * limit else text[: 2 * limit] + "…"


def percent(share: float) -> str:
    """Never rounds to 0% or 100% what is not."""
    if share in (0, 1) or 0.095 <= share < 0.995:
        return f"{share:.0%}"
    if share < 1e-4:
        return f"{share:.1e}"
    if share < 0.095:
        return f"{100 * share:.2g}%"
    return f"{share:.1%}" if share < 0.9995 else ">99.9%"
