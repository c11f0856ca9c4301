"""Values that the model had to pick: among a few whole options, or from thin air."""

import dataclasses
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from inspector.core.bounds import Bounds
from inspector.core.files import to_json
from inspector.core.json_paths import format_path, parse_path
from inspector.core.text import quote
from inspector.diagnosis.intent import overridden_steps
from inspector.diagnosis.ladder import SHORT_WORDS, SURE, Ladder
from inspector.diagnosis.override import shown
from inspector.diagnosis.prompt_text import tells
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import Lexeme
from inspector.diagnosis.values import Source, is_nothing, words
from inspector.records.finding import SEVERITIES, Finding, Kind, Severity
from inspector.records.trace import Options, held_by

MAX_OPTIONS = 64  # in one place
MAX_SCORED = 256  # in one run
FAR_LIKELIER, LIKELIER = 10, 2
NOISE = 0.001  # a ratio between options that are less likely says nothing
IMPROBABLE = 0.01  # options that hold less in all are not what the model had in mind
FLAT = 0.5  # no allowed token has this much of q
FLAT_BOOLEAN = 0.7
GUESS_WORDS = 4  # a longer text is composed, not picked
_END = b"\0"
_DELIMITERS = bytes.maketrans(b",}]\n", _END * 4)


@dataclass(frozen=True)
class OptionsPlan:
    """A place to score whole options. Each text goes on from the start of `step`."""

    step: int
    path: str
    labels: tuple[str, ...]
    texts: tuple[str, ...]
    chosen: int
    quoted: bool  # an option ends with a closing quote, not just with the end of a word
    is_json: bool

    def is_ended_by(self, byte: int) -> bool:
        return byte == ord('"') if self.quoted else byte < 128 and not chr(byte).isalnum()

    def after(self, text: bytes, piece: bytes | None) -> tuple[bytes, list[int]]:
        """The text with an allowed token added, and the options that it can still be."""
        piece = _END if piece is None else piece
        if self.is_json and not self.quoted:  # a number or a word, which any delimiter ends
            piece = piece.translate(_DELIMITERS)
            piece = piece.replace(b" ", _END) if text.strip() else piece
        longer = text + piece
        return longer, [
            index
            for index, target in enumerate(self._targets)
            if target.startswith(longer) or longer.startswith(target)
        ]

    @cached_property
    def _targets(self) -> list[bytes]:
        return [text.encode() + (b'"' if self.quoted else _END) for text in self.texts]


def patterns_to_list(reading: Reading) -> set[str]:
    """The regexes whose matches, if they are few, are options."""
    case = reading.trace.case
    found = (reading.lookup.settings(path, "pattern") for path in reading.values)
    return {pattern for patterns in found for pattern in patterns} | {*filter(None, [case.regex])}


def plan_options(reading: Reading, matches: dict[str, list[str]]) -> list[OptionsPlan]:
    overridden = set(overridden_steps(reading.trace))
    values = sorted(  # where the mask acted comes first, in case there are too many
        reading.values.values(),
        key=lambda value: overridden.isdisjoint(reading.steps_of(value)),
    )
    plans, budget = [], MAX_SCORED
    for value in values:
        # On a server each place costs requests, which only an override is worth.
        if reading.trace.server and value.path and overridden.isdisjoint(reading.steps_of(value)):
            continue
        plan = _plan(reading, value, _options(reading, value, matches))
        if plan and len(plan.texts) <= budget:
            plans.append(plan)
            budget -= len(plan.texts)
    return sorted(plans, key=lambda plan: plan.step)


def _options(reading: Reading, value: Lexeme, matches: dict[str, list[str]]) -> list[str]:
    case = reading.trace.case
    if case.schema is None:
        if reading.structured:
            return []
        return list(case.choices or matches.get(case.regex or "", []))
    listed = reading.lookup.options(value.path)
    for pattern in reading.lookup.settings(value.path, "pattern"):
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
    path, chosen = format_path(value.path), options.index(written)
    return OptionsPlan(step, path, labels, texts, chosen, quoted, is_json)


def about_options(reading: Reading, overrides: Sequence[Finding]) -> Iterator[Finding]:
    """Why the mask led to an option: the first tokens misled, or the model knew no labels."""
    trace = reading.trace
    values = {format_path(path): value for path, value in reading.values.items()}
    for scored in trace.scored_options:
        if (value := values.get(scored.path)) is None:
            continue
        taken = [trace.steps[step] for step in reading.steps_of(value) if step >= scored.step]
        # Where a sampler passed over the best allowed token, the pick is not the mask's doing.
        greedy = all(step.token == step.best_allowed.token for step in taken)
        moved = [each for each in overrides if each.path == scored.path]
        serious = [each for each in moved if each.severity != "cosmetic"]
        is_harmed = any(each.severity == "harmful" for each in moved)
        is_sound = not is_harmed and any(e.is_mapping and e not in serious for e in moved)
        if is_sound or not greedy or not any(step.status == "overridden" for step in taken):
            continue
        if found := _trap(reading, scored, serious) or _unseen(reading, value, scored, serious):
            yield found


def _trap(reading: Reading, scored: Options, moved: Sequence[Finding]) -> Finding | None:
    def whole(text: str) -> Bounds:  # Yes and yes are one answer
        return held_by([each for each in scored.options if each.text.casefold() == text.casefold()])

    best = max(scored.options, key=lambda option: option.score).text
    ratio = whole(best).low / max(whole(scored.chosen).high, 1e-300)
    probes = reading.trace.evidence.probes if reading.trace.evidence else ()
    near = (each.text for each in probes if scored.step <= each.step <= scored.step + 2)
    # Between improbable options a ratio is noise, unless the model's own words name the winner.
    is_meant = whole(best).low >= NOISE or any(Source(text).mentions(best) for text in near)
    if ratio < LIKELIER or not is_meant or any(each.kind is Kind.ENGINE_GAP for each in moved):
        return None
    times = f"{ratio:,.0f}" if ratio < 1e6 else "over a million"
    if not whole(scored.chosen).is_exact and ratio < 1e6:
        times = f"at least {math.floor(ratio):,}"
    message = (
        f"Token by token it picked {quote(scored.chosen)}, but as a whole answer {quote(best)} "
        f"is {times} times likelier ({whole(best)} against {whole(scored.chosen)})."
    )
    path = parse_path(scored.path)
    if Ladder(reading, path, reading.written[path]).is_supported():
        return None
    severity: Severity = "harmful" if ratio >= FAR_LIKELIER else "suspect"
    return Finding(
        Kind.CHOICE_TRAP,
        severity,
        scored.step,
        scored.path,
        message,
        wanted=best,
        got=scored.chosen,
        supported=best,
    )


def _unseen(
    reading: Reading, value: Lexeme, scored: Options, moved: Sequence[Finding]
) -> Finding | None:
    """Takes the place of what the overrides found, unless the input's value is no option."""
    case, labels = reading.trace.case, reading.field(value.path).options
    total = held_by(scored.options)
    if not (moved and labels) or any(each.source != "model" for each in moved):
        return None
    descriptions = reading.lookup.settings(value.path, "description")
    if total.high >= IMPROBABLE or tells(case, [*labels, *descriptions]):
        return None
    what = "the description that explains the labels" if descriptions else "the labels"
    worst = min(moved, key=lambda each: SEVERITIES.index(each.severity))
    is_sure = reading.trace.steps[worst.step].leading.score >= SURE
    has_own_label = is_sure and worst.supported is None and len(words(worst.wanted)) <= SHORT_WORDS
    if worst.kind is not Kind.VALUE_BLOCKED or (has_own_label and not descriptions):
        return None
    message = (
        f"The model was never told {what}: no server shows it the constraint. All the options "
        f"hold {total} of its probability, so the mask picked. {worst.message}"
    )
    return dataclasses.replace(worst, kind=Kind.UNSEEN_LABELS, message=message)


def guesses(reading: Reading) -> Iterator[Finding]:
    if reading.trace.case.images:  # what a picture supports cannot be told
        return
    for path, lexeme in reading.values.items():
        value = reading.written[path]
        is_demanded = not path or reading.lookup.is_required(path)
        is_picked = lexeme.complete and not is_nothing(value) and len(words(value)) <= GUESS_WORDS
        if not (is_demanded and is_picked and (flattest := _flattest(reading, lexeme))):
            continue
        step, share = flattest
        if share.high >= (FLAT_BOOLEAN if isinstance(value, bool) else FLAT):
            continue
        in_parts = isinstance(value, str) and all(reading.gives((), part) for part in words(value))
        if in_parts or Ladder(reading, path, value).is_supported():
            continue
        message = (
            f"{shown(lexeme)} is not in the prompt, and the model was unsure: its best allowed "
            f"token had {share}. The constraint demands a value."
        )
        keyword = "required" if path else None
        yield Finding(Kind.GUESS, "suspect", step, format_path(path), message, keyword=keyword)


def _flattest(reading: Reading, value: Lexeme) -> tuple[int, Bounds] | None:
    """The step of a value at which the best allowed token had the least of q, and that share."""
    trace = reading.trace
    shares = [
        (index, step.best_allowed.constrained)
        for index in reading.steps_of(value)
        if (step := trace.steps[index]).masked
        and not step.forced
        and re.search(r"\w", trace.token_text(step.token))
    ]
    return min(shares, key=lambda each: each[1].high, default=None)
