"""Logit Inspector: see where constrained decoding changed a model's answer, and why."""

import importlib
from typing import TYPE_CHECKING, Any

from inspector.errors import InspectorError

if TYPE_CHECKING:
    from inspector.api import check_text, compare, make_case, replay, run, run_many
    from inspector.case import Case
    from inspector.case_file import load_case
    from inspector.decoding.track import track
    from inspector.diagnosis.finding import Finding
    from inspector.request import read_request, to_python, to_request
    from inspector.suite.checking import check
    from inspector.trace import Trace
    from inspector.trace_file import load

# Names load on first use, so that `--help` and the helper processes start at once.
_HOMES = {
    "api": ("check_text", "compare", "make_case", "replay", "run", "run_many"),
    "case": ("Case",),
    "case_file": ("load_case",),
    "decoding.track": ("track",),
    "diagnosis.finding": ("Finding",),
    "request": ("read_request", "to_python", "to_request"),
    "suite.checking": ("check",),
    "trace": ("Trace",),
    "trace_file": ("load",),
}
__all__ = [
    "Case", "Finding", "InspectorError", "Trace", "check", "check_text", "compare", "load",
    "load_case", "make_case", "read_request", "replay", "run", "run_many", "to_python",
    "to_request", "track",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"inspector.{module}"), name)
    raise AttributeError(f"module 'inspector' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
