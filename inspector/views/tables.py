"""Traces as DataFrames, and DataFrames as CSV that is safe in a spreadsheet."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from inspector.core.bounds import Bounds
from inspector.core.json_paths import format_path
from inspector.core.text import percent
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.pressure import field_rows, pressure_at
from inspector.records.answers import Acceptance, LookedUp, TextCheck
from inspector.records.step import Step
from inspector.records.trace import server_id
from inspector.views.sight import (
    AS_REPORTED,
    NOT_KNOWN,
    has_a_leader,
    has_bounds,
    is_output_only,
)
from inspector.views.tokens import inert, label, legible, piece_label

if TYPE_CHECKING:
    import pandas as pd

GAP_THRESHOLD = 0.3
DISAGREEING_ROWS = 20
# What people see of `step_rows`, in order, and under which heading.
STEP_LABELS = {
    "step": "Step",
    "leading_token": "Leading",
    "leading_score": "Before mask",
    "generated_token": "Generated",
    "generated_score": "Before mask",
    "constrained_score": "After mask",
    "gap": "Gap",
    "blocked": "Blocked",
    "status": "Status",
    "path": "Path",
}
REPORTED_LABELS = {
    "step": "Step",
    "top_reported_token": "Listed first",
    "top_reported_score": AS_REPORTED,
    "generated_token": "Generated",
    "reported_score": AS_REPORTED,
    "path": "Path",
}
REPORTED_MEANS = (
    f"“{AS_REPORTED}” is the server's probability for the token to its left, which may be from "
    "before or after any mask."
)
BOUNDS_MEAN = "A range, ≥ or ≤ holds the true figure, and ? is not known."
STATUSES_MEAN = {
    "penalised": "Penalised means that the leading token was allowed, and lost to a penalty.",
    "unseen": "Unseen means that the server did not show whether the mask blocked a first choice.",
}
OF_THE_LEADER = ("leading_token", "leading_token_idx", "leading_score", "gap")
LOOKED_UP = ("Step", "Token", "Rank", "Before mask", "After mask")


def frame(rows: Any, **options: Any) -> pd.DataFrame:
    import pandas as pd  # half a second, which the first screen and most commands do without

    return pd.DataFrame(rows, **options)


def step_rows(trace: Diagnosed) -> list[dict[str, Any]]:
    """What is not known exactly is NaN."""
    with_ends = has_bounds(trace)
    return [_flat(_step_row(trace, index), with_ends) for index in range(len(trace.steps))]


def _step_row(trace: Diagnosed, index: int) -> dict[str, Any]:
    """A figure may be `Bounds`, or None."""
    step, place = trace.steps[index], trace.reading.places[index]
    generated, leading = step.generated, step.leading
    row = {
        "step": index,
        "generated_token": trace.token_text(step.token),
        "generated_token_idx": server_id(step.token),
        "generated_score": generated.score,
        "leading_token": trace.token_text(leading.token),
        "leading_token_idx": server_id(leading.token),
        "leading_score": leading.score,
        "constrained_score": generated.constrained,
        "allowed_mass": step.allowed_bounds,
        "gap": 0.0 if step.rank == 1 else leading.score - generated.score,
        "status": step.status,
        "blocked": step.blocked_bounds,
        "pressure": step.pressure_bounds,
        "content_pressure": pressure_at(trace, index).content,
        "path": format_path(place.path),
        "role": place.role,
        "rank": step.rank,
        "allowed_count": step.allowed_count,
        "entropy": step.entropy,
        "constrained_entropy": step.constrained_entropy,
        "stop_score": step.stop_score,
        "model_seconds": step.model_seconds,
        "mask_seconds": step.mask_seconds,
    }
    if is_output_only(trace):
        return _as_reported(row, step)
    return row if has_a_leader(step) else row | dict.fromkeys(OF_THE_LEADER)


def _as_reported(row: dict[str, Any], step: Step) -> dict[str, Any]:
    """Figures from an unknown side of the mask are neither p nor q, so have their own columns."""
    reported = {
        "reported_score": row["generated_score"],
        "top_reported_token": row["leading_token"] if step.is_scored else None,
        "top_reported_score": row["leading_score"],
    }
    unknown = (*OF_THE_LEADER, "generated_score", "constrained_score", "rank")
    return row | dict.fromkeys(unknown) | reported


def _flat(row: Mapping[str, Any], with_ends: bool = False) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    ends: dict[str, float] = {}
    for name, cell in row.items():
        if isinstance(cell, Bounds):
            cells[name] = cell.value
            ends |= {f"{name}_min": cell.low, f"{name}_max": cell.high}
        else:
            cells[name] = math.nan if cell is None else cell
    return cells | ends if with_ends else cells


def legible_rows(trace: Diagnosed) -> list[dict[str, Any]]:
    """For people: whitespace and partial characters can be seen, and bounds stay `Bounds`."""
    leader = "top_reported_token" if is_output_only(trace) else "leading_token"
    rows = []
    for index, step in enumerate(trace.steps):
        row = _step_row(trace, index)
        row["generated_token"] = label(trace, step.token)
        if row[leader] is not None:
            row[leader] = label(trace, step.tokens[0])
        rows.append(row)
    return rows


def step_labels(row: Mapping[str, Any]) -> dict[str, str]:
    return REPORTED_LABELS if "reported_score" in row else STEP_LABELS


def step_cells(row: Mapping[str, Any]) -> dict[str, str]:
    """One of `legible_rows`, as it is printed under its `step_labels`."""
    return {name: _cell(row[name]) for name in step_labels(row)}


def step_notes(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """What those of `legible_rows` need said that only a server's run has."""
    if step_labels(rows[0]) is REPORTED_LABELS:
        return [REPORTED_MEANS]
    statuses = {row["status"] for row in rows}
    notes = [meaning for status, meaning in STATUSES_MEAN.items() if status in statuses]
    figures = (row[name] for row in rows for name in ("constrained_score", "blocked"))
    return notes if all(each.is_exact for each in figures) else [BOUNDS_MEAN, *notes]


def _cell(value: Any) -> str:
    if value is None:
        return "?"
    return percent(value) if isinstance(value, float) else str(value)


def has_wide_gap(row: Mapping[str, Any], threshold: float = GAP_THRESHOLD) -> bool:
    return row["gap"] is not None and row["gap"] > threshold


def step_table(trace: Diagnosed) -> pd.DataFrame:
    return frame(step_rows(trace))


def field_table(trace: Diagnosed) -> pd.DataFrame:
    with_ends = has_bounds(trace)
    rows = []
    for row in field_rows(trace):
        content, layout = row["pressure"]
        pressures = _flat({"content_pressure": content, "layout_pressure": layout}, with_ends)
        named = {name: row[name] for name in ("path", "value", "steps")}
        rows.append(named | pressures | {"finding": row["finding"]})
    return frame(rows)


def lookup_table(found: Sequence[LookedUp], first_step: int) -> pd.DataFrame:
    return frame(
        {
            "step": step,
            "token": legible(each.piece),
            **_flat({"token_idx": server_id(each.token), "rank": each.rank}),
            "score": each.score,
            "allowed": each.allowed,
            "constrained_score": each.constrained_score,
        }
        for step, each in enumerate(found, first_step)
    )


def lookup_cells(trace: Diagnosed, found: Sequence[LookedUp], first_step: int) -> list[list[str]]:
    """For people, under `LOOKED_UP`."""
    return [
        [
            str(step),
            piece_label(trace, each.piece),
            "not listed" if each.rank is None else f"{each.rank:,}",
            percent(each.score),
            _after_the_mask(each),
        ]
        for step, each in enumerate(found, first_step)
    ]


def _after_the_mask(each: LookedUp) -> str:
    if math.isnan(each.constrained_score):
        return f"allowed; share {NOT_KNOWN}" if each.allowed else NOT_KNOWN
    return percent(each.constrained_score) if each.allowed else "✕ blocked"


def acceptance_table(check: TextCheck) -> pd.DataFrame:
    rows = []
    for each in check.engines:
        blocked = each.blocked_step is not None
        rows.append(
            {
                "engine": each.attempt.engine,
                "result": _engine_says(each, check.validation.valid),
                "step": each.blocked_step,
                "blocked_token": legible(each.piece) if blocked else "",
                "after": each.before[-40:],
                "valid": check.validation.valid,
            }
        )
    return frame(rows).astype({"step": "Int64"})


def _engine_says(answer: Acceptance, valid: bool | None) -> str:
    if answer.attempt.outcome != "compiled":
        return answer.attempt.reason
    if answer.blocked_step is None:
        return "allows it, though it is invalid" if valid is False else "allows it"
    if answer.spelled_otherwise:
        return "blocks its usual tokens, and allows the same text in others"
    return "blocks it, though it is valid" if valid else "blocks it"


def disagreement_table(
    trace: Diagnosed, step: int, says: Mapping[str, list[bool] | str]
) -> pd.DataFrame:
    """The likeliest tokens that one engine allows and another blocks."""
    masks = {engine: mask for engine, mask in says.items() if isinstance(mask, list)}
    rows = [
        {"token": label(trace, candidate.token), "score": candidate.score}
        | {engine: "allowed" if mask[index] else "✕ blocked" for engine, mask in masks.items()}
        for index, candidate in enumerate(trace.steps[step].candidates)
        if len({mask[index] for mask in masks.values()}) > 1
    ]
    return frame(rows[:DISAGREEING_ROWS])


def to_csv(table: pd.DataFrame) -> str:
    """To be saved as UTF-8. It starts with a byte order mark, without which Excel misreads it.

    A text that a spreadsheet would run as a formula gets a leading apostrophe.
    """

    def as_text(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        return f"'{inert(cell)}" if cell.lstrip().startswith(("=", "+", "-", "@")) else inert(cell)

    return "\ufeff" + (
        table.astype(object)
        .map(as_text)
        .rename(columns=as_text)
        .to_csv(index=False, lineterminator="\n")
    )
