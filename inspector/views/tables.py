"""Traces as DataFrames, and DataFrames as CSV that is safe in a spreadsheet."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from inspector.core.json_paths import format_path
from inspector.core.text import percent
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.pressure import field_rows
from inspector.records.answers import Acceptance, LookedUp, TextCheck
from inspector.views.tokens import inert, label, legible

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


def frame(rows: Any, **options: Any) -> "pd.DataFrame":
    import pandas as pd  # half a second, which the first screen and most commands do without

    return pd.DataFrame(rows, **options)


def step_rows(trace: Diagnosed) -> list[dict[str, Any]]:
    rows = []
    for index, (step, place) in enumerate(zip(trace.steps, trace.reading.places, strict=True)):
        generated, leading = step.generated, step.leading
        rows.append(
            {
                "step": index,
                "generated_token": trace.token_text(step.token),
                "generated_token_idx": step.token,
                "generated_score": generated.score,
                "leading_token": trace.token_text(leading.token),
                "leading_token_idx": leading.token,
                "leading_score": leading.score,
                "constrained_score": generated.constrained_score,
                "allowed_mass": step.allowed_mass,
                "gap": leading.score - generated.score,
                "status": step.status,
                "blocked": step.blocked,
                "pressure": step.pressure,
                "content_pressure": place.content_pressure,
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
        )
    return rows


def legible_rows(trace: Diagnosed) -> list[dict[str, Any]]:
    """`step_rows` for people: whitespace and partial characters can be seen."""
    return [
        row
        | {
            f"{side}_token": label(trace, row[f"{side}_token_idx"])
            for side in ("generated", "leading")
        }
        for row in step_rows(trace)
    ]


def step_cells(row: Mapping[str, Any]) -> dict[str, str]:
    """One of `legible_rows`, as it is printed under `STEP_LABELS`."""
    return {
        name: percent(row[name]) if isinstance(row[name], float) else str(row[name])
        for name in STEP_LABELS
    }


def step_table(trace: Diagnosed) -> "pd.DataFrame":
    return frame(step_rows(trace))


def field_table(trace: Diagnosed) -> "pd.DataFrame":
    return frame(field_rows(trace))


def lookup_table(found: Sequence[LookedUp], first_step: int) -> "pd.DataFrame":
    return frame(
        {
            "step": step,
            "token": legible(each.piece),
            "token_idx": each.token,
            "rank": each.rank,
            "score": each.score,
            "allowed": each.allowed,
            "constrained_score": each.constrained_score,
        }
        for step, each in enumerate(found, first_step)
    )


def acceptance_table(check: TextCheck) -> "pd.DataFrame":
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
) -> "pd.DataFrame":
    """The likeliest tokens that one engine allows and another blocks."""
    masks = {engine: mask for engine, mask in says.items() if isinstance(mask, list)}
    rows = [
        {"token": label(trace, candidate.token), "score": candidate.score}
        | {engine: "allowed" if mask[index] else "✕ blocked" for engine, mask in masks.items()}
        for index, candidate in enumerate(trace.steps[step].candidates)
        if len({mask[index] for mask in masks.values()}) > 1
    ]
    return frame(rows[:DISAGREEING_ROWS])


def to_csv(table: "pd.DataFrame") -> str:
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
