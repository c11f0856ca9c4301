"""Trace -> findings, worst first. One cause gives one finding."""

import dataclasses
from collections.abc import Iterable, Iterator

from inspector.diagnosis.choices import choice_traps, guesses
from inspector.diagnosis.endings import about_the_run
from inspector.diagnosis.finding import KINDS, SEVERITIES, Finding
from inspector.diagnosis.intent import leader_alone, steps_to_explain
from inspector.diagnosis.override import Override
from inspector.diagnosis.plain_text import in_text
from inspector.diagnosis.structure import in_json
from inspector.trace import Trace

SPELLINGS = ("layout", "token-split", "preamble")
APART = ("truncated", "invalid-output", "key-blocked")  # never the same cause as a changed value


def findings_of(trace: Trace) -> list[Finding]:
    found = list(about_the_run(trace))
    if trace.evidence is not None:
        found += [*_overrides(trace), *choice_traps(trace), *guesses(trace)]
    # What a loop goes through after it began is no news.
    loop = next((f.step for f in found if f.kind == "runaway" and f.severity == "harmful"), None)
    found = [f for f in found if loop is None or f.step <= loop or f.kind in APART[:2]]
    return sorted(
        _one_for_each_cause(found),
        key=lambda f: (SEVERITIES.index(f.severity), f.kind == "guess", f.step),
    )


def _overrides(trace: Trace) -> Iterator[Finding]:
    probes = {probe.step: probe for probe in trace.evidence.probes} if trace.evidence else {}
    explain = in_json if trace.reading.structured else in_text
    for step in steps_to_explain(trace):
        yield explain(Override(trace.reading, probes.get(step) or leader_alone(trace, step)))


def _one_for_each_cause(findings: Iterable[Finding]) -> Iterator[Finding]:
    causes: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        is_spelling = finding.kind in SPELLINGS and finding.severity == "cosmetic"
        fallback = finding.kind == "engine-gap" and finding.step == 0 and finding.wanted is None
        family = (
            finding.message
            if fallback
            else finding.kind
            if is_spelling or finding.kind in APART
            else ""
        )
        causes.setdefault((finding.path, family), []).append(finding)
    for group in causes.values():
        worst = min(group, key=_precedence)
        if worst.kind in SPELLINGS and worst.severity == "cosmetic" and (more := len(group) - 1):
            others = f"{more} other steps are" if more > 1 else "One other step is"
            worst = dataclasses.replace(worst, message=f"{worst.message} {others} alike.")
        causes_of_loop = (f for f in group if f.kind == "forced-on" and f.step <= worst.step)
        if worst.kind == "runaway" and (cause := next(causes_of_loop, None)):
            worst = dataclasses.replace(worst, message=f"{worst.message} {cause.message}")
        yield worst


def _precedence(finding: Finding) -> tuple[int, ...]:
    """Within a field, the first override is the cause: the later ones follow from it."""
    rank = {"runaway": 0, "choice-trap": 2 if finding.severity == "suspect" else 1, "guess": 3}
    order = rank.get(finding.kind, 1)
    return SEVERITIES.index(finding.severity), order, finding.step, KINDS.index(finding.kind)
