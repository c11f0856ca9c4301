"""A trace as versioned JSON: steps in columns, and one table of tokens."""

import dataclasses
import json
import math
import string
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.records.case import Case
from inspector.records.step import Step
from inspector.records.trace import Evidence, Record

FORMAT = "logit-inspector-trace"
FORMAT_VERSION = 2
_PLAIN = (string.punctuation + " ").replace("%", "")
_COLUMNS = [field.name for field in dataclasses.fields(Step)]
_SPARSE = ("undecided", "penalised")  # left out of a trace that has no use for them


def dumps(trace: Record) -> str:
    data = {"format": FORMAT, "version": FORMAT_VERSION, **_to_data(trace)}
    return json.dumps(data, separators=(",", ":")) + "\n"


def loads(text: str) -> Record:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InspectorError(f"Not a trace, or one that is cut off or damaged: {error}.") from error
    if not isinstance(data, dict) or data.pop("format", None) != FORMAT:
        raise InspectorError("Not a trace. Save one with trace.save() or the Export tab.")
    version = data.pop("version", None)
    files.check_version(version, FORMAT_VERSION, "trace")
    try:
        return _from_data(_from_version_1(data) if version == 1 else data)
    except (InspectorError, KeyError, TypeError, ValueError, AttributeError, RecursionError) as why:
        cause = f"it lacks {why}." if isinstance(why, KeyError) else why
        raise InspectorError(f"The trace is damaged: {cause}") from why


def load(path: files.PathLike) -> Record:
    text = files.read_text(path)
    with files.naming(path):
        return loads(text)


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    if evidence := data.get("evidence"):
        evidence["options"] = evidence.pop("choices", [])
    for attempt in data.get("attempts", ()):
        attempt["tokenizer_gap"] = "vocabulary" in attempt.get("reason", "")
    return data | {"other_beams": [_from_version_1(beam) for beam in data["other_beams"]]}


def _to_data(trace: Record) -> dict[str, Any]:
    columns = {name: [getattr(step, name) for step in trace.steps] for name in _COLUMNS}
    by_hand = {
        "case": trace.case.to_stored(),
        "special_tokens": sorted(trace.special_tokens),
        "pieces": {token: quote_from_bytes(piece, _PLAIN) for token, piece in trace.pieces.items()},
        "steps": {name: each for name, each in columns.items() if name not in _SPARSE or any(each)},
        "other_beams": [_to_data(beam) for beam in trace.other_beams],
    }
    return files.adapter(Record).dump_python(trace, mode="json", exclude=set(by_hand)) | by_hand


def _from_data(data: dict[str, Any]) -> Record:
    columns = [name for name in _COLUMNS if name in data["steps"] or name not in _SPARSE]
    rows = zip(*(data["steps"][name] for name in columns), strict=True)
    by_hand = {
        "case": Case.from_stored(data["case"]),
        "pieces": {token: unquote_to_bytes(piece) for token, piece in data["pieces"].items()},
        "steps": [dict(zip(columns, row, strict=True)) for row in rows],
        "other_beams": [_from_data(beam) for beam in data["other_beams"]],
    }
    trace = files.build(Record, data | by_hand)
    _check(trace)
    return trace


def _check(trace: Record) -> None:
    """What the views rely on, beyond the types."""
    if not trace.steps:
        raise InspectorError("it has no steps.")
    for index, step in enumerate(trace.steps):
        figures = (step.log_total, step.log_allowed_mass, step.entropy, step.constrained_entropy)
        logits = [logit for logit in step.logits if logit is not None]
        if not (
            len(step.tokens) == len(step.logits) == len(step.allowed)
            and step.token in step.tokens
            and all(map(trace.pieces.__contains__, step.tokens))
            and None not in step.logits[:-1]
            and math.isfinite(sum(logits) + sum(filter(None, figures)))
            and logits == sorted(logits, reverse=True)
            and max(logits, default=step.log_total) <= step.log_total + 1e-3
            and 0 <= step.undecided <= 1
            and step.log_allowed_mass <= 0
        ):
            raise InspectorError(f"the figures of step {index} do not fit together.")
    evidence = trace.evidence or Evidence()
    named = [probe.step for probe in evidence.probes] + [each.step for each in evidence.options]
    named += [each.step for each in trace.server.disagreements] if trace.server else []
    if not 0 <= trace.answer_step <= len(trace.steps) or not all(
        0 <= step < len(trace.steps) for step in named
    ):
        raise InspectorError("it names a step that it lacks.")
    for each in evidence.judgements:
        if not (0 <= each.entails <= 1 and 0 <= each.contradicts <= 1):
            raise InspectorError("one of its judgements is no probability.")
    for choice in evidence.options:
        if choice.chosen not in [option.text for option in choice.options] or not all(
            0 <= option.score <= 1.001 for option in choice.options
        ):
            raise InspectorError(f"the options at step {choice.step} do not fit together.")
