"""A trace as Plotly figures."""

import math
from typing import TYPE_CHECKING

from inspector.core.text import percent
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.bars import TITLES, Row, step_bars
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
from inspector.views.tokens import label, shading

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

LEFT = [0, 0.48]
RIGHT = [0.52, 1]
COLOURS = {"allowed": ALLOWED, "blocked": BLOCKED, "rest": MUTED}
VISIBLE = 0.01  # a lower bar of the timeline is under a pixel, and thousands are slow to draw
HEATMAP_STEPS = 24
HEATMAP_TOKENS = 26


def bars(trace: Diagnosed, step: int, *, top: int = 10, log: bool = False) -> "Figure":
    return figure(bars_spec(trace, step, top=top, log=log))


def bars_spec(trace: Diagnosed, index: int, *, top: int = 10, log: bool = False) -> Spec:
    paired = step_bars(trace, index, top, log)
    rows = paired.rows
    labels = list(map(_tick, rows))

    def panel(side: int, x_axis: str) -> Spec:
        texts = [paired.text(row, side) for row in rows]
        hatch = {
            "shape": ["/" if row.kind == "blocked" else "" for row in rows],
            "fillmode": "overlay",
            "fgcolor": "white",
            "solidity": 0.15,
        }
        return {
            "type": "bar",
            "orientation": "h",
            "name": TITLES[side],
            "xaxis": x_axis,
            "x": [row.shares[side] for row in rows],
            "y": list(range(len(rows))),
            "text": texts,
            "textposition": "outside",
            "cliponaxis": False,
            "constraintext": "none",
            "hovertext": [f"{name}: {text}" for name, text in zip(labels, texts, strict=True)],
            "hoverinfo": "text",
            "marker": {"color": [COLOURS[row.kind] for row in rows], "pattern": hatch},
        }

    scale: Spec = {"range": [0, 1.18], "tickvals": [0, 0.25, 0.5, 0.75, 1], "tickformat": ".0%"}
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
        [panel(0, "x"), panel(1, "x2")],
        64 + 22 * len(rows),
        xaxis=axis(domain=LEFT, **scale),
        xaxis2=axis(domain=RIGHT, anchor="y", **scale),
        yaxis=rows_axis(labels),
        annotations=panel_titles((LEFT[0], TITLES[0]), (RIGHT[0], TITLES[1])),
        bargap=0.25,
    )


def _tick(row: Row) -> str:
    name = row.marks + plain(row.label, 22)
    if row.kind == "rest":
        return f"<i>{name}</i>"
    return f"<b>{name}</b>" if row.written else name


def timeline_spec(trace: Diagnosed) -> Spec:
    """Blocked probability along the run, content apart from layout."""
    content = shading(trace)
    layout = [
        max(0.0, step.blocked - part) for step, part in zip(trace.steps, content, strict=True)
    ]

    def series(values: list[float], name: str, colour: str, opacity: float) -> Spec:
        steps = [index for index, value in enumerate(values) if value >= VISIBLE]
        hover = [
            f"step {i}: {plain(label(trace, trace.steps[i].token))}, "
            f"{percent(trace.steps[i].blocked)} blocked"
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
            "marker": {"color": colour, "opacity": opacity},
        }

    ticks = {"dtick": 1} if len(content) < 25 else {}
    return spec(
        [
            series(content, "blocked in a value", BLOCKED, 1),
            series(layout, "blocked in layout or structure", MUTED, 0.5),
        ],
        150,
        barmode="stack",
        showlegend=True,
        xaxis=axis(showgrid=False, tickformat="d", range=[-0.5, len(content) - 0.5], **ticks),
        yaxis=axis(range=[0, 1], tickvals=[0, 0.5, 1], tickformat=".0%"),
    )


def heatmap_spec(trace: Diagnosed, first: int = 0) -> Spec:
    """Tokens by position. A cell is empty where the token is not among those stored."""
    steps = range(first, min(len(trace.steps), first + HEATMAP_STEPS))
    columns = [{each.token: each for each in trace.steps[step].candidates} for step in steps]
    peaks: dict[int, tuple[float, int]] = {}
    for position, column in enumerate(columns):
        for token, each in column.items():
            peak = (max(each.score, each.constrained_score), -position)
            peaks[token] = max(peak, peaks.get(token, peak))
    tokens = sorted(peaks, key=peaks.__getitem__, reverse=True)[:HEATMAP_TOKENS]
    tokens.sort(key=lambda token: -peaks[token][1])
    labels = [plain(label(trace, token), 16) for token in tokens]

    def panel(measure: str, side: str) -> Spec:
        cells = [
            [getattr(column.get(token), measure, None) for column in columns] for token in tokens
        ]
        hover = [
            [
                f"step {step}, {name}: {percent(cell or 0)}"
                for step, cell in zip(steps, row, strict=True)
            ]
            for name, row in zip(labels, cells, strict=True)
        ]
        return {
            "type": "heatmap",
            "xaxis": f"x{side}",
            "x": list(steps),
            "z": cells,
            "zmin": 0,
            "zmax": 1,
            "colorscale": shades(ALLOWED),
            "xgap": 1,
            "ygap": 1,
            "hovertext": hover,
            "hoverinfo": "text",
            "hoverongaps": False,
            "showscale": bool(side),
            "colorbar": {"tickformat": ".0%", "thickness": 10, "outlinewidth": 0},
        }

    along = {"showgrid": False, "title": {"text": "step"}, "tickformat": "d"}
    return spec(
        [panel("score", ""), panel("constrained_score", "2")],
        90 + 19 * len(tokens),
        xaxis=axis(domain=LEFT, **along),
        xaxis2=axis(domain=RIGHT, anchor="y", **along),
        yaxis=rows_axis(labels),
        annotations=panel_titles((LEFT[0], TITLES[0]), (RIGHT[0], TITLES[1])),
    )
