"""Several runs in one table."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from inspector.core.errors import InspectorError
from inspector.core.json_paths import format_path
from inspector.core.text import quote, shared_length
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.engines.choosing import NoEngine
from inspector.records.case import CASE_KEYS
from inspector.records.settings import Labels, keys_of
from inspector.views.tables import frame

if TYPE_CHECKING:
    import pandas as pd

SHOWN = 90
LEAD_IN = 25  # shared characters shown before the first that differs
FIELDS_SHOWN = 200


def differences(traces: Mapping[str, Diagnosed]) -> dict[str, list[str]]:
    """The keys in which the cases differ. A long text is shown from where it parts."""
    rows = {}
    for key in CASE_KEYS:
        if key in keys_of(Labels):
            continue
        texts = [_as_text(getattr(trace.case, key)) for trace in traces.values()]
        if len(set(texts)) > 1:
            rows[key] = _where_they_part(texts)
    return rows


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):
        value = [getattr(each, "content", each) for each in value]
    return quote(value, 10**6)


def _where_they_part(texts: list[str]) -> list[str]:
    start = 0
    if max(map(len, texts)) > SHOWN:
        start = max(0, shared_length(min(texts), max(texts)) - LEAD_IN)
    end = start + SHOWN
    before = "…" if start else ""
    return [before + text[start:end] + ("…" if len(text) > end else "") for text in texts]


def outputs(traces: Mapping[str, Diagnosed]) -> dict[str, list[str]]:
    """Each field's value in each run. The fields that most runs share come first."""
    fields = [
        {
            format_path(path): quote(t.reading.value_of(value))
            for path, value in t.reading.values.items()
        }
        for t in traces.values()
    ]
    paths = Counter(path for each in fields for path in each).most_common(FIELDS_SHOWN)
    return {path: [each.get(path, "") for each in fields] for path, _ in paths}


def measures(traces: Mapping[str, Diagnosed]) -> dict[str, list[str]]:
    def of(trace: Diagnosed) -> dict[str, str]:
        places = trace.reading.places
        serious = [finding.title for finding in trace.serious_findings]
        return {
            "valid": validity(trace),
            "findings": "; ".join(serious) or ("not probed" if trace.evidence is None else "none"),
            "content pressure": f"{sum(place.content_pressure for place in places):.2f}",
            "layout pressure": f"{sum(place.layout_pressure for place in places):.2f}",
            "steps": str(len(trace.steps)),
            "model time": f"{sum(step.model_seconds for step in trace.steps):.2f} s",
            "mask time": f"{1000 * sum(step.mask_seconds for step in trace.steps):.1f} ms",
        }

    columns = [of(trace) for trace in traces.values()]
    return {key: [column[key] for column in columns] for key in (columns[0] if columns else ())}


def validity(trace: Diagnosed) -> str:
    if trace.validation.valid_inside:
        return "after cutting the JSON out"
    return {True: "yes", False: "no", None: "not validated"}[trace.valid]


def comparison_table(traces: Mapping[str, Diagnosed]) -> "pd.DataFrame":
    rows = differences(traces) | outputs(traces) | measures(traces)
    return frame(list(rows.values()), index=list(rows), columns=list(traces))


def engine_rows(results: Mapping[str, Diagnosed | InspectorError]) -> list[list[str]]:
    """engine, compiles, compile time, mask time a step, output, valid"""
    rows = []
    for engine, trace in results.items():
        if isinstance(trace, InspectorError):
            reason = trace.reasons if isinstance(trace, NoEngine) else str(trace)
            rows.append([engine, "no", "", "", reason, ""])
            continue
        per_step = sum(step.mask_seconds for step in trace.steps) / len(trace.steps)
        times = [f"{1000 * trace.attempts[-1].seconds:,.0f} ms", f"{1000 * per_step:.2f} ms"]
        rows.append([engine, "yes", *times, trace.text[:300].replace("\n", "⏎"), validity(trace)])
    return rows
