"""The backend for a model on this machine: the loop over a `Network`."""

import dataclasses
import secrets
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.tasks import Stop, Task, Watcher, gather
from inspector.decoding import beams, engine_checks, options
from inspector.decoding.agreement import mask_agrees, model_agrees, tokens_agree
from inspector.decoding.backend import MAX_LOOKED_UP, Ability, Continuation, Identity, Start
from inspector.decoding.guesser import Memory
from inspector.decoding.loop import Enforcer, Position, Writer, decode, read_prompt
from inspector.decoding.processor import TrackedProcessor
from inspector.diagnosis.choices import OptionsPlan
from inspector.engines import sandbox
from inspector.engines.choosing import Masks, choose
from inspector.models.model import Model, model_for
from inspector.models.prompt import Prompt, render
from inspector.models.tokenizer import Tokenizer
from inspector.records.answers import LookedUp
from inspector.records.case import Case
from inspector.records.step import Step, record
from inspector.records.trace import Attempt, Options, Provenance, Record, Search, StopReason

_memories: weakref.WeakKeyDictionary[Model, Memory] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class LocalBackend:
    case: Case  # with its engine and seed pinned
    writer: Writer
    masks: Masks | None
    provenance: Provenance
    attempts: tuple[Attempt, ...] = ()
    prompt_seconds: float = 0.0  # for reading a long prompt ahead

    @property
    def abilities(self) -> Ability:
        # Options are scored along paths that the run never took, which needs the engine.
        return ~Ability(0) if self.masks else ~Ability.SCORE_OPTIONS

    def enforcer(self, lifted_at: int | None = None) -> Enforcer:
        return Enforcer(self.writer.tokenizer, self.masks, self.case.constrain_after, lifted_at)

    def generate(self, start: Start, watcher: Watcher) -> Task[list[Record]]:
        case = self.case
        forced = self._forced_tokens(start)
        if start.whole:
            case = case.replace(max_tokens=max(case.max_tokens, len(forced)))
        enforcer = self.enforcer(start.lifted_at)
        processor = TrackedProcessor(case, enforcer, watcher, start.kept, forced)
        watcher.stage("Writing")
        try:
            outputs, cut = yield from self._write(processor, start)
        except Stop:
            if not processor.steps:
                raise
            outputs, cut = [processor.steps], "stopped"
        if not outputs[0]:
            raise InspectorError(
                f"{case.engine} allows no first token: the constraint is a dead end."
            )
        self.writer.memory.add([step.token for step in outputs[0]])
        return [self._record(case, start, steps, cut) for steps in outputs]

    def continue_unmasked(
        self, prefix: Sequence[int], limit: int, enough: Callable[[Continuation], bool]
    ) -> Task[Continuation]:
        tokenizer = self.writer.tokenizer
        written = list(prefix)

        def so_far() -> Continuation:
            text = tokenizer.text(written).rstrip("\ufffd")
            return Continuation(text, written[-1] in tokenizer.stop_tokens)

        def goes_on() -> bool:
            continuation = so_far()
            return not (continuation.finished or enough(continuation))

        def take(position: Position) -> int | None:
            written.append(int(position.logits.argmax()))
            return written[-1] if goes_on() else None

        if goes_on():
            yield from decode(self.writer, Enforcer(tokenizer), written, limit, take)
        return so_far()

    def score(
        self, prefix: Sequence[int], text: str, lifted_at: int | None
    ) -> Task[list[LookedUp]]:
        tokenizer = self.writer.tokenizer
        enforcer = self.enforcer(lifted_at)
        most = min(MAX_LOOKED_UP, self.writer.room - len(prefix))
        tokens = self._tokens_after(prefix, text)[:most]
        if not tokens:
            raise InspectorError("Give a token or a text to look up.")
        (reply,) = yield [self.writer.query([*prefix, *tokens[:-1]], len(tokens))]
        found = []
        engine_follows = True
        for index, (logits, token) in enumerate(zip(reply.logits, tokens, strict=True)):
            mask = None
            if engine_follows:
                mask, _ = yield from enforcer.mask([*prefix, *tokens[:index]])
            step = record(logits, mask, token, ())
            scores = step.generated
            found.append(
                LookedUp(
                    piece=tokenizer.piece(token),
                    token=token,
                    rank=step.rank,
                    score=scores.score,
                    constrained_score=scores.constrained_score if engine_follows else 0.0,
                    allowed=scores.allowed if engine_follows else None,
                )
            )
            engine_follows &= bool(scores.allowed) and token not in tokenizer.stop_tokens
        return found

    def score_options(self, trace: Record, plan: OptionsPlan) -> Task[Options]:
        return options.score_options(trace, self.writer, self.enforcer(), plan)

    def other_engine(self, search: Search) -> Task[str | None]:
        return engine_checks.other_engine(self.case, self.writer.tokenizer, search)

    def _forced_tokens(self, start: Start) -> list[int]:
        tokenizer = self.writer.tokenizer
        if isinstance(start.forced, int):
            if not 0 <= start.forced < tokenizer.size:
                last = tokenizer.size - 1
                raise InspectorError(f"No token has the id {start.forced}: the last is {last}.")
            return [start.forced]
        if start.origin.kind == "branch":
            return self._tokens_after([step.token for step in start.kept], start.forced)
        encode = tokenizer.encode_whole if start.whole else tokenizer.encode_output
        return encode(start.forced, self.case.constrain_after)

    def _tokens_after(self, prefix: Sequence[int], text: str) -> list[int]:
        """For a question about one step, where a special token's name alone means that token."""
        tokenizer, marker = self.writer.tokenizer, self.case.constrain_after
        if tokenizer.step_after(prefix, marker) is not None:
            marker = ""
        return tokenizer.special_named(text) or tokenizer.encode_output(text, marker)

    def _write(
        self, processor: TrackedProcessor, start: Start
    ) -> Task[tuple[list[Sequence[Step]], StopReason]]:
        """Each beam's steps, and why they ended if not by a stop token."""
        case, writer, enforcer = processor.case, self.writer, processor.enforcer
        limit = min(len(processor.expected), case.max_tokens) if case.beams > 1 else case.max_tokens
        kept = [step.token for step in start.kept]
        yield from decode(writer, enforcer, kept, limit, processor, processor.expected)
        steps = processor.steps
        if start.origin.kind == "run":
            self._check_prefill(steps)
        ended = any(step.token in writer.tokenizer.stop_tokens for step in steps)
        if case.beams == 1 or ended or len(steps) >= min(case.max_tokens, writer.room):
            return [steps], "dead-end" if processor.dead_end else "length"
        found = yield from beams.search(writer, enforcer, steps, case.beams, case.max_tokens)
        return [beam.steps for beam in found], "dead-end" if found[0].dead_end else "length"

    def _check_prefill(self, steps: Sequence[Step]) -> None:
        for index, step in enumerate(steps):
            if step.forced and not step.generated.allowed:
                text = self.writer.tokenizer.text
                raise InspectorError(
                    f"{self.case.engine} blocks {text([step.token])!r} after "
                    f"{text(each.token for each in steps[:index])!r} in the prefill. Change the "
                    "prefill, or start the constraint after it (constrain_after)."
                )

    def _record(self, case: Case, start: Start, steps: Sequence[Step], cut: StopReason) -> Record:
        first, *rest = steps
        if not start.kept:  # a branch keeps its parent's first step, with its time
            seconds = (first.model_seconds or 0.0) + self.prompt_seconds
            first = dataclasses.replace(first, model_seconds=seconds)
        tokenizer, prompt = self.writer.tokenizer, self.writer.prompt
        trace = assemble(case, tokenizer, prompt, [first, *rest], cut, self.provenance)
        return dataclasses.replace(trace, origin=start.origin, attempts=self.attempts)


class LocalHost:
    def open(
        self, case: Case, watcher: Watcher, prompt: Prompt | None = None
    ) -> Task[LocalBackend]:
        sandbox.warm_up()  # it starts while torch is imported
        model = model_for(case, watcher)
        description, tokenizer = model.description, model.tokenizer
        prompt = prompt or render(description, case)

        def read() -> Task[tuple[Writer, float]]:
            network = model.network(watcher)
            memory = _memories.setdefault(model, Memory())
            writer = Writer(network, tokenizer, prompt, description.context_length, memory)
            return writer, (yield from read_prompt(writer))

        # The engine compiles in its own process while the weights load and the prompt is read.
        both: list[Task[Any]] = [choose(case, tokenizer.vocabulary, watcher), read()]
        (masks, attempts), (writer, seconds) = yield from gather(both)
        if case.temperature and case.seed is None:
            case = dataclasses.replace(case, seed=secrets.randbelow(2**31))
        if masks:
            case = dataclasses.replace(case, engine=masks.rules.engine)
        provenance = model.provenance(case.engine if masks else None)
        return LocalBackend(case, writer, masks, provenance, attempts, seconds)

    def reopen(self, trace: Record, needs_mask: bool, watcher: Watcher) -> Task[LocalBackend]:
        """With the very prompt tokens that the trace had."""
        tracked = trace.origin.kind == "tracked"
        needs_mask = needs_mask and trace.case.mask
        if tracked and needs_mask and trace.case.constraint is None:
            raise InspectorError("This trace does not know its constraint. Give it to track().")
        prompt = None if trace.case.images else Prompt(trace.rendered_prompt, trace.prompt_tokens)
        backend = yield from self.open(trace.case.replace(beams=1), watcher, prompt)
        if not tokens_agree(trace, backend.writer.tokenizer):
            raise InspectorError(f"The trace's tokens are not those of {trace.case.model}.")
        if tracked and not (yield from model_agrees(trace, backend.writer)):
            raise InspectorError(
                f"{trace.case.model} does not give the scores of this tracked trace. The call had "
                "other weights, or inputs that a trace does not keep."
            )
        if tracked and needs_mask and not (yield from mask_agrees(trace, backend.enforcer())):
            raise InspectorError(
                f"{backend.case.engine}'s mask is not the one of this tracked trace. Tell track() "
                "your engine, whitespace and key_order."
            )
        return dataclasses.replace(backend, attempts=trace.attempts or backend.attempts)

    def identify(self, case: Case, watcher: Watcher) -> Task[Identity]:
        sandbox.warm_up()
        model = model_for(case, watcher)
        masks, attempts = yield from choose(case, model.tokenizer.vocabulary, watcher)
        engine = masks.rules.engine if masks else None
        provenance = model.provenance(engine)
        # A folder of one's own has no revision, and may be trained again in place.
        listed = [] if provenance.revision else sorted(filter(Path.is_file, model.folder.iterdir()))
        weights = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in listed]
        return Identity((provenance, weights), engine, attempts)

    def load(self, case: Case, watcher: Watcher) -> None:
        model_for(case, watcher).network(watcher)


def assemble(
    case: Case,
    tokenizer: Tokenizer,
    prompt: Prompt,
    steps: Sequence[Step],
    cut: StopReason,
    provenance: Provenance,
) -> Record:
    """`cut` is why the run ended, if not by a stop token."""
    named = {token for step in steps for token in step.tokens}
    answer_step = tokenizer.step_after([step.token for step in steps], case.constrain_after)
    return Record(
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
