"""Logit Inspector: see where constrained decoding changed a model's answer, and why."""

import importlib
from typing import TYPE_CHECKING, Any

from inspector.core.errors import InspectorError

if TYPE_CHECKING:
    from inspector.api.suites import SuiteResult, check
    from inspector.api.traces import Trace, check_text, compare, load, replay, run, run_many
    from inspector.api.tracked import track
    from inspector.readers.arguments import make_case
    from inspector.readers.case_file import load_case
    from inspector.records.case import Case
    from inspector.records.finding import Finding
    from inspector.request import read_request, to_python, to_request

# Names load on first use, so that the helper processes start at once.
_HOMES = {
    "api.suites": ("SuiteResult", "check"),
    "api.traces": ("Trace", "check_text", "compare", "load", "replay", "run", "run_many"),
    "api.tracked": ("track",),
    "readers.arguments": ("make_case",),
    "readers.case_file": ("load_case",),
    "records.case": ("Case",),
    "records.finding": ("Finding",),
    "request": ("read_request", "to_python", "to_request"),
}
__all__ = [
    "Case",
    "Finding",
    "InspectorError",
    "SuiteResult",
    "Trace",
    "check",
    "check_text",
    "compare",
    "load",
    "load_case",
    "make_case",
    "read_request",
    "replay",
    "run",
    "run_many",
    "to_python",
    "to_request",
    "track",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"inspector.{module}"), name)
    raise AttributeError(f"module 'inspector' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
