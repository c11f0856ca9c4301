"""A trace and its trials as plain data: what `--format json` prints."""

import dataclasses
from typing import Any

from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.trials import Trial
from inspector.views.tables import step_rows


def trace_data(trace: Diagnosed) -> dict[str, Any]:
    return {
        "text": trace.text,
        "valid": trace.valid,
        "stop_reason": trace.stop_reason,
        "model": trace.case.model,
        "engine": trace.engine,
        "seed": trace.case.seed,
        "verdict": dataclasses.asdict(trace.verdict),
        "probed": trace.evidence is not None,
        "findings": [dataclasses.asdict(finding) for finding in trace.findings],
        "steps": step_rows(trace),
        "other_beams": [trace_data(beam) for beam in trace.beams[1:]],
    }


def trial_data(trial: Trial) -> dict[str, Any]:
    return trial.fix.to_data(trial.before.case) | {
        "outcome": trial.outcome,
        "summary": trial.summary,
        "original_holds": trial.original_holds,
        "text": trial.after.text if trial.after else None,
    }
