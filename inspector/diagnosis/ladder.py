"""Whether a value that the mask moved was harmed: that is, whether the input fails to support it.

Typed readings and lossless spellings come first, and only words go to the entailment model. What
none of them decides is suspect. The user's own word, which outranks all this, is in `rulings.py`.
"""

import math
import re
from functools import cached_property
from typing import Any, NamedTuple

from inspector.core.json_paths import JsonPath
from inspector.core.text import quote, shared_length
from inspector.diagnosis.grounds import Grounds, is_escape
from inspector.diagnosis.inquiry import Unanswered
from inspector.diagnosis.prompt_text import asks_to_round, in_words, tells
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.values import (
    Field,
    Mention,
    Relation,
    compare,
    compare_typed,
    is_filler,
    is_nothing,
    is_words,
    unaccented,
    words,
)
from inspector.records.finding import Severity
from inspector.records.trace import Judgement

UNSEEN: Any = object()  # the probe showed no value in this one's place
# Of the entailment model's probability. Between NO and YES it has not decided.
NO, YES, SURELY, FLATLY = 0.1, 0.5, 0.9, 0.95
# Of the blocked token's. With less, it is one of several things that the model had in mind.
LIKELY, SURE = 0.3, 0.5
READ_FROM_PICTURE = 0.8  # a picture cannot be searched, so the model's certainty stands in
SHORT_WORDS = 4  # a longer text is an echo of the prompt or a composition, not a label
COMMON_WORD = 4  # letters; any prompt has words this short
JUDGED_OPTIONS = 16
DATE_PARTS = ("year", "month", "weekday", "day")
OPERATORS = set("<>=≠≤≥")


class Weighed(NamedTuple):
    severity: Severity
    because: str = ""  # a sentence, where the two values do not speak for themselves
    supported: Any = None  # what the input supports in place of the written value
    unjudged: bool = False


SUPPORTED = Weighed("cosmetic", "The input supports what was written.")
JUDGED_SAME = Weighed("cosmetic", "The entailment model finds the meaning the same.")
UNDECIDED = Weighed("suspect", "Nothing in the input shows that this is right.")
UNJUDGED = Weighed("suspect", "Only the entailment model could tell.", unjudged=True)
CONTRADICTED = Weighed("harmful", "The input speaks against what was written.")
ABSENT = Weighed("harmful", "The input gives no such value.")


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
        self.reading, self.path, self.certainty = reading, path, certainty
        self._is_item = bool(path) and isinstance(path[-1], int)
        self.is_seen = wanted is not UNSEEN
        self.grounds = Grounds(reading, path, [got, wanted] if self.is_seen else [got])
        self.got, self.wanted = self.grounds.meaning(got), self.grounds.meaning(wanted)
        self.field = self.grounds.field

    def weigh(self) -> Weighed:
        if self.is_seen:
            relation, why = compare(self.wanted, self.got, self.field)
            if relation is Relation.SAME:
                return Weighed("cosmetic", f"No change in meaning: {why}.")
        try:
            return self._against_input()
        except Unanswered:
            return UNJUDGED

    def is_supported(self) -> bool:
        """For a value that nothing moved."""
        grounds, got = self.grounds, self.got
        if grounds.is_stated(got) or self._got_mentions:
            return True
        if not grounds.is_label(got):
            return grounds.is_short_form(got) and self.is_entailed()
        try:
            return self.is_entailed() or self._by_topic(UNSEEN) is SUPPORTED
        except Unanswered:
            return False

    def is_denied(self) -> bool:
        """Whether the input flatly says otherwise."""
        try:
            return self.grounds.support(self.got)[0].contradicts >= FLATLY
        except Unanswered:
            return False

    def is_entailed(self) -> bool:
        """Whether the input says that this field has the written value."""
        try:
            return self.grounds.support(self.got)[0].entails >= YES
        except Unanswered:
            return False

    def _against_input(self) -> Weighed:
        if self._is_piece:
            return self._shortened(self.wanted)
        if self.grounds.is_stated(self.got):
            return SUPPORTED
        if by_form := self._against_form():
            return by_form
        if self._got_mentions:
            return self._contested()
        return self._in_place_of(self.wanted) if self._is_given else self._unsupported()

    @cached_property
    def _got_mentions(self) -> list[Mention]:
        return self.grounds.mentions(self.got)

    @cached_property
    def _wanted_mentions(self) -> list[Mention]:
        """A text that the input lacks as a whole counts if it has the words where it broke off."""
        if is_filler(self.wanted):
            return []
        found = self.grounds.mentions(self.wanted)
        if found or not isinstance(self.wanted, str) or self.field.options:
            return found
        at_the_break = _around(self.wanted, shared_length(self.wanted, str(self.got)))
        return self.grounds.mentions(at_the_break) if len(at_the_break) > COMMON_WORD else []

    @cached_property
    def _is_given(self) -> bool:
        """Whether the model had what it wanted from the input."""
        if self.reading.trace.case.images and self.certainty >= READ_FROM_PICTURE:
            return self.is_seen
        return bool(self._wanted_mentions)

    @property
    def _wanted_nothing(self) -> bool:
        if not (self.is_seen and is_nothing(self.wanted)):
            return False
        return self.certainty >= SURE or tells(self.reading.trace.case, ["null"])

    def _against_form(self) -> Weighed | None:
        """Where the input is a form, with one entry for this very field."""
        grounds, got = self.grounds, self.got
        if self.is_seen and grounds.is_stated(self.wanted):
            entry = grounds.stated[0] if self.wanted is None else self.wanted
            is_within = any(grounds.mentions(got, each) for each in grounds.stated)
            return None if is_within else self._in_place_of(entry)
        if len(grounds.stated) != 1 or len(words(entry := grounds.stated[0])) > SHORT_WORDS:
            return None
        if grounds.mentions(got, entry):
            is_one_of_several = not self.is_seen and grounds.rivals(got, entry)
            return self._lost(entry) if is_one_of_several and not self._is_item else None
        # What follows a key may also be a gloss, as in "vendor: the legal name".
        if compare_typed(entry, got, self.field).relation is Relation.DIFFERENT:
            return self._in_place_of(entry)
        return None if self._got_mentions else self._in_place_of(entry)

    # The input has the written value

    @cached_property
    def _is_piece(self) -> bool:
        """Whether the input has the written value only as a part of the wanted one."""
        if not (self._got_mentions and self._wanted_mentions):
            return False
        return self._begins(self.wanted) or all(
            any(whole.start <= part.start < whole.end for whole in self._wanted_mentions)
            for part in self._got_mentions
        )

    def _begins(self, whole: Any) -> bool:
        return str(whole).casefold().startswith(str(self.got).casefold())

    def _shortened(self, whole: Any) -> Weighed:
        grounds, got = self.grounds, self.got
        if set(words(whole)) <= {*words(in_words(got)), *words(in_words(self.field.key))}:
            return SUPPORTED  # "free plan" for the plan "FREE"
        is_echo = len(words(whole)) > SHORT_WORDS
        rivals = grounds.rivals(got, str(whole))
        if _is_number(got) and is_echo and not rivals:
            return SUPPORTED  # 18 of "18 years in the trade, lately as…"
        is_different = grounds.relation(whole, got) is Relation.DIFFERENT
        if is_different or (rivals and not is_echo) or _lost_its_letters(whole, got):
            return self._changed(whole)
        shorter = Weighed("suspect", "The input has more to it.", whole)
        if grounds.is_label(got):
            (pair,) = grounds.entailed_by(whole, got)
            if pair.entails < NO and pair.contradicts >= YES:
                return self._lost(whole)
            if str(got).isupper() and pair.entails >= SURELY and grounds.is_short_form(got):
                return JUDGED_SAME  # TEMP for "temporary"
            if is_echo:
                return SUPPORTED if pair.entails >= YES else shorter
        if not self._begins(whole):
            return shorter if is_words(got, self.field) else SUPPORTED  # 7 of "Room 7"
        at_a_pause = str(whole)[len(str(got)) :].startswith((", ", " ("))
        return shorter if at_a_pause else self._lost(whole)

    def _contested(self) -> Weighed:
        """The input has the written value, though perhaps as the value of something else."""
        grounds, wanted, written = self.grounds, self.wanted, self._got_mentions[0].text
        if self._wanted_nothing:
            (for_got,) = grounds.support(written)
            if for_got.entails < NO:
                return ABSENT
            return SUPPORTED if for_got.entails >= YES else UNDECIDED
        is_short = self.is_seen and _is_short(wanted)
        if self._is_item:
            return self._lost(wanted) if is_short and self._repeats_for(wanted) else SUPPORTED
        if not is_short or is_nothing(wanted):
            return self._unless_denied(written)
        is_sure = self.certainty >= SURE
        is_rival = any(each in grounds.rivals(self.got) for each in self._wanted_mentions)
        are_words = is_words(wanted, self.field) and is_words(self.got, self.field)
        if sum([self._is_given, is_sure, is_rival or are_words]) < 2:
            return self._unless_denied(written)
        for_got, for_wanted = grounds.support(written, wanted)
        if for_wanted.entails >= YES and for_got.entails < NO:
            return self._lost(wanted)
        speaks_for_wanted = for_wanted.entails >= YES or (is_rival and for_got.entails < YES)
        if speaks_for_wanted and is_sure:
            return Weighed("suspect", "The input has both values.")
        return SUPPORTED

    def _repeats_for(self, wanted: Any) -> bool:
        """Whether an item stands twice in its list, which lacks the wanted one of the input."""
        items = [value for at, value in self.reading.written.items() if at[:-1] == self.path[:-1]]
        is_missing = not any(self.grounds.are_same(wanted, item) for item in items)
        return self._is_given and is_missing and items.count(self.got) > 1

    def _unless_denied(self, written: str) -> Weighed:
        """The probe is no guide here, so a value with rivals must stand by the input alone."""
        if not self.grounds.rivals(self.got):
            return SUPPORTED
        (judged,) = self.grounds.support(written)
        if judged.entails < NO and judged.contradicts >= SURELY:
            return Weighed("suspect", "The input seems to give this value for something else.")
        return SUPPORTED

    # The input does not have the written value

    def _in_place_of(self, given: Any) -> Weighed:
        """`given` is in the input, and is not the same as what was written."""
        grounds, got, field = self.grounds, self.got, self.field
        if compare_typed(given, got, field).relation is Relation.DIFFERENT:
            return self._changed(given)
        is_said = is_words(given, field)
        if isinstance(got, bool) and is_said and grounds.hedges(given).entails >= YES:
            return self._lost(given)
        if grounds.is_label(got):
            return self._by_words(given)
        if is_said and grounds.is_short_form(got) and (weighed := self._abbreviated(given)):
            return weighed
        if is_said and _is_number(got):
            return self._unsupported()  # "excellent" may well be 5
        is_damaged = _begin_alike(given, got) or _lost_its_letters(given, got)
        if grounds.relation(given, got) is Relation.DIFFERENT or is_damaged:
            return self._changed(given)
        are_words = is_said and is_words(got, field)
        weighed = self._by_words(given) if are_words else self._unsupported()
        # "Müller" may be spelled "Mueller", and may be broken off at the accent.
        if weighed is UNDECIDED and _begin_alike(unaccented(str(given)), got):
            return self._changed(given)
        return weighed

    def _abbreviated(self, given: str) -> Weighed | None:
        """An option such as "MSc" or "DHL", in place of words."""
        (pair,) = self.grounds.entailed_by(given, self.got)
        short, long = self.got.casefold(), words(given)
        if pair.entails >= SURELY:
            return JUDGED_SAME
        if any(word.startswith(short) for word in long):
            return JUDGED_SAME if pair.entails >= YES else UNDECIDED
        shares_an_initial = any(word[0] == short[0] for word in long)
        if not shares_an_initial and self._clashes(given, pair):
            return self._lost(given)
        return None

    def _changed(self, given: Any) -> Weighed:
        """Two values that differ, unless the prompt asks for the one to be made of the other."""
        case, got = self.reading.trace.case, self.got
        only_lost_a_unit = compare(given, got).relation is Relation.SAME
        for part in () if only_lost_a_unit else DATE_PARTS:
            is_part = compare(given, got, Field(part)).relation is Relation.SAME
            if is_part and tells(case, [part]):
                return Weighed("cosmetic", f"The prompt asks for the {part}.")
            if is_part and part == "year":
                return Weighed("suspect", "Only the year was kept.", given)
        if _rounds_to(given, got) and asks_to_round(case):
            return Weighed("cosmetic", "The prompt asks for a rounded number.")
        return self._lost(given)

    def _unsupported(self) -> Weighed:
        """Nor does it have what the model wanted."""
        grounds, got = self.grounds, self.got
        if grounds.is_label(got):
            return self._by_words(self.wanted)
        if self.reading.trace.case.images:
            return UNDECIDED
        if (option := _first(self._mentioned_option(), self._meant_option())) is not None:
            return self._lost(option)
        if self._wanted_nothing:
            return ABSENT
        if is_words(got, self.field):
            return UNDECIDED
        rivals = grounds.rivals(got)
        if original := self._begun_rival(rivals) or self._mangled_original():
            return self._changed(original)
        # A number may be computed from others, which a date or a country seldom is.
        if rivals and not _is_number(got):
            return Weighed("harmful", f"The input has {quote(rivals[0].text)}.")
        is_known = grounds.is_short_form(got) and grounds.support(got)[0].entails >= SURELY
        return SUPPORTED if is_known else UNDECIDED

    def _begun_rival(self, rivals: list[Mention]) -> str | None:
        """The input's "2.5 million", where the model had set out to write 2.5."""
        if not self.is_seen or self.certainty < LIKELY or len(str(self.wanted)) < 2:
            return None
        return next((each.text for each in rivals if str(self.wanted) in words(each.text)), None)

    def _mangled_original(self) -> Any:
        """What the written value is a damaged copy of: 275 of 2.75, or 32105 of 3210575."""
        was_meant = self.is_seen and self.certainty >= SURE
        if was_meant and _bare(self.got) and _bare(self.wanted) == _bare(self.got):
            return self.wanted  # though the model computed it
        chunks = (chunk.strip(".,;:!?()\"'") for chunk in self.grounds.source.text.split())
        return next((chunk for chunk in chunks if _mangles(chunk, self.got)), None)

    # Words against words

    def _by_words(self, wanted: Any) -> Weighed:
        grounds, got = self.grounds, self.got
        if is_escape(got):
            fitting = self._fitting_option(SURELY)
            return SUPPORTED if fitting is None else self._lost(fitting)
        is_phrase = isinstance(wanted, str) and _is_short(wanted)
        pair = None
        if is_phrase and not isinstance(got, bool) and not is_nothing(wanted):
            (pair,) = grounds.entailed_by(wanted, got)
            if pair.entails >= YES and grounds.relation(wanted, got) is not Relation.DIFFERENT:
                return self._unless_another_is_closer(wanted, pair)
        (from_input,) = grounds.support(got)
        if from_input.entails >= YES:
            return SUPPORTED
        leans_to_it = from_input.entails >= NO and from_input.contradicts < YES
        if leans_to_it or (pair and pair.entails >= NO):
            return self._by_topic(wanted)
        return self._ruled_out(wanted, pair, from_input)

    def _unless_another_is_closer(self, wanted: str, pair: Judgement) -> Weighed:
        others = self.grounds.other_options(self.got)
        if pair.entails < SURELY and self.grounds.support(self.got)[0].contradicts >= YES:
            return UNDECIDED
        if pair.entails >= FLATLY or not 0 < len(others) <= JUDGED_OPTIONS:
            return JUDGED_SAME
        shares = [each.entails for each in self.grounds.entailed_by(wanted, *others)]
        if max(shares) <= pair.entails:
            return JUDGED_SAME
        closest = others[shares.index(max(shares))]
        return self._lost(closest) if max(shares) >= pair.entails + NO else UNDECIDED

    def _ruled_out(self, wanted: Any, pair: Judgement | None, from_input: Judgement) -> Weighed:
        """Nothing speaks for the written label. It is harmed if something speaks against it."""
        is_denied = from_input.contradicts >= YES
        if isinstance(self.got, bool) and is_denied:
            return self._lost(not self.got)
        clashes = pair is not None and self._clashes(wanted, pair)
        option = self._option_for(wanted) if clashes else self._meant_option()
        if option is not None or (option := self._fitting_option(YES if is_denied else SURELY)):
            return self._lost(option)
        is_meant = self.certainty >= LIKELY or (is_denied and self._is_given)
        if clashes and (is_meant or self.grounds.is_stated(wanted)):
            return self._lost(wanted)
        if (clashes and is_denied) or (from_input.contradicts >= FLATLY and self.field.key):
            return CONTRADICTED
        return ABSENT if self._wanted_nothing else self._by_topic(wanted)

    def _by_topic(self, wanted: Any) -> Weighed:
        """A class is seldom stated, but the input may plainly be about it, or about another."""
        grounds, others = self.grounds, self.grounds.other_options(self.got)
        if isinstance(self.got, bool) or not 0 < len(others) <= JUDGED_OPTIONS:
            return UNDECIDED
        if isinstance(wanted, str) and _is_short(wanted):
            others.append(wanted)
        own, *shares = (each.entails for each in grounds.topics(self.got, *others))
        if own - max(shares) >= YES:
            return SUPPORTED
        if own < NO and max(shares) >= SURELY:
            return self._lost(others[shares.index(max(shares))])
        return UNDECIDED

    def _clashes(self, wanted: str, pair: Judgement) -> bool:
        """Whether `wanted` is this field's value in the input, and cannot be what was written."""
        grounds = self.grounds
        if pair.contradicts < YES and grounds.relation(wanted, self.got) is not Relation.DIFFERENT:
            return False
        is_copied = self._is_given and wanted == self.wanted and self.certainty >= SURE
        if not (
            grounds.is_stated(wanted) or is_copied or grounds.support(wanted)[0].entails >= YES
        ):
            return False
        return grounds.entailed_by(self.got, wanted)[0].entails < YES

    def _option_for(self, value: Any) -> Any:
        others = self.grounds.other_options(self.got)
        return next((each for each in others if self.grounds.are_same(value, each)), None)

    def _meant_option(self) -> Any:
        """Another option, which the model was about to write in a spelling of its own."""
        return self._option_for(self.wanted) if self.is_seen and self.certainty >= SURE else None

    def _mentioned_option(self) -> Any:
        others = self.grounds.other_options(self.got)
        return next((each for each in others if self.grounds.mentions(each)), None)

    def _fitting_option(self, least: float) -> Any:
        """Another option, which the input supports."""
        others = self.grounds.other_options(self.got)
        if (mentioned := self._mentioned_option()) is not None:
            return mentioned
        if not 0 < len(others) <= JUDGED_OPTIONS:
            return None
        shares = [each.entails for each in self.grounds.support(*others)]
        return others[shares.index(max(shares))] if max(shares) >= least else None

    def _lost(self, supported: Any) -> Weighed:
        if is_nothing(supported):
            return ABSENT
        code = self.grounds.code(supported)
        if self.is_seen and self.grounds.are_same(self.wanted, supported):
            return Weighed("harmful", supported=code)
        return Weighed("harmful", f"The input supports {quote(code)}.", code)


def _first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def _begin_alike(given: Any, got: Any) -> bool:
    """Whether the model was copying the one when the mask made it the other."""
    return shared_length(str(given), str(got)) > 1


def _lost_its_letters(given: Any, got: Any) -> bool:
    """As 821 of the reference "RB821M". One letter may be a mere label, as in "Q3"."""
    code = str(given)
    is_its_number = _is_number(got) and " " not in code and str(got) in code
    return is_its_number and sum(map(str.isupper, code)) > 1


def _around(text: str, at: int) -> str:
    """The word that `at` lies inside, or else the words on both sides of it."""
    before, after = text[:at], text[at:]
    if not before.strip() or not after.strip():
        return ""
    if before[-1].isalnum() and after[0].isalnum():
        return re.findall(r"\b\w++\Z", before)[0] + re.findall(r"\A\w+", after)[0]
    first = max(0, len(before.split()) - 2)
    return " ".join(text.split()[first:][: SHORT_WORDS - 1]).strip(".,")


def _is_short(value: Any) -> bool:
    return 0 < len(words(value)) <= SHORT_WORDS


def _is_number(value: Any) -> bool:
    return not isinstance(value, bool) and bool(re.fullmatch(r"-?[\d.,]+", str(value)))


def _rounds_to(given: Any, got: Any) -> bool:
    exact, rounded = (re.search(r"-?\d{1,15}(\.\d+)?", str(each)) for each in (given, got))
    if not (exact and rounded):
        return False
    step = 10.0 ** -len((rounded[1] or ".")[1:])
    return math.isclose(float(exact[0]), float(rounded[0]), abs_tol=step / 2 + 1e-12)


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
