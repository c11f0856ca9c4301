"""What the input says about one field: by its letters, and to the entailment model."""

import dataclasses
import itertools
import re
from functools import cached_property
from typing import Any

from inspector.core.json_paths import JsonPath
from inspector.diagnosis.prompt_text import (
    in_words,
    legend_of,
    own_part,
    premise_of,
    stated_values,
    without_legend,
)
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.values import Mention, Relation, Source, compare, is_nothing, is_words
from inspector.records.trace import Claim, Judgement

ESCAPES = ("other", "others", "misc")
_JOINING = re.compile(r"""["']?\s*(?:[,;/&+–-]|,? \w{1,3} )\s*["']?""")  # and, or, to, und, y


def is_escape(option: Any) -> bool:
    return is_nothing(option) or str(option).casefold() in ESCAPES


class Grounds:
    def __init__(self, reading: Reading, path: JsonPath, about: list[Any]) -> None:
        """`about` are the values in question, by which a long input is narrowed down."""
        self.reading, self._about = reading, about
        self.field, self.source = reading.field(path), reading.source_for(path)
        # Where the prompt explains codes, as in "1 = low", each counts as the words it stands for.
        self.legend = legend_of(
            f"{reading.source.text}\n{self.field.description}", self.field, about[0]
        )
        if self.legend:
            self.field = dataclasses.replace(self.field, options=tuple(self.legend.values()))
            self.source = without_legend(self.source, self.legend)

    def meaning(self, value: Any) -> Any:
        return self.legend.get(value, value) if isinstance(value, str | int) else value

    def code(self, meaning: Any) -> Any:
        return next((code for code, text in self.legend.items() if text == meaning), meaning)

    def relation(self, one: Any, other: Any) -> Relation:
        return compare(one, other, self.field).relation

    def are_same(self, one: Any, other: Any) -> bool:
        return self.relation(one, other) is Relation.SAME

    def mentions(self, value: Any, within: str | None = None) -> list[Mention]:
        # A "yes" somewhere in the input may answer any question.
        if not isinstance(value, str | int | float) or isinstance(value, bool):
            return []
        source = self.source if within is None else Source(within)
        spellings = dict.fromkeys([value, own_part(value, self.field.options)])
        found = [each for text in spellings for each in source.mentions(text, self.field)]
        return [each for each in found if not is_nothing(each.text)]  # "null" is German for 0

    def rivals(self, value: Any, within: str | None = None) -> list[Mention]:
        """Other values of its kind, and other options."""
        source = self.source if within is None else Source(within)
        named = (self.mentions(option, within) for option in self.other_options(value))
        return [*(each for found in named for each in found), *source.rivals(value, self.field)]

    def are_listed_together(self, one: Any, other: Any) -> bool:
        """As in "peanuts, eggs" or "3 to 5"."""
        spans = sorted([*self.mentions(one), *self.mentions(other)])
        pairs = (each for each in itertools.pairwise(spans) if each[0].text != each[1].text)
        return any(_JOINING.fullmatch(self.source.text, a.end, b.start) for a, b in pairs)

    @cached_property
    def stated(self) -> list[str]:
        return stated_values(self.source, self.field.key)

    def is_stated(self, value: Any) -> bool:
        return any(self.are_same(each, value) for each in self.stated)

    def other_options(self, value: Any) -> list[Any]:
        options = self.field.options
        return [each for each in options if not is_escape(each) and not self.are_same(each, value)]

    def is_label(self, value: Any) -> bool:
        """Whether a value is one of a few words, about which the entailment model can speak."""
        is_listed = value in self.field.options and is_words(
            own_part(value, self.field.options), self.field
        )
        return (isinstance(value, bool) or is_listed) and not self.reading.trace.case.images

    def is_short_form(self, value: Any) -> bool:
        """An option such as "MSc", which the entailment model may know, and cannot rule out."""
        return value in self.field.options and bool(re.fullmatch(r"[A-Za-z]{3,}", str(value)))

    # These raise Unanswered until the trace holds the answer.

    def entailed_by(self, given: Any, *values: Any) -> list[Judgement]:
        """Whether one value of this field implies each of some others."""
        claims = (Claim(self._sentence(given), self._sentence(value)) for value in values)
        return self.reading.inquiry.judged(*claims)

    def support(self, *values: Any) -> list[Judgement]:
        """Whether the input says that this field has each value."""
        claims = (Claim(self._premise, self._sentence(value)) for value in values)
        judged = self.reading.inquiry.judged(*claims)
        return [
            Judgement(each.claim, each.contradicts, each.entails) if value is False else each
            for each, value in zip(judged, values, strict=True)
        ]

    def topics(self, *values: Any) -> list[Judgement]:
        """Whether the input is about each value."""
        named = (in_words(own_part(value, self.field.options)) for value in values)
        claims = (Claim(self._premise, f"This text is about {name}.") for name in named)
        return self.reading.inquiry.judged(*claims)

    def hedges(self, answer: str) -> Judgement:
        """Whether an answer such as "pending" is neither a yes nor a no."""
        claim = Claim(f"The answer is {answer}.", "The answer is uncertain.")
        return self.reading.inquiry.judged(claim)[0]

    @cached_property
    def _premise(self) -> str:
        return premise_of(self.source, [self.field.key, *map(self.meaning, self._about)])

    def _sentence(self, value: Any) -> str:
        subject = in_words(self.field.key) or "answer"
        if isinstance(value, bool):
            return f"{subject}."
        return f"The {subject} is {in_words(own_part(value, self.field.options))}."
