"""Finding lessons, and joining each to the recordings of its runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.home import SAMPLES, data_folder
from inspector.dashboard.lessons.lesson import Lesson, Question, read_lesson
from inspector.dashboard.lessons.prose import as_text, fact
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.readers.case_file import load_case, sample_files, with_files_read
from inspector.records import trace_file
from inspector.records.case import Case
from inspector.views.states import pattern_of

BUILT_IN = SAMPLES / "lessons"


@dataclass(frozen=True)
class LessonRun:
    case: Case  # as the lesson states it; a trace's own has the engine that ran filled in
    recording: Path


@dataclass(frozen=True)
class Recorded:
    """A lesson that is ready to show."""

    lesson: Lesson
    runs: Mapping[str, LessonRun]
    traces: Mapping[str, Diagnosed]


@dataclass(frozen=True)
class Course:
    lessons: Mapping[str, Recorded]  # by the name in the URL
    problems: tuple[str, ...]  # one for each file that was left out


def lesson_files(folder: Path) -> list[Path]:
    found = (path for path in folder.glob("[!.]*") if path.suffix.lower() in (".yaml", ".yml"))
    return sorted(found)


def lesson_name(path: Path) -> str:
    number, _, rest = path.stem.partition("-")
    return rest if number.isdigit() and rest else path.stem


def load_course() -> Course:
    """The built-in lessons, then a teacher's own. Read again whenever a file changes."""
    folders = (BUILT_IN, data_folder() / "lessons")
    found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return _course(folders, frozenset((path, path.stat().st_mtime_ns) for path in found))


@lru_cache(maxsize=1)
def _course(folders: tuple[Path, ...], _versions: frozenset[tuple[Path, int]]) -> Course:
    lessons: dict[str, Recorded] = {}
    problems = []
    for path in (path for folder in folders for path in lesson_files(folder)):
        try:
            if lesson_name(path) in lessons:
                raise InspectorError(f"{path.name}: Another lesson has this name. Rename the file.")
            lessons[lesson_name(path)] = load_lesson(path)
        except InspectorError as error:
            problems.append(str(error).replace(str(path.parent), "lessons"))  # visitors read these
    return Course(lessons, tuple(problems))


def load_lesson(path: Path) -> Recorded:
    lesson = read_lesson(path)
    with files.naming(path.name):
        runs = runs_of(lesson, path)
        traces = {name: _recording(name, run) for name, run in runs.items()}
        check_against(lesson, traces)
        return Recorded(lesson, runs, traces)


def runs_of(lesson: Lesson, path: Path) -> dict[str, LessonRun]:
    runs = {}
    for name, stated in lesson.runs.items():
        with files.naming(f"Run '{name}'"):
            if isinstance(stated, dict):
                recording = path.parent / "recorded" / f"{lesson_name(path)}-{name}.json"
                runs[name] = LessonRun(_case(stated), recording)
            elif stated.lower().endswith(".json"):
                if Path(stated).name != stated:
                    raise InspectorError("Put the trace beside the lesson, and give only its name.")
                runs[name] = LessonRun(
                    trace_file.load(path.parent / stated).case, path.parent / stated
                )
            else:
                runs[name] = LessonRun(_example(stated), SAMPLES / "recorded" / f"{stated}.json")
    return runs


def check_against(lesson: Lesson, traces: Mapping[str, Diagnosed]) -> None:
    """Raises unless these runs bear out the lesson, and have all that it shows."""
    for name, expected in lesson.holds.items():
        if (found := fact(name, traces)) != expected:
            raise InspectorError(f"The lesson holds that {name} is {expected!r}; it is {found!r}.")
    for text in lesson.texts():
        as_text(text, traces)
    for question in lesson.questions:
        with files.naming(f"Run '{question.run}'"):
            _check_views(question, traces[question.run])


def _check_views(question: Question, trace: Diagnosed) -> None:
    trace.step_index(question.step or 0)
    if "automaton" in question.show and pattern_of(trace) is None:
        raise InspectorError("Only a run under a regex or choices has an automaton to show.")
    if "options" in question.show and not trace.scored_options:
        raise InspectorError("It has no whole options to show.")


def _recording(name: str, run: LessonRun) -> Diagnosed:
    if not run.recording.is_file():
        raise InspectorError(
            f"Run '{name}' has no recording. Run its case, save the trace beside the lesson, "
            f"and write `{name}: {name}.json` under runs."
        )
    return Diagnosed.of(trace_file.load(run.recording))


def _case(stated: dict[str, Any]) -> Case:
    changes = with_files_read({key: stated[key] for key in stated if key != "example"}, None)
    if "example" in stated:
        return _example(str(stated["example"])).unlabelled().replace(**changes)
    return Case.from_dict(changes)


def _example(name: str) -> Case:
    if name not in sample_files():
        known = ", ".join(sample_files())
        raise InspectorError(f"'{name}' is neither a saved trace (.json) nor an example: {known}.")
    return load_case(sample_files()[name])
