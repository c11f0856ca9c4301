"""A run in one line, with what the reader must know to trust it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from inspector.constraints.doubts import doubts_about, slip_in
from inspector.core.text import counted, in_a_row, quote
from inspector.diagnosis.intent import overridden_steps, plan_probes, steps_to_probe
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.rulings import UNMET
from inspector.engines.servers import SERVERS
from inspector.records.finding import Finding, Kind
from inspector.records.served import Served
from inspector.records.trace import Record

Level = Literal["harmful", "suspect", "clean", "unknown"]
MARKS = {"harmful": "✕", "suspect": "!", "clean": "✓", "cosmetic": "·", "unknown": "?"}
SPOILED = {
    Kind.RUNAWAY: "The output ran away, and never finished",
    Kind.TRUNCATED: "The output was cut off before it finished",
    Kind.STOP_STRING: "A stop string cut the output off",
    Kind.INVALID_OUTPUT: "The output breaks its constraint",
    Kind.CONSTRAINT_IGNORED: "The server ignored the constraint",
    Kind.CONSTRAINT_REFUSED: "The server refused the constraint",
}
SWAYING = {Kind.PENALTY: "A penalty", Kind.SAMPLER: "The server's default sampler"}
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
        range(len(places)),
        key=lambda i: (places[i].content_pressure, trace.steps[i].pressure_bounds.low),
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
        return f"{_causes(changed)} changed the answer{_in_fields(reading, changed)}"
    return SPOILED.get(harmful[0].kind, SPOILED[Kind.INVALID_OUTPUT])


def _causes(findings: Iterable[Finding]) -> str:
    causes = dict.fromkeys(SWAYING.get(each.kind, "The constraint") for each in findings)
    return in_a_row([cause.lower() for cause in causes]).capitalize()


def _suspicion(reading: Reading, suspect: Sequence[Finding]) -> str:
    if unjudged := [each for each in suspect if each.unjudged]:
        where = _in_fields(reading, unjudged)
        return f"{_causes(unjudged)} changed words{where}, and no entailment model judged them"
    if any(
        each.keyword in ("reasoning", "constrain_after") or each.kind is Kind.KEYS_REORDERED
        for each in suspect
    ):
        return "The constraint made the model answer before it could reason"
    passive = (Kind.GUESS, Kind.RUNAWAY)
    if decided := [each for each in suspect if each.kind not in passive and not each.is_fallback]:
        return f"{_causes(decided)} decided content{_in_fields(reading, decided)}: check it"
    guessed = sum(each.kind is Kind.GUESS for each in suspect)
    if guessed > 1:
        return f"{UNCHANGED}, but {guessed} values look guessed"
    return f"{UNCHANGED}, but {'one value looks guessed' if guessed else 'see the finding'}"


def _why_nothing_is_known(trace: Record) -> str:
    if trace.stop_reason == "stopped":
        return (
            "Stopped before the end" if trace.evidence else "Stopped before the end, and not probed"
        )
    if trace.server and trace.server.failure:
        return "The server stopped answering before its output was examined"
    if not any(step.masked for step in trace.steps):
        if any(step.forced for step in trace.steps):
            return "No mask was applied"
        return "No mask was applied: this is the model's own answer"
    if trace.evidence is None:
        if trace.server and trace.server.sight == "output":
            return "Not compared with an unconstrained run"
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
    if unseen := _unseen_on_a_server(reading):
        return unseen
    if differences := _differences(trace):
        return f"the request was not run as given ({counted(len(differences), 'difference')})"
    probed = trace.evidence.probes if trace.server and trace.evidence else plan_probes(reading)
    if (unprobed := len(steps_to_probe(reading)) - len(probed)) > 0:
        return f"{counted(unprobed, 'overridden step')} could not be probed"
    if trace.validation.unchecked:
        return "not all of Pydantic's checks could be run"
    if trace.case.constraint and trace.valid is None:
        return "the output could not be validated"
    return ""


def _unseen_on_a_server(reading: Reading) -> str:
    trace = reading.trace
    if trace.server is None:
        return ""
    if trace.server.unseen:
        return trace.server.unseen[0]
    steps = range(trace.answer_step, len(trace.steps))
    unseen = [index for index in steps if trace.steps[index].status == "unseen"]
    if inside := [index for index in unseen if not reading.outside(trace.offsets[index])]:
        return f"the server did not show what was blocked at {counted(len(inside), 'step')}"
    return ""


def _differences(trace: Record) -> Sequence[str]:
    """A server is sent what a local run has to drop."""
    if trace.server:
        return trace.server.differences
    unsent = ["extra_body goes only to a server."] if trace.case.extra_body else []
    return [*trace.case.dropped, *unsent]


def _facts(trace: Record) -> tuple[str, ...]:
    case = trace.case
    validity = {True: "valid", False: "invalid", None: "not validated"}[trace.valid]
    facts = [
        validity if case.constraint else "",
        counted(len(trace.steps), "step") if trace.has_scores else "",
        ENDINGS.get(trace.stop_reason, ""),
        trace.server.title if trace.server else trace.engine or "",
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
    if trace.server:
        notes += _about_the_server(trace, trace.server)
    elif case.server and (server := SERVERS[case.server]).approximate and trace.engine:
        notes.append(f"Approximate: {trace.engine} stands in for {server.label}'s own engine.")
    notes += [f"{a.engine} {a.reason}." for a in trace.attempts if a.outcome == "skipped"]
    if trace.valid is None:
        notes += [f"Not validated: {problem.message}." for problem in trace.validation.problems]
    if trace.validation.valid_inside:
        notes.append("The text is not plain JSON, but the JSON inside it is valid.")
    if case.constrain_after and not trace.server and trace.answer_step == len(trace.steps):
        notes.append(f"The model never wrote {case.constrain_after!r}, so the mask never started.")
    if trace.evidence and any(finding.unjudged for finding in serious):
        why = trace.evidence.judge_error or "This trace holds none of its answers: run it again."
        notes.append(f"The entailment model judges words. {why}")
    notes += trace.validation.unchecked
    notes += [f"Not as in your request: {sentence}" for sentence in _differences(trace)]
    return tuple(notes)


def _about_the_server(trace: Record, server: Served) -> list[str]:
    notes = [server.failure] if server.failure else []
    if trace.engine and server.sight == "bounded":
        notes.append(
            f"{server.label} lists only its likeliest tokens, and our matcher tells which of those "
            "were allowed. So figures after the mask are bounds, and pressure is a lower bound."
        )
    elif trace.evidence and trace.evidence.unconstrained is not None:
        notes.append("It was compared, field by field, with a second run that had no constraint.")
    if server.disagreements:
        first, count = server.disagreements[0], len({each.step for each in server.disagreements})
        did = "wrote" if first.server_allowed else "blocked"
        notes.append(
            f"Our matcher and the server disagreed at {counted(count, 'step')}: at step "
            f"{first.step}, the server {did} {quote(first.text)}. The trace follows the server."
        )
    return [*notes, *server.notes]
