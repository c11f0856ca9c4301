"""What every engine offers. A mask is the real library's mask, faults included."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from inspector.constraints.constraint import Constraint


@dataclass(frozen=True)
class Vocabulary:
    """A tokenizer as plain data, so that it can travel to the engines' process."""

    digest: str
    tokenizer_json: str = field(compare=False, repr=False)
    size: int  # how many logits the model gives; often more than it has tokens
    stop_tokens: tuple[int, ...]  # the tokenizer's own comes first
    special_tokens: frozenset[int]  # those that transformers names; a backend may mark more


@dataclass(frozen=True)
class Rules:
    """All that decides an engine's masks, but for the vocabulary."""

    engine: str
    constraint: Constraint
    whitespace: str = "default"
    key_order: str = "default"


class TokenizerGap(ValueError):
    """An engine cannot spell the constraint in this model's tokens."""


class Matcher(Protocol):
    """The state after one token prefix. It never changes, so keeping it is forking it."""

    def mask(self) -> Any:
        """A buffer of bits, the lowest first: 1 where the token is allowed next."""

    def advance(self, token: int) -> Matcher: ...


class Engine(Protocol):
    def __init__(self, vocabulary: Vocabulary) -> None: ...

    def compile(self, rules: Rules) -> Matcher: ...

    def read(self, rules: Rules) -> None:
        """Raises if it would refuse a schema. Cheap, since a refusal is traced by many tries."""


SEPARATORS = {"compact": (",", ":"), "spaced": (", ", ": ")}
