"""A run in one line, with what the reader must know to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from inspector.diagnosis.intent import overridden_steps
from inspector.diagnosis.reading import Reading
from inspector.engines.servers import SERVERS
from inspector.records.finding import Finding, Kind
from inspector.records.trace import Record

Level = Literal["harmful", "suspect", "clean", "unknown"]
MARKS = {"harmful": "✕", "suspect": "!", "clean": "✓", "cosmetic": "·", "unknown": "?"}
ABOUT_THE_RUN = {
    Kind.RUNAWAY: "The output ran away, and never finished",
    Kind.TRUNCATED: "The output was cut off before it finished",
    Kind.INVALID_OUTPUT: "The output breaks its constraint",
}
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
    trace = reading.trace
    serious = [finding for finding in findings if finding.severity != "cosmetic"]
    places = reading.places
    pressed = max(
        range(len(places)), key=lambda i: (places[i].content_pressure, trace.steps[i].pressure)
    )
    step = serious[0].step if serious else pressed
    return Verdict(*_headline(reading, findings), _facts(trace), _notes(trace), step)


def _headline(reading: Reading, findings: Sequence[Finding]) -> tuple[Level, str]:
    trace = reading.trace

    def fields(count: int) -> str:
        return f" in {count} field{'s' * (count > 1)}" if reading.structured else ""

    harmful = [finding for finding in findings if finding.severity == "harmful"]
    suspect = [finding for finding in findings if finding.severity == "suspect"]
    if changed := {finding.path for finding in harmful if finding.kind not in ABOUT_THE_RUN}:
        return "harmful", f"The constraint changed the answer{fields(len(changed))}"
    if harmful:
        return "harmful", ABOUT_THE_RUN[harmful[0].kind]
    if trace.stop_reason == "stopped":
        return "unknown", "Stopped before the end" + ", and not probed" * (trace.evidence is None)
    if not any(step.masked for step in trace.steps):
        own = not any(step.forced for step in trace.steps)
        return "unknown", "No mask was applied" + ": this is the model's own answer" * own
    if trace.evidence is None:
        count = len(overridden_steps(trace))
        return "unknown", f"Not probed: the mask overrode {count} step{'s' * (count != 1)}"
    decisions = (
        f for f in suspect if f.kind not in (Kind.GUESS, Kind.RUNAWAY) and not f.is_fallback
    )
    if decided := {finding.path for finding in decisions}:
        return "suspect", f"The constraint decided content{fields(len(decided))}: check it"
    if suspect:
        count = sum(finding.kind == Kind.GUESS for finding in suspect)
        guessed = f"{count} values look" if count > 1 else "one value looks"
        but = f"{guessed} guessed" if count else "see the finding"
        return "suspect", f"The constraint did not change the answer, but {but}"
    return "clean", "The constraint did not change the answer"


def _facts(trace: Record) -> tuple[str, ...]:
    case = trace.case
    validity = {True: "valid", False: "invalid", None: "not validated"}[trace.valid]
    facts = [
        validity if case.constraint else "",
        f"{len(trace.steps)} step{'s' * (len(trace.steps) != 1)}",
        ENDINGS.get(trace.stop_reason, ""),
        trace.engine or "",
        case.short_model_name,
        f"seed {case.seed}" if case.temperature and case.seed is not None else "",
        "" if trace.origin.kind == "run" else trace.origin.kind,
    ]
    return tuple(filter(None, facts))


def _notes(trace: Record) -> tuple[str, ...]:
    case, notes = trace.case, []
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
    return tuple(notes)
