"""Where the user's input gives a value, and what else of its kind it gives."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from inspector.diagnosis.values import listings, names, relating, spellings
from inspector.diagnosis.values.kinds import (
    NO_FIELD,
    Comparison,
    Cues,
    Field,
    Found,
    Relation,
    ValueKind,
)
from inspector.diagnosis.values.letters import Letters, is_meant, stands_apart
from inspector.diagnosis.values.moments import MOMENTS, Moment, overlap
from inspector.diagnosis.values.phones import PHONES
from inspector.diagnosis.values.quantities import AMOUNTS
from inspector.diagnosis.values.wording import is_nothing, pattern, plain, text_of

_FEW_OPTIONS = 12  # up to here, a list of options is also looked for in other spellings

Span = tuple[int, int]
Judged = Iterator[tuple[Span, Comparison]]


class Mention(NamedTuple):
    start: int
    end: int
    text: str


class Source:
    """A text that values may have been taken from. Each kind is looked for once, on first use."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[ValueKind, list[Found]] = {}
        self._blanked: dict[tuple[str, ...], Source] = {}

    def mentions(self, value: Any, field: Field = NO_FIELD) -> list[Mention]:
        """Where the text gives this value whole, in any spelling that is the same."""
        return self._outermost(self._mentions(plain(text_of(value)), Cues.of(field)))

    def rivals(self, value: Any, field: Field = NO_FIELD) -> list[Mention]:
        """Where the text gives another value of this one's kind."""
        judged = list(self._typed(plain(text_of(value)), Cues.of(field)))
        unlike = {span for span, result in judged if result.relation is Relation.DIFFERENT}
        agreeing = self._cover(span for span, _ in judged if span not in unlike)
        return self._outermost(span for span in unlike if not any(agreeing[slice(*span)]))

    def without_options(self, options: Iterable[Any]) -> Source:
        """With lists of the options blanked out, because such a list supports none of them."""
        cues = Cues.of(Field(options=tuple(options)))
        if cues.options not in self._blanked:
            characters = list(self.text)
            for start, end in self._listings(cues):
                characters[start:end] = pattern(r"[^\n]").sub(" ", self.text[start:end])
            text = "".join(characters)
            self._blanked[cues.options] = self if text == self.text else Source(text)
        return self._blanked[cues.options]

    def _listings(self, cues: Cues) -> Iterator[Span]:
        items: listings.Items = {}
        for option in (*cues.options, "null"):
            spans = list(self._letters.find(option))
            if len(cues.options) <= _FEW_OPTIONS:
                spans += self._mentions(option, cues)
            for start, end in spans:
                items[start] = max(items.get(start, (0, "")), (end, option))
        needed = {each for each in cues.options if not is_nothing(each) and each != "other"}
        yield from listings.find(self.text, items, needed)
        scale = [option for option in cues.options if option.isdecimal()]
        if len(scale) > 2:  # "from 1 to 5"
            for match in pattern(r"\b(\d+)(?: to | and | ?[-–] ?)(\d+)\b").finditer(self.text):
                if {match[1], match[2]} == {scale[0], scale[-1]}:
                    yield match.span()

    @cached_property
    def _letters(self) -> Letters:
        return Letters(self.text)

    def _scan(self, kind: ValueKind) -> list[Found]:
        if kind not in self._found:
            self._found[kind] = list(kind.scan(self.text))
        return self._found[kind]

    def _cover(self, spans: Iterable[Span]) -> bytearray:
        cover = bytearray(len(self.text) + 1)
        for start, end in spans:
            cover[start:end] = b"\1" * (end - start)
        return cover

    @cached_property
    def _amounts(self) -> list[Found]:
        """Those that are not merely a part of a date, a time or a phone number."""
        phones = [found for found in self._scan(PHONES) if found.readings[0].marked]
        taken = self._cover(found[:2] for found in self._scan(MOMENTS) + phones)
        return [each for each in self._scan(AMOUNTS) if self._is_free(each[:2], taken)]

    def _is_free(self, span: Span, taken: bytearray) -> bool:
        is_duration = pattern(r"\d+h\d\d").fullmatch(self.text, *span)  # as well as a time
        return bool(is_duration) or not all(taken[slice(*span)])

    def _moments_like(self, value: Moment) -> list[Found]:
        """A date that comes with a time is no mention of its midnight."""
        found = [each for each in self._scan(MOMENTS) if overlap(each.readings[0], value)]
        if value.time is None or not value.month:
            return found
        whole = {mention[:2] for mention in self._outermost(each[:2] for each in found)}
        return [each for each in found if each[:2] in whole]

    def _outermost(self, spans: Iterable[Span]) -> list[Mention]:
        mentions: list[Mention] = []
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if not mentions or start >= mentions[-1].end:
                mentions.append(Mention(start, end, self.text[start:end]))
        return mentions

    def _mentions(self, value: str, cues: Cues) -> list[Span]:
        if is_nothing(value) and value != "NA":
            answers = pattern(r"(?i)\b(?:n/a|(?:not )?\p{L}+)").finditer(self.text)
            spans = [match.span() for match in answers if is_nothing(match[0])]
            return [span for span in spans if self._is_answer(span)]
        judged = self._typed(value, cues)
        spans = [span for span, result in judged if result.relation is Relation.SAME]
        if value not in ("true", "false"):
            spans += self._spelled(value, cues)
        return spans + list(self._abbreviated(value, cues))

    def _is_answer(self, span: Span) -> bool:
        """A word such as "none" is an answer only where it stands apart."""
        is_word = self.text[slice(*span)].isalpha()
        return not is_word or stands_apart(self.text, *span)

    def _typed(self, value: str, cues: Cues) -> Judged:
        """Each value of the same kind, compared with this one."""
        if dates := MOMENTS.read(value, cues):
            yield from self._judged(MOMENTS, self._moments_like(dates[0]), dates, cues)
        phone = PHONES.read(value, cues)
        if phone and not dates:
            judged = self._judged(PHONES, self._scan(PHONES), phone, cues)
            yield from (each for each in judged if each[1].relation is not Relation.UNKNOWN)
        amounts = AMOUNTS.read(value, cues) if not dates or value.isdigit() else ()
        if amounts and not (phone and phone[0].marked):
            yield from self._judged(AMOUNTS, self._amounts, amounts, cues)
        if amounts or names.MONTHS in names.told(cues):
            for start, end, readings in self._scan(MOMENTS):
                if part := relating.part_of(readings, value, cues):
                    yield (start, end), part
        if value in cues.options and spellings.band(value) and not amounts:
            for start, end, _ in self._amounts:
                yield self._compared((start, end), value, cues)
        yield from self._named(value, cues)

    def _judged(self, kind: ValueKind, found: list[Found], value: Any, cues: Cues) -> Judged:
        results: dict[tuple[Any, ...], Comparison] = {}  # a long text repeats itself
        for start, end, readings in found:
            key = tuple(readings)
            if key not in results:
                results[key] = kind.judge(readings, value, cues)
            yield (start, end), results[key]

    def _compared(self, span: Span, value: str, cues: Cues) -> tuple[Span, Comparison]:
        return span, relating.compare_texts(plain(self.text[slice(*span)]), value, cues)

    def _named(self, value: str, cues: Cues) -> Judged:
        for named in names.kinds_of(value, cues):
            others = named.read(value, cues)
            for start, end, _ in self._scan(named.kind):
                ones = named.read(self.text[start:end], cues)
                if ones and self._names_one(named, (start, end), ones[0].is_code):
                    yield (start, end), named.kind.judge(ones, others, cues)

    def _names_one(self, named: names.Named, span: Span, is_code: bool) -> bool:
        start, end = span
        if named is names.TRUTHS:
            return stands_apart(self.text, start, end)
        if named is names.UNITS and pattern(r"(?<=\d ?)(?!in \w)").match(self.text, start):
            return True
        if named is names.COUNTRIES and self.text.endswith("New ", 0, start):  # Mexico, Jersey
            return False
        return is_meant(self.text, start, end, is_code)

    def _spelled(self, value: str, cues: Cues) -> Iterator[Span]:
        forms = {value, f"v{value}"} if pattern(r"\d+\.\d").match(value) else {value}
        if value in cues.options:
            forms |= spellings.singular_and_plural(value)
        kinds = names.kinds_of(value, cues)
        is_code = len(value) <= 2 or any(named.read(value, cues)[0].is_code for named in kinds)
        is_number = pattern(r"-?[\d.]+").fullmatch(value) and AMOUNTS.read(value, cues)
        inside = self._inside(value, cues)
        for start, end in (span for form in forms for span in self._letters.find(form)):
            found = plain(self.text[start:end])
            if inside[start] or inside[end] or (is_number and found == value):
                continue  # a reader has had its say
            if found != value and (found in cues.options or (len(value) < 5 and " " in found)):
                continue
            if is_code and not is_meant(self.text, start, end, is_code=True):
                continue
            if spellings.lossless(found, value, cues):
                yield start, end

    def _inside(self, value: str, cues: Cues) -> bytearray:
        """The offsets that would cut a value of this one's kind: "1.2" out of "1.2 million"."""
        kinds = [named.kind for named in names.kinds_of(value, cues)]
        if MOMENTS.read(value, cues) or AMOUNTS.read(value, cues):
            kinds += [MOMENTS, AMOUNTS]
        return self._cover(
            (each.start + 1, each.end) for kind in kinds for each in self._scan(kind)
        )

    def _abbreviated(self, value: str, cues: Cues) -> Iterator[Span]:
        """Any long text has a word for each letter, so it must be a usual one or follow the key."""
        if not spellings.is_abbreviation(value, cues) or names.told(cues):
            return
        usual = "|".join(spellings.scale_words(cues)) or "(?!)"
        phrase = (
            rf"(?i)\b(?:(?:extra|x{{1,6}}+|very)[ -]?){{0,6}}(?:{usual})(?:[ -]?(?:east|west))?\b"
        )
        spans = [match.span() for match in pattern(phrase).finditer(self.text)]
        stated = r"(?i)(?<!\p{L})(\p{L}++)(?::| is| =) (\p{L}+(?: \p{L}+)?)"
        for match in pattern(stated).finditer(self.text):
            if match[1].lower() in cues.key:
                spans += [
                    match.span(2),
                    (match.start(2), match.start(2) + len(match[2].split()[0])),
                ]
        if len(value) > 2:
            spans += [match.span() for match in pattern(r"\p{L}{4,}").finditer(self.text)]
        for span in spans:
            found = self.text[slice(*span)]
            if spellings.abbreviates(value, found, cues):
                result = spellings.abbreviated(found, value, cues)
                if result and result.relation is Relation.SAME:
                    yield span
