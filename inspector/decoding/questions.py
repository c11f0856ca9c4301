"""Questions about one step of a trace, or about a text that no model wrote."""

import numpy as np

from inspector.answers import Acceptance, LookedUp, TextCheck
from inspector.case import ENGINES, Case
from inspector.decoding.model import model_for
from inspector.decoding.runs import lifted_step, resume, validate
from inspector.decoding.tokenizer import Tokenizer
from inspector.engines.choosing import Masks, attempt, rules_of
from inspector.errors import InspectorError
from inspector.step import record
from inspector.tasks import Task, Watcher, caught
from inspector.trace import Attempt, Trace

MAX_LOOKED_UP = 32
MAX_CHECKED = 16_384


def look_up(trace: Trace, step: int, text: str, *, watcher: Watcher) -> Task[list[LookedUp]]:
    """Each token of `text`, as if it were written from `step` on."""
    step = trace.step_index(step)
    setup = yield from resume(trace, watcher)
    writer, enforcer = setup.writer, setup.enforcer(lifted_step(trace, step))
    tokens = writer.tokenizer.encode(text)[: min(MAX_LOOKED_UP, writer.room - step)]
    if not tokens:
        raise InspectorError("Give a token or a text to look up.")
    prefix = [each.token for each in trace.steps[:step]]
    (reply,) = yield [writer.query(prefix + tokens[:-1], len(tokens))]
    found: list[LookedUp] = []
    for index, (logits, token) in enumerate(zip(reply.logits, tokens, strict=True)):
        stopped = any(each.token in writer.tokenizer.stop_tokens for each in found)
        judged = not stopped and all(each.allowed for each in found)
        mask = (yield from enforcer.mask(prefix + tokens[:index]))[0] if judged else None
        at = record(logits, mask, token, ())
        *_, allowed, score, constrained = at.generated
        piece = writer.tokenizer.piece(token)
        found.append(
            LookedUp(
                piece,
                token,
                at.rank,
                score,
                constrained if judged else 0.0,
                allowed if judged else None,
            )
        )
    return found


def engines_at(trace: Trace, step: int, *, watcher: Watcher) -> Task[dict[str, list[bool] | str]]:
    """For each engine, which of a step's candidates it allows; or why it cannot say."""
    step = trace.step_index(step)
    tokenizer = model_for(trace.case, watcher).tokenizer
    prefix = [each.token for each in trace.steps[trace.answer_step : step]]
    verdicts: dict[str, list[bool] | str] = {}
    if step < trace.answer_step:
        return dict.fromkeys(ENGINES, "has no say before the constraint starts")
    for masks in _every_engine(trace.case, tokenizer):
        name = masks.rules.engine
        watcher.stage(f"Asking {name}")
        if (tried := (yield from attempt(masks))).outcome != "compiled":
            verdicts[name] = tried.reason
        elif isinstance(
            blocked := (yield from caught(_first_blocked(masks, prefix))), InspectorError
        ):
            verdicts[name] = str(blocked).removeprefix(name).strip()
        elif blocked is not None:
            verdicts[name] = f"never gets here: it blocks step {trace.answer_step + blocked}"
        else:
            mask, _ = yield from masks.after(prefix)
            verdicts[name] = mask[list(trace.steps[step].tokens)].tolist()
    return verdicts


def check_text(case: Case, text: str, *, watcher: Watcher) -> Task[TextCheck]:
    """The first token of `text` that each engine would block. The weights are never loaded."""
    tokenizer = model_for(case, watcher).tokenizer
    tokens = [*tokenizer.encode(text), tokenizer.stop_tokens[0]]
    if len(tokens) > MAX_CHECKED:
        raise InspectorError(f"The text is over {MAX_CHECKED:,} tokens.")
    # A text without the marker is taken for the answer alone.
    start = tokenizer.step_after(tokens[:-1], case.constrain_after) or 0
    results = []
    for masks in _every_engine(case, tokenizer):
        watcher.stage(f"Asking {masks.rules.engine}")
        results.append((yield from _acceptance(masks, tokenizer, tokens, start)))
    answer = tokenizer.text(tokens[start:]) if start else text
    return TextCheck((yield from validate(case, answer)), tuple(results))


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
    except InspectorError as error:
        reason = str(error).removeprefix(tried.engine).strip()
        return Acceptance(Attempt(tried.engine, "refused", tried.seconds, reason))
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
    written, rest = tokens[:step], b"".join(map(tokenizer.piece, tokens[step:-1]))
    while True:
        mask, _ = yield from masks.after(written)
        if not rest:
            return bool(mask[tokens[-1]])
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
