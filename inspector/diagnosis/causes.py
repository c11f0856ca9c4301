"""Record -> findings, worst first. One cause gives one finding."""

import dataclasses
from collections.abc import Iterator

from inspector.core.json_paths import format_path
from inspector.diagnosis.choices import choice_traps, guesses
from inspector.diagnosis.endings import about_the_run
from inspector.diagnosis.intent import leader_alone, steps_to_explain
from inspector.diagnosis.meaning import Source
from inspector.diagnosis.override import Override
from inspector.diagnosis.plain_text import in_text
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.structure import in_json
from inspector.records.finding import SEVERITIES, Finding, Kind

SPELLINGS = (Kind.LAYOUT, Kind.TOKEN_SPLIT, Kind.PREAMBLE)
MID_WORD = (Kind.VALUE_BLOCKED, Kind.CUT_SHORT, Kind.FORCED_ON)
OF_THE_RUN = (Kind.TRUNCATED, Kind.INVALID_OUTPUT)
# Which of two equally bad findings explains a field. All others stand at 1.
ORDER = {
    ("harmful", Kind.RUNAWAY): 0,
    ("harmful", Kind.CHOICE_TRAP): 2,  # a value that was lost explains a trap
    ("harmful", Kind.PREAMBLE): 3,
    ("suspect", Kind.RUNAWAY): 0,
    ("suspect", Kind.CHOICE_TRAP): 0,
    ("suspect", Kind.GUESS): 2,
}


def findings_of(reading: Reading) -> list[Finding]:
    found = list(about_the_run(reading))
    if reading.trace.evidence is not None:
        found += [*_overrides(reading), *choice_traps(reading), *guesses(reading)]
    causes: dict[tuple[str, str], list[Finding]] = {}
    for finding in _without_echoes(reading, found):
        causes.setdefault((finding.path, _family(finding)), []).append(finding)
    merged = map(_merged, causes.values())
    return sorted(
        merged, key=lambda f: (SEVERITIES.index(f.severity), f.kind == Kind.GUESS, f.step)
    )


def _overrides(reading: Reading) -> Iterator[Finding]:
    trace = reading.trace
    probes = {probe.step: probe for probe in trace.evidence.probes} if trace.evidence else {}
    explain = in_json if reading.structured else in_text
    for step in steps_to_explain(reading):
        yield explain(Override(reading, probes.get(step) or leader_alone(trace, step)))


def _without_echoes(reading: Reading, found: list[Finding]) -> Iterator[Finding]:
    harmed = {finding.path for finding in found if finding.severity == "harmful"}
    loop = next((f for f in found if f.kind == Kind.RUNAWAY and f.severity == "harmful"), None)
    opening = next((f for f in found if f.kind == Kind.PREAMBLE and f.severity != "cosmetic"), None)
    said = Source(opening.wanted if opening else "")
    for finding in found:
        # What a loop goes through after it began is no news.
        in_loop = loop and finding.step > loop.step and finding.path != loop.path
        # Nor is the loss of another name for a field whose value is already known to be harmed.
        field = format_path(reading.places[finding.step].path)
        renamed = finding.kind == Kind.KEY_BLOCKED and field in harmed
        # Nor a word that it turned to only because its own opening words were blocked.
        derailed = opening and finding.step > opening.step and finding.kind in MID_WORD
        if not (in_loop or renamed or (derailed and not said.gives_amount(finding.wanted))):
            yield finding


def _family(finding: Finding) -> str:
    """Findings of one family, at one path, have one cause."""
    if _is_spelling(finding) or finding.kind in (*OF_THE_RUN, Kind.KEY_BLOCKED):
        return finding.kind
    return finding.message if finding.is_fallback else "value"


def _is_spelling(finding: Finding) -> bool:
    return finding.kind in SPELLINGS and finding.severity == "cosmetic"


def _merged(group: list[Finding]) -> Finding:
    worst, more = min(group, key=_precedence), ""
    if _is_spelling(worst) and len(group) > 1:
        more = (
            f"{len(group) - 1} other steps are alike." if group[2:] else "One other step is alike."
        )
    elif worst.kind in (Kind.RUNAWAY, Kind.GUESS):
        more = next((each.message for each in group if each.kind == Kind.FORCED_ON), "")
    return dataclasses.replace(worst, message=f"{worst.message} {more}".strip())


def _precedence(finding: Finding) -> tuple[int, ...]:
    """Within a field, the first override is the cause: the later ones follow from it."""
    order = ORDER.get((finding.severity, finding.kind), 1)
    # One made-up value in place of another, or of none, says less than that the value is a guess.
    retyped = finding.keyword == "type" and finding.wanted is not None
    unasked = finding.kind == Kind.FORCED_ON and finding.keyword in ("required", "properties")
    if finding.severity == "suspect" and (retyped or unasked):
        order = ORDER["suspect", Kind.GUESS] + 1
    return SEVERITIES.index(finding.severity), order, finding.step
