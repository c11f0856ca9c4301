"""Whether two values say the same, and where a text gives one. Needs no model and no network."""

from .comparing import compare, compare_typed, is_words
from .kinds import Comparison, Field, Relation
from .source import Mention, Source
from .text import is_nothing, words

__all__ = [
    "Comparison",
    "Field",
    "Mention",
    "Relation",
    "Source",
    "compare",
    "compare_typed",
    "is_nothing",
    "is_words",
    "words",
]
