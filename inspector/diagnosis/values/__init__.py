"""Whether two values say the same, and where a text gives one. Needs no model and no network."""

from inspector.diagnosis.values.kinds import Comparison, Field, Relation
from inspector.diagnosis.values.relating import code_like_options, compare, compare_typed, is_words
from inspector.diagnosis.values.source import Mention, Source
from inspector.diagnosis.values.wording import is_filler, is_nothing, unaccented, words

__all__ = [
    "Comparison",
    "Field",
    "Mention",
    "Relation",
    "Source",
    "code_like_options",
    "compare",
    "compare_typed",
    "is_filler",
    "is_nothing",
    "is_words",
    "unaccented",
    "words",
]
