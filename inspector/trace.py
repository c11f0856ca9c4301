"""What happened in a run: all that is needed to view, diagnose and reproduce it.

The methods are a front door. Each imports its layer on first use, so that opening a trace loads
no model library.
"""

import codecs
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

from inspector import files
from inspector.case import Case
from inspector.errors import InspectorError
from inspector.step import Step

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

    from inspector.diagnosis.fields import Reading
    from inspector.diagnosis.finding import Finding
    from inspector.diagnosis.fixes import Fix
    from inspector.diagnosis.trials import Trial
    from inspector.diagnosis.verdict import Verdict

StopReason = Literal["stop", "length", "dead-end", "stopped"]


@dataclass(frozen=True)
class Attempt:
    """One engine's try at the constraint. `skipped` means that it never takes this kind."""

    engine: str
    outcome: Literal["compiled", "refused", "limit", "skipped"]
    seconds: float = 0.0
    reason: str = ""


@dataclass(frozen=True)
class Problem:
    path: str
    keyword: str
    message: str


@dataclass(frozen=True)
class Validation:
    valid: bool | None = None  # None: no constraint, or the validator could not tell
    problems: tuple[Problem, ...] = ()
    valid_inside: bool = False  # valid JSON stands within other text, such as a code fence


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


@dataclass(frozen=True)
class Choice:
    """A place where the constraint left a few whole answers to choose from."""

    step: int
    path: str
    chosen: str
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Evidence:
    probes: tuple[Probe, ...] = ()
    choices: tuple[Choice, ...] = ()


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
    vocabulary_size: int
    versions: Mapping[str, str]


@dataclass(frozen=True, kw_only=True, repr=False)
class Trace:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    case: Case  # with the engine that ran and the seed that was drawn
    origin: Origin = Origin()
    provenance: Provenance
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
    other_beams: tuple["Trace", ...] = ()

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
        """The engine whose mask was applied."""
        return next((a.engine for a in self.attempts if a.outcome == "compiled"), None)

    @property
    def beams(self) -> tuple["Trace", ...]:
        """Every returned beam, best first. This trace is the best."""
        return (self, *self.other_beams)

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

    @cached_property
    def reading(self) -> "Reading":
        """Each step's path, role, and pressure on content."""
        from inspector.diagnosis.fields import Reading

        return Reading(self)

    @cached_property
    def findings(self) -> list["Finding"]:
        """Where the constraint changed the answer, worst first."""
        from inspector.diagnosis.findings import findings_of

        return findings_of(self)

    @cached_property
    def verdict(self) -> "Verdict":
        from inspector.diagnosis.verdict import verdict_of

        return verdict_of(self)

    def fixes(self, finding: "Finding | None" = None) -> list["Fix"]:
        """Changes to the case that may cure one finding, or any that is not cosmetic."""
        from inspector.diagnosis.fixes import fixes_for

        return fixes_for(self, finding)

    def try_fixes(self, fixes: "Sequence[Fix] | None" = None) -> list["Trial"]:
        """Run these fixes, or all of them, and say what came of each."""
        from inspector.api import try_fixes

        return try_fixes(self, self.fixes() if fixes is None else fixes)

    def branch(self, step: int, force: str | int | None = None, *, mask: bool = True) -> "Trace":
        """Go back to `step`, force a text or a token id or lift the mask, and continue."""
        from inspector.api import perform

        return perform("branch", self, step, force, mask)

    def look_up(self, step: int, text: str) -> "pd.DataFrame":
        """The rank and probability of each token of `text` at `step`, and whether it is allowed."""
        from inspector.api import perform
        from inspector.views.tables import lookup_table

        return lookup_table(perform("look_up", self, step, text), self.step_index(step))

    def table(self) -> "pd.DataFrame":
        """Leading against generated, a row for each step."""
        from inspector.views.tables import step_table

        return step_table(self)

    def fields(self) -> "pd.DataFrame":
        """Pressure by field, layout apart from content."""
        from inspector.views.tables import field_table

        return field_table(self)

    def plot(self, step: int | None = None, *, top: int = 10, log: bool = False) -> "Figure":
        """Paired bars at `step`; by default at the worst finding."""
        from inspector.views.figures import bars

        index = self.verdict.step if step is None else step
        return bars(self, self.step_index(index), top=top, log=log)

    def save(self, path: files.PathLike) -> None:
        from inspector.trace_file import dumps

        files.write_text(path, dumps(self))

    def save_report(self, path: files.PathLike) -> None:
        """Write one HTML file that works offline."""
        from inspector.views.report import report

        files.write_text(path, report(self))

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # no caches

    def __repr__(self) -> str:
        return f"<Trace {self.text[:60]!r}: {len(self.steps)} steps, valid={self.valid}>"

    def _repr_html_(self) -> str:
        from inspector.views.report import notebook_view

        return notebook_view(self)
