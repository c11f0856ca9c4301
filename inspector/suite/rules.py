"""What a suite accepts and what it demands, as its file states them."""

import difflib
from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, with_config

from inspector.constraints.lookup import Lookup
from inspector.core.errors import InspectorError
from inspector.core.json_paths import (
    JsonPath,
    covers,
    field_path,
    format_path,
    parse_path,
    with_first_items,
)
from inspector.records.case import Case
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

    def stray_in(self, case: Case) -> str:
        """Why no answer to `case` can have this path; empty if one can."""
        path = parse_path(with_first_items(self.path or "$"))
        if path and case.schema is None:
            return "the answer is one value, with no fields. Leave the path out."
        if self.kind == Kind.KEY_BLOCKED:  # it is about a key that the schema may lack
            path = path[:-1]
        lookup = Lookup(case.schema)
        for depth, name in enumerate(path):
            holder = path[:depth]
            types = lookup.types(holder)
            if types and ("array" if isinstance(name, int) else "object") not in types:
                return f"{format_path(holder)} is of type {' or '.join(sorted(types))}."
            keys = lookup.keys_beside((*holder, name)) if isinstance(name, str) else []
            if keys and name not in keys and not _may_have_more(lookup, holder, name):
                close = difflib.get_close_matches(str(name).lower(), keys, 1)
                hint = f" Did you mean '{close[0]}'?" if close else ""
                return (
                    f"the schema has no '{name}' there.{hint} For a key that the model wanted "
                    f"and the schema lacks, add `kind: {Kind.KEY_BLOCKED}`."
                )
        return ""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Thresholds:
    """Shares of the rows. Unset, every row must be valid and unharmed, or match the baseline."""

    min_valid: Fraction | None = None
    max_harmful: Fraction | None = None
    min_accuracy: Fraction | dict[str, Fraction] | None = None  # of every field, or by field
    tolerance: Fraction = 0.0  # how much worse than the baseline a share may be


def _may_have_more(lookup: Lookup, holder: JsonPath, name: str | int) -> bool:
    """Whether an object's rules speak of keys beyond its `properties`."""
    others = ("additionalProperties", "patternProperties", "then", "else", "dependentSchemas")
    settings = (each for keyword in others for each in lookup.settings(holder, keyword))
    return any(each is not False for each in settings) or lookup.is_required((*holder, name))
