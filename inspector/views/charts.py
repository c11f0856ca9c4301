"""What all Plotly figures share. Figures are built as plain dicts, which is ten times quicker."""

import html
from typing import TYPE_CHECKING, Any

from inspector.core.text import shortened
from inspector.views.tokens import inert

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Spec = dict[str, Any]
BLOCKED = "#e8590c"  # the one accent; the rest reads on light and dark alike
ALLOWED = "#3d7dd8"
MUTED = "#9aa0a6"
GRID = "rgba(128,128,128,0.18)"
MONO = "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace"
CONFIG = {"displayModeBar": False, "responsive": True}


def plain(text: str, limit: int = 200) -> str:
    """Plotly reads <b>, <br> and $x$ in any label, and tokens look like all of them."""
    return html.escape(inert(shortened(text, limit)), quote=False).replace("$", "&#36;")


def shades(colour: str) -> list[list[Any]]:
    """A colour scale from nearly nothing to `colour`."""
    return [[0, "rgba(128,128,128,0.06)"], [1, colour]]


def spec(data: list[Spec], height: int, **layout: Any) -> Spec:
    base = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 28, "b": 28},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": False,
        "dragmode": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "template": {},
    }
    return {"data": data, "layout": base | layout}


def axis(**options: Any) -> Spec:
    return {"gridcolor": GRID, "zeroline": False, "automargin": True, "fixedrange": True} | options


def rows_axis(labels: list[str], **options: Any) -> Spec:
    """Rows go by number, since Plotly merges bars whose labels are equal."""
    return axis(
        tickvals=list(range(len(labels))),
        ticktext=labels,
        range=[len(labels) - 0.5, -0.5],
        showgrid=False,
        tickfont={"family": MONO, "size": 13},
        **options,
    )


def panel_titles(*titles: tuple[float, str]) -> list[Spec]:
    place = {"xref": "paper", "yref": "paper", "y": 1, "xanchor": "left", "yanchor": "bottom"}
    return [
        {"x": x, "text": text, "showarrow": False, "font": {"size": 13}, **place}
        for x, text in titles
    ]


def figure(built: Spec) -> Figure:
    from plotly.graph_objects import Figure

    return Figure(built, _validate=False)
