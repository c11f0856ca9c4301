"""A reading's findings, worst first. One cause gives one finding."""

import dataclasses
from collections.abc import Iterator, Sequence

from inspector.core.json_paths import format_path, parse_path
from inspector.diagnosis.arrangement import about_the_arrangement
from inspector.diagnosis.choices import about_options, guesses
from inspector.diagnosis.endings import about_the_run
from inspector.diagnosis.intent import leader_alone, steps_to_explain
from inspector.diagnosis.on_a_server import reordered_keys, swayed, unenforced
from inspector.diagnosis.override import Override, Reaction
from inspector.diagnosis.plain_text import in_text
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.rulings import ruled
from inspector.diagnosis.side_by_side import beside_the_unconstrained
from inspector.diagnosis.structure import in_json
from inspector.diagnosis.values import Source
from inspector.records.finding import SEVERITIES, Finding, Kind

SPELLINGS = (Kind.LAYOUT, Kind.TOKEN_SPLIT, Kind.PREAMBLE)
MID_WORD = (Kind.VALUE_BLOCKED, Kind.CUT_SHORT, Kind.FORCED_ON)
# These stand beside what happened to a field's value, and not in its place.
APART = (
    Kind.TRUNCATED,
    Kind.STOP_STRING,
    Kind.INVALID_OUTPUT,
    Kind.KEY_BLOCKED,
    Kind.KEYS_REORDERED,
)
# Which of two equally bad findings explains a field. All others stand at 1.
ORDER = {
    ("harmful", Kind.RUNAWAY): 0,
    ("harmful", Kind.ENGINE_GAP): 0,
    ("harmful", Kind.UNSEEN_LABELS): 0,
    ("harmful", Kind.CHOICE_TRAP): 2,  # a value that was lost explains a trap
    ("harmful", Kind.PREAMBLE): 3,
    ("suspect", Kind.RUNAWAY): 0,
    ("suspect", Kind.UNSEEN_LABELS): 0,
    ("suspect", Kind.CHOICE_TRAP): 0,
    ("suspect", Kind.GUESS): 2,
}


def findings_of(reading: Reading) -> list[Finding]:
    if finding := unenforced(reading.trace):
        return [finding]
    found = [*about_the_run(reading), *reordered_keys(reading)]
    if reading.trace.evidence is not None:
        overrides = list(_overrides(reading))
        found += [*about_the_arrangement(reading), *beside_the_unconstrained(reading)]
        found += [*overrides, *about_options(reading, overrides), *guesses(reading)]
    causes: dict[tuple[str, str], list[Finding]] = {}
    for finding in _without_echoes(reading, found):
        causes.setdefault((finding.path, _family(finding)), []).append(finding)
    rulings = reading.trace.case.rulings
    return worst_first([ruled(_merged(reading, group), rulings) for group in causes.values()])


def worst_first(findings: Sequence[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[int, bool, int]:
        return SEVERITIES.index(finding.severity), finding.kind is Kind.GUESS, finding.step

    return sorted(findings, key=rank)


def _overrides(reading: Reading) -> Iterator[Finding]:
    trace = reading.trace
    probes = {probe.step: probe for probe in trace.evidence.probes} if trace.evidence else {}
    explain = in_json if reading.structured else in_text
    explained: set[str] = set()
    for step in steps_to_explain(reading):
        probe = probes.get(step) or leader_alone(trace, step)
        override = Override(reading, probe, explained)
        try:
            finding = swayed(override, explain(override))
        except Reaction:
            continue
        if finding.is_mapping or (finding.kind is Kind.PREAMBLE and not reading.structured):
            explained.add(finding.path)
        yield finding


def _without_echoes(reading: Reading, found: list[Finding]) -> Iterator[Finding]:
    """Leaves out what only follows from another finding."""
    harmful = [each for each in found if each.severity == "harmful"]
    harmed = {each.path for each in harmful}
    loop = next((each for each in harmful if each.kind is Kind.RUNAWAY), None)
    empty = {each.path for each in found if each.keyword == "additionalProperties"}
    openings = (each for each in found if each.kind is Kind.PREAMBLE and not reading.structured)
    opening = next((each for each in openings if each.severity != "cosmetic"), None)
    sound_from = {
        each.path: each.step
        for each in reversed(found)
        if each.is_mapping and each.severity == "cosmetic" and not _is_made_up(reading, each)
    }

    def is_echo(finding: Finding) -> bool:
        field = format_path(reading.places[finding.step].path)
        if finding.keyword != "additionalProperties" and empty & {field, finding.path}:
            return True
        if loop and finding.step > loop.step and finding.path != loop.path:
            return True
        if finding.kind is Kind.KEY_BLOCKED and finding.keyword == "properties":
            return field in harmed  # another name for a field that is known to be harmed
        if opening and finding.step > opening.step and finding.kind in MID_WORD:
            # It may have turned to that word only because its own opening words were blocked.
            return not Source(str(opening.wanted)).mentions(finding.wanted)
        # Once a value is known to be sound, the model only reacts to the spelling forced on it.
        is_later = finding.step >= sound_from.get(finding.path, len(reading.places))
        return (
            is_later and finding.severity == "suspect" and finding.kind in (*MID_WORD, Kind.GUESS)
        )

    return (finding for finding in found if not is_echo(finding))


def _is_made_up(reading: Reading, finding: Finding) -> bool:
    """Whether the mask only respelled a value that is not from the input: "2020" as 2020."""
    is_respelled = str(finding.wanted) == str(finding.got)
    return is_respelled and not reading.gives(parse_path(finding.path), finding.got)


def _family(finding: Finding) -> str:
    """Findings of one family, at one path, have one cause."""
    if _is_spelling(finding) or finding.kind in APART:
        return finding.kind
    if finding.keyword in ("reasoning", "constrain_after"):
        return finding.keyword
    return finding.message if finding.is_fallback else "value"


def _is_spelling(finding: Finding) -> bool:
    return finding.kind in SPELLINGS and finding.severity == "cosmetic"


def _merged(reading: Reading, group: list[Finding]) -> Finding:
    worst, more = min(group, key=lambda each: _precedence(reading, each)), ""
    if _is_spelling(worst) and len(group) > 1:
        others = len(group) - 1
        more = f"{others} other steps are alike." if others > 1 else "One other step is alike."
    elif worst.kind in (Kind.RUNAWAY, Kind.GUESS):
        more = next((each.message for each in group if each.kind is Kind.FORCED_ON), "")
    return dataclasses.replace(worst, message=f"{worst.message} {more}".strip())


def _precedence(reading: Reading, finding: Finding) -> tuple[int, ...]:
    """Within a field, the first override is the cause: the later ones follow from it."""
    order = ORDER.get((finding.severity, finding.kind), 1)
    # One made-up value in place of another, or of none, says less than that the value is a guess.
    retyped = finding.keyword == "type" and finding.wanted is not None
    unasked = finding.kind == Kind.FORCED_ON and finding.keyword in ("required", "properties")
    if finding.severity == "suspect" and (retyped or unasked):
        order = ORDER["suspect", Kind.GUESS] + 1
    return SEVERITIES.index(finding.severity), order, _is_stray(reading, finding), finding.step


def _is_stray(reading: Reading, finding: Finding) -> bool:
    """A wish for an object, or a harmless one for some odd value, says least about a field."""
    if finding.severity == "cosmetic" and finding.is_mapping:
        return not reading.gives(parse_path(finding.path), finding.wanted)
    return finding.wanted == {}
