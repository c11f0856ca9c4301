"""Whether a scorecard may ship: each demand, and how it was met."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from inspector.core.errors import InspectorError
from inspector.core.json_paths import field_path
from inspector.core.text import percent
from inspector.diagnosis.shifts import Share
from inspector.suite.row import Row
from inspector.suite.rules import Thresholds
from inspector.suite.scorecard import Scorecard
from inspector.suite.suite import Suite

ROUNDING = 1e-9
Measure = Literal["ran", "valid", "judged", "harmful", "accuracy"]

NAMED_PROBLEMS = 5


@dataclass(frozen=True)
class Check:
    measure: Measure
    title: str
    share: Share
    limit: float | None  # None: it is reported, and not judged
    from_baseline: bool = False
    path: str | None = None  # for accuracy

    @property
    def passed(self) -> bool:
        if self.limit is None:
            return True
        if self.measure == "harmful":
            return self.share.share <= self.limit + ROUNDING
        return self.share.share >= self.limit - ROUNDING

    @property
    def demand(self) -> str:
        if self.limit is None:
            return "not gated"
        if self.measure == "harmful":
            text = "none allowed" if self.limit == 0 else f"needs at most {100 * self.limit:.4g}%"
        else:
            text = "all required" if self.limit == 1 else f"needs at least {100 * self.limit:.4g}%"
        return f"{text}, by the baseline" if self.from_baseline else text

    def counts_against(self, row: Row) -> bool:
        if self.measure == "ran" or row.error:
            return self.measure == "ran" and bool(row.error)
        against = {
            "valid": not row.valid,
            "judged": row.unjudged,
            "harmful": row.harmful,
            "accuracy": self.path in row.wrong,
        }
        return bool(against[self.measure])

    def __str__(self) -> str:
        count, total, share = self.share.count, self.share.total, percent(self.share.share)
        return f"{self.title}: {count:,} of {total:,} ({share}); {self.demand}"


def checks(
    scorecard: Scorecard, thresholds: Thresholds, baseline: Scorecard | None
) -> Iterator[Check]:
    def check(
        measure: Measure,
        title: str,
        share: Share,
        given: float | None,
        earlier: Share | None,
        default: float | None,
        path: str | None = None,
    ) -> Check:
        """The stricter of the threshold and the baseline; the default only if there is neither."""
        if earlier is None or not earlier.total:
            return Check(measure, title, share, default if given is None else given, path=path)
        if measure == "harmful":
            limit = min(earlier.share + thresholds.tolerance, 1.0 if given is None else given)
        else:
            limit = max(earlier.share - thresholds.tolerance, given or 0.0)
        return Check(measure, title, share, limit, limit != given, path)

    if len(scorecard.ran) < len(scorecard.rows):
        yield Check("ran", "Rows that ran", Share(len(scorecard.ran), len(scorecard.rows)), 1.0)
    if not scorecard.ran:
        return
    yield check(
        "valid",
        "Valid outputs",
        scorecard.valid,
        thresholds.min_valid,
        baseline.valid if baseline else None,
        1.0,
    )
    if scorecard.judged.share < 1:
        yield Check("judged", "Rows whose words were judged", scorecard.judged, 1.0)
    yield check(
        "harmful",
        "Rows with a harmful finding",
        scorecard.harmful,
        thresholds.max_harmful,
        baseline.harmful if baseline else None,
        0.0,
    )
    least = least_accuracy(thresholds, list(scorecard.accuracy))
    for path, share in scorecard.accuracy.items():
        earlier = baseline.accuracy.get(path) if baseline else None
        title = "Answer as expected" if path == "$" else f"{path} as expected"
        yield check("accuracy", title, share, least.get(path), earlier, None, path)


def least_accuracy(thresholds: Thresholds, fields: list[str]) -> dict[str, float]:
    if isinstance(given := thresholds.min_accuracy, dict):
        return {field_path(path): least for path, least in given.items()}
    return {} if given is None else dict.fromkeys(fields or ["$"], given)


def check_can_be_judged(thresholds: Thresholds, fields: list[str]) -> None:
    """A threshold with nothing to measure would always pass."""
    for path in least_accuracy(thresholds, fields).keys() - set(fields):
        column = "expected.FIELD" if path == "$" else f"expected{path[1:]}"
        raise InspectorError(
            f"min_accuracy has nothing to measure: no input has a value in a column '{column}'."
        )


def check_rules(suite: Suite) -> None:
    """What can be refused before any row runs."""
    for rule in suite.accept:
        if not suite.can_meet(rule):
            why = rule.stray_in(suite.case)
            raise InspectorError(f"The accept rule for {rule.path} can match nothing: {why}")
    fields = (path for expected in suite.answer_key.rows for path in expected)
    check_can_be_judged(suite.thresholds, list(dict.fromkeys(fields)))


def notes_before_running(suite: Suite) -> list[str]:
    """How the table would be run. Raises what a run would raise before its first row."""
    check_rules(suite)
    problems = [row.problem for row in suite.inputs.rows if row.problem]
    return [*suite.notes, *problems[:NAMED_PROBLEMS]]
