"""Findings about the run as a whole: how it ended, whether it is valid, and which engine ran."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator

from inspector.constraints.validation import Problem
from inspector.core.json_paths import JsonPath, format_path, parse_path
from inspector.core.text import counted, quote, shared_length
from inspector.diagnosis import gaps
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import Lexeme
from inspector.diagnosis.values import words
from inspector.records.finding import Blame, Finding, Kind, Severity
from inspector.records.trace import Record, Search

TAIL_CHARACTERS = 600
LONG_RUN = 20  # digits or whitespace characters in a row
REPEATS = 4
LAST_WORDS = 60


def about_the_run(reading: Reading) -> Iterator[Finding]:
    trace = reading.trace
    last = len(trace.steps) - 1
    for attempt in trace.attempts:
        if attempt.outcome in ("refused", "limit"):
            message = f"{attempt.engine} {attempt.reason}. {trace.engine} ran in its place."
            source: Blame = "model" if attempt.tokenizer_gap else "engine"
            yield Finding(Kind.ENGINE_GAP, "suspect", 0, "$", message, source, "engine")
    runaway = _runaway(reading)
    if runaway:
        yield runaway
    elif trace.stop_reason == "length":
        yield _truncated(reading)
    if trace.stop_reason == "dead-end":
        message = f"{trace.enforcer} allowed no token at all here, so the output is unfinished."
        yield Finding(Kind.ENGINE_GAP, "harmful", last, _path_at(reading, last), message, "engine")
    if trace.stop_reason == "stop":
        yield from _invalid(reading)
    yield from _blocked_but_valid(reading)


def context_is_full(trace: Record) -> bool:
    """Nothing else ends a local run for its length before the token limit."""
    is_short = trace.stop_reason == "length" and len(trace.steps) < trace.case.max_tokens
    return is_short and trace.server is None


def _truncated(reading: Reading) -> Finding:
    trace = reading.trace
    count, choices = len(trace.steps), trace.case.choices or ()
    whole_choice = [choice for choice in choices if choice.startswith(trace.answer)] == [
        trace.answer
    ]
    whole = bool(trace.valid) and (reading.structured or whole_choice)
    where = "with only the stop token missing" if whole else "in mid-answer"
    message = f"The token limit ended the run after {counted(count, 'token')}, {where}."
    if trace.server and count != trace.case.max_tokens:  # its steps need not be its tokens
        message = f"A limit on tokens, the request's or the server's own, ended the run {where}."
    elif context_is_full(trace):
        prompt = len(trace.prompt_tokens)
        message = (
            f"The model's context was full after {counted(count, 'token')}, {where}: it holds "
            f"{prompt + count:,} tokens, and the prompt takes {prompt:,}. Shorten the prompt, or "
            "use a model with a longer context."
        )
    severity: Severity = "cosmetic" if whole else "harmful"
    return Finding(Kind.TRUNCATED, severity, count - 1, _path_at(reading, count - 1), message)


def _path_at(reading: Reading, step: int) -> str:
    return format_path(reading.places[step].path)


def _invalid(reading: Reading) -> Iterator[Finding]:
    trace = reading.trace
    if trace.valid is not False:
        return
    marker, last = trace.case.constrain_after, len(trace.steps) - 1
    if marker and trace.answer_step > last:
        message = f"The model never wrote {quote(marker)}, so the answer never began."
        yield Finding(Kind.INVALID_OUTPUT, "harmful", last, "$", message, keyword="constrain_after")
        return
    if trace.server and trace.server.stops and trace.engine and _is_unfinished(reading):
        message = (
            "The output ends in mid-answer, where a mask allows no stop token. So a stop string "
            f"ended it: the request has {trace.server.stops.description}."
        )
        yield Finding(Kind.STOP_STRING, "harmful", last, _path_at(reading, last), message, "server")
        return
    for problem in trace.validation.problems:
        yield _broken_rule(reading, problem)


def _is_unfinished(reading: Reading) -> bool:
    """For an output that is invalid."""
    if reading.trace.case.schema is None:
        return True
    return reading.structured and not reading.outside(len(reading.text))


def _broken_rule(reading: Reading, problem: Problem) -> Finding:
    trace, path = reading.trace, parse_path(problem.path)
    opening = (each for each in reading.lexemes if each.kind in ("open", "value"))
    start = next((each.start for each in opening if each.path == path), len(trace.text))
    finding = Finding(
        kind=Kind.INVALID_OUTPUT,
        severity="harmful",
        step=reading.step_at(len(trace.text) if problem.keyword == "syntax" else start),
        path=problem.path,
        message=f"Invalid: {problem.message}.",
        keyword=problem.keyword,
    )
    if problem.keyword == "pydantic":
        message = f"The schema allows this, and Pydantic rejects it: {problem.message}."
        return dataclasses.replace(finding, message=message)
    answer = trace.steps[trace.answer_step :]
    if not all(step.masked and step.generated.allowed for step in answer):
        return finding
    what = "broken JSON" if problem.keyword == "syntax" else f"what {problem.keyword} forbids"
    message = f"{trace.engine or 'The mask'} let through {what}: {problem.message}."
    finding = dataclasses.replace(finding, message=message, source="engine")
    if cause := gaps.why_invalid(reading, path):
        keyword, sentence = cause
        finding = dataclasses.replace(
            finding, kind=Kind.ENGINE_GAP, keyword=keyword, message=f"{sentence} {message}"
        )
    if any(each.keyword != problem.keyword for each in trace.validation.problems):
        return finding  # another engine might block the text for the other rule alone
    search = Search(trace.answer, whole=True, allowing=False)
    return gaps.with_better_engine(reading, finding, search)


def _blocked_but_valid(reading: Reading) -> Iterator[Finding]:
    """A given text that the validator takes and the engine would not."""
    trace = reading.trace
    if trace.origin.kind != "replay" or not trace.valid:
        return
    for index, step in enumerate(trace.steps):
        if step.generated.allowed is False:
            token = quote(trace.token_text(step.token))
            message = f"{trace.engine} would block {token}, though the text is valid."
            yield Finding(
                Kind.ENGINE_GAP, "suspect", index, _path_at(reading, index), message, "engine"
            )


def _runaway(reading: Reading) -> Finding | None:
    trace = reading.trace
    unfinished = trace.stop_reason == "length"
    severity: Severity = "harmful" if unfinished else "suspect"
    limit = "the model's context was full" if context_is_full(trace) else "the token limit"
    ending = f"until {limit}" if unfinished else "over and over"

    def found(offset: int, what: str, keyword: str | None, path: JsonPath | None = None) -> Finding:
        step = reading.step_at(offset)
        place = _path_at(reading, step) if path is None else format_path(path)
        return Finding(
            Kind.RUNAWAY, severity, step, place, f"It wrote {what} {ending}.", keyword=keyword
        )

    if repeated := _repeated_item(reading, unfinished):
        path, offset, item = repeated
        return found(offset, f"the item {item}", "maxItems", path)
    start = max(reading.start, len(trace.text) - TAIL_CHARACTERS) if unfinished else reading.start
    anchor = r"\Z" if unfinished else ""
    if unfinished and len(trace.text) - len(kept := trace.text.rstrip()) >= LONG_RUN // 2:
        return found(len(kept), "whitespace", "whitespace")
    if run := re.compile(rf"(?<!\d)\d{{{LONG_RUN},}}+{anchor}").search(trace.text, reading.start):
        return (
            None
            if run[0] in re.sub(r"[ -]", "", reading.source.text)
            else found(run.start(), "digits", None)
        )
    if unfinished and (loop := _loop(trace.text[start:])):
        unit, length = loop
        return found(len(trace.text) - length, quote(unit), "maxLength")
    if unfinished and (circling := _circling(reading)):
        first = circling[0]
        in_list = len(circling) > 1
        path = first.path[:-1] if in_list else first.path
        return found(
            first.start, "the same few words", "maxItems" if in_list else "maxLength", path
        )
    return None


def _circling(reading: Reading) -> list[Lexeme]:
    """The open string, or the items of the open list, if they keep to a handful of words."""
    values = list(reading.values.values())
    last = values[-1].path if values else ()
    in_list = bool(last) and isinstance(last[-1], int)
    tail = [each for each in values if each.path[:-1] == last[:-1]] if in_list else values[-1:]
    said = [word for each in tail for word in words(each.text) if word.isalpha()][-LAST_WORDS:]
    return tail if len(said) >= LONG_RUN and len(set(said)) <= len(said) / 3 else []


def _loop(text: str) -> tuple[str, int] | None:
    """The shortest unit that the text ends in three times or more, and the length of the run."""
    backwards = text[::-1]
    for size in range(1, len(text) // 3 + 1):
        length = size + shared_length(backwards, backwards[size:])
        if length >= max(LONG_RUN, 3 * size):
            return text[-length:][:size], length
    return None


def _repeated_item(reading: Reading, unfinished: bool) -> tuple[JsonPath, int, str] | None:
    """A list that is mostly repeats: its path, where they begin, and the commonest item."""
    items: dict[JsonPath, list[tuple[int, str]]] = {}
    opened: dict[JsonPath, int] = {}
    for lexeme in reading.lexemes:
        if lexeme.kind == "open":
            opened[lexeme.path] = lexeme.start
        elif lexeme.kind != "key" and lexeme.path and isinstance(lexeme.path[-1], int):
            start = opened.get(lexeme.path, lexeme.start)
            text = " ".join(reading.text[start : lexeme.end].split())
            items.setdefault(lexeme.path[:-1], []).append((start, text))
    last = reading.lexemes[-1].path if reading.lexemes else ()
    for path, listed in items.items():
        counts = Counter(text for _, text in listed)
        item, count = counts.most_common(1)[0]
        still_open = last[: len(path)] == path and len(last) > len(path)
        enough = count >= 3 if still_open else count > REPEATS + 1 and not item[0].isalnum()
        if enough and 2 * len(counts) <= len(listed) + 1 and still_open == unfinished:
            second = [start for start, text in listed if text == item][1]
            return path, second, item if len(item) < 60 else item[:59] + "…"
    return None
