"""A trace and its trials as plain data: what `--format json` prints."""

import dataclasses
import math
from typing import Any

from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.trials import Trial
from inspector.views.tables import step_rows

SERVER_KEYS = ("kind", "label", "version", "model", "address", "route", "sight")


def trace_data(trace: Diagnosed) -> dict[str, Any]:
    return {
        "text": trace.text,
        "valid": trace.valid,
        "stop_reason": trace.stop_reason,
        "model": trace.case.model,
        "engine": trace.engine,
        **_from_a_server(trace),
        "seed": trace.case.seed,
        "verdict": dataclasses.asdict(trace.verdict),
        "probed": trace.evidence is not None,
        "findings": [dataclasses.asdict(finding) for finding in trace.findings],
        "steps": list(map(_strict, step_rows(trace))),
        "other_beams": [trace_data(beam) for beam in trace.beams[1:]],
    }


def _from_a_server(trace: Diagnosed) -> dict[str, Any]:
    if trace.server is None:
        return {}
    return {
        "server": {key: getattr(trace.server, key) for key in SERVER_KEYS},
        "unconstrained": trace.evidence.unconstrained if trace.evidence else None,
    }


def _strict(row: dict[str, Any]) -> dict[str, Any]:
    """JSON has no NaN, and no infinity for a bound that is open."""
    return {
        name: None if isinstance(cell, float) and not math.isfinite(cell) else cell
        for name, cell in row.items()
    }


def trial_data(trial: Trial) -> dict[str, Any]:
    return trial.fix.to_data(trial.before.case) | {
        "outcome": trial.outcome,
        "summary": trial.summary,
        "original_holds": trial.original_holds,
        "text": trial.after.text if trial.after else None,
    }
