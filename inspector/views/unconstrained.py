"""A run beside the one that had no constraint, field by field."""

from typing import NamedTuple

from inspector.core.json_paths import format_path
from inspector.core.text import quote
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.shifts import MISSING
from inspector.diagnosis.side_by_side import MAX_COMPARED, unconstrained_values

HEADER = ("Field", "With the constraint", "Without it")
OWN_FIELDS_SHOWN = 6  # without a constraint, a model makes up many keys
VALUE_SHOWN = 200


class Row(NamedTuple):
    field: str
    constrained: str
    unconstrained: str

    @property
    def differs(self) -> bool:
        return self.constrained != self.unconstrained


class Beside(NamedTuple):
    rows: list[Row]
    left_out: int
    text: str  # of the unconstrained run


def beside(trace: Diagnosed) -> Beside | None:
    if trace.evidence is None or trace.evidence.unconstrained is None:
        return None
    written, free = trace.reading.written, unconstrained_values(trace.reading)
    own = [path for path in free if path not in written]
    paths = [*list(written)[:MAX_COMPARED], *own[:OWN_FIELDS_SHOWN]]
    if not trace.reading.structured and not free:  # a long answer is no value, but is not absent
        free = {(): trace.evidence.unconstrained}
    rows = []
    for path in paths:
        cells = (
            quote(side[path], VALUE_SHOWN) if path in side else MISSING for side in (written, free)
        )
        rows.append(Row(format_path(path), *cells))
    return Beside(rows, len(written) + len(own) - len(paths), trace.evidence.unconstrained)
