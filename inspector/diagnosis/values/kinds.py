"""What all kinds of value share: a reader gives readings, and two readings are related."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from inspector.diagnosis.values.wording import plain, split_words, text_of


class Relation(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Field:
    """All that is known of where a value stands."""

    key: str = ""
    options: tuple[Any, ...] = ()
    format: str = ""
    description: str = ""


class Comparison(NamedTuple):
    relation: Relation
    why: str  # a short noun phrase for a message; empty if unknown


NO_FIELD = Field()
UNKNOWN = Comparison(Relation.UNKNOWN, "")


def same(why: str) -> Comparison:
    return Comparison(Relation.SAME, why)


def different(why: str) -> Comparison:
    return Comparison(Relation.DIFFERENT, why)


class Cues(NamedTuple):
    """A field as the readers want it: in words, and hashable so that they can cache."""

    key: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    format: str = ""
    description: str = ""

    @classmethod
    def of(cls, field: Field) -> Cues:
        options = tuple(plain(text_of(option)) for option in field.options)
        return cls(tuple(split_words(field.key)), options, field.format, field.description)

    def asks(self, *names: str) -> bool:
        return any(name in self.key for name in names)


class Found(NamedTuple):
    """A span of a text, and the ways in which it can be read."""

    start: int
    end: int
    readings: Sequence[Any]


class ValueKind(NamedTuple):
    """Each reading has `sure`, which is false for one that is possible but not the usual one."""

    read: Callable[[str, Cues], Sequence[Any]]
    scan: Callable[[str], Iterable[Found]]
    relate: Callable[[Any, Any, Cues], Comparison]

    def judge(self, wanted: Sequence[Any], got: Sequence[Any], cues: Cues) -> Comparison:
        """The same if any two sure readings are; different only if all readings are."""
        results = []
        for one in wanted:
            for other in got:
                result = self.relate(one, other, cues)
                doubtful = result.relation is Relation.SAME and not (one.sure and other.sure)
                results.append(UNKNOWN if doubtful else result)
        return kindest(results)


def kindest(results: Iterable[Comparison]) -> Comparison:
    order = (Relation.SAME, Relation.UNKNOWN, Relation.DIFFERENT)
    return min(results, key=lambda result: order.index(result.relation), default=UNKNOWN)
