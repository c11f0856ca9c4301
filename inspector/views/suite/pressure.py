"""What a suite's pressure figures can be trusted for."""

import math

from inspector.core.bounds import Bounds
from inspector.suite.row import Row
from inspector.suite.scorecard import Scorecard


def bounds_of(pressure: float, scorecard: Scorecard) -> Bounds:
    return Bounds(pressure, math.inf if scorecard.has_least_pressure else pressure)


def is_known(row: Row, scorecard: Scorecard) -> bool:
    """A lower bound of nothing, which a server that shows no mask gives, says nothing."""
    return not row.error and (row.content_pressure > 0 or not scorecard.has_least_pressure)


def average(scorecard: Scorecard) -> float | None:
    is_any_known = any(is_known(row, scorecard) for row in scorecard.ran)
    return scorecard.pressure if is_any_known else None
