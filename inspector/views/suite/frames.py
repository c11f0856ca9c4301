"""A suite's result as DataFrames."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from inspector.suite.scorecard import Change, Scorecard
from inspector.suite.standings import Standings
from inspector.views.suite.pressure import average, is_known
from inspector.views.suite.sentences import model_of
from inspector.views.tables import frame, to_csv

if TYPE_CHECKING:
    import pandas as pd

ROW_COLUMNS = (
    "row",
    "text",
    "valid",
    "harmful",
    "as_expected",
    "content_pressure",
    "faults",
    "error",
)


def rows_table(scorecard: Scorecard) -> pd.DataFrame:
    """An input's column whose name is taken gets the prefix `input.`."""
    taken = (*ROW_COLUMNS, "content_pressure_min", "variant")
    rows = [
        {"row": row.number}
        | {f"input.{name}" if name in taken else name: cell for name, cell in row.inputs.items()}
        | {
            "text": row.text,
            "valid": row.valid,
            "harmful": len(row.harmful),
            "as_expected": not row.wrong if row.expected else None,
            **_pressure(row.content_pressure if is_known(row, scorecard) else None, scorecard),
            "faults": "" if row.error else " ".join(row.faults),
            "error": row.error,
        }
        for row in scorecard.rows
    ]
    return frame(rows) if rows else frame([], columns=ROW_COLUMNS)


def _pressure(least: float | None, scorecard: Scorecard) -> dict[str, float | None]:
    if not scorecard.has_least_pressure:
        return {"content_pressure": least}
    return {
        "content_pressure": math.nan,
        "content_pressure_min": math.nan if least is None else least,
    }


def rows_csv(result: Standings) -> str:
    import pandas as pd

    if not result.suite.variants:
        return to_csv(rows_table(result.base))
    tables = {name: rows_table(each) for name, each in result.scorecards.items() if each.rows}
    return to_csv(pd.concat(tables, names=["variant"]).reset_index(level=0))


def findings_table(scorecard: Scorecard) -> pd.DataFrame:
    rows = [
        (
            g.path,
            str(g.kind),
            g.severity,
            g.accepted,
            len(g.members),
            g.sentence,
            g.example[1].message,
            "; ".join(map(str, g.mappings)),
        )
        for g in scorecard.groups
    ]
    columns = ["path", "kind", "severity", "accepted", "rows", "message", "example", "mappings"]
    return frame(rows, columns=columns)


def pressure_table(scorecard: Scorecard) -> pd.DataFrame:
    """Empty where a row's output lacks the field. Lower bounds have `_min` after its name."""
    numbers = [row.number for row in scorecard.ran]
    rows = [
        row.pressure if is_known(row, scorecard) else dict.fromkeys(row.pressure, math.nan)
        for row in scorecard.ran
    ]
    table = frame(rows, index=numbers).rename_axis("row")
    return table.add_suffix("_min") if scorecard.has_least_pressure else table


def accuracy_table(scorecard: Scorecard) -> pd.DataFrame:
    rows = [
        (path, s.count, s.total, s.share, *s.interval) for path, s in scorecard.accuracy.items()
    ]
    return frame(rows, columns=["path", "correct", "scored", "accuracy", "low_95", "high_95"])


def variants_table(result: Standings) -> pd.DataFrame:
    def measures(scorecard: Scorecard) -> dict[str, float | None]:
        right = scorecard.all_fields_right
        return {
            "valid": scorecard.valid.share,
            "harmful": scorecard.harmful.share,
            "as_expected": right.share if right.total else None,
            **_pressure(average(scorecard), scorecard),
        }

    return frame(
        {"variant": each.name, "passed": result.passes(each), "sound_rows": each.sound.count}
        | (measures(each) if each.ran else dict.fromkeys(measures(each)))
        | {"model": model_of(each), "engine": each.engine, "error": each.refusal}
        for each in result.ranked
    )


def changes_table(changes: Sequence[Change]) -> pd.DataFrame:
    rows = [
        (c.after.number, c.verdict, c.before.text, c.after.text, " ".join(c.after.faults))
        for c in changes
    ]
    return frame(rows, columns=["row", "change", "before", "after", "faults"])
