"""Several runs in one table."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.json_paths import format_path
from inspector.core.text import shortened
from inspector.diagnosis.contents import contents_of
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.pressure import total_pressure
from inspector.diagnosis.shifts import MISSING
from inspector.diagnosis.variants import VALUES_ONLY
from inspector.diagnosis.verdict import ENDINGS
from inspector.engines.choosing import EngineFailed, NoEngine
from inspector.readers.sent import PROMPT_KEYS
from inspector.records.case import CASE_KEYS, Case
from inspector.records.pasted import without_constraint
from inspector.records.settings import LOCAL_KEYS, Labels, keys_of
from inspector.views.excerpts import Excerpt, excerpts, unmarked
from inspector.views.pieces import templates
from inspector.views.sight import NOT_KNOWN, is_output_only, nats, prompt_length
from inspector.views.tables import frame

if TYPE_CHECKING:
    import pandas as pd

Results = Mapping[str, Diagnosed | InspectorError]
Traces = Mapping[str, Diagnosed]

NO_MASK = "(no mask)"
NOT_SET = "(not set)"
THE_SERVERS = "(the server's)"
UNCOMPARED_KEYS = (*keys_of(Labels), "endpoint_offered", "request")
SETTING_SHOWN = 200
FIELDS_SHOWN = 200
OUTPUT_SHOWN = 300
ENGINE_COLUMNS = ("Engine", "Compiles", "Output", "Valid", "Compile time", "Mask time a step")
PRESSURE_MEANS = (
    "Pressure is how much of what the model wanted the mask blocked, added up over the steps: 0 is "
    "nothing, 0.7 is like one step half blocked, and 4.6 like one step 99% blocked. Layout is "
    "whitespace and text around the JSON; content is the rest."
)
BOUNDS_MEAN = (
    "Where a server shows too little, a figure is a range, a least value (≥) or unknown (?)."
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


def comparison_table(traces: Traces) -> pd.DataFrame:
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
    meanings = [VALUES_ONLY_MEANS, PRESSURE_MEANS] if VALUES_ONLY in traces else [PRESSURE_MEANS]
    is_unsure = any(step.undecided for trace in traces.values() for step in trace.steps)
    return [*meanings, BOUNDS_MEAN] if is_unsure else meanings


def differences(traces: Traces) -> list[Row]:
    """The keys in which the cases differ."""
    cases = [files.adapter(Case).dump_python(each.case, mode="json") for each in traces.values()]
    rows = []
    for key in CASE_KEYS:
        texts = [_setting(key, case[key]) for case in cases]
        if key in UNCOMPARED_KEYS or len(set(texts)) < 2:
            continue
        if key in LOCAL_KEYS:
            runs = zip(traces.values(), texts, strict=True)
            texts = [THE_SERVERS if trace.server else text for trace, text in runs]
        rows.append(Row(key, _cells(texts, NOT_SET)))
    return rows + _request_differences(traces)


def _request_differences(traces: Traces) -> list[Row]:
    """Of pasted requests, the settings: a case's own keys show the prompt and the constraint."""
    sent = [trace.case.request if trace.server else None for trace in traces.values()]
    routes = [f"pasted, for {each.route}" if each else None for each in sent]
    rows = [Row("request", _cells(routes, "(none pasted)"))] if len(set(routes)) > 1 else []
    bodies = [without_constraint(each.body) if each else {} for each in sent]
    for key in dict.fromkeys(key for body in bodies for key in body):
        if key in (*PROMPT_KEYS, *CASE_KEYS):
            continue
        texts = [files.to_json(body[key]) if key in body else None for body in bodies]
        if len(set(texts)) > 1:
            cells = [_brief(cell) for cell in _cells(texts, NOT_SET)]
            rows.append(Row(f"request.{key}", cells))
    return rows


def _brief(cell: Excerpt) -> Excerpt:
    text = str(cell)
    return cell if len(text) <= SETTING_SHOWN else unmarked(shortened(text, SETTING_SHOWN))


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
    if any(trace.server for trace in traces.values()):
        runs = zip(traces.values(), columns, strict=True)
        columns = [_place_of(trace) | column for trace, column in runs]
    names = columns[0] if columns else ()
    return [Row(name, [unmarked(column[name]) for column in columns]) for name in names]


def _place_of(trace: Diagnosed) -> dict[str, str]:
    if trace.server:
        return {"ran on": trace.server.title}
    return {"ran on": f"this machine, with {trace.engine}" if trace.engine else "this machine"}


def _measures_of(trace: Diagnosed) -> dict[str, str]:
    masked = any(step.masked for step in trace.steps)
    pressure = total_pressure(trace, range(len(trace.steps)))
    length = prompt_length(trace)
    return {
        "valid": validity(trace),
        "findings": _findings(trace),
        "content pressure": nats(pressure.content) if masked else NO_MASK,
        "layout pressure": nats(pressure.layout) if masked else NO_MASK,
        "prompt tokens": "?" if length is None else str(length),
        "steps": str(len(trace.steps)) if trace.has_scores else "?",  # they would be words
    }


def _findings(trace: Diagnosed) -> str:
    if serious := trace.serious_findings:
        return "; ".join(finding.title for finding in serious)
    if trace.evidence is None:
        return "not probed"
    return "none that the output shows" if is_output_only(trace) else "none"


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
    if trace.server:
        return NOT_KNOWN, NOT_KNOWN
    masks = [step.mask_seconds or 0.0 for step in trace.steps if step.masked]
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
