"""The seam between what is asked of a model and where it runs.

Runs, branches, evidence and suites speak only to these two protocols. Every answer is a task, so
waiting on one backend never stalls the work on another.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import NamedTuple, Protocol

from inspector.core.tasks import Task, Watcher
from inspector.diagnosis.choices import OptionsPlan
from inspector.records.answers import LookedUp
from inspector.records.case import Case
from inspector.records.step import Step
from inspector.records.trace import Attempt, Options, Origin, Record, Search

MAX_LOOKED_UP = 32


class Ability(Flag):
    """What a backend can do besides generating."""

    CONTINUE = auto()
    SCORE = auto()
    SCORE_OPTIONS = auto()
    ASK_ENGINES = auto()
    ANSWER_FREELY = auto()  # it can continue only the empty prefix, as the request would sample


@dataclass(frozen=True)
class Start:
    """What an output begins with, before the model chooses freely."""

    origin: Origin
    kept: tuple[Step, ...] = ()  # a parent's steps
    forced: str | int = ""  # a text, or a token's id
    whole: bool = False  # the forced text is the entire output
    lifted_at: int | None = None  # the step from which no mask applies


class Continuation(NamedTuple):
    text: str  # of the whole output, the prefix included
    finished: bool  # it ended with a stop token
    broke_off: bool = False  # a server could not go on, so it shows too little


class Backend(Protocol):
    """A model that is ready for one case: its prompt is read, and its constraint compiled."""

    @property
    def abilities(self) -> Ability: ...

    def generate(self, start: Start, watcher: Watcher) -> Task[list[Record]]:
        """Write under the constraint. One record for each beam, best first, not yet validated."""

    def continue_unmasked(
        self, prefix: Sequence[int], limit: int, enough: Callable[[Continuation], bool]
    ) -> Task[Continuation]:
        """Go on greedily with no mask, until `enough` says so or the output has `limit` tokens."""

    def score(
        self, prefix: Sequence[int], text: str, lifted_at: int | None
    ) -> Task[list[LookedUp]]:
        """Each token of `text`, as if it followed the prefix."""

    def score_options(self, trace: Record, plan: OptionsPlan) -> Task[Options]:
        """Several texts in one place, each as a whole."""

    def other_engine(self, search: Search) -> Task[str | None]:
        """An engine that treats a text otherwise than the one that ran."""


class Identity(NamedTuple):
    """All that decides a case's output besides the case itself."""

    facts: object  # plain data that changes whenever the model or its software does
    engine: str | None
    attempts: tuple[Attempt, ...]


class Host(Protocol):
    """Where a model runs."""

    def open(self, case: Case, watcher: Watcher) -> Task[Backend]: ...

    def reopen(self, trace: Record, needs_mask: bool, watcher: Watcher) -> Task[Backend]:
        """Ready to go on from a trace. Raises unless this is the model that made it."""

    def identify(self, case: Case, watcher: Watcher) -> Task[Identity]: ...

    def load(self, case: Case, watcher: Watcher) -> None:
        """Raises now if no case could run on this model."""
