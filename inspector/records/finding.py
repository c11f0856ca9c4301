"""What a diagnosis reports, and the one table of its kinds."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

Severity = Literal["harmful", "suspect", "cosmetic"]
SEVERITIES: tuple[Severity, ...] = ("harmful", "suspect", "cosmetic")
Blame = Literal["schema", "engine", "model", "server"]


class Kind(StrEnum):
    """Each kind's name, and what it says happened."""

    happened: str

    RUNAWAY = "runaway", "the output ran away"
    KEY_ORDER = "key-order", "the order of the keys was forced"
    CUT_SHORT = "cut-short", "a value was cut short"
    CHOICE_TRAP = "choice-trap", "the first tokens led to a less likely option"
    UNSEEN_LABELS = "unseen-labels", "the model was never told the labels"
    VALUE_BLOCKED = "value-blocked", "a value was blocked"
    FORCED_ON = "forced-on", "the model was made to write on"
    KEY_BLOCKED = "key-blocked", "a key was blocked"
    ENGINE_GAP = "engine-gap", "the engine fell short of the constraint"
    INVALID_OUTPUT = "invalid-output", "the output broke the constraint"
    TRUNCATED = "truncated", "the output was cut off"
    PREAMBLE = "preamble", "text before the answer was blocked"
    TOKEN_SPLIT = "token-split", "a word was spelled in unusual tokens"
    LAYOUT = "layout", "whitespace was changed"
    GUESS = "guess", "a value looks guessed"
    CONSTRAINT_IGNORED = "constraint-ignored", "the server ignored the constraint"
    CONSTRAINT_REFUSED = "constraint-refused", "the server refused the constraint"
    KEYS_REORDERED = "keys-reordered", "the server reordered the keys"
    PENALTY = "penalty", "a penalty changed a value"
    STOP_STRING = "stop-string", "a stop string cut the output"
    SAMPLER = "sampler", "the server's default sampler changed a value"

    def __new__(cls, name: str, happened: str = "") -> Kind:
        kind = str.__new__(cls, name)
        kind._value_, kind.happened = name, happened
        return kind

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Finding:
    kind: Kind
    severity: Severity
    step: int
    path: str
    message: str
    source: Blame = "model"
    keyword: str | None = None  # the schema keyword responsible
    wanted: Any = None  # the value that the model was about to write
    wanted_path: str | None = None  # where, if not at `path`
    got: Any = None  # what was written in place of `wanted`, if the two are a mapping
    supported: Any = None  # the value that the input supports, if known and not the one written
    unjudged: bool = False  # it turns on words, and the entailment model gave no answer
    better_engine: str | None = None  # one that was seen to do right here

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", Kind(self.kind))  # a stored finding has only the name

    @property
    def is_fallback(self) -> bool:
        """An engine could not take the constraint, so another ran."""
        return self.kind is Kind.ENGINE_GAP and self.keyword == "engine"

    @property
    def field(self) -> str:
        """Where the value that it is about belongs."""
        return self.wanted_path or self.path

    @property
    def is_mapping(self) -> bool:
        return self.got is not None

    @property
    def title(self) -> str:
        return f"{self.severity} {self.kind} at {self.path}"

    @property
    def reach(self) -> str:
        if self.source == "model":
            return ""
        cause = "constraint" if self.source == "schema" else self.source
        return f"The cause is the {cause}, not this model."

    def __str__(self) -> str:
        return f"{self.title}: {self.message}"
