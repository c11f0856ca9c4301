"""The model work that a diagnosis asks for. What it finds is stored in the trace."""

import dataclasses
from typing import Any

from inspector.decoding.loop import Enforcer, Position, Writer, decode
from inspector.decoding.options import score_options
from inspector.diagnosis.choices import MAX_OPTIONS, patterns_to_list, plan_forks
from inspector.diagnosis.intent import PROBE_TOKENS, is_plain, plan_probes
from inspector.engines import sandbox
from inspector.tasks import Stop, Task, Watcher, caught, gather
from inspector.trace import Evidence, Probe, Trace

_matches: dict[str, list[str]] = {}


def with_evidence(
    trace: Trace, writer: Writer, enforcer: Enforcer, watcher: Watcher
) -> Task[Trace]:
    try:
        watcher.stage("Probing what the model wanted")
        matches = {}
        for pattern in patterns_to_list(trace):
            matches[pattern] = yield from _few_matches(pattern)
        probes: list[Task[Any]] = [_probe(trace, writer, step) for step in plan_probes(trace)]
        forks = plan_forks(trace, matches) if enforcer.masks else []
        found: list[Any] = yield from gather(
            [*probes, *(score_options(trace, writer, enforcer, f) for f in forks)]
        )
    except Stop:
        return trace
    evidence = Evidence(tuple(found[: len(probes)]), tuple(found[len(probes) :]))
    return dataclasses.replace(trace, evidence=evidence)


def _probe(trace: Trace, writer: Writer, step: int) -> Task[Probe]:
    """Take the blocked leader after all, and go on greedily until the intent is plain."""
    tokenizer = writer.tokenizer
    written = [*(each.token for each in trace.steps[:step]), trace.steps[step].tokens[0]]

    def so_far() -> Probe:
        text = tokenizer.text(written)[trace.offsets[step] :].rstrip("\ufffd")
        return Probe(step, text, written[-1] in tokenizer.stop_tokens)

    def enough() -> bool:
        return (probe := so_far()).finished or is_plain(trace.reading, probe)

    def take(position: Position) -> int | None:
        written.append(int(position.logits.argmax()))
        return None if enough() else written[-1]

    if not enough():
        yield from decode(writer, Enforcer(tokenizer), written, step + PROBE_TOKENS, take)
    return so_far()


def _few_matches(pattern: str) -> Task[list[str]]:
    if pattern not in _matches:
        if len(_matches) > 256:
            _matches.clear()
        function = "inspector.constraints.automaton:finite_strings"
        listed = yield from caught(sandbox.call(function, pattern, MAX_OPTIONS))
        _matches[pattern] = listed if isinstance(listed, list) else []
    return _matches[pattern]
