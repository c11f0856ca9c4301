"""Several runs in one table."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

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
FIELDS_SHOWN = 200


def differences(traces: Mapping[str, Diagnosed]) -> dict[str, list[str]]:
    """The keys in which the cases differ. A long text is shown from where it parts."""
    rows = {}
    for key in set(CASE_KEYS) - set(keys_of(Labels)):
        values = [getattr(trace.case, key) for trace in traces.values()]
        texts = [
            value if isinstance(value, str) else quote(_plain(value), 10**6) for value in values
        ]
        if len(set(texts)) > 1:
            skipped = (
                max(0, shared_length(min(texts), max(texts)) - 25)
                if max(map(len, texts)) > SHOWN
                else 0
            )
            cut = [
                text[skipped : skipped + SHOWN] + "…" * (len(text) > skipped + SHOWN)
                for text in texts
            ]
            rows[key] = ["…" * bool(skipped) + text for text in cut]
    return {key: rows[key] for key in CASE_KEYS if key in rows}


def _plain(value: Any) -> Any:
    return [getattr(each, "content", each) for each in value] if isinstance(value, tuple) else value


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
