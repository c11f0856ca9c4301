"""What a suite's pressure figures can be trusted for."""

import math

from inspector.core.bounds import Bounds
from inspector.suite.row import Row
from inspector.suite.scorecard import Scorecard


def is_lower_bound(scorecard: Scorecard) -> bool:
    """A row keeps only the least that is sure, and a server may have hidden more."""
    return bool(scorecard.case.endpoint) and scorecard.case.mask


def bounds_of(pressure: float, scorecard: Scorecard) -> Bounds:
    return Bounds(pressure, math.inf if is_lower_bound(scorecard) else pressure)


def is_known(row: Row, scorecard: Scorecard) -> bool:
    """A lower bound of nothing, which a server that shows no mask gives, says nothing."""
    return not row.error and (row.content_pressure > 0 or not is_lower_bound(scorecard))


def average(scorecard: Scorecard) -> float | None:
    is_any_known = any(is_known(row, scorecard) for row in scorecard.ran)
    return scorecard.pressure if is_any_known else None
