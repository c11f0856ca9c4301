"""A run in one line, with what the reader must know to trust it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from inspector.constraints.doubts import doubts_about, slip_in
from inspector.core.text import counted
from inspector.diagnosis.intent import overridden_steps, plan_probes, steps_to_probe
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.rulings import UNMET
from inspector.engines.servers import SERVERS
from inspector.records.finding import Finding, Kind
from inspector.records.trace import Record

Level = Literal["harmful", "suspect", "clean", "unknown"]
MARKS = {"harmful": "✕", "suspect": "!", "clean": "✓", "cosmetic": "·", "unknown": "?"}
SPOILED = {
    Kind.RUNAWAY: "The output ran away, and never finished",
    Kind.TRUNCATED: "The output was cut off before it finished",
    Kind.INVALID_OUTPUT: "The output breaks its constraint",
}
UNCHANGED = "The constraint did not change the answer"
ENDINGS = {"length": "cut off", "dead-end": "dead end", "stopped": "stopped"}


@dataclass(frozen=True)
class Verdict:
    level: Level
    headline: str
    facts: tuple[str, ...]
    notes: tuple[str, ...]
    step: int  # the step to look at first

    def __str__(self) -> str:
        return "\n".join([marked(self.level, self.headline), *self.notes])


def marked(level: str, text: str) -> str:
    return f"{MARKS.get(level, MARKS['cosmetic'])} {text}"


def verdict_of(reading: Reading, findings: Sequence[Finding]) -> Verdict:
    trace, places = reading.trace, reading.places
    serious = [finding for finding in findings if finding.severity != "cosmetic"]
    pressed = max(
        range(len(places)), key=lambda i: (places[i].content_pressure, trace.steps[i].pressure)
    )
    step = serious[0].step if serious else pressed
    level, headline = _headline(reading, serious)
    return Verdict(level, headline, _facts(trace), _notes(trace, serious), step)


def _headline(reading: Reading, serious: Sequence[Finding]) -> tuple[Level, str]:
    trace = reading.trace
    if harmful := [finding for finding in serious if finding.severity == "harmful"]:
        return "harmful", _harm(reading, harmful)
    if why := _why_nothing_is_known(trace):
        return "unknown", why
    unexamined = _unexamined(reading)
    if serious:
        caveat = f"; also, {unexamined}" if unexamined else ""
        return "suspect", _suspicion(reading, serious) + caveat
    if unexamined:
        return "unknown", f"No change was found, but {unexamined}"
    if trace.case.requested_model not in (None, trace.case.model):
        return "clean", f"{UNCHANGED} of {trace.case.short_model_name}"
    return "clean", UNCHANGED


def _in_fields(reading: Reading, findings: Iterable[Finding]) -> str:
    paths = {finding.path for finding in findings}
    return f" in {counted(len(paths), 'field')}" if reading.structured else ""


def changed_the_answer(finding: Finding) -> bool:
    is_change = finding.kind not in SPOILED and finding.keyword not in UNMET
    return is_change and finding.severity == "harmful"


def _harm(reading: Reading, harmful: Sequence[Finding]) -> str:
    if changed := list(filter(changed_the_answer, harmful)):
        return f"The constraint changed the answer{_in_fields(reading, changed)}"
    return SPOILED.get(harmful[0].kind, SPOILED[Kind.INVALID_OUTPUT])


def _suspicion(reading: Reading, suspect: Sequence[Finding]) -> str:
    if unjudged := [each for each in suspect if each.unjudged]:
        where = _in_fields(reading, unjudged)
        return f"The constraint changed words{where}, and no entailment model judged them"
    if any(each.keyword in ("reasoning", "constrain_after") for each in suspect):
        return "The constraint made the model answer before it could reason"
    passive = (Kind.GUESS, Kind.RUNAWAY)
    if decided := [each for each in suspect if each.kind not in passive and not each.is_fallback]:
        return f"The constraint decided content{_in_fields(reading, decided)}: check it"
    guessed = sum(each.kind is Kind.GUESS for each in suspect)
    if guessed > 1:
        return f"{UNCHANGED}, but {guessed} values look guessed"
    return f"{UNCHANGED}, but {'one value looks guessed' if guessed else 'see the finding'}"


def _why_nothing_is_known(trace: Record) -> str:
    if trace.stop_reason == "stopped":
        return (
            "Stopped before the end" if trace.evidence else "Stopped before the end, and not probed"
        )
    if not any(step.masked for step in trace.steps):
        if any(step.forced for step in trace.steps):
            return "No mask was applied"
        return "No mask was applied: this is the model's own answer"
    if trace.evidence is None:
        return f"Not probed: the mask overrode {counted(len(overridden_steps(trace)), 'step')}"
    return ""


def _unexamined(reading: Reading) -> str:
    """A tick needs every override explained, and the request run as it was given."""
    trace = reading.trace
    answer = list(enumerate(trace.steps))[trace.answer_step :]
    unmasked = next((index for index, step in answer if not step.masked), None)
    if trace.origin.kind == "branch" and any(s.forced for s in trace.steps[trace.origin.step :]):
        return f"a token was forced at step {trace.origin.step}"
    if unmasked is not None and trace.origin.kind != "tracked":  # there, a mask may allow all
        return f"no mask was applied from step {unmasked} on"
    if slip := slip_in(trace.case.constraint):
        return slip
    if trace.case.dropped:
        return (
            f"the request was not run as given ({counted(len(trace.case.dropped), 'difference')})"
        )
    if unprobed := len(steps_to_probe(reading)) - len(plan_probes(reading)):
        return f"{counted(unprobed, 'overridden step')} could not be probed"
    if trace.validation.unchecked:
        return "not all of Pydantic's checks could be run"
    if trace.case.constraint and trace.valid is None:
        return "the output could not be validated"
    return ""


def _facts(trace: Record) -> tuple[str, ...]:
    case = trace.case
    validity = {True: "valid", False: "invalid", None: "not validated"}[trace.valid]
    facts = [
        validity if case.constraint else "",
        counted(len(trace.steps), "step"),
        ENDINGS.get(trace.stop_reason, ""),
        trace.engine or "",
        case.short_model_name,
        f"seed {case.seed}" if case.temperature and case.seed is not None else "",
        "" if trace.origin.kind == "run" else trace.origin.kind,
    ]
    return tuple(filter(None, facts))


def _notes(trace: Record, serious: Sequence[Finding]) -> tuple[str, ...]:
    case = trace.case
    notes = doubts_about(case.constraint)
    if case.requested_model and case.requested_model != case.model:
        notes.append(f"Ran on {case.model}; your request names {case.requested_model}.")
    if case.server and (server := SERVERS[case.server]).approximate and trace.engine:
        notes.append(f"Approximate: {trace.engine} stands in for {server.label}'s own engine.")
    notes += [f"{a.engine} {a.reason}." for a in trace.attempts if a.outcome == "skipped"]
    if trace.valid is None:
        notes += [f"Not validated: {problem.message}." for problem in trace.validation.problems]
    if trace.validation.valid_inside:
        notes.append("The text is not plain JSON, but the JSON inside it is valid.")
    if case.constrain_after and trace.answer_step == len(trace.steps):
        notes.append(f"The model never wrote {case.constrain_after!r}, so the mask never started.")
    if trace.evidence and any(finding.unjudged for finding in serious):
        why = trace.evidence.judge_error or "This trace holds none of its answers: run it again."
        notes.append(f"The entailment model judges words. {why}")
    notes += trace.validation.unchecked
    notes += [f"Not as in your request: {sentence}" for sentence in case.dropped]
    return tuple(notes)
