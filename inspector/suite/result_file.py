"""A suite's result as versioned JSON: what `--format json` prints, and what a baseline is."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.diagnosis.fixes import Fix
from inspector.records.case import Case
from inspector.suite.row import Row
from inspector.suite.scorecard import Scorecard
from inspector.suite.standings import Standings, with_users_word
from inspector.suite.suite import BASE, Suite

FORMAT = "logit-inspector-suite-result"
FORMAT_VERSION = 2


def dumps(result: Standings, **more: Any) -> str:
    return json.dumps(to_data(result) | more, indent=2) + "\n"


def to_data(result: Standings) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "notes": result.notes,
        **scorecard_data(result, result.base),
        "variants": [scorecard_data(result, each) for each in result.ranked if each.name != BASE],
        "ranking": [each.name for each in result.ranked],
    }


def scorecard_data(result: Standings, scorecard: Scorecard) -> dict[str, Any]:
    moved = result.changes(None if scorecard.name == BASE else scorecard.name)
    pressure_key = "content_pressure_min" if scorecard.has_least_pressure else "content_pressure"
    return {
        "name": scorecard.name,
        "passed": result.passes(scorecard),
        "error": scorecard.refusal,
        "case": scorecard.case.to_stored(),
        "engine": scorecard.engine,
        pressure_key: scorecard.pressure,
        "checks": [
            {
                "measure": check.measure,
                "path": check.path,
                "count": check.share.count,
                "total": check.share.total,
                "limit": check.limit,
                "passed": check.passed,
            }
            for check in result.checks_of(scorecard)
        ],
        "groups": [
            {
                "path": group.path,
                "kind": group.kind,
                "severity": group.severity,
                "accepted": group.accepted,
                "message": group.sentence,
                "rows": [row.number for row, _ in group.members],
                "mappings": [
                    {"wanted": each.finding.wanted, "got": each.finding.got, "rows": each.rows}
                    for each in group.mappings
                ],
            }
            for group in scorecard.groups
        ],
        "changes": {
            verdict: [change.after.number for change in moved if change.verdict == verdict]
            for verdict in ("better", "worse", "hidden")
        },
        "rows": [_row_data(row) for row in scorecard.rows],
    }


def fixes_data(fixes: Sequence[Fix], tried: Standings) -> list[dict[str, Any]]:
    return [
        fix.to_data(tried.suite.case) | scorecard_data(tried, tried.scorecards[name])
        for fix, name in zip(fixes, tried.suite.variants, strict=True)
    ]


def _row_data(row: Row) -> dict[str, Any]:
    data = dataclasses.asdict(row)
    del data["key"], data["accepted"]
    for index, finding in enumerate(data["findings"]):
        finding["accepted"] = index in row.accepted
    return data


def load_baseline(path: files.PathLike, suite: Suite) -> Scorecard:
    """Its findings are accepted by the suite's rules of today, so that like meets like."""
    text = files.read_text(path)
    with files.naming(path):
        data = files.parse_data(text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InspectorError("Not a suite's result. Save one with `check --save FILE`.")
        files.check_version(data.get("version"), FORMAT_VERSION, "result")
        try:
            rows = [files.build(Row, row) for row in data["rows"]]
            case, engine = Case.from_stored(data["case"]), data["engine"]
        except (InspectorError, KeyError, TypeError, AttributeError) as error:
            raise InspectorError(f"The result is damaged: {error}") from error
    judged = (with_users_word(row, suite, suite.case) for row in rows)
    return Scorecard("baseline", case, engine, tuple(judged), len(rows))
