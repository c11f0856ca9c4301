"""Pressure on each field of an output."""

from typing import Any

from inspector.core.json_paths import format_path
from inspector.diagnosis.diagnosed import Diagnosed


def field_rows(trace: Diagnosed) -> list[dict[str, Any]]:
    reading = trace.reading
    serious = [finding for finding in reversed(trace.findings) if finding.severity != "cosmetic"]
    # An override just after a value closed counts against the field that it damaged.
    values = {format_path(path): reading.value_of(value) for path, value in reading.values.items()}
    blamed = {finding.step: finding.path for finding in serious if finding.path in values}
    worst = {finding.path: f"{finding.severity} {finding.kind}" for finding in serious}
    rows: dict[str, dict[str, Any]] = {}
    for index, place in enumerate(reading.places):
        path = blamed.get(index) or format_path(place.path)
        empty = {"steps": 0, "content_pressure": 0.0, "layout_pressure": 0.0}
        row = rows.setdefault(path, {"path": path, "value": values.get(path, ""), **empty})
        row["steps"] += 1
        row["content_pressure"] += place.content_pressure
        row["layout_pressure"] += place.layout_pressure
        row["finding"] = worst.get(path, "")
    return sorted(rows.values(), key=lambda row: -row["content_pressure"])
