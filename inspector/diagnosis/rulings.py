"""The user's last word on a finding: a mapping ruled right or wrong, or an expected value."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.json_paths import covers, without_indices
from inspector.records.finding import Finding, Kind
from inspector.records.settings import Ruling

UNENFORCED = (Kind.CONSTRAINT_IGNORED, Kind.CONSTRAINT_REFUSED)
ABOUT_THE_RUN = (Kind.RUNAWAY, Kind.TRUNCATED, Kind.STOP_STRING, Kind.INVALID_OUTPUT, *UNENFORCED)
UNMET = ("allOf", "$ref")  # gaps through which an engine lets an invalid output


def ruling_on(finding: Finding, right: bool) -> Ruling:
    if not finding.is_mapping:
        raise InspectorError("Only a finding with a wanted and a written value can be ruled on.")
    path = without_indices(finding.path)
    return Ruling(path=path, wanted=finding.wanted, got=finding.got, right=right)


def with_ruling(rulings: Iterable[Ruling], new: Ruling) -> tuple[Ruling, ...]:
    """It takes the place of one on the same mapping."""
    others = (each for each in rulings if dataclasses.replace(each, right=new.right) != new)
    return (*others, new)


def ruled(finding: Finding, rulings: Sequence[Ruling]) -> Finding:
    for ruling in reversed(rulings) if finding.is_mapping else ():
        is_here = ruling.path is None or covers(ruling.path, finding.path)
        if is_here and _alike(ruling.wanted, finding.wanted) and _alike(ruling.got, finding.got):
            sentence = f"You ruled this mapping {'right' if ruling.right else 'wrong'}."
            return _settled(finding, ruling.right, sentence)
    return finding


def held_to_expected(finding: Finding, is_as_expected: bool) -> Finding:
    """For a finding in a field that has an expected value."""
    if finding.kind in ABOUT_THE_RUN or finding.is_fallback or finding.keyword in UNMET:
        return finding
    if is_as_expected and finding.severity != "cosmetic":
        return _settled(finding, True, "The value is the expected one.")
    if not is_as_expected and finding.is_mapping and finding.severity == "suspect":
        return _settled(finding, False, "The value is not the expected one.")
    return finding


def _settled(finding: Finding, right: bool, sentence: str) -> Finding:
    return dataclasses.replace(
        finding,
        severity="cosmetic" if right else "harmful",
        message=f"{finding.message} {sentence}",
        source="model" if right else finding.source,
        unjudged=False,
    )


def _alike(one: Any, other: Any) -> bool:
    """A file may spell the number 5 as "5", and a model may vary its capitals."""
    return str(one).strip().casefold() == str(other).strip().casefold()
