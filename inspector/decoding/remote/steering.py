"""Going on from a given start. A server's mask cannot begin in mid-answer, so our matcher's does.

The server writes freely, and is started again at each token that the matcher blocks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Watcher
from inspector.decoding.remote.matching import match
from inspector.decoding.remote.scoring import STRIDE, Scorer, in_place_of
from inspector.decoding.remote.steps import Judged
from inspector.engines import byte_matcher, sandbox
from inspector.engines.byte_matcher import Dialect
from inspector.models.remote.output import STOP, Context, Position


@dataclass
class Steering:
    scorer: Scorer
    context: Context
    answer: bytes  # so far
    dialect: Dialect | None  # None where no mask applies
    watcher: Watcher
    steps: list[Judged] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return bool(self.steps) and self.steps[-1].position.token.special

    def force(self, positions: Sequence[Position]) -> Task[None]:
        """After a blocked token the matcher has no state, so the mask ends there."""
        for step in (yield from self._judged(positions)):
            step = step if self.dialect else Judged.unmasked(step.position)
            step.forced = True
            self._take(step)
            if step.own == "0":
                self.dialect = None

    def write(self, limit: int) -> Task[bool]:
        """Greedily, up to `limit` steps in all. False if the server lists no way to go on."""
        while len(self.steps) < limit and not self.finished:
            room = limit - len(self.steps)
            ahead = yield from self.scorer.go_on(self.context, min(room, STRIDE))
            if not ahead:
                return False
            for step in (yield from self._judged(ahead[:room])):
                if step.own == "1" or (step.own == "?" and step.position.token.is_partial):
                    self._take(step)
                elif (yield from self._take_the_best_allowed(step)):
                    break
                else:
                    return False
        return True

    def _take_the_best_allowed(self, step: Judged) -> Task[bool]:
        if "1" in step.flags:
            token = step.position.listed[step.flags.index("1")].token
            self._take(Judged(in_place_of(step.position, token), step.flags))
            return True
        forced = yield from sandbox.call(byte_matcher.forced_bytes, self.dialect, self.answer)
        positions = yield from self.scorer.along_text(self.context, forced.decode(errors="ignore"))
        for each in (yield from self._judged(positions or [in_place_of(step.position, STOP)])):
            if each.own == "0":
                return False
            self._take(each)
        return True

    def _judged(self, positions: Sequence[Position]) -> Task[list[Judged]]:
        if self.dialect is None:
            return [Judged.unmasked(each) for each in positions]
        matched = yield from match(self.dialect, self.answer, positions)
        if matched.dialect is None:
            raise InspectorError("Our matcher cannot read this constraint. Lift the mask instead.")
        return matched.steps

    def _take(self, step: Judged) -> None:
        token = step.position.token
        self.steps.append(step)
        self.context = self.context.after(token)
        if not token.special:
            self.answer += token.piece
            self.watcher.token(token.piece, 0.0)
