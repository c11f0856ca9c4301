"""What happened in a run: all that is needed to view, diagnose and reproduce it."""

import codecs
import dataclasses
import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, Self

from inspector.constraints.validation import Validation
from inspector.core.bounds import Bounds
from inspector.core.errors import InspectorError
from inspector.records.case import Case
from inspector.records.served import Served
from inspector.records.step import Step

# In a server's trace, a token whose id is not known has a negative number. One id may stand for
# several texts, as a character's last byte does; each further one has this added to its number.
VARIANT = 2**32
StopReason = Literal["stop", "length", "dead-end", "stopped"]


def server_id(token: int) -> int | None:
    """The id that a trace's token has in the model's vocabulary, if that is known."""
    return None if token < 0 else token % VARIANT


@dataclass(frozen=True)
class Attempt:
    """One engine's try at the constraint. `skipped` means that it was not asked to compile."""

    engine: str
    outcome: Literal["compiled", "refused", "limit", "skipped"]
    seconds: float = 0.0
    reason: str = ""
    tokenizer_gap: bool = False  # it was refused for this model's tokens, not for the constraint


@dataclass(frozen=True)
class Probe:
    """What the model wrote from `step` on, with no mask."""

    step: int
    text: str
    finished: bool  # it ended with a stop token


@dataclass(frozen=True)
class Option:
    text: str
    score: float  # the model's probability of the whole option, ending included
    constrained_score: float  # the chance that sampling under the mask ends in this option
    # A server lists few tokens, so each figure may be higher by this much.
    score_slack: float = 0.0
    constrained_slack: float = 0.0

    @property
    def score_bounds(self) -> Bounds:
        return Bounds(self.score, min(self.score + self.score_slack, max(1.0, self.score)))

    @property
    def constrained_bounds(self) -> Bounds:
        least = min(1.0, self.constrained_score)
        return Bounds(least, min(1.0, least + self.constrained_slack))


def held_by(options: Sequence[Option]) -> Bounds:
    """The model's probability of these options together."""
    scores = [option.score_bounds for option in options]
    return Bounds(*(min(1.0, math.fsum(ends)) for ends in zip(*scores, strict=True)))


@dataclass(frozen=True)
class Options:
    """A place where the constraint left a few whole answers to choose from."""

    step: int
    path: str
    chosen: str
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Claim:
    premise: str
    hypothesis: str


@dataclass(frozen=True)
class Judgement:
    """The entailment model's answer. What the two shares leave is "neither"."""

    claim: Claim
    entails: float
    contradicts: float


@dataclass(frozen=True)
class Search:
    """For another engine, which allows a text or blocks it."""

    text: str
    whole: bool  # the answer ends with it
    allowing: bool


@dataclass(frozen=True)
class Searched:
    search: Search
    engine: str | None


@dataclass(frozen=True)
class Evidence:
    probes: tuple[Probe, ...] = ()
    options: tuple[Options, ...] = ()
    judgements: tuple[Judgement, ...] = ()
    judge: str = ""  # the entailment model, if it was asked
    judge_error: str = ""  # why it gave no answer
    searches: tuple[Searched, ...] = ()
    unconstrained: str | None = None  # the answer with no constraint, where nothing can be probed


@dataclass(frozen=True)
class Origin:
    kind: Literal["run", "branch", "replay", "tracked"] = "run"
    parent: str | None = None  # a branch's parent trace
    step: int | None = None  # where it left the parent


@dataclass(frozen=True)
class Provenance:
    revision: str | None
    device: str
    precision: str
    vocabulary_size: int | None
    versions: Mapping[str, str]


@dataclass(frozen=True, kw_only=True, repr=False)
class Record:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    case: Case  # with the engine that ran and the seed that was drawn
    origin: Origin = Origin()
    provenance: Provenance
    server: Served | None = None
    attempts: tuple[Attempt, ...] = ()
    rendered_prompt: str
    prompt_tokens: tuple[int, ...]
    steps: tuple[Step, ...]
    answer_step: int = 0  # the first step after `constrain_after`
    pieces: Mapping[int, bytes]  # the bytes of each token that a step names
    special_tokens: frozenset[int] = frozenset()
    stop_reason: StopReason
    validation: Validation = Validation()
    evidence: Evidence | None = None  # None: not probed
    seconds: float = 0.0
    other_beams: tuple[Record, ...] = ()

    @classmethod
    def of(cls, record: Record) -> Self:
        """The same run, as this class."""
        fields = record.__getstate__()
        fields["other_beams"] = tuple(map(cls.of, record.other_beams))
        return cls(**fields)

    @property
    def text(self) -> str:
        """The output, without special tokens."""
        return self._decoded[0]

    @property
    def offsets(self) -> list[int]:
        """Where each step starts in `text`, and where the text ends."""
        return self._decoded[1]

    @property
    def answer(self) -> str:
        """The part of the output that the constraint is about."""
        return self.text[self.offsets[self.answer_step] :]

    @property
    def valid(self) -> bool | None:
        return self.validation.valid

    @property
    def engine(self) -> str | None:
        """The engine whose mask was applied, or the server that applied its own."""
        return next((a.engine for a in self.attempts if a.outcome == "compiled"), None)

    @property
    def enforcer(self) -> str:
        """Whose mask it was, for a sentence. A tracked run has no attempts."""
        return self.engine or self.case.engine

    @property
    def beams(self) -> tuple[Self, ...]:
        """Every returned beam, best first. This trace is the best."""
        return (self, *self.other_beams)  # type: ignore[arg-type]

    @property
    def tokens(self) -> list[int]:
        return [step.token for step in self.steps]

    @property
    def has_scores(self) -> bool:
        """Without any, a server's steps are only the words of its text."""
        return any(step.is_scored for step in self.steps)

    @property
    def scored_options(self) -> tuple[Options, ...]:
        return self.evidence.options if self.evidence else ()

    def choosing(self, *addresses: str | None) -> Self:
        """As `Case.choosing`."""
        case = self.case.choosing(*addresses)
        return self if case is self.case else dataclasses.replace(self, case=case)

    def piece(self, token: int) -> bytes:
        """What a token adds to the text."""
        return b"" if token in self.special_tokens else self.pieces[token]

    def token_text(self, token: int) -> str:
        return self.pieces[token].decode(errors="replace")

    def step_index(self, step: int) -> int:
        if not isinstance(step, int) or not -len(self.steps) <= step < len(self.steps):
            raise InspectorError(f"No step {step}: the run has steps 0 to {len(self.steps) - 1}.")
        return step % len(self.steps)

    @cached_property
    def _decoded(self) -> tuple[str, list[int]]:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        last = len(self.steps) - 1
        parts = [decoder.decode(self.piece(s.token), i == last) for i, s in enumerate(self.steps)]
        return "".join(parts), [0, *accumulate(map(len, parts))]

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # no caches

    def __repr__(self) -> str:
        return f"<Trace {self.text[:60]!r}: {len(self.steps)} steps, valid={self.valid}>"
