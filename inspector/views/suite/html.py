"""A suite's result as HTML: the pieces that the page shows, and one file that works offline."""

from typing import Any, NamedTuple

from inspector.core import files
from inspector.suite.row import Row
from inspector.suite.scorecard import Scorecard
from inspector.suite.standings import Standings
from inspector.views.pieces import templates
from inspector.views.suite import pressure, sentences

HEATMAP_ROWS = 60
HEATMAP_FIELDS = 16
FULL_SHADE = 5.0  # nats: over 99% blocked. Fixed, so that a calm suite looks calm


class Heatmap(NamedTuple):
    rows: list[Row]
    fields: list[str]
    all_fields: int
    marks: set[tuple[int, str]]  # (row, field) with a harmful finding


def heatmap_of(scorecard: Scorecard) -> Heatmap:
    """Of a large suite, the worst rows and the most pressed fields, in their own order."""
    rows = [row for row in scorecard.worst_first if not row.error][:HEATMAP_ROWS]
    if pressure.average(scorecard) is None:
        rows = []
    totals: dict[str, float] = {}
    for row in scorecard.ran:
        for name, amount in row.pressure.items():
            totals[name] = totals.get(name, 0.0) + amount
    kept = sorted(totals, key=totals.__getitem__, reverse=True)[:HEATMAP_FIELDS]
    marks = {
        (row.number, group.path) for group in scorecard.harmful_groups for row, _ in group.members
    }
    fields = [name for name in totals if name in kept]
    return Heatmap(sorted(rows, key=lambda row: row.number), fields, len(totals), marks)


def _context() -> dict[str, Any]:
    return {
        "words": sentences,
        "pressure": pressure,
        "heatmap_of": heatmap_of,
        "FULL_SHADE": FULL_SHADE,
    }


def suite_piece(name: str, *arguments: Any) -> str:
    """One macro of templates/suite_pieces.html."""
    macros = templates().get_template("suite_pieces.html").make_module(_context())
    return str(getattr(macros, name)(*arguments))


def report(result: Standings) -> str:
    settings = result.suite.to_dict()
    settings = {key: value for key, value in settings.items() if key not in ("inputs", "images")}
    page = templates().get_template("suite_report.html")
    return page.render(result=result, settings=files.to_yaml(settings), **_context())


def notebook_view(result: Standings) -> str:
    return suite_piece("notebook", result)
