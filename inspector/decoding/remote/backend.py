"""The backend for a model on the user's own server: HTTP in place of the loop."""

import dataclasses
from collections.abc import Callable, Sequence

from inspector.core.errors import InspectorError
from inspector.core.tasks import Stop, Task, Watcher
from inspector.decoding.backend import MAX_LOOKED_UP, Ability, Continuation, Start
from inspector.decoding.remote import options, settings
from inspector.decoding.remote.asking import Answer, ask
from inspector.decoding.remote.matching import best_match
from inspector.decoding.remote.observing import Observed, observe, output_alone
from inspector.decoding.remote.scoring import Scorer
from inspector.decoding.remote.steering import Steering
from inspector.decoding.remote.steps import Numbering
from inspector.decoding.validity import validate
from inspector.diagnosis.choices import OptionsPlan
from inspector.models.remote.bodies import Request, request_for
from inspector.models.remote.output import STOP, Context, Position
from inspector.models.remote.server import Server
from inspector.records.answers import LookedUp
from inspector.records.case import Case
from inspector.records.served import Served
from inspector.records.step import Step
from inspector.records.trace import Attempt, Options, Provenance, Record, Search, StopReason

FIRST_PROBE_TOKENS = 10  # most probes need no more
# An engine that applies any mask at all enforces these.
BASIC_RULES = ("syntax", "type", "required", "enum", "regex", "choices", "grammar")
STAND_IN = (
    "A server applies its mask only to what it writes from the start. Here it gave the "
    "probabilities, and our matcher the mask."
)
GREEDY = "From the what-if on, each token is the likeliest one left, with no sampling or penalty."
NO_WAY_ON = "The server lists no token that is allowed here. Force one to go on."


class RemoteBackend:
    def __init__(self, case: Case, server: Server, parent: Record | None = None) -> None:
        self.case, self.parent = case, parent
        self.request = request_for(case, server)
        self.scorer = Scorer(server.following(self.request.settings))
        self.numbering = Numbering(parent)
        self.context = Context(parent.rendered_prompt, parent.prompt_tokens) if parent else None

    @property
    def server(self) -> Server:
        return self.scorer.server

    @property
    def abilities(self) -> Ability:
        if self.context is None:
            return Ability.ANSWER_FREELY
        return Ability.CONTINUE | Ability.SCORE | Ability.SCORE_OPTIONS

    def generate(self, start: Start, watcher: Watcher) -> Task[list[Record]]:
        watcher.stage(f"Waiting for {self.server.address}")
        if start.origin.kind == "run":
            return [(yield from self._run(watcher))]
        return [(yield from self._steered(start, watcher))]

    def continue_unmasked(
        self, prefix: Sequence[int], limit: int, enough: Callable[[Continuation], bool]
    ) -> Task[Continuation]:
        if self.context is None:
            if (free := self.request.unconstrained()) == self.request:  # it is in a tool
                return Continuation("", finished=False, broke_off=True)
            output = yield from self.server.write(free.route, free.watched(0))
            return Continuation(output.text, output.finished)
        tokens = list(self._after(prefix).tokens)
        ahead: list[Position] = []
        # A second request reads the prompt again, and a probe that opens a bracket will need one.
        reach = limit if tokens[-1].piece.rstrip().endswith((b"{", b"[")) else FIRST_PROBE_TOKENS
        while True:
            text = b"".join(each.piece for each in tokens if not each.special)
            so_far = Continuation(
                text.decode(errors="replace").rstrip("\ufffd"), tokens[-1].special
            )
            if so_far.finished or len(tokens) >= limit or enough(so_far):
                return so_far
            if not ahead:
                context = self.context.after(*tokens)
                if context.ends_in_mid_character:
                    spelled = yield from self.scorer.text_on_from(context, limit - len(tokens))
                    return Continuation(*spelled) if spelled else so_far._replace(broke_off=True)
                ahead = yield from self.scorer.go_on(context, min(reach, limit - len(tokens)))
                reach = limit
            if not ahead:
                return so_far._replace(broke_off=True)
            tokens.append(ahead.pop(0).token)

    def score(
        self, prefix: Sequence[int], text: str, lifted_at: int | None
    ) -> Task[list[LookedUp]]:
        if not text:
            raise InspectorError("Give a token or a text to look up.")
        steering = yield from self._steering(prefix, lifted_at is None, Watcher())
        has_mask = steering.dialect is not None
        positions = yield from self.scorer.along_text(steering.context, text[: 8 * MAX_LOOKED_UP])
        yield from steering.force(positions[:MAX_LOOKED_UP])
        found = []
        for judged in steering.steps:
            step = self.numbering.step(judged)
            scores, has_say = step.generated, step.masked or not has_mask
            found.append(
                LookedUp(
                    piece=judged.position.token.piece,
                    token=step.token,
                    rank=step.rank,
                    score=scores.score,
                    constrained_score=scores.constrained_score if has_say else 0.0,
                    allowed=scores.allowed if has_say else None,
                )
            )
        return found

    def score_options(self, trace: Record, plan: OptionsPlan) -> Task[Options]:
        context = self._after(trace.tokens[: plan.step])
        return options.score_options(trace, plan, context, self.scorer)

    def other_engine(self, search: Search) -> Task[str | None]:
        yield from ()
        return None

    def _after(self, prefix: Sequence[int]) -> Context:
        assert self.context
        return self.context.after(*map(self.numbering.token, prefix))

    def _run(self, watcher: Watcher) -> Task[Record]:
        answer = yield from ask(self.server, self.request)
        self.scorer, output = Scorer(answer.server), answer.output
        watcher.token(output.text.encode(errors="replace"), 0.0)
        watcher.stage("Finding what the mask blocked")
        ending: StopReason = "stop" if output.finished else "length"
        failure, ignored = "", False
        try:
            observed, ignored = yield from self._observed(answer)
        except Stop:
            observed, ending = output_alone(answer, "the run was stopped"), "stopped"
        except InspectorError as error:
            observed, failure = output_alone(answer, "it stopped answering"), str(error)
        self.context = observed.context
        served = dataclasses.replace(
            self._as_observed(answer, observed), ignored=ignored, failure=failure
        )
        steps = [self.numbering.step(each) for each in observed.steps]
        return self._record(served, steps, observed.answer_step, ending)

    def _observed(self, answer: Answer) -> Task[tuple[Observed, bool]]:
        """And whether the server ignored the constraint."""
        tools, called = self.request.tools, answer.output.tool
        is_for_a_tool = called or (tools and self.request == self.request.unconstrained())
        if is_for_a_tool and not (called and tools.get(called) == self.case.schema):
            self.case = self.case.replace(schema=None)  # a tool's parameters bind only its calls
            what = f"called {called}" if called else "called no tool"
            return output_alone(answer, f"it {what}, and that was not examined"), False
        constraint = self.case.constraint if self.case.mask and not answer.refusal else None
        observed = yield from observe(answer, constraint, self.scorer)
        is_unmasked = constraint is None or (yield from self._was_ignored(observed, answer))
        if is_unmasked:
            observed.lift_the_mask()
        if tools:
            observed.unseen.append("the choice of a tool was not examined")
        # Most servers promise no mask for a tool's arguments.
        return observed, is_unmasked and constraint is not None and not called

    def _as_observed(self, answer: Answer, observed: Observed) -> Served:
        server, request = answer.server, answer.request
        is_penalised = any(step.penalised for step in observed.steps)
        return dataclasses.replace(
            self._served(request),
            sight=observed.sight,
            prompt_length=answer.output.prompt_length,
            refusal=answer.refusal,
            penalty=settings.penalty_of(server, request) if is_penalised else None,
            sampler=settings.sampler_of(server, request),
            stops=settings.stops_of(request),
            disagreements=tuple(observed.disagreements),
            unseen=tuple(observed.unseen),
        )

    def _was_ignored(self, observed: Observed, answer: Answer) -> Task[bool]:
        is_whole = answer.output.finished and not settings.stops_of(answer.request)
        is_blind = observed.sight == "output" and is_whole
        if observed.is_unmasked or not (observed.looks_unmasked or is_blind):
            return observed.is_unmasked
        problems = (yield from validate(self.case, answer.output.text)).problems
        return any(problem.keyword in BASIC_RULES for problem in problems)

    def _steered(self, start: Start, watcher: Watcher) -> Task[Record]:
        if self.context is None:
            self.context = yield from self._context_of_the_case()
        prefix = [step.token for step in start.kept]
        steering = yield from self._steering(prefix, start.lifted_at is None, watcher)
        has_mask = steering.dialect is not None
        yield from steering.force((yield from self._forced(start.forced, steering.context)))
        if start.whole:
            yield from steering.force((yield from self._ending(steering.context)))
        ending: StopReason = "length"
        notes = [STAND_IN] if has_mask else []
        if self.parent and not self._is_plainly_greedy(self.parent):
            notes.append(GREEDY)
        try:
            if not (yield from steering.write(self.case.max_tokens - len(prefix))):
                ending = "stopped"
                notes.append(NO_WAY_ON)
        except Stop:
            ending = "stopped"
        steps = [*start.kept, *map(self.numbering.step, steering.steps)]
        if not steps:
            raise InspectorError(NO_WAY_ON)
        served = self._served(self.request)
        earlier = self.parent.server if self.parent else None
        served = dataclasses.replace(
            served,
            prompt_length=earlier.prompt_length if earlier else None,
            penalty=earlier.penalty if earlier else None,
            notes=(*served.notes, *notes),
        )
        answer_step = min(self.parent.answer_step, len(prefix)) if self.parent else 0
        record = self._record(served, steps, answer_step, "stop" if steering.finished else ending)
        return dataclasses.replace(record, origin=start.origin)

    def _is_plainly_greedy(self, parent: Record) -> bool:
        is_penalised = any(step.penalised for step in parent.steps)
        return self.server.is_greedy(self.request.route, self.request.settings) and not is_penalised

    def _context_of_the_case(self) -> Task[Context]:
        """Servers tell their prompt only with an answer, so one token is asked for."""
        route, body = self.request.route, self.request.unconstrained().body
        answer = yield from ask(self.server, Request(route, route.with_length(body, 1)))
        self.scorer = Scorer(answer.server)
        observed = yield from observe(answer, None, self.scorer)
        if observed.context is None:
            raise InspectorError(f"A text cannot be replayed here: {observed.unseen[0]}.")
        return observed.context

    def _steering(self, prefix: Sequence[int], masked: bool, watcher: Watcher) -> Task[Steering]:
        context, constraint = self._after(prefix), self.case.constraint
        answer_step = self.parent.answer_step if self.parent else 0
        answer = [each for each in context.tokens[answer_step:] if not each.special]
        dialect = None
        if masked and constraint and self.case.mask:
            if len(prefix) < answer_step:
                raise InspectorError("Only the server knows where its mask starts. Lift the mask.")
            whole = self.parent.tokens[answer_step:] if self.parent else []
            written = [Position(self.numbering.token(each)) for each in whole]
            matched = yield from best_match((yield from self.server.dialects(constraint)), written)
            if matched.reach < len(answer):
                raise InspectorError(
                    "Our matcher cannot follow the server's mask to this step. Lift the mask."
                )
            dialect = matched.dialect
        text = b"".join(each.piece for each in answer)
        return Steering(self.scorer, context, text, dialect, watcher)

    def _forced(self, forced: str | int, context: Context) -> Task[list[Position]]:
        if isinstance(forced, str):
            return (yield from self.scorer.along_text(context, forced)) if forced else []
        if forced not in self.numbering.pieces:
            raise InspectorError("On a server, force a text, or a token that the trace lists.")
        token = self.numbering.token(forced)
        if token.is_partial and token.id is None:
            raise InspectorError("The server did not give the bytes of that token. Force a text.")
        (position,) = (yield from self.scorer.along(context, [token])).positions
        return [position.written_as(token)]

    def _ending(self, context: Context) -> Task[list[Position]]:
        return (yield from self.scorer.along(context, [STOP])).positions

    def _served(self, request: Request) -> Served:
        server = self.server
        return Served(
            address=server.address,
            kind=server.kind,
            label=server.label,
            version=server.version,
            model=server.model,
            route=request.route.path,
            sight="bounded",
            listed=server.listed,
            differences=request.gaps,
            notes=tuple(settings.unsent(self.case)),
        )

    def _record(
        self, served: Served, steps: Sequence[Step], answer_step: int, ending: StopReason
    ) -> Record:
        context = self.context or Context("")
        named = {token for step in steps for token in step.tokens}
        is_masked = any(step.masked for step in steps)
        versions = {served.label: served.version} if served.version else {}
        return Record(
            case=self.case,
            provenance=Provenance(self.server.revision, "server", "unknown", None, versions),
            server=served,
            attempts=(Attempt(served.label, "compiled"),) if is_masked else (),
            rendered_prompt=context.prompt,
            prompt_tokens=context.prompt_tokens,
            steps=tuple(steps),
            answer_step=answer_step,
            pieces={token: self.numbering.pieces[token] for token in named},
            special_tokens=frozenset(self.numbering.special & named),
            stop_reason=ending,
        )
