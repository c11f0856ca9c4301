"""What a suite accepts and what it demands, as its file states them."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, with_config

from inspector.core.errors import InspectorError
from inspector.core.json_paths import covers, field_path
from inspector.records.finding import Finding, Kind
from inspector.records.settings import Ruling

Fraction = Annotated[float, Field(ge=0, le=1)]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Accept:
    """Findings to let pass; or, with `got`, the user's word on one mapping."""

    path: str | None = None  # also covers what lies inside it
    kind: str | None = None
    reason: str = ""  # for whoever reads the file
    wanted: str | bool | int | float | None = None
    got: str | bool | int | float | None = None
    right: bool = True

    def __post_init__(self) -> None:
        if self.got is None and (self.wanted is not None or not self.right):
            raise InspectorError("A mapping needs both values, as in {wanted: CHF, got: GBP}.")
        if self.path is None and self.kind is None and self.got is None:
            raise InspectorError("Give a path, a kind, or both; or a mapping's wanted and got.")
        if self.kind is not None and self.kind not in tuple(Kind):
            raise InspectorError(f"Unknown kind '{self.kind}'. Use one of: {', '.join(Kind)}.")
        if self.path is not None:
            object.__setattr__(self, "path", field_path(self.path))

    @property
    def ruling(self) -> Ruling | None:
        if self.got is None:
            return None
        return Ruling(path=self.path, wanted=self.wanted, got=self.got, right=self.right)

    def covers(self, finding: Finding) -> bool:
        if self.ruling or self.kind not in (None, finding.kind):
            return False
        return self.path is None or covers(self.path, finding.path)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Thresholds:
    """Shares of the rows. Unset, every row must be valid and unharmed, or match the baseline."""

    min_valid: Fraction | None = None
    max_harmful: Fraction | None = None
    min_accuracy: Fraction | dict[str, Fraction] | None = None  # of every field, or by field
    tolerance: Fraction = 0.0  # how much worse than the baseline a share may be
