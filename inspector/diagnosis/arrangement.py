"""Findings about how the answer is arranged: where it leaves no room to think, or to speak."""

import re
from collections.abc import Iterator

from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import percent, quote
from inspector.diagnosis.ladder import Ladder
from inspector.diagnosis.prompt_text import in_words
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.values import words
from inspector.records.finding import Finding, Kind

THINKING_TAG = re.compile(r"\s*<(think\w*|thought\w*|reasoning|scratchpad)>")
REASONING_WORDS = {
    *("reasoning", "thinking", "thought", "thoughts", "working", "workings", "scratchpad"),
    *("rationale", "explanation", "analysis", "justification", "calculation", "steps"),
}


def about_the_arrangement(reading: Reading) -> Iterator[Finding]:
    yield from _blocked_thinking(reading)
    if reading.trace.case.schema is not None:
        yield from _empty_objects(reading)
        yield from _answers_before_reasoning(reading)


def _blocked_thinking(reading: Reading) -> Iterator[Finding]:
    trace = reading.trace
    probes = trace.evidence.probes if trace.evidence else ()
    for probe in (each for each in probes if each.step == trace.answer_step):
        leader = trace.steps[probe.step].leading
        # A tag that is a special token is missing from the probe's text.
        texts = (probe.text, trace.token_text(leader.token))
        if tag := next(filter(None, map(THINKING_TAG.match, texts)), None):
            message = (
                f"The model wanted to think first, and the mask blocked <{tag[1]}> "
                f"({percent(leader.score)}). It had to answer without its reasoning."
            )
            yield Finding(
                Kind.PREAMBLE,
                "suspect",
                probe.step,
                "$",
                message,
                keyword="constrain_after",
                wanted=f"</{tag[1]}>",
            )


def _empty_objects(reading: Reading) -> Iterator[Finding]:
    probes = reading.trace.evidence.probes if reading.trace.evidence else ()
    for opening in (each for each in reading.lexemes if each.text == "{"):
        parts = reading.lookup.parts(opening.path)
        is_closed = any(part.get("additionalProperties") is False for part in parts)
        has_keys = any(part.get("properties") or part.get("patternProperties") for part in parts)
        if not is_closed or has_keys or not all(step.masked for step in reading.trace.steps[-1:]):
            continue
        step = reading.step_at(opening.start)
        inside = (each for each in probes if reading.places[each.step].path == opening.path)
        wanted_keys = any(each.step >= step and '"' in each.text for each in inside)
        message = (
            "This object can only be empty: additionalProperties is false, and it names no "
            "properties. Whatever belonged in it was lost."
        )
        yield Finding(
            Kind.KEY_BLOCKED,
            "harmful" if wanted_keys else "suspect",
            step,
            format_path(opening.path),
            message,
            source="schema",
            keyword="additionalProperties",
        )


def _answers_before_reasoning(reading: Reading) -> Iterator[Finding]:
    """An answer that the input does not simply give, written before the key meant to derive it."""
    if reading.trace.case.key_order == "any" or reading.trace.engine is None:
        return
    for path, lexeme in reading.values.items():
        keys = reading.lookup.keys_beside(path) if path else []
        thinking = next((key for key in keys if is_reasoning(reading, (*path[:-1], key))), None)
        if thinking is None or path[-1] != keys[0] or thinking == keys[0]:
            continue
        reasoning = reading.values.get((*path[:-1], thinking))
        if reasoning and reasoning.start < lexeme.start:  # a server may have an order of its own
            continue
        is_meant_first = _comes_first(reading, thinking, str(path[-1]))
        if not is_meant_first and Ladder(reading, path, reading.written[path]).is_supported():
            continue
        message = (
            f"The schema's order makes the model write {quote(path[-1])} before {quote(thinking)}, "
            "so that reasoning cannot shape the answer."
        )
        yield Finding(
            Kind.KEY_ORDER,
            "suspect",
            reading.step_at(lexeme.start),
            format_path(path),
            message,
            keyword="reasoning",
            wanted_path=format_path((*path[:-1], thinking)),
        )


def _comes_first(reading: Reading, thinking: str, answer: str) -> bool:
    """Whether the prompt names the reasoning before the answer, or the model wanted it first."""
    trace = reading.trace
    names = re.findall(rf"\b(?:{re.escape(thinking)}|{re.escape(answer)})\b", reading.source.text)
    if names[-2:] == [thinking, answer]:
        return True
    probes = trace.evidence.probes if trace.evidence else ()
    texts = (
        trace.answer[: trace.offsets[each.step] - reading.start] + each.text for each in probes
    )
    return any(re.match(rf'\W*{re.escape(thinking)}"', text) for text in texts)


def is_reasoning(reading: Reading, path: JsonPath) -> bool:
    is_named_so = REASONING_WORDS & {*words(in_words(path[-1]))}
    is_text = reading.lookup.types(path) & {"string", "array"} and not reading.lookup.options(path)
    return bool(is_named_so and is_text)
