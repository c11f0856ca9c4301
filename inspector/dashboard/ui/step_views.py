"""Every step's bars, and the table, sent ahead so that a click need not wait for the server."""

import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

from inspector.dashboard.ui.browser import follow_strip
from inspector.dashboard.ui.visit import memo
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.bars import step_bars
from inspector.views.pieces import piece
from inspector.views.sight import has_bounds
from inspector.views.step_selection import around, most_changed, overridden
from inspector.views.tables import GAP_THRESHOLD, legible_rows

SIDE_BY_SIDE = 24


class Look(NamedTuple):
    """What the user chose to see."""

    top: int
    log: bool = False
    threshold: float = GAP_THRESHOLD
    only_overridden: bool = False
    pins: tuple[int, ...] = ()
    table: bool = True


def step_views(trace: Diagnosed, strip: str, chosen: int, look: Look) -> None:
    """`strip` is the key of the strip that chooses the step."""
    every = range(len(trace.steps))
    listed = overridden(trace) if look.only_overridden else every
    held, rows = around(every, chosen, look.top), around(listed, chosen, look.top)

    def views() -> dict[str, Any]:
        beside = most_changed(trace, listed, SIDE_BY_SIDE) if look.only_overridden else []
        cards = sorted({*beside, *look.pins})
        table = _table(trace, listed, rows, look.threshold) if look.table and rows else ""
        needs_the_width = cards or look.log or has_bounds(trace)
        return {
            "id": secrets.token_hex(4),
            "steps": _steps(trace, held, look),
            "cards": "".join(piece("card", trace, step, look.top, look.log) for step in cards),
            "note": _note(trace, len(beside), len(listed)) if look.only_overridden else "",
            "table": table,
            "paired": bool(table) and not needs_the_width,
        }

    follow_strip(strip, memo("step-views", (trace, look, held, rows), views))


def _steps(trace: Diagnosed, held: Sequence[int], look: Look) -> dict[int, tuple[str, str]]:
    def sentences_and_bars() -> dict[int, tuple[str, str]]:
        return {
            step: (
                piece("step", trace, step),
                piece("bars", step_bars(trace, step, look.top, look.log)),
            )
            for step in held
        }

    return memo("step-bars", (trace, held, look.top, look.log), sentences_and_bars)


def _table(trace: Diagnosed, listed: Sequence[int], steps: Sequence[int], threshold: float) -> str:
    rows = memo("step-rows", trace, lambda: legible_rows(trace))
    earlier = max((step for step in listed if step < steps[0]), default=None)
    later = min((step for step in listed if step > steps[-1]), default=None)
    return piece("step_table", [rows[step] for step in steps], threshold, earlier, later)


def _note(trace: Diagnosed, shown: int, count: int) -> str:
    if not count and any(step.status == "unseen" for step in trace.steps):
        return "No step was seen to be overridden, but the server did not show them all."
    if not count:
        return "No step was overridden: the mask never blocked the model's first choice."
    if shown < count:
        return (
            f"The bars of {shown} of the {count:,} overridden steps: the findings', and those "
            "where most content was blocked. The table below has the rest."
        )
    return "The steps at which the mask blocked the model's first choice."
