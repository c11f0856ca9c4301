"""The steps of a run that a page holds at one time: all of a short run, and part of a long one."""

from bisect import bisect_left
from collections.abc import Sequence

from inspector.diagnosis.diagnosed import Diagnosed

WHOLE_ROWS = 8192  # of bars, which a browser is sent in advance: about 1.5 MB
EXCERPT_ROWS = 2048  # fewer, since a click outside an excerpt waits for the next


def around(steps: Sequence[int], chosen: int, top: int) -> Sequence[int]:
    """Those of `steps` near the chosen one, which stay the same while it moves a little."""
    if len(steps) * top <= WHOLE_ROWS:
        return steps
    third = EXCERPT_ROWS // top // 3
    first = max(0, bisect_left(steps, chosen) // third - 1) * third
    return steps[first : first + 3 * third]


def overridden(trace: Diagnosed) -> list[int]:
    return [index for index, step in enumerate(trace.steps) if step.status == "overridden"]


def most_changed(trace: Diagnosed, steps: Sequence[int], limit: int) -> list[int]:
    """In order: the findings' steps, and then those where the mask took the most content."""
    found = {finding.step for finding in trace.serious_findings}
    places = trace.reading.places
    ranked = sorted(steps, key=lambda step: (step not in found, -places[step].content_pressure))
    return sorted(ranked[:limit])
