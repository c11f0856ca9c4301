"""One field's values in samples with and without the mask."""

from collections.abc import Mapping

from inspector.diagnosis.shifts import Share
from inspector.views.charts import ALLOWED, MUTED, Spec, axis, plain, rows_axis, spec

ROWS = 8


def shift_spec(values: Mapping[str, tuple[Share, Share]]) -> Spec:
    names = list(values)[:ROWS]

    def side(index: int, name: str, colour: str) -> Spec:
        shares = [values[value][index] for value in names]
        errors = {
            "array": [each.interval[1] - each.share for each in shares],
            "arrayminus": [each.share - each.interval[0] for each in shares],
        }
        return {
            **{"type": "bar", "orientation": "h", "name": name, "marker": {"color": colour}},
            **{"x": [each.share for each in shares], "y": list(range(len(names)))},
            **{"hovertext": list(map(str, shares)), "hoverinfo": "text+name"},
            "error_x": {
                "type": "data",
                "symmetric": False,
                "thickness": 1,
                "width": 3,
                "color": "#777",
                **errors,
            },
        }

    return spec(
        [side(0, "without the mask", MUTED), side(1, "with the mask", ALLOWED)],
        80 + 34 * len(names),
        showlegend=True,
        xaxis=axis(range=[0, 1.02], tickformat=".0%"),
        yaxis=rows_axis([plain(name, 28) for name in names]),
    )
