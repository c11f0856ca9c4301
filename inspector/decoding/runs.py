"""From a case to a trace: a plain run, a branch of one, and the replay of a given text."""

import dataclasses
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from inspector.case import Case
from inspector.decoding import beams
from inspector.decoding.agreement import mask_agrees, model_agrees
from inspector.decoding.evidence import with_evidence
from inspector.decoding.loop import Enforcer, Writer, decode, read_prompt
from inspector.decoding.model import Model, model_for
from inspector.decoding.prompt import Prompt, render
from inspector.decoding.tokenizer import Tokenizer
from inspector.decoding.tracking import TrackedProcessor
from inspector.engines import sandbox
from inspector.engines.choosing import Masks, choose
from inspector.errors import InspectorError
from inspector.step import Step
from inspector.tasks import Stop, Task, Watcher, gather
from inspector.trace import Attempt, Origin, Problem, Provenance, StopReason, Trace, Validation


@dataclass(frozen=True)
class Setup:
    """A case that is ready to run."""

    case: Case  # with its engine and seed pinned
    model: Model
    writer: Writer
    masks: Masks | None
    attempts: tuple[Attempt, ...]
    started: float
    prompt_seconds: float  # for reading a long prompt ahead

    def enforcer(self, lifted_at: int | None = None) -> Enforcer:
        return Enforcer(self.writer.tokenizer, self.masks, self.case.constrain_after, lifted_at)


def run(case: Case, probes: bool = True, *, watcher: Watcher) -> Task[Trace]:
    setup = yield from set_up(case, watcher)
    prefill = setup.writer.tokenizer.encode(case.prefill) if case.prefill else []
    return (yield from _write(setup, Origin(), watcher, forced=prefill, probes=probes))


def replay(case: Case, text: str, *, watcher: Watcher) -> Task[Trace]:
    """Force a whole output and its ending, in its usual tokens."""
    setup = yield from set_up(case.replace(beams=1), watcher)
    tokenizer = setup.writer.tokenizer
    forced = [*tokenizer.encode(text), tokenizer.stop_tokens[0]]
    limit = max(case.max_tokens, len(forced))
    setup = dataclasses.replace(setup, case=setup.case.replace(max_tokens=limit))
    return (yield from _write(setup, Origin("replay"), watcher, forced=forced))


def branch(
    parent: Trace, step: int, force: str | int | None, mask: bool, *, watcher: Watcher
) -> Task[Trace]:
    step = parent.step_index(step)
    setup = yield from resume(parent, watcher, needs_mask=mask)
    tokenizer = setup.writer.tokenizer
    if isinstance(force, int) and not 0 <= force < tokenizer.size:
        raise InspectorError(f"No token has the id {force}: the last is {tokenizer.size - 1}.")
    forced = [force] if isinstance(force, int) else tokenizer.encode(force or "")
    if mask and not forced:
        raise InspectorError("A branch needs a token to force, or the mask lifted.")
    lifted_at = lifted_step(parent, step) if mask else step
    origin = Origin("branch", parent.id, step)
    return (yield from _write(setup, origin, watcher, parent.steps[:step], forced, lifted_at))


def lifted_step(trace: Trace, before: int) -> int | None:
    """The step at which the mask was lifted, if that is no later than `before`."""
    steps = range(trace.answer_step, before + 1)
    return next((index for index in steps if not trace.steps[index].masked), None)


def resume(trace: Trace, watcher: Watcher, needs_mask: bool = True) -> Task[Setup]:
    """Get ready to go on from a trace, with the very prompt tokens that it had."""
    tracked = trace.origin.kind == "tracked"
    needs_mask = needs_mask and trace.case.mask
    if tracked and needs_mask and trace.case.constraint is None:
        raise InspectorError("This trace does not know its constraint. Give it to track().")
    prompt = None if trace.case.images else Prompt(trace.rendered_prompt, trace.prompt_tokens)
    setup = yield from set_up(trace.case.replace(beams=1), watcher, prompt)
    tokenizer, size = setup.writer.tokenizer, setup.writer.tokenizer.size
    if (prompt and not (prompt.tokens and all(0 <= t < size for t in prompt.tokens))) or any(
        not 0 <= token < size or tokenizer.piece(token) != piece
        for token, piece in trace.pieces.items()
    ):
        raise InspectorError(f"The trace's tokens are not those of {trace.case.model}.")
    if tracked and not (yield from model_agrees(trace, setup.writer)):
        raise InspectorError(
            f"{trace.case.model} does not give the scores of this tracked trace. The call had "
            "other weights, or inputs that a trace does not keep."
        )
    if tracked and needs_mask and not (yield from mask_agrees(trace, setup.enforcer())):
        raise InspectorError(
            f"{setup.case.engine}'s mask is not the one of this tracked trace. Tell track() your "
            "engine, whitespace and key_order."
        )
    return dataclasses.replace(setup, attempts=trace.attempts or setup.attempts)


def set_up(case: Case, watcher: Watcher, prompt: Prompt | None = None) -> Task[Setup]:
    sandbox.warm_up()
    model = model_for(case, watcher)
    prompt = prompt or render(model, case)

    def load() -> Task[tuple[Writer, float]]:
        network = model.network(watcher)
        writer = Writer(network, model.tokenizer, prompt, model.context_length, model.memory)
        return writer, (yield from read_prompt(writer))

    # The engine compiles in its own process while the weights load and the prompt is read.
    started = time.perf_counter()
    both: list[Task[Any]] = [choose(case, model.tokenizer.vocabulary, watcher), load()]
    (masks, attempts), (writer, prompt_seconds) = yield from gather(both)
    seed = secrets.randbelow(2**31) if case.temperature and case.seed is None else case.seed
    pinned = dataclasses.replace(
        case, seed=seed, engine=masks.rules.engine if masks else case.engine
    )
    return Setup(pinned, model, writer, masks, attempts, started, prompt_seconds)


def _write(
    setup: Setup,
    origin: Origin,
    watcher: Watcher,
    steps: Sequence[Step] = (),
    forced: Sequence[int] = (),
    lifted_at: int | None = None,
    probes: bool = True,
) -> Task[Trace]:
    case, writer, enforcer = setup.case, setup.writer, setup.enforcer(lifted_at)
    processor = TrackedProcessor(case, enforcer, watcher, steps, forced)
    start, expected = [step.token for step in steps], processor.expected
    outputs: list[Sequence[Step]] = [processor.steps]
    cut: StopReason = "length"
    watcher.stage("Writing")
    try:
        limit = min(len(expected), case.max_tokens) if case.beams > 1 else case.max_tokens
        yield from decode(writer, enforcer, start, limit, processor, expected)
        if origin.kind == "run":
            _check_prefill(setup, processor.steps)
        ended = any(step.token in writer.tokenizer.stop_tokens for step in processor.steps)
        if (
            case.beams > 1
            and not ended
            and len(processor.steps) < min(case.max_tokens, writer.room)
        ):
            found = yield from beams.search(
                writer, enforcer, processor.steps, case.beams, case.max_tokens
            )
            outputs, processor.dead_end = [beam.steps for beam in found], found[0].dead_end
    except Stop:
        if not processor.steps:
            raise
        cut, probes = "stopped", False
    if not outputs[0]:
        raise InspectorError(f"{case.engine} allows no first token: the constraint is a dead end.")
    cut = "dead-end" if processor.dead_end else cut
    provenance = setup.model.provenance(case.engine if setup.masks else None)
    writer.memory.add([step.token for step in outputs[0]])
    traces = []
    for output in outputs:
        first, *rest = output
        first = dataclasses.replace(first, model_seconds=first.model_seconds + setup.prompt_seconds)
        timed = output if steps else [first, *rest]  # a branch keeps its parent's first step
        trace = assemble(case, writer.tokenizer, writer.prompt, timed, cut, provenance)
        trace = dataclasses.replace(trace, origin=origin, attempts=setup.attempts)
        trace = yield from validated(trace)
        traces.append(
            (yield from with_evidence(trace, writer, enforcer, watcher)) if probes else trace
        )
    seconds = time.perf_counter() - setup.started
    return dataclasses.replace(traces[0], other_beams=tuple(traces[1:]), seconds=seconds)


def _check_prefill(setup: Setup, steps: Sequence[Step]) -> None:
    for index, step in enumerate(steps):
        if step.forced and not step.generated.allowed:
            text = setup.writer.tokenizer.text
            raise InspectorError(
                f"{setup.case.engine} blocks {text([step.token])!r} after "
                f"{text(each.token for each in steps[:index])!r} in the prefill. Change the "
                "prefill, or start the constraint after it (constrain_after)."
            )


def assemble(
    case: Case,
    tokenizer: Tokenizer,
    prompt: Prompt,
    steps: Sequence[Step],
    cut: StopReason,
    provenance: Provenance,
) -> Trace:
    """`cut` is why the run ended, if not by a stop token."""
    named = {token for step in steps for token in step.tokens}
    answer_step = tokenizer.step_after([step.token for step in steps], case.constrain_after)
    return Trace(
        case=case,
        provenance=provenance,
        rendered_prompt=prompt.text,
        prompt_tokens=prompt.tokens,
        steps=tuple(steps),
        answer_step=len(steps) if answer_step is None else answer_step,
        pieces={token: tokenizer.piece(token) for token in named},
        special_tokens=tokenizer.special_tokens & named,
        stop_reason="stop" if steps[-1].token in tokenizer.stop_tokens else cut,
    )


def validated(trace: Trace) -> Task[Trace]:
    validation = yield from validate(trace.case, trace.answer)
    return dataclasses.replace(trace, validation=validation)


def validate(case: Case, text: str) -> Task[Validation]:
    if (constraint := case.constraint) is None:
        return Validation()
    try:
        return (
            yield from sandbox.call("inspector.constraints.validation:validate", constraint, text)
        )
    except (sandbox.Refused, sandbox.LimitReached) as error:
        return Validation(problems=(Problem("$", "validator", f"the validator gave up: {error}"),))
