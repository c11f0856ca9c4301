"""Each step's place in the output, and how much of its pressure falls on content."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from inspector.diagnosis.meaning import Source
from inspector.diagnosis.scanner import Lexeme, scan
from inspector.paths import Path
from inspector.step import Step
from inspector.trace import Trace

ROLES = {"open": "syntax", "close": "syntax", "key": "key", "value": "value"}


@dataclass(frozen=True)
class Place:
    path: Path
    role: str  # layout, syntax, key, value or prose; "value+syntax" for a token that spans two
    content_pressure: float
    layout_pressure: float

    @property
    def content_blocked(self) -> float:
        return -math.expm1(-self.content_pressure)


class Reading:
    """A trace's answer as lexemes. One that is no JSON object or array is a single value."""

    def __init__(self, trace: Trace) -> None:
        self.trace, self.text = trace, trace.text
        self.start = trace.offsets[trace.answer_step]
        self.lexemes = self._scan()
        self.structured = bool(self.lexemes) and self.lexemes[0].kind == "open"
        self._ends = [lexeme.end for lexeme in self.lexemes]

    def _scan(self) -> list[Lexeme]:
        answer, is_json = self.trace.answer, self.trace.case.schema is not None
        unmasked = not any(step.masked for step in self.trace.steps)
        opening = re.match(r"\s*(?=[{\[])" if is_json else r'\s*(?=\{\s*"|\[\s*[{"])', answer)
        if opening := opening or (is_json and unmasked and re.search(r"(?=[{\[])", answer)) or None:
            return list(scan(self.text, self.start + opening.end()))
        start = len(self.text) - len(answer.lstrip())
        text = answer.strip()
        finished = self.trace.stop_reason == "stop" and not (
            text[:1] == '"' and not text[1:].endswith('"')
        )
        return [Lexeme("value", start, text, (), finished, ())] if text else []

    @cached_property
    def source(self) -> Source:
        """What the user gave, without the schema that `schema_in_prompt` adds."""
        case = self.trace.case
        return Source(
            "\n".join([case.system or "", *(m.content for m in case.history), case.prompt])
        )

    @cached_property
    def values(self) -> dict[Path, Lexeme]:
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
        offsets = self.trace.offsets
        step = min(bisect_right(offsets, offset), len(self.trace.steps)) - 1
        while (
            step
            and offsets[step - 1] == offsets[step]
            and self.trace.piece(self.trace.steps[step - 1].token)
        ):
            step -= 1  # a character that took several tokens starts at the first
        return step

    def steps_of(self, lexeme: Lexeme) -> range:
        return range(self.step_at(lexeme.start), self.step_at(lexeme.end - 1) + 1)

    def in_string(self, offset: int) -> bool:
        if (index := self.index_at(offset - 1)) == len(self.lexemes):
            return False
        lexeme = self.lexemes[index]
        before_end = offset < lexeme.end or not lexeme.complete
        return lexeme.start < offset and before_end and (lexeme.quoted or not self.structured)

    def outside(self, offset: int) -> bool:
        """Before the opening bracket of the answer, or after its closing one."""
        if not self.structured:
            return False
        last = self.lexemes[-1]
        closed = last.kind == "close" and len(last.stack) == 1
        return offset <= self.lexemes[0].start or (closed and offset >= last.end)

    @cached_property
    def places(self) -> list[Place]:
        pieces = [self.trace.piece(step.token) for step in self.trace.steps]
        return [
            Place(
                *self._path_and_role(index),
                *self._pressures(index, b"".join(pieces[index : index + 24])),
            )
            for index in range(len(pieces))
        ]

    def _path_and_role(self, index: int) -> tuple[Path, str]:
        start, end = self.trace.offsets[index : index + 2]
        if start == end and self.trace.piece(self.trace.steps[index].token):
            end += 1  # part of a character
        if index < self.trace.answer_step:
            return (), "prose"
        first = self.index_at(start)
        touched = [each for each in self.lexemes[first : first + end - start] if each.start < end]
        roles = [ROLES[lexeme.kind] for lexeme in touched]
        if sum(min(end, each.end) - max(start, each.start) for each in touched) < len(
            "".join(self.text[start:end].split())
        ):
            roles.append("prose" if self.outside(start) and not touched else "syntax")
        near = touched or self.lexemes[first : first + 1] or self.lexemes[-1:]
        role = "+".join(dict.fromkeys(roles)) or ("layout" if end > start else "syntax")
        return near[0].path if near else (), role

    def _pressures(self, index: int, coming: bytes) -> tuple[float, float]:
        """A blocked token is layout if, whitespace aside, it spells what was written anyway."""
        step, offset = self.trace.steps[index], self.trace.offsets[index]
        if not step.pressure or self.outside(offset):
            return 0.0, step.pressure
        in_string = self.in_string(offset)

        def is_layout(piece: bytes) -> bool:
            if not piece:  # it would stop here
                return not coming.strip()
            a, b = (_bare(text, in_string) for text in (piece, coming))
            return b.startswith(a) or (bool(b) and a.startswith(b))

        blocked = [(c.score, is_layout(self.trace.piece(c.token))) for c in _blocked(step)]
        listed = sum(score for score, _ in blocked)
        # Blocked tokens beyond those stored are taken to be content in the same share.
        share = sum(score for score, layout in blocked if layout) / listed if listed else 0.0
        spared = step.allowed_mass + share * step.blocked
        content = min(step.pressure, abs(math.log(spared))) if spared else step.pressure
        return content, step.pressure - content


def _blocked(step: Step) -> list[Any]:
    return [step.candidate(index) for index, flag in enumerate(step.allowed) if flag == "0"]


def _bare(text: bytes, in_string: bool) -> bytes:
    inner, quote, rest = text.partition(b'"') if in_string else (b"", b"", text)
    return inner + quote + b"".join(rest.split())
