"""What each engine says of one step of a trace, or of a text. No weights are loaded."""

import numpy as np

from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Watcher
from inspector.decoding.validity import validate
from inspector.engines.choosing import EngineFailed, Masks, attempt, engines_in_order, rules_of
from inspector.models.model import tokenizer_for
from inspector.models.tokenizer import Tokenizer
from inspector.records.answers import Acceptance, TextCheck
from inspector.records.case import Case
from inspector.records.settings import ENGINES
from inspector.records.trace import Attempt, Record, Search

MAX_CHECKED = 16_384
MOST_EXACT = ("llguidance", "xgrammar")  # the other two depart from a constraint more often


def engines_at(trace: Record, step: int, watcher: Watcher) -> Task[dict[str, list[bool] | str]]:
    """For each engine, which of a step's candidates it allows; or why it cannot say."""
    step = trace.step_index(step)
    if step < trace.answer_step:
        return dict.fromkeys(ENGINES, "has no say before the constraint starts")
    tokenizer = yield from tokenizer_for(trace.case.model, watcher)
    verdicts = {}
    for masks in _every_engine(trace.case, tokenizer):
        watcher.stage(f"Asking {masks.rules.engine}")
        verdicts[masks.rules.engine] = yield from _allowed_at(masks, trace, step)
    return verdicts


def _allowed_at(masks: Masks, trace: Record, step: int) -> Task[list[bool] | str]:
    tried = yield from attempt(masks)
    if tried.outcome != "compiled":
        return tried.reason
    prefix = trace.tokens[trace.answer_step : step]
    try:
        blocked = yield from _first_blocked(masks, prefix)
    except EngineFailed as error:
        return error.reason
    if blocked is not None:
        return f"never gets here: it blocks step {trace.answer_step + blocked}"
    mask, _ = yield from masks.after(prefix)
    return mask[list(trace.steps[step].tokens)].tolist()


def check_text(case: Case, text: str, watcher: Watcher) -> Task[TextCheck]:
    """The first token of `text` that each engine would block. The weights are never loaded."""
    tokenizer = yield from tokenizer_for(case.model, watcher)
    # A text without the marker is taken for the answer alone.
    marker = case.constrain_after if case.constrain_after in text else ""
    tokens = [*tokenizer.encode_output(text, marker), tokenizer.stop_tokens[0]]
    if len(tokens) > MAX_CHECKED:
        raise InspectorError(f"The text is over {MAX_CHECKED:,} tokens.")
    start = tokenizer.step_after(tokens[:-1], marker) or 0
    results = []
    for masks in _every_engine(case, tokenizer):
        watcher.stage(f"Asking {masks.rules.engine}")
        results.append((yield from _acceptance(masks, tokenizer, tokens, start)))
    answer = tokenizer.text(tokens[start:]) if start else text
    return TextCheck((yield from validate(case, answer)), tuple(results))


def other_engine(case: Case, tokenizer: Tokenizer, search: Search) -> Task[str | None]:
    """The first engine but the case's own that allows a text, or that blocks it."""
    tokens = tokenizer.encode(search.text)
    if search.whole:
        tokens = [*tokens, tokenizer.stop_tokens[0]]
    every = {masks.rules.engine: masks for masks in _every_engine(case, tokenizer)}
    for engine in (name for name in MOST_EXACT if name != case.engine):
        result = yield from _acceptance(every[engine], tokenizer, tokens, 0)
        allows = result.blocked_step is None or result.spelled_otherwise
        if result.attempt.outcome == "compiled" and allows == search.allowing:
            return engine
    return None


def engine_for_replay(case: Case, text: str, watcher: Watcher) -> Task[str]:
    """The engine that follows a text furthest, since a blocked token ends the mask."""
    if case.engine != "auto" or not case.mask or case.constraint is None:
        return case.engine
    tokenizer = yield from tokenizer_for(case.model, watcher)
    tokens = tokenizer.encode_whole(text, case.constrain_after)
    start = tokenizer.step_after(tokens[:-1], case.constrain_after) or 0
    every = {masks.rules.engine: masks for masks in _every_engine(case, tokenizer)}
    reached: dict[str, int] = {}
    for engine in (yield from engines_in_order(case, tokenizer.vocabulary, [])):
        result = yield from _acceptance(every[engine], tokenizer, tokens, start)
        if result.attempt.outcome == "compiled":
            reached[engine] = len(tokens) if result.blocked_step is None else result.blocked_step
            if reached[engine] == len(tokens) or case.server:  # a server takes the first anyway
                break
    best = max(reached, key=reached.__getitem__, default="auto")
    return "auto" if best == next(iter(reached), "auto") else best


def _every_engine(case: Case, tokenizer: Tokenizer) -> list[Masks]:
    if (constraint := case.constraint) is None:
        raise InspectorError("The case has no constraint for the engines to take.")
    return [Masks(tokenizer.vocabulary, rules_of(case, constraint, name)) for name in ENGINES]


def _acceptance(
    masks: Masks, tokenizer: Tokenizer, tokens: list[int], start: int
) -> Task[Acceptance]:
    if (tried := (yield from attempt(masks))).outcome != "compiled":
        return Acceptance(tried)
    try:
        if (step := (yield from _first_blocked(masks, tokens[start:]))) is None:
            return Acceptance(tried)
        otherwise = yield from _can_spell(masks, tokenizer, tokens[start:], step)
    except EngineFailed as error:
        return Acceptance(Attempt(tried.engine, "refused", tried.seconds, error.reason))
    step += start
    return Acceptance(
        tried, step, tokenizer.text(tokens[:step]), tokenizer.piece(tokens[step]), otherwise
    )


def _first_blocked(masks: Masks, tokens: list[int]) -> Task[int | None]:
    for index, token in enumerate(tokens):
        if not (yield from masks.after(tokens[:index]))[0][token]:
            return index
    return None


def _can_spell(masks: Masks, tokenizer: Tokenizer, tokens: list[int], step: int) -> Task[bool]:
    """Whether the rest of the text gets through when the longest allowed token is always taken."""
    ends = tokens[-1] in tokenizer.stop_tokens
    written = tokens[:step]
    rest = b"".join(map(tokenizer.piece, tokens[step:-1] if ends else tokens[step:]))
    while True:
        mask, _ = yield from masks.after(written)
        if not rest:
            return bool(mask[tokens[-1]]) or not ends
        starting = np.flatnonzero(mask & (tokenizer.first_bytes == rest[0])).tolist()
        fitting = [
            token
            for token in starting
            if (piece := tokenizer.piece(token)) and rest.startswith(piece)
        ]
        if not fitting:
            return False
        written.append(max(fitting, key=lambda token: len(tokenizer.piece(token))))
        rest = rest[len(tokenizer.piece(written[-1])) :]
