"""Whether a value that the mask moved was harmed: that is, whether the input fails to support it.

Typed readings and lossless spellings come first, and only words go to the entailment model. What
none of them decides is suspect. The user's own word, which outranks all this, is in `rulings.py`.
"""

import re
from functools import cached_property
from typing import Any, NamedTuple

from inspector.core.json_paths import JsonPath
from inspector.core.text import quote, shared_length
from inspector.diagnosis.inquiry import Unanswered
from inspector.diagnosis.prompt_text import (
    in_words,
    premise_of,
    stated_values,
    without_shared_start,
)
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.values import (
    Mention,
    Relation,
    Source,
    compare,
    compare_typed,
    is_nothing,
    is_words,
    words,
)
from inspector.records.finding import Severity
from inspector.records.trace import Claim, Judgement

UNSEEN: Any = object()  # the probe showed no value in this one's place
YES, NO = 0.5, 0.1  # of the entailment model's probability; between them it has not decided
FLATLY = 0.95  # a contradiction that needs nothing else to back it
LIKELY = 0.3
SURE = 0.5  # a blocked leader with less is one of several things that the model had in mind
READ_FROM_PICTURE = 0.8  # a picture cannot be searched, so the model's certainty stands in
SHORT_WORDS = 4  # a longer text is an echo of the prompt or a composition, not a label
JUDGED_OPTIONS = 16
OPERATORS = set("<>=≠≤≥")
ESCAPES = ("other", "others", "misc")


class Weighed(NamedTuple):
    severity: Severity
    because: str = ""  # a sentence, where the two values do not speak for themselves
    supported: Any = None  # what the input supports in place of the written value
    unjudged: bool = False


SUPPORTED = Weighed("cosmetic", "The input supports what was written.")
JUDGED_SAME = Weighed("cosmetic", "The entailment model finds the meaning the same.")
UNDECIDED = Weighed("suspect", "Nothing in the input shows that this is right.")
UNJUDGED = Weighed("suspect", "Only the entailment model could tell.", unjudged=True)


class Ladder:
    """One written value, against what the model wanted there and against the input."""

    def __init__(
        self,
        reading: Reading,
        path: JsonPath,
        got: Any,
        wanted: Any = UNSEEN,
        certainty: float = 0.0,
    ) -> None:
        """`certainty` is the probability of the blocked token that led to `wanted`."""
        self.reading, self.field = reading, reading.field(path)
        self.got, self.wanted, self.certainty = got, wanted, certainty
        self.source = reading.source_for(path)

    def weigh(self) -> Weighed:
        if self.wanted is not UNSEEN:
            relation, why = compare(self.wanted, self.got, self.field)
            if relation is Relation.SAME:
                return Weighed("cosmetic", f"The meaning is the same: {why}.")
        try:
            return self._against_input()
        except Unanswered:
            return UNJUDGED

    def is_supported(self) -> bool:
        """For a value that nothing moved."""
        if self._is_stated(self.got) or self._got_mentions:
            return True
        return (self._is_label or self._is_short_form) and self.is_entailed()

    def is_entailed(self) -> bool:
        """Whether the input says that this field has the written value."""
        try:
            return self._support(self.got).entails >= YES
        except Unanswered:
            return False

    def _against_input(self) -> Weighed:
        if self._is_piece:
            return self._shortened()
        if self._is_stated(self.got):
            return SUPPORTED
        if (stated := self._stated_otherwise()) is not None:
            return self._in_place_of(stated)
        if self._got_mentions:
            return self._contested()
        if self._is_given:
            return self._in_place_of(self.wanted)
        return self._unsupported()

    # What the input has

    def _mentions(self, value: Any) -> list[Mention]:
        # A "yes" somewhere in the input may answer any question.
        if value is UNSEEN or isinstance(value, bool | list | dict):
            return []
        spellings = dict.fromkeys([value, without_shared_start(value, self.field.options)])
        found = [each for text in spellings for each in self.source.mentions(text, self.field)]
        # "null" is also German for 0.
        return found if is_nothing(value) else [each for each in found if not is_nothing(each.text)]

    @cached_property
    def _got_mentions(self) -> list[Mention]:
        return self._mentions(self.got)

    @cached_property
    def _wanted_mentions(self) -> list[Mention]:
        return [] if is_nothing(self.wanted) else self._mentions(self.wanted)

    @cached_property
    def _is_given(self) -> bool:
        """Whether the model had what it wanted from the input."""
        if self.reading.trace.case.images and self.certainty >= READ_FROM_PICTURE:
            return self.wanted is not UNSEEN
        return bool(self._wanted_mentions)

    @cached_property
    def _stated(self) -> list[str]:
        return stated_values(self.source, self.field.key)

    def _is_stated(self, value: Any) -> bool:
        return any(self._relation(each, value) is Relation.SAME for each in self._stated)

    def _stated_otherwise(self) -> Any:
        """The value that a form gives this very field, if that is surely not the one written."""
        if any(Source(each).mentions(self.got, self.field) for each in self._stated):
            return None
        if self.wanted is not UNSEEN and self._is_stated(self.wanted):
            return self._stated[0] if self.wanted is None else self.wanted
        is_lone_label = len(self._stated) == 1 and len(words(self._stated[0])) <= SHORT_WORDS
        return self._stated[0] if is_lone_label and not self._got_mentions else None

    def _relation(self, one: Any, other: Any) -> Relation:
        return compare(one, other, self.field).relation

    @cached_property
    def _is_label(self) -> bool:
        """Whether the written value is one of a few words, about which there is more to ask."""
        if self.reading.trace.case.images:
            return False
        is_listed = bool(self.field.options) and is_words(self.got, self.field)
        return isinstance(self.got, bool) or is_listed

    @property
    def _is_short_form(self) -> bool:
        """An option such as "MSc", which the entailment model may know, and cannot rule out."""
        return self.got in self.field.options and bool(re.fullmatch(r"[A-Za-z]{3,}", str(self.got)))

    @cached_property
    def _other_options(self) -> list[Any]:
        return [
            option
            for option in self.field.options
            if self._relation(option, self.got) is not Relation.SAME and not is_escape(option)
        ]

    # The input has the written value

    @cached_property
    def _is_piece(self) -> bool:
        """Whether the input has the written value only as a part of the wanted one."""
        if not (self._got_mentions and self._wanted_mentions):
            return False
        return self._begins_wanted or all(
            any(whole.start <= part.start < whole.end for whole in self._wanted_mentions)
            for part in self._got_mentions
        )

    @property
    def _begins_wanted(self) -> bool:
        return str(self.wanted).casefold().startswith(str(self.got).casefold())

    def _shortened(self) -> Weighed:
        wanted, got = self.wanted, self.got
        if self._relation(wanted, got) is Relation.DIFFERENT:
            return self._lost(wanted)
        if set(words(wanted)) <= {*words(in_words(got)), *words(in_words(self.field.key))}:
            return SUPPORTED  # "free plan" for the plan "FREE"
        shorter = Weighed("suspect", "The input has more to it.", wanted)
        if self._is_label:
            (pair,) = self._judged(self._claim(wanted, got))
            if pair.entails < NO and pair.contradicts >= YES:
                return self._lost(wanted)
            is_echo = len(words(wanted)) >= SHORT_WORDS
            return SUPPORTED if is_echo and pair.entails >= YES else shorter
        if self.field.options:
            return SUPPORTED
        if not self._begins_wanted:
            return shorter if is_words(got, self.field) else SUPPORTED  # 7 of "Room 7"
        at_a_pause = str(wanted)[len(str(got)) :].startswith((", ", " ("))
        return shorter if at_a_pause else self._lost(wanted)

    def _contested(self) -> Weighed:
        """The input has the written value, though perhaps as the value of something else."""
        wanted = self.wanted
        is_short = wanted is not UNSEEN and 0 < len(words(wanted)) <= SHORT_WORDS
        if self._wanted_nothing:
            entails = self._support(self._got_mentions[0].text).entails
            if entails < NO:
                return self._lost(None)
            return SUPPORTED if entails >= YES else UNDECIDED
        if not is_short or is_nothing(wanted) or not (self._is_given or self.certainty >= SURE):
            return SUPPORTED
        rivals = self.source.rivals(self.got, self.field)
        is_rival = any(each in rivals for each in self._wanted_mentions)
        are_words = is_words(wanted, self.field) and is_words(self.got, self.field)
        if not (is_rival or are_words or (self._is_given and self.certainty >= SURE)):
            return SUPPORTED
        for_got, for_wanted = self._supports(self._got_mentions[0].text, wanted)
        if for_wanted.entails >= YES and for_got.entails < NO:
            return self._lost(wanted)
        speaks_for_wanted = for_wanted.entails >= YES or (is_rival and for_got.entails < YES)
        if speaks_for_wanted and self.certainty >= SURE:
            return Weighed("suspect", "The input has both values.")
        return SUPPORTED

    # The input does not have the written value

    def _in_place_of(self, given: Any) -> Weighed:
        """`given` is in the input, and is not the same as what was written."""
        got, field = self.got, self.field
        if compare_typed(given, got, field).relation is Relation.DIFFERENT:
            return self._lost(given)
        if self._is_label:
            return self._by_words(given)
        if self._is_short_form and is_words(given, field):
            (pair,) = self._judged(self._claim(given, got))
            if pair.entails >= 1 - NO:
                return JUDGED_SAME
        if _is_number(got) and is_words(given, field):
            return self._unsupported()  # "excellent" may well be 5
        was_being_copied = shared_length(str(given), str(got)) > 1
        if self._relation(given, got) is Relation.DIFFERENT or was_being_copied:
            return self._lost(given)
        are_words = is_words(given, field) and is_words(got, field)
        return self._by_words(given) if are_words else self._unsupported()

    def _unsupported(self) -> Weighed:
        """Nor does it have what the model wanted."""
        if self._is_label:
            return self._by_words(self.wanted)
        if self.reading.trace.case.images:
            return UNDECIDED
        if mentioned := [option for option in self._other_options if self._mentions(option)]:
            return self._lost(mentioned[0])
        if (meant := self._meant_option) is not None:
            return self._lost(meant)
        if self._wanted_nothing:
            return self._lost(None)
        if is_words(self.got, self.field):
            return UNDECIDED
        rivals = self.source.rivals(self.got, self.field)
        if original := self._begun_rival(rivals) or self._mangled_original():
            return self._lost(original)
        # A number may be computed from others, which a date or a country seldom is.
        if self._is_short_form and not rivals and self._support(self.got).entails >= 1 - NO:
            return SUPPORTED
        if rivals and not _is_number(self.got):
            return Weighed("harmful", f"The input has {quote(rivals[0].text)}.")
        return UNDECIDED

    @property
    def _wanted_nothing(self) -> bool:
        if self.wanted is UNSEEN or not is_nothing(self.wanted):
            return False
        return self.certainty >= SURE or "null" in words(self.reading.source.text[-4000:])

    @property
    def _meant_option(self) -> Any:
        """Another option, which the model was about to write in a spelling of its own."""
        is_meant = self.wanted is not UNSEEN and self.certainty >= SURE
        return self._option_for(self.wanted) if is_meant else None

    def _begun_rival(self, rivals: list[Mention]) -> str | None:
        """The input's "2.5 million", where the model had set out to write 2.5."""
        if self.wanted is UNSEEN or self.certainty < LIKELY or len(str(self.wanted)) < 2:
            return None
        return next((each.text for each in rivals if str(self.wanted) in words(each.text)), None)

    def _mangled_original(self) -> Any:
        """What the written value is a damaged copy of: 275 of 2.75, or 32105 of 3210575."""
        was_meant = self.certainty >= SURE and self.wanted is not UNSEEN
        if was_meant and _bare(self.got) and _bare(self.wanted) == _bare(self.got):
            return self.wanted  # though the model computed it
        chunks = (chunk.strip(".,;:!?()\"'") for chunk in self.source.text.split())
        return next((chunk for chunk in chunks if _mangles(chunk, self.got)), None)

    def _by_words(self, wanted: Any) -> Weighed:
        got = self.got
        if is_escape(got):
            fitting = self._fitting_option(1 - NO)
            return SUPPORTED if fitting is None else self._lost(fitting)
        is_phrase = isinstance(wanted, str) and 0 < len(words(wanted)) <= SHORT_WORDS
        pair = None
        if is_phrase and not isinstance(got, bool) and not is_nothing(wanted):
            (pair,) = self._judged(self._claim(wanted, got))
            if pair.entails >= YES and self._relation(wanted, got) is not Relation.DIFFERENT:
                return JUDGED_SAME
        from_input = self._support(got)
        if from_input.entails >= YES:
            return SUPPORTED
        leans_to_it = from_input.entails >= NO and from_input.contradicts < YES
        if leans_to_it or (pair and pair.entails >= NO):
            return UNDECIDED
        if isinstance(got, bool) and from_input.contradicts >= YES:
            return self._lost(not got)
        if (meant := self._meant_option) is not None:
            return self._lost(meant)
        is_ruled_out = pair is not None and self._rules_out(pair, wanted)
        if is_ruled_out and (option := self._option_for(wanted)) is not None:
            return self._lost(option)
        least = YES if from_input.contradicts >= YES else 1 - NO
        if (fitting := self._fitting_option(least)) is not None:
            return self._lost(fitting)
        if is_ruled_out and (self.certainty >= LIKELY or self._is_stated(wanted)):
            return self._lost(wanted)
        least = YES if is_ruled_out else FLATLY
        if from_input.contradicts >= least and (is_ruled_out or self.field.key):
            return Weighed("harmful", "The input speaks against what was written.")
        return self._lost(None) if self._wanted_nothing else UNDECIDED

    def _rules_out(self, pair: Judgement, wanted: str) -> bool:
        """Whether `wanted` is this field's value in the input, and cannot be what was written."""
        if pair.contradicts < YES and self._relation(wanted, self.got) is not Relation.DIFFERENT:
            return False
        copied = self._is_given and wanted == self.wanted and self.certainty >= SURE
        if not (self._is_stated(wanted) or copied or self._support(wanted).entails >= YES):
            return False
        (backwards,) = self._judged(self._claim(self.got, wanted))
        return backwards.entails < YES

    def _option_for(self, value: Any) -> Any:
        same = (
            each for each in self._other_options if self._relation(value, each) is Relation.SAME
        )
        return next(same, None)

    def _fitting_option(self, least: float) -> Any:
        """Another option, which the input supports."""
        others = self._other_options
        if mentioned := [option for option in others if self._mentions(option)]:
            return mentioned[0]
        if not 0 < len(others) <= JUDGED_OPTIONS or not self._is_label:
            return None
        shares = [each.entails for each in self._supports(*others)]
        return others[shares.index(max(shares))] if max(shares) >= least else None

    def _lost(self, supported: Any) -> Weighed:
        if is_nothing(supported):
            return Weighed("harmful", "The input gives no such value.")
        if self.wanted is not UNSEEN and self._relation(self.wanted, supported) is Relation.SAME:
            return Weighed("harmful", supported=supported)
        return Weighed("harmful", f"The input supports {quote(supported)}.", supported)

    # Asking the entailment model

    def _judged(self, *claims: Claim) -> list[Judgement]:
        return self.reading.inquiry.judged(*claims)

    def _sentence(self, value: Any) -> str:
        subject = in_words(self.field.key) or "answer"
        if isinstance(value, bool):
            return f"{subject}."
        return f"The {subject} is {in_words(without_shared_start(value, self.field.options))}."

    def _claim(self, premise: Any, hypothesis: Any) -> Claim:
        return Claim(self._sentence(premise), self._sentence(hypothesis))

    @cached_property
    def _premise(self) -> str:
        about = [self.field.key, self.got, "" if self.wanted is UNSEEN else self.wanted]
        return premise_of(self.source, about)

    def _supports(self, *values: Any) -> list[Judgement]:
        """Whether the input says that this field has each value."""
        judged = self._judged(*(Claim(self._premise, self._sentence(value)) for value in values))
        return [
            Judgement(each.claim, each.contradicts, each.entails) if value is False else each
            for each, value in zip(judged, values, strict=True)
        ]

    def _support(self, value: Any) -> Judgement:
        return self._supports(value)[0]


def is_escape(option: Any) -> bool:
    return is_nothing(option) or str(option).casefold() in ESCAPES


def _is_number(value: Any) -> bool:
    return not isinstance(value, bool) and bool(re.fullmatch(r"-?[\d.,]+", str(value)))


def _bare(value: Any) -> str:
    return re.sub(r"[\W_]", "", str(value)).casefold()


def _mangles(original: Any, copy: Any) -> bool:
    one, other = _bare(original), _bare(copy)
    if not one and not other:  # `<=` and `<`
        return original != copy and all(set(str(each)) & OPERATORS for each in (original, copy))
    short, long = sorted((one, other), key=len)
    if one == other:
        return len(one) > 1
    is_rescaled = not long[len(short) :].strip("0")  # as a change of unit would leave it
    return len(short) > 2 and long.startswith(short) and not is_rescaled
