"""Each step's place in the output, and how much of its pressure falls on content."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from inspector.constraints.lookup import Lookup
from inspector.core.json_paths import JsonPath, format_path, without_indices
from inspector.diagnosis.inquiry import Inquiry
from inspector.diagnosis.prompt_text import field_at, without_instructions
from inspector.diagnosis.scanner import Lexeme, scan
from inspector.diagnosis.values import Field, Source, is_nothing
from inspector.records.trace import Evidence, Record

AHEAD_STEPS = 24
Role = Literal["layout", "syntax", "key", "value", "prose"]
ROLES: dict[str, Role] = {"open": "syntax", "close": "syntax", "key": "key", "value": "value"}


@dataclass(frozen=True)
class Place:
    path: JsonPath
    roles: tuple[Role, ...]  # a token may span several
    content_pressure: float
    layout_pressure: float

    @property
    def role(self) -> str:
        return "+".join(self.roles)

    @property
    def content_blocked(self) -> float:
        return -math.expm1(-self.content_pressure)


class Reading:
    """A trace's answer as lexemes. One that is no JSON object or array is a single value."""

    def __init__(self, trace: Record) -> None:
        self.trace, self.text = trace, trace.text
        self.start = trace.offsets[trace.answer_step]
        self.lexemes = self._scan()
        self.structured = bool(self.lexemes) and self.lexemes[0].kind == "open"
        self._ends = [lexeme.end for lexeme in self.lexemes]
        self._fields: dict[JsonPath, Field] = {}
        self._sources: dict[str, Source] = {}
        self.inquiry = Inquiry(trace.evidence or Evidence())

    def _scan(self) -> list[Lexeme]:
        answer, is_json = self.trace.answer, self.trace.case.schema is not None
        opening = re.match(r"\s*(?=[{\[])" if is_json else r'\s*(?=\{\s*"|\[\s*[{"])', answer)
        if is_json and not all(step.masked for step in self.trace.steps[self.trace.answer_step :]):
            opening = re.search(r"(?=[{\[])", answer)  # with no mask, prose may come first
        if opening:
            return list(scan(self.text, self.start + opening.end()))
        start, text = len(self.text) - len(answer.lstrip()), answer.strip()
        unclosed = text.startswith('"') and not text[1:].endswith('"')
        complete = self.trace.stop_reason == "stop" and not unclosed
        return [Lexeme("value", start, text, (), complete, ())] if text else []

    @cached_property
    def source(self) -> Source:
        """The input: what the user gave, without the answers of earlier turns."""
        case = self.trace.case
        turns = [turn.content for turn in case.history if turn.role != "assistant"]
        return Source("\n".join([case.system or "", *turns, case.prompt]).strip())

    @cached_property
    def written(self) -> dict[JsonPath, Any]:
        return {path: self.value_of(lexeme) for path, lexeme in self.values.items()}

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.trace.case.schema, self.written)

    def field(self, path: JsonPath) -> Field:
        """All that the constraint and the prompt say of the value at `path`."""
        if path not in self._fields:
            self._fields[path] = field_at(self.trace.case, self.lookup, path)
        return self._fields[path]

    def source_for(self, path: JsonPath) -> Source:
        """The input, without what only tells the model how to write this field."""
        name = without_indices(format_path(path))  # the items of a list share their instructions
        if name not in self._sources:
            field = self.field(path)
            self._sources[name] = without_instructions(self.source, field, self.lookup, path)
        return self._sources[name]

    def gives(self, path: JsonPath, value: Any) -> bool:
        is_fact = (
            isinstance(value, str | int | float)
            and not isinstance(value, bool)
            and not is_nothing(value)
        )
        return is_fact and bool(self.source_for(path).mentions(value, self.field(path)))

    @cached_property
    def values(self) -> dict[JsonPath, Lexeme]:
        return {lexeme.path: lexeme for lexeme in self.lexemes if lexeme.kind == "value"}

    def value_of(self, lexeme: Lexeme) -> Any:
        """Under a regex or choices, quotes and digits are only text."""
        is_json = self.structured or self.trace.case.schema is not None
        return lexeme.value if is_json else lexeme.text

    def index_at(self, offset: int) -> int:
        """The first lexeme that ends after `offset`."""
        return bisect_right(self._ends, offset)

    def step_at(self, offset: int) -> int:
        """The step that wrote the character at `offset`, or the last step."""
        offsets, steps = self.trace.offsets, self.trace.steps
        step = min(bisect_right(offsets, offset), len(steps)) - 1
        # A character that took several tokens starts at the first.
        while step and self.ends_in_mid_character(step - 1):
            step -= 1
        return step

    def ends_in_mid_character(self, step: int) -> bool:
        start, end = self.trace.offsets[step : step + 2]
        return start == end and self.trace.steps[step].token not in self.trace.special_tokens

    def steps_of(self, lexeme: Lexeme) -> range:
        return range(self.step_at(lexeme.start), self.step_at(lexeme.end - 1) + 1)

    def string_at(self, offset: int) -> Lexeme | None:
        """The key or text that `offset` lies inside, past its opening quote."""
        if (index := self.index_at(offset - 1)) == len(self.lexemes):
            return None
        lexeme = self.lexemes[index]
        inside = lexeme.start < offset and (offset < lexeme.end or not lexeme.complete)
        return lexeme if inside and (lexeme.quoted or not self.structured) else None

    def outside(self, offset: int) -> bool:
        """Before the opening bracket of the answer, or after its closing one."""
        if not self.structured:
            return False
        last = self.lexemes[-1]
        closed = last.kind == "close" and len(last.stack) == 1
        return offset <= self.lexemes[0].start or (closed and offset >= last.end)

    def is_layout(self, index: int, token: int) -> bool:
        """Whether, whitespace aside, a token spells what was written from that step on anyway."""
        in_string, coming = self._ahead[index]
        if not (piece := self.trace.piece(token)):  # it would stop here
            return not coming
        piece = _bare(piece, in_string)
        return coming.startswith(piece) or (bool(coming) and piece.startswith(coming))

    @cached_property
    def _ahead(self) -> list[tuple[bool, bytes]]:
        pieces = [self.trace.piece(step.token) for step in self.trace.steps]
        strings = (self.string_at(offset) is not None for offset in self.trace.offsets[:-1])
        return [
            (in_string, _bare(b"".join(pieces[index : index + AHEAD_STEPS]), in_string))
            for index, in_string in enumerate(strings)
        ]

    @cached_property
    def places(self) -> list[Place]:
        steps = range(len(self.trace.steps))
        return [Place(*self._path_and_role(index), *self._pressures(index)) for index in steps]

    def _path_and_role(self, index: int) -> tuple[JsonPath, tuple[Role, ...]]:
        start, end = self.trace.offsets[index : index + 2]
        if self.ends_in_mid_character(index):
            end += 1
        if index < self.trace.answer_step:
            return (), ("prose",)
        first = self.index_at(start)
        touched = [each for each in self.lexemes[first : first + end - start] if each.start < end]
        roles = [ROLES[lexeme.kind] for lexeme in touched]
        between = (
            at for at in range(start, end) if not any(t.start <= at < t.end for t in touched)
        )
        if any(self.text[at : at + 1].strip() for at in between):  # a colon, a comma, or prose
            roles.append("prose" if self.outside(start) and not touched else "syntax")
        near = touched or self.lexemes[first : first + 1] or self.lexemes[-1:]
        if not roles:
            roles.append("layout" if end > start else "syntax")
        return near[0].path if near else (), tuple(dict.fromkeys(roles))

    def _pressures(self, index: int) -> tuple[float, float]:
        """On content, and on layout. Where a server lists few tokens, the least that is sure."""
        step = self.trace.steps[index]
        pressure = step.pressure_bounds.low
        if not pressure or self.outside(self.trace.offsets[index]):
            return 0.0, pressure
        listed = layout = 0.0
        for token, logit, allowed in zip(step.tokens, step.logits, step.allowed, strict=True):
            if allowed == "0" and logit is not None:
                listed += (score := math.exp(logit - step.log_total))
                layout += score * self.is_layout(index, token)
        # Blocked tokens beyond those stored are taken to be layout in the same share.
        spared = step.allowed_bounds.high
        spared += step.blocked_bounds.low * layout / listed if listed else 0.0
        content = min(pressure, abs(math.log(spared))) if spared else pressure
        return content, pressure - content


def _bare(text: bytes, in_string: bool) -> bytes:
    """Without the whitespace that is only layout."""
    inner, quote, rest = text.partition(b'"') if in_string else (b"", b"", text)
    return inner + quote + b"".join(rest.split())
