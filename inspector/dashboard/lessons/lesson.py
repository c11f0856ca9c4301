"""A lesson file, checked. It names its runs; `course.py` finds their recordings."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, with_config

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.markdown import unfenced

FORMAT_VERSION = 1
View = Literal["output", "verdict", "steps", "table", "options", "automaton"]
Playground = Literal["mask", "sampler", "automaton"]
_CHECKED = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


@with_config(_CHECKED)
@dataclass(frozen=True, kw_only=True)
class Question:
    run: str
    ask: str
    options: Annotated[tuple[str, ...], Field(min_length=2, max_length=6)]
    answer: str
    explain: str
    show: tuple[View, ...] = ("steps",)
    step: Annotated[int, Field(ge=0)] | None = None  # by default, the worst finding's
    beside: dict[str, str] = field(default_factory=dict)  # title -> run, to set side by side


@with_config(_CHECKED)
@dataclass(frozen=True, kw_only=True)
class Part:
    """One screen."""

    title: str
    text: str = ""
    playground: Playground | None = None
    question: Question | None = None


@with_config(_CHECKED)
@dataclass(frozen=True, kw_only=True)
class Exercise:
    task: str
    start: str  # the run that opens on Inspect
    answer: str  # the run that solves it
    explain: str


@with_config(_CHECKED)
@dataclass(frozen=True, kw_only=True)
class Lesson:
    title: str
    # A ready example's name, a saved trace's file name, or a case; that may change an `example`.
    runs: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], str | dict[str, Any]]
    holds: dict[str, str] = field(default_factory=dict)  # figure -> what the prose takes it to be
    parts: Annotated[tuple[Part, ...], Field(min_length=1)]
    exercise: Exercise

    @property
    def questions(self) -> list[Question]:
        return [part.question for part in self.parts if part.question]

    def texts(self) -> Iterator[str]:
        """All that may hold figures."""
        yield from (part.text for part in self.parts)
        for question in self.questions:
            yield from (question.ask, *question.options, question.explain)
        yield from (self.exercise.task, self.exercise.explain)


def read_lesson(path: Path) -> Lesson:
    text = files.read_text(path)
    with files.naming(path.name):
        if not isinstance(data := files.parse_data(unfenced(text)), dict):
            raise InspectorError("A lesson is a mapping of version, title, runs, parts, exercise.")
        files.check_version(data.pop("version", None), FORMAT_VERSION, "lesson")
        lesson = files.build(Lesson, data)
        _check(lesson)
        return lesson


def _check(lesson: Lesson) -> None:
    if not lesson.questions:
        raise InspectorError("No part has a question to predict.")
    named = [lesson.exercise.start, lesson.exercise.answer]
    for question in lesson.questions:
        named += [question.run, *question.beside.values()]
        _check_options(question)
    for name in named:
        if name not in lesson.runs:
            raise InspectorError(f"No run '{name}'. The lesson has {', '.join(lesson.runs)}.")


def _check_options(question: Question) -> None:
    listed = " | ".join(question.options)
    commas = " Inside [ ], put an option that has a comma in quotes."
    if question.answer not in question.options:
        hint = commas if "," in question.answer else ""
        raise InspectorError(
            f"The answer '{question.answer}' is not among its options: {listed}.{hint}"
        )
    if len(set(question.options)) < len(question.options):
        raise InspectorError(f"A question has the same option twice: {listed}.{commas}")
