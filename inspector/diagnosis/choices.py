"""Values that the model had to pick: among a few whole options, or from thin air."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from inspector.constraints.lookup import Lookup
from inspector.core.files import to_json
from inspector.core.json_paths import format_path
from inspector.core.text import percent, quote
from inspector.diagnosis.intent import overridden_steps
from inspector.diagnosis.meaning import Source, is_nothing, same_meaning, words
from inspector.diagnosis.override import shown
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import Lexeme
from inspector.records.finding import Finding, Kind, Severity
from inspector.records.trace import Options

MAX_OPTIONS = 64  # in one place
MAX_SCORED = 256  # in one run
FAR_LIKELIER, LIKELIER = 10, 2
FLAT = 0.5  # no allowed token has this much of q
FLAT_BOOLEAN = 0.7
GUESS_WORDS = 4  # a longer text is composed, not picked


@dataclass(frozen=True)
class OptionsPlan:
    """A place to score whole options. Each text goes on from the start of `step`."""

    step: int
    path: str
    labels: tuple[str, ...]
    texts: tuple[str, ...]
    chosen: int
    quoted: bool  # an option ends with a closing quote, not just with the end of a word


def patterns_to_list(reading: Reading) -> set[str]:
    """The regexes whose matches, if they are few, are options."""
    case = reading.trace.case
    found = (Lookup(case.schema or {}).settings(path, "pattern") for path in reading.values)
    return {pattern for patterns in found for pattern in patterns} | {*filter(None, [case.regex])}


def plan_options(reading: Reading, matches: dict[str, list[str]]) -> list[OptionsPlan]:
    overridden = set(overridden_steps(reading.trace))
    values = sorted(  # where the mask acted comes first, in case there are too many
        reading.values.values(),
        key=lambda value: overridden.isdisjoint(reading.steps_of(value)),
    )
    plans, budget = [], MAX_SCORED
    for value in values:
        plan = _plan(reading, value, _options(reading, value, matches))
        if plan and len(plan.texts) <= budget:
            plans.append(plan)
            budget -= len(plan.texts)
    return sorted(plans, key=lambda plan: plan.step)


def _options(reading: Reading, value: Lexeme, matches: dict[str, list[str]]) -> list[str]:
    case = reading.trace.case
    if case.schema is None:
        return [] if reading.structured else [*(case.choices or matches.get(case.regex or "", []))]
    listed = [each for enum in Lookup(case.schema).settings(value.path, "enum") for each in enum]
    listed += Lookup(case.schema).settings(value.path, "const")
    for pattern in Lookup(case.schema).settings(value.path, "pattern"):
        listed += matches.get(pattern, [])
    # Only options that open as the emitted one does can share its place in the tokens.
    return [
        text
        for text in map(to_json, listed)
        if text[0] not in "{[" and (text[0] == '"') == value.quoted
    ]


def _plan(reading: Reading, value: Lexeme, options: list[str]) -> OptionsPlan | None:
    trace = reading.trace
    options = list(dict.fromkeys(options))
    is_json = trace.case.schema is not None
    written = value.text if is_json else trace.answer
    if not 1 < len(options) <= MAX_OPTIONS or written not in options:
        return None
    quoted = is_json and value.quoted
    start = value.start + quoted if is_json else reading.start
    step = reading.step_at(start)
    if not all(
        each.masked and not each.forced
        for each in trace.steps[step : reading.step_at(value.end) + 1]
    ):
        return None
    lead = trace.text[trace.offsets[step] : start]
    texts = tuple(lead + (option[1:-1] if quoted else option) for option in options)
    labels = tuple(json.loads(option) if quoted else option for option in options)
    return OptionsPlan(step, format_path(value.path), labels, texts, options.index(written), quoted)


def choice_traps(reading: Reading) -> Iterator[Finding]:
    values = {format_path(path): value for path, value in reading.values.items()}
    for choice in reading.trace.scored_options:
        steps = reading.steps_of(values[choice.path]) if choice.path in values else ()
        taken = [reading.trace.steps[step] for step in steps if step >= choice.step]
        # Where a sampler passed over the best allowed token, the pick is not the mask's doing.
        greedy = all(step.token == step.best_allowed.token for step in taken)
        if greedy and any(step.status == "overridden" for step in taken):
            yield from _trap(choice)


def _trap(choice: Options) -> Iterator[Finding]:
    def whole(text: str) -> float:  # Yes and yes are one answer
        return sum(o.score for o in choice.options if same_meaning(o.text, text))

    best = max(choice.options, key=lambda option: option.score).text
    ratio = whole(best) / max(whole(choice.chosen), 1e-300)
    if ratio >= LIKELIER:
        times = f"{ratio:,.0f}" if ratio < 1e6 else "over a million"
        message = (
            f"Token by token it picked {quote(choice.chosen)}, but as a whole answer {quote(best)} "
            f"is {times} times likelier ({percent(whole(best))} against "
            f"{percent(whole(choice.chosen))})."
        )
        severity: Severity = "harmful" if ratio >= FAR_LIKELIER else "suspect"
        yield Finding(Kind.CHOICE_TRAP, severity, choice.step, choice.path, message, wanted=best)


def guesses(reading: Reading) -> Iterator[Finding]:
    trace = reading.trace
    case = trace.case
    if case.images:  # what a picture supports cannot be told
        return
    for path, lexeme in reading.values.items():
        value = reading.value_of(lexeme)
        steps = [
            step
            for step in reading.steps_of(lexeme)
            if trace.steps[step].masked and not trace.steps[step].forced
        ]
        required = Lookup(case.schema or {}).settings(path[:-1], "required")
        if path and not any(isinstance(names, list) and path[-1] in names for names in required):
            continue
        if not (steps and lexeme.complete) or is_nothing(value) or len(words(value)) > GUESS_WORDS:
            continue
        if _supported(reading.source, value):
            continue
        best = {
            step: trace.steps[step].best_allowed.constrained_score
            for step in steps
            if re.search(r"\w", trace.token_text(trace.steps[step].token))
        }
        flattest = min(best, key=best.__getitem__, default=None)
        if flattest is not None and best[flattest] < (
            FLAT_BOOLEAN if isinstance(value, bool) else FLAT
        ):
            message = (
                f"{shown(lexeme)} is not in the prompt, and the model was unsure: its best allowed "
                f"token had {percent(best[flattest])}. The constraint demands a value."
            )
            yield Finding(
                Kind.GUESS,
                "suspect",
                flattest,
                format_path(path),
                message,
                keyword="required" if path else None,
            )


def _supported(source: Source, value: object) -> bool:
    parts = words(value)
    in_parts = isinstance(value, str) and all(map(source.gives, parts))
    return in_parts or source.gives(value) or source.gives_date(value)
