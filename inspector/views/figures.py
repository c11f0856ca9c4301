"""A trace as Plotly figures."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from inspector.core.bounds import Bounds
from inspector.core.text import percent
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import Candidate
from inspector.views.bars import ANY_SHARE, TITLES, Bars, Row, exactly, step_bars
from inspector.views.charts import (
    ALLOWED,
    BLOCKED,
    MUTED,
    Spec,
    axis,
    figure,
    panel_titles,
    plain,
    rows_axis,
    shades,
    spec,
)
from inspector.views.sight import blocked_share
from inspector.views.tokens import label, shading

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

DOMAINS: dict[int, list[list[float]]] = {1: [[0, 1]], 2: [[0, 0.48], [0.52, 1]]}  # by their number
AXES = ("x", "x2")
COLOURS = {"allowed": ALLOWED, "blocked": BLOCKED, "undecided": MUTED, "rest": MUTED}
VISIBLE = 0.01  # a lower bar of the timeline is under a pixel, and thousands are slow to draw
HEATMAP_STEPS = 24
HEATMAP_TOKENS = 26


def bars(trace: Diagnosed, step: int, *, top: int = 10, log: bool = False) -> Figure:
    return figure(bars_spec(trace, step, top=top, log=log))


def bars_spec(trace: Diagnosed, index: int, *, top: int = 10, log: bool = False) -> Spec:
    paired = step_bars(trace, index, top, log)
    sides = range(len(paired.titles))
    data = [_sure_parts(paired, side) for side in sides]
    if paired.has_bounds:
        data += [_unsure_parts(paired, side) for side in sides]
    end = 1.3 if paired.has_bounds else 1.18  # with room for a bar's text
    scale: Spec = {"range": [0, end], "tickvals": [0, 0.25, 0.5, 0.75, 1], "tickformat": ".0%"}
    if log:
        least = paired.least_power
        ticks = [10.0**power for power in range(0, math.floor(least), min(-1, int(least // 5)))]
        scale = {
            "type": "log",
            "range": [least, -0.2 * least],
            "tickvals": ticks,
            "ticktext": list(map(percent, ticks)),
        }
    return spec(
        data,
        64 + 22 * len(paired.rows),
        **_panels(paired.titles, scale),
        yaxis=rows_axis(list(map(_tick, paired.rows))),
        bargap=0.25,
        **({"barmode": "overlay"} if paired.has_bounds else {}),
    )


def _panels(titles: Sequence[str], x_axis: Spec) -> Spec:
    left, *right = domains = DOMAINS[len(titles)]
    starts = [domain[0] for domain in domains]
    layout: Spec = {"xaxis": axis(domain=left, **x_axis)}
    if right:
        layout["xaxis2"] = axis(domain=right[0], anchor="y", **x_axis)
    return layout | {"annotations": panel_titles(*zip(starts, titles, strict=True))}


def _sure_parts(paired: Bars, side: int) -> Spec:
    rows = paired.rows
    hatch = {
        "shape": ["/" if row.kind == "blocked" else "" for row in rows],
        "fillmode": "overlay",
        "fgcolor": "white",
        "solidity": 0.15,
    }
    return _bars(paired, side, exact=True) | {
        "x": [row.shares[side].low for row in rows],
        "marker": {"color": [COLOURS[row.kind] for row in rows], "pattern": hatch},
    }


def _unsure_parts(paired: Bars, side: int) -> Spec:
    """Each lies over its sure part, and goes on to the upper bound."""
    rows = paired.rows
    return _bars(paired, side, exact=False) | {
        "x": [None if row.shares[side].is_exact else row.reach(side) for row in rows],
        "marker": _hollow([COLOURS[row.kind] for row in rows]),
    }


def _hollow(colour: str | list[str]) -> Spec:
    hatch = {"shape": "|", "fgcolor": colour, "bgcolor": "rgba(0,0,0,0)", "size": 4}
    return {"color": colour, "pattern": hatch, "line": {"color": colour, "width": 1}}


def _bars(paired: Bars, side: int, exact: bool) -> Spec:
    """With the text of the rows that are exact, or of the others."""
    rows = paired.rows
    return {
        "type": "bar",
        "orientation": "h",
        "name": paired.titles[side] if exact else f"{paired.titles[side]}, at most",
        "xaxis": AXES[side],
        "y": list(range(len(rows))),
        "text": [
            paired.text(row, side) if row.shares[side].is_exact == exact else "" for row in rows
        ],
        "textposition": "outside",
        "cliponaxis": False,
        "constraintext": "none",
        "hovertext": [f"{_tick(row)}: {paired.text(row, side)}" for row in rows],
        "hoverinfo": "text",
    }


def _tick(row: Row) -> str:
    name = row.marks + plain(row.label, 22)
    if row.kind == "rest":
        return f"<i>{name}</i>"
    return f"<b>{name}</b>" if row.written else name


def timeline_spec(trace: Diagnosed) -> Spec:
    """Blocked probability along the run, content apart from layout."""
    content = shading(trace)
    layout = [
        max(0.0, step.blocked_bounds.low - part)
        for step, part in zip(trace.steps, content, strict=True)
    ]
    undecided = [step.undecided for step in trace.steps]

    def series(values: list[float], name: str, marker: Spec) -> Spec:
        steps = [index for index, value in enumerate(values) if value >= VISIBLE]
        hover = [
            f"step {i}: {plain(label(trace, trace.steps[i].token))}, "
            f"{blocked_share(trace.steps[i])}"
            for i in steps
        ]
        return {
            "type": "bar",
            "name": name,
            "x": steps,
            "y": [values[i] for i in steps],
            "width": 0.85,
            "hovertext": hover,
            "hoverinfo": "text",
            "marker": marker,
        }

    data = [
        series(content, "blocked in a value", {"color": BLOCKED, "opacity": 1}),
        series(layout, "blocked in layout or structure", {"color": MUTED, "opacity": 0.5}),
    ]
    if any(undecided):
        data.append(series(undecided, "not known whether blocked", _hollow(MUTED)))
    ticks = {"dtick": 1} if len(content) < 25 else {}
    return spec(
        data,
        150,
        barmode="stack",
        showlegend=True,
        xaxis=axis(showgrid=False, tickformat="d", range=[-0.5, len(content) - 0.5], **ticks),
        yaxis=axis(range=[0, 1], tickvals=[0, 0.5, 1], tickformat=".0%"),
    )


def heatmap_spec(trace: Diagnosed, first: int = 0) -> Spec:
    """Tokens by position. A cell is empty where the token is not among those stored.

    A bound is shaded by its lower end.
    """
    steps = range(first, min(len(trace.steps), first + HEATMAP_STEPS))
    columns = [{each.token: each for each in trace.steps[step].candidates} for step in steps]
    peaks: dict[int, tuple[float, int]] = {}
    for position, column in enumerate(columns):
        for token, each in column.items():
            peak = (max(exactly(each.score).low, each.constrained.low), -position)
            peaks[token] = max(peak, peaks.get(token, peak))
    tokens = sorted(peaks, key=peaks.__getitem__, reverse=True)[:HEATMAP_TOKENS]
    tokens.sort(key=lambda token: -peaks[token][1])
    labels = [plain(label(trace, token), 16) for token in tokens]

    titles = list(TITLES)
    grids = [
        [[_cell(column.get(token), side) for column in columns] for token in tokens]
        for side in range(len(titles))
    ]
    if any(cell and not cell.is_exact for row in grids[-1] for cell in row):
        titles[-1] += ", at least"

    def panel(side: int) -> Spec:
        hover = [
            [f"step {step}, {name}: {cell or ''}" for step, cell in zip(steps, row, strict=True)]
            for name, row in zip(labels, grids[side], strict=True)
        ]
        return {
            "type": "heatmap",
            "xaxis": AXES[side],
            "x": list(steps),
            "z": [[cell.low if cell else None for cell in row] for row in grids[side]],
            "zmin": 0,
            "zmax": 1,
            "colorscale": shades(ALLOWED),
            "xgap": 1,
            "ygap": 1,
            "hovertext": hover,
            "hoverinfo": "text",
            "hoverongaps": False,
            "showscale": side == len(titles) - 1,
            "colorbar": {"tickformat": ".0%", "thickness": 10, "outlinewidth": 0},
        }

    along = {"showgrid": False, "title": {"text": "step"}, "tickformat": "d"}
    return spec(
        list(map(panel, range(len(titles)))),
        90 + 19 * len(tokens),
        **_panels(titles, along),
        yaxis=rows_axis(labels),
    )


def _cell(each: Candidate | None, side: int) -> Bounds | None:
    if each is None:
        return None
    share = each.constrained if side else exactly(each.score)
    return None if share == ANY_SHARE else share
