"""A trace as Plotly figures."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from inspector.core.text import percent
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import Candidate, Step
from inspector.records.trace import Options
from inspector.views.charts import (
    ALLOWED,
    BLOCKED,
    MUTED,
    Spec,
    axis,
    figure,
    label_width,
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
WORTH_A_ROW = 0.03  # of q, for an allowed token that is not among the model's likeliest
VISIBLE = 0.01  # a lower bar of the timeline is under a pixel, and thousands are slow to draw
HEATMAP_STEPS = 24
HEATMAP_TOKENS = 26


def bars(trace: Diagnosed, step: int, *, top: int = 10, log: bool = False) -> "Figure":
    return figure(bars_spec(trace, step, top=top, log=log))


def bars_spec(trace: Diagnosed, index: int, *, top: int = 10, log: bool = False) -> Spec:
    """The likeliest tokens of both distributions, and the mass that they leave."""
    step = trace.steps[index]
    shown = _shown(step, top)
    labels = [plain(label(trace, each.token), 22) for each in shown]
    for row, each in enumerate(shown):
        marked = f"<b>▶ {labels[row]}</b>" if each.token == step.token else labels[row]
        labels[row] = marked if each.allowed else f"✕ {marked}"
    return paired_bars(
        [*labels, "<i>all others</i>"],
        _with_rest([each.score for each in shown]),
        _with_rest(
            [each.constrained_score for each in shown],
            step.allowed_count > sum(c.allowed for c in shown),
        ),
        [*(ALLOWED if each.allowed else BLOCKED for each in shown), MUTED],
        ("Unconstrained", "Constrained"),
        log,
    )


def _shown(step: Step, top: int) -> list[Candidate]:
    candidates = step.candidates
    allowed = [each for each in candidates if each.allowed][:top]
    kept = {each.token for each in allowed if each.constrained_score >= WORTH_A_ROW}
    kept |= {step.token, *(each.token for each in allowed[:2])}
    return [each for rank, each in enumerate(candidates) if rank < top or each.token in kept]


def _with_rest(scores: list[float], any_left: bool = True) -> list[float]:
    rest = 1 - math.fsum(scores)
    return [*scores, rest if any_left and rest > 1e-6 else 0.0]  # below that, it is rounding


def _bar_text(value: float, removed: bool) -> str:
    if value:
        return percent(value)
    return "blocked" if removed else "≈ 0"


def paired_bars(
    labels: list[str],
    left: Sequence[float],
    right: Sequence[float],
    colours: list[str],
    titles: tuple[str, str],
    log: bool = False,
) -> Spec:
    """Two panels of probabilities over the same rows. `labels` are already made plain."""

    def panel(values: Sequence[float], title: str, side: str) -> Spec:
        texts = [
            _bar_text(value, removed=bool(side) and colour == BLOCKED)
            for value, colour in zip(values, colours, strict=True)
        ]
        hatch = {
            "shape": ["/" if colour == BLOCKED else "" for colour in colours],
            "fillmode": "overlay",
            "fgcolor": "white",
            "solidity": 0.15,
        }
        return {
            "type": "bar",
            "orientation": "h",
            "name": title,
            "xaxis": f"x{side}",
            "x": list(values),
            "y": list(range(len(values))),
            "text": texts,
            "textposition": "outside",
            "cliponaxis": False,
            "constraintext": "none",
            "hovertext": [
                f"{name}: {value:.4g}" for name, value in zip(labels, values, strict=True)
            ],
            "hoverinfo": "text",
            "marker": {"color": colours, "pattern": hatch},
        }

    scale: Spec = {"range": [0, 1.18], "tickvals": [0, 0.25, 0.5, 0.75, 1], "tickformat": ".0%"}
    if log:
        smallest = min((value for value in (*left, *right) if value > 0), default=0.1)
        least = math.floor(math.log10(smallest)) - 0.3
        ticks = [10.0**power for power in range(0, math.floor(least), min(-1, int(least // 5)))]
        scale = {
            "type": "log",
            "range": [least, -0.2 * least],
            "tickvals": ticks,
            "exponentformat": "power",
        }
    return spec(
        [panel(left, titles[0], ""), panel(right, titles[1], "2")],
        64 + 22 * len(labels),
        # Margins that Plotly works out for itself cost a second drawing on every click.
        margin={"l": label_width(labels), "r": 8, "t": 28, "b": 28},
        xaxis=axis(domain=LEFT, automargin=False, **scale),
        xaxis2=axis(domain=RIGHT, anchor="y", automargin=False, **scale),
        yaxis=rows_axis(labels, automargin=False),
        annotations=panel_titles((LEFT[0], titles[0]), (RIGHT[0], titles[1])),
        bargap=0.25,
    )


def options_spec(place: Options) -> Spec:
    """Whole options. The model's side is shared out among them, to be read against the mask's."""
    options = sorted(place.options, key=lambda option: -option.score)
    total = math.fsum(option.score for option in options) or 1.0
    names = [plain(option.text, 28) for option in options]
    return paired_bars(
        [
            f"<b>▶ {name}</b>" if o.text == place.chosen else name
            for name, o in zip(names, options, strict=True)
        ],
        [option.score / total for option in options],
        [min(1.0, option.constrained_score) for option in options],
        [ALLOWED] * len(options),
        ("Scored as whole options", "Token by token, under the mask"),
    )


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
        annotations=panel_titles((LEFT[0], "Unconstrained"), (RIGHT[0], "Constrained")),
    )
