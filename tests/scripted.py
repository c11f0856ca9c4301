"""Traces written by hand, for testing what reads them without any model."""

import dataclasses
import json

import numpy as np

import inspector
from inspector import Trace
from inspector.constraints.validation import Validation, validate
from inspector.core.text import shared_length
from inspector.records.step import record
from inspector.records.trace import Attempt, Evidence, Judgement, Probe, Provenance

STOP = "<stop>"
HOSTILE = [
    "<script>alert(1)</script>",
    "</script>",
    "<img src=x onerror=alert(1)>",
    "<b>",
    "<br>",
    "$x$",
    ":red[x]",
    "![](x)",
    "=1+1",
    "\x1b[31m",
    "🙂",
    "\u202eשלום",
    "[bold]x[/bold]",
]


def scripted(prompt, *tokens, finished=True, **options):
    """A token is its text, or (text, blocked leader, what the model wrote after that leader)."""
    case = inspector.make_case(prompt, **options)
    script = [(each,) if isinstance(each, str | bytes) else each for each in tokens]
    if finished:
        script.append((STOP,))
    texts = list(dict.fromkeys([STOP, *(text for each in script for text in each[:2])]))
    steps, probes = [], []
    for index, (text, *wanted) in enumerate(script):
        logits, mask = np.full(len(texts), -9, np.float32), np.ones(len(texts), bool)
        logits[texts.index(text)] = 0
        if wanted and wanted[0] != text:
            logits[texts.index(wanted[0])], mask[texts.index(wanted[0])] = 4, False
            written = "".join(wanted)
            probes.append(Probe(index, written.replace(STOP, ""), STOP in written))
        steps.append(record(logits, mask, texts.index(text), [0]))
    pieces = {i: text if isinstance(text, bytes) else text.encode() for i, text in enumerate(texts)}
    output = b"".join(pieces[step.token] for step in steps if step.token).decode(errors="replace")
    return Trace(
        case=case,
        provenance=Provenance(None, "cpu", "float32", len(texts), {}),
        attempts=(Attempt("outlines", "compiled"),),
        rendered_prompt=prompt,
        prompt_tokens=(0,),
        steps=tuple(steps),
        pieces=pieces,
        special_tokens=frozenset({0}),
        stop_reason="stop" if finished else "length",
        validation=validate(case.constraint, output) if case.constraint else Validation(),
        evidence=Evidence(tuple(probes)),
    )


def object_of(**properties):
    typed = {key: {"type": v} if isinstance(v, str) else v for key, v in properties.items()}
    return {"type": "object", "properties": typed, "required": list(typed)}


def moved(prompt, key, rule, wanted, got, **options):
    """One field, in which the model wanted one value and the mask made it another."""
    one, other = (json.dumps(each, ensure_ascii=False) + "}" for each in (wanted, got))
    at = shared_length(one, other)
    tokens = [f'{{"{key}": {other[:at]}', (other[at], one[at], one[at + 1 :]), other[at + 1 :]]
    return scripted(prompt, *filter(None, tokens), schema=object_of(**{key: rule}), **options)


def with_evidence_of(trace, **evidence):
    return dataclasses.replace(trace, evidence=dataclasses.replace(trace.evidence, **evidence))


def judged(trace, true=(), false=()):
    """With the answers of a judge that knows only these words to be true, and those false."""

    def answer(claim):
        contradicts = any(word in claim.hypothesis or word in claim.premise for word in false)
        entails = not contradicts and any(word in claim.hypothesis for word in true)
        return Judgement(claim, 0.98 if entails else 0.01, 0.98 if contradicts else 0.01)

    while claims := trace.inquiry.open_claims:
        judgements = (*trace.evidence.judgements, *map(answer, claims))
        trace = with_evidence_of(trace, judgements=judgements, judge="stub")
    return trace


def serious(trace):
    return [(each.severity, each.kind, each.path) for each in trace.serious_findings]


def hostile_trace():
    """Markup in the prompt, a key, a wanted value and every token."""
    key, prompt = "<b>k</b>$x$", " ".join(HOSTILE)
    first = ("x", HOSTILE[0], '"}')
    schema = object_of(**{key: {"enum": ["x"]}})
    return scripted(prompt, f'{{"{key}": "', first, *HOSTILE, '"}', schema=schema)
