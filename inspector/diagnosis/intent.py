"""Where what the model wanted parts from what was written, and when a probe has seen enough."""

import re
from dataclasses import dataclass
from itertools import islice

from inspector.core.text import shared_length
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import Lexeme, scan
from inspector.records.trace import Probe, Record

MAX_PROBES = 64
PROBE_TOKENS = 32
PREAMBLE_CHARACTERS = 24
SETTLED_CHARACTERS = 12  # agreement this far past the blocked token: it was only a spelling


@dataclass(frozen=True)
class Divergence:
    """The first lexemes that differ, and all that follow them in the probe."""

    wanted: list[Lexeme]  # empty: it wanted to stop
    got: Lexeme | None
    shared: int  # how many characters the two have in common
    direct: bool  # they differ within the blocked or the emitted token
    got_offset: int


def overridden_steps(trace: Record) -> list[int]:
    """Where the leader was blocked. In a replay, the given text stands for the engine's choice."""
    replay = trace.origin.kind == "replay"
    return [
        index
        for index, step in enumerate(trace.steps)
        if step.allowed[0] == "0" and (not step.forced or (replay and step.generated.allowed))
    ]


def swayed_steps(trace: Record) -> list[int]:
    """Where the leader was allowed, and a penalty or a sampler that nobody chose passed it over."""
    swaying = ("penalised", "sampled") if trace.server and trace.server.sampler else ("penalised",)
    steps = range(trace.answer_step, len(trace.steps))
    return [index for index in steps if trace.steps[index].status in swaying]


def steps_to_explain(reading: Reading) -> list[int]:
    """In a key, only the first override counts: the rest is the model reacting to forced text."""
    explained, last_key = [], None
    for step in sorted(overridden_steps(reading.trace) + swayed_steps(reading.trace)):
        string = reading.string_at(reading.trace.offsets[step])
        if string is None or string is not last_key:
            explained.append(step)
        last_key = string if string and string.kind == "key" else None
    return explained


def steps_to_probe(reading: Reading) -> list[int]:
    """After the answer's end there is nothing to learn."""
    trace = reading.trace
    return [
        step
        for step in steps_to_explain(reading)
        if not (step > trace.answer_step and reading.outside(trace.offsets[step]))
    ]


def plan_probes(reading: Reading) -> list[int]:
    steps = steps_to_probe(reading)
    if len(steps) > MAX_PROBES:
        steps.sort(key=lambda step: -reading.places[step].content_pressure)
    return sorted(steps[:MAX_PROBES])


def leader_alone(trace: Record, step: int) -> Probe:
    """The probe that needs no model: the blocked token, and nothing after it."""
    leader = trace.steps[step].tokens[0]
    return Probe(step, trace.piece(leader).decode(errors="ignore"), leader in trace.special_tokens)


def is_plain(reading: Reading, probe: Probe) -> bool:
    """Whether a probe has gone far enough to show the model's intent."""
    if not reading.structured:
        return bool(re.search(r"\w[^\w\n]*+\n|\w\w[.!?] ", probe.text))
    if reading.outside(reading.trace.offsets[probe.step]):
        return len(probe.text) >= PREAMBLE_CHARACTERS or probe.text.lstrip()[:1] in ("{", "[")
    divergence = diverge(reading, probe)
    if not isinstance(divergence, Divergence) or not divergence.wanted:
        return bool(divergence)
    wanted, got = divergence.wanted, divergence.got
    first = wanted[0]
    if first.kind == "close" or (not divergence.direct and first.kind != "value"):
        return True
    if first.kind == "open":
        return any(each.kind == "close" and each.path == first.path for each in wanted)
    # A value that closed early may have been on its way to a key: read that key's value too.
    closed_early = got is not None and got.text.startswith(first.text.rstrip('"'))
    needed = 1 if first.kind == "key" else 2 if closed_early else 0
    return len(wanted) > needed + 1 or wanted[-1].kind == "close"


def diverge(reading: Reading, probe: Probe) -> Divergence | bool:
    """True if the probe came back to what was written; False if it is too short to tell."""
    trace = reading.trace
    offset, emitted_end = trace.offsets[probe.step : probe.step + 2]
    leader_end = offset + max(1, len(leader_alone(trace, probe.step).text))
    # Start a lexeme early: the model may have wanted to go on with one that had just closed.
    first = max(0, reading.index_at(offset) - 1)
    anchor = reading.lexemes[first]
    wanted = list(scan(reading.text[:offset] + probe.text, anchor.start, anchor.stack))
    written = islice(reading.lexemes, first, None)
    for index, want in enumerate(wanted):
        if (got := next(written, None)) is None:
            return True  # the output was cut off here
        shared = shared_length(want.text, got.text)
        if want.start + shared >= max(leader_end, want.start) + SETTLED_CHARACTERS:
            return True
        # The last lexeme may yet grow, as a quote that turns out to be inside the string does.
        may_grow = want is wanted[-1] and want.kind == "value" and not probe.finished
        if want.text == got.text and not may_grow and want.complete:
            if want.end >= leader_end:
                return True
        elif shared == len(want.text) and not probe.finished and (may_grow or not want.complete):
            return False
        elif shared == len(got.text) and not got.complete:
            return True
        else:
            spelling = reading.is_layout(probe.step, trace.steps[probe.step].tokens[0])
            direct = not spelling or got.start + shared < emitted_end
            return Divergence(wanted[index:], got, shared, direct, got.start + shared)
    if probe.finished and (got := next(written, None)):
        return Divergence([], got, 0, not probe.text.strip(), got.start)
    return probe.finished
