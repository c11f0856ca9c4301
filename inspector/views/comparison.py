"""Several runs in one table."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.json_paths import format_path
from inspector.diagnosis.contents import contents_of
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.shifts import MISSING
from inspector.diagnosis.variants import VALUES_ONLY
from inspector.diagnosis.verdict import ENDINGS
from inspector.engines.choosing import EngineFailed, NoEngine
from inspector.records.case import CASE_KEYS, Case
from inspector.records.settings import Labels, keys_of
from inspector.views.excerpts import Excerpt, excerpts, unmarked
from inspector.views.pieces import templates
from inspector.views.tables import frame

if TYPE_CHECKING:
    import pandas as pd

Results = Mapping[str, Diagnosed | InspectorError]
Traces = Mapping[str, Diagnosed]

NO_MASK = "(no mask)"
FIELDS_SHOWN = 200
OUTPUT_SHOWN = 300
ENGINE_COLUMNS = ("Engine", "Compiles", "Output", "Valid", "Compile time", "Mask time a step")
PRESSURE_MEANS = (
    "Pressure is how much of what the model wanted the mask blocked, added up over the steps: 0 is "
    "nothing, 0.7 is like one step half blocked, and 4.6 like one step 99% blocked. Layout is "
    "whitespace and text around the JSON; content is the rest."
)
VALUES_ONLY_MEANS = (
    f"In “{VALUES_ONLY}”, the spacing and the order of the keys are fixed, as on a printed form, "
    "and the model fills in the values. It may still add or skip a key that the schema leaves open."
)


class Row(NamedTuple):
    name: str
    cells: list[Excerpt]
    differs: bool = False


class Section(NamedTuple):
    title: str
    rows: list[Row]
    note: str = ""


def comparison_piece(name: str, *arguments: Any) -> str:
    """One macro of templates/comparison.html."""
    return str(getattr(templates().get_template("comparison.html").module, name)(*arguments))


def traces_of(results: Results) -> dict[str, Diagnosed]:
    return {name: each for name, each in results.items() if isinstance(each, Diagnosed)}


def comparison_table(traces: Traces) -> "pd.DataFrame":
    rows = [*differences(traces), *outputs(traces), *measures(traces)]
    cells = [[str(cell) for cell in row.cells] for row in rows]
    return frame(cells, index=[row.name for row in rows], columns=list(traces))


def sections(traces: Traces) -> list[Section]:
    fields = outputs(traces)
    kept = {row.name for row in sorted(fields, key=lambda row: not row.differs)[:FIELDS_SHOWN]}
    left_out = [row.differs for row in fields if row.name not in kept]
    note = f"Fields not shown: {len(left_out):,}, of which {sum(left_out):,} differ."
    shown = [row for row in fields if row.name in kept]
    return [
        Section("The outputs, field by field", shown, note if left_out else ""),
        Section("What differs in the cases", differences(traces)),
        Section("The runs", measures(traces)),
    ]


def terms(traces: Traces) -> list[str]:
    """What the table's own words mean."""
    return [VALUES_ONLY_MEANS, PRESSURE_MEANS] if VALUES_ONLY in traces else [PRESSURE_MEANS]


def differences(traces: Traces) -> list[Row]:
    """The keys in which the cases differ."""
    cases = [files.adapter(Case).dump_python(each.case, mode="json") for each in traces.values()]
    rows = []
    for key in CASE_KEYS:
        texts = [_setting(key, case[key]) for case in cases]
        if key not in keys_of(Labels) and len(set(texts)) > 1:
            rows.append(Row(key, _cells(texts, "(not set)")))
    return rows


def _setting(key: str, value: Any) -> str | None:
    if value is None:
        return None
    if key == "images":
        digests = [hashlib.sha256(each.encode()).hexdigest()[:8] for each in value]
        return ", ".join(f"picture {each}" for each in digests) or None
    return value if isinstance(value, str) and value else files.to_json(value)


def outputs(traces: Traces) -> list[Row]:
    """Each field's value in each run. The fields that most runs share come first."""
    contents = [contents_of(trace.reading) for trace in traces.values()]
    rows = []
    for path, _ in Counter(path for each in contents for path in each.values).most_common():
        texts = [each.at(path) for each in contents]
        rows.append(Row(format_path(path), _cells(texts, MISSING), len(set(texts)) > 1))
    return rows


def _cells(texts: Sequence[str | None], missing: str) -> list[Excerpt]:
    shown = excerpts([text for text in texts if text is not None])
    return [unmarked(missing) if text is None else shown[text] for text in texts]


def measures(traces: Traces) -> list[Row]:
    """No times: runs side by side share forward passes and caches, so theirs do not compare."""
    columns = [_measures_of(trace) for trace in traces.values()]
    names = columns[0] if columns else ()
    return [Row(name, [unmarked(column[name]) for column in columns]) for name in names]


def _measures_of(trace: Diagnosed) -> dict[str, str]:
    serious = [finding.title for finding in trace.serious_findings]
    masked = any(step.masked for step in trace.steps)
    content = sum(place.content_pressure for place in trace.reading.places)
    layout = sum(place.layout_pressure for place in trace.reading.places)
    return {
        "valid": validity(trace),
        "findings": "; ".join(serious) or ("not probed" if trace.evidence is None else "none"),
        "content pressure": f"{content:.2f}" if masked else NO_MASK,
        "layout pressure": f"{layout:.2f}" if masked else NO_MASK,
        "prompt tokens": str(len(trace.prompt_tokens)),
        "steps": str(len(trace.steps)),
    }


def validity(trace: Diagnosed) -> str:
    if trace.validation.valid_inside:
        said = "after cutting the JSON out"
    else:
        said = {True: "yes", False: "no", None: "not validated"}[trace.valid]
    return said if trace.stop_reason == "stop" else f"{said} ({ENDINGS[trace.stop_reason]})"


def engine_rows(results: Results) -> list[Row]:
    """A row for each engine, under ENGINE_COLUMNS."""
    texts = excerpts([trace.text for trace in traces_of(results).values()], OUTPUT_SHOWN)
    rows = []
    for engine, each in results.items():
        if isinstance(each, InspectorError):
            cells = [unmarked(text) for text in (_compiles(each), "(did not run)", "", "", "")]
        else:
            facts = map(unmarked, (validity(each), *_engine_times(each)))
            cells = [unmarked("yes"), texts[each.text], *facts]
        rows.append(Row(engine, cells))
    return rows


def _engine_times(trace: Diagnosed) -> tuple[str, str]:
    masks = [step.mask_seconds for step in trace.steps if step.masked]
    per_step = f"{1000 * sum(masks) / len(masks):.2f} ms" if masks else NO_MASK
    return f"{1000 * trace.attempts[-1].seconds:,.1f} ms", per_step


def is_refusal(result: Diagnosed | InspectorError) -> bool:
    """Whether the engines read the constraint, and would not take it."""
    return isinstance(result, NoEngine) and all(
        each.outcome == "refused" and not each.tokenizer_gap for each in result.attempts
    )


def _compiles(error: InspectorError) -> str:
    if is_refusal(error):
        return "no"
    if isinstance(error, NoEngine):
        others = {"refused": "not for this model", "limit": "gave up", "skipped": "not tried"}
        return others[error.attempts[-1].outcome]
    return "yes" if isinstance(error, EngineFailed) else "not known"
