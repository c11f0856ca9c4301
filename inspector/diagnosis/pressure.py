"""Pressure on each step and field of an output, within the bounds that a server leaves."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from inspector.core.bounds import Bounds
from inspector.core.json_paths import format_path
from inspector.diagnosis.diagnosed import Diagnosed

UNKNOWN = Bounds(0.0, math.inf)


class Pressure(NamedTuple):
    content: Bounds
    layout: Bounds


def pressure_at(trace: Diagnosed, index: int) -> Pressure:
    """Each is at its most if all that is undecided was blocked, and is of its kind."""
    step, place = trace.steps[index], trace.reading.places[index]
    content, layout = place.content_pressure, place.layout_pressure
    if not step.undecided:
        return Pressure(Bounds(content, content), Bounds(layout, layout))
    whole = step.pressure_bounds
    if whole == UNKNOWN:
        return Pressure(UNKNOWN, UNKNOWN)
    most = content
    if not trace.reading.outside(trace.offsets[index]):
        spared = math.exp(-content) - step.undecided
        most = min(whole.high, -math.log(spared)) if spared > 0 else whole.high
    return Pressure(Bounds(content, most), Bounds(layout, whole.high - content))


def total_pressure(trace: Diagnosed, steps: Iterable[int]) -> Pressure:
    content = layout = Bounds(0.0, 0.0)
    for index in steps:
        more = pressure_at(trace, index)
        content, layout = _added(content, more.content), _added(layout, more.layout)
    return Pressure(content, layout)


def _added(one: Bounds, other: Bounds) -> Bounds:
    return Bounds(one.low + other.low, one.high + other.high)


def field_rows(trace: Diagnosed) -> list[dict[str, Any]]:
    """`content_pressure` is the least that is sure, by which they are sorted."""
    reading = trace.reading
    serious = [finding for finding in reversed(trace.findings) if finding.severity != "cosmetic"]
    # An override just after a value closed counts against the field that it damaged.
    values = {format_path(path): reading.value_of(value) for path, value in reading.values.items()}
    blamed = {finding.step: finding.path for finding in serious if finding.path in values}
    worst = {finding.path: f"{finding.severity} {finding.kind}" for finding in serious}
    fields: dict[str, list[int]] = {}
    for index, place in enumerate(reading.places):
        fields.setdefault(blamed.get(index) or format_path(place.path), []).append(index)
    rows = []
    for path, steps in fields.items():
        pressure = total_pressure(trace, steps)
        row: dict[str, Any] = {
            "path": path,
            "value": values.get(path, ""),
            "steps": len(steps),
            "pressure": pressure,
            "content_pressure": pressure.content.low,
            "finding": worst.get(path, ""),
        }
        rows.append(row)
    return sorted(rows, key=lambda row: -row["content_pressure"])
