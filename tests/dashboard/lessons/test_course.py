import re
import shutil
from pathlib import Path

import pytest

from inspector.core.home import SAMPLES
from inspector.dashboard.lessons.course import BUILT_IN, lesson_files, load_course, load_lesson
from inspector.dashboard.lessons.prose import as_text
from inspector.dashboard.policy import Policy

GUIDE = (Path(__file__).parents[3] / "docs" / "workshop.md").read_text("utf-8")
EXAMPLE = re.search(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[1]
ROOM = Policy.for_a_room("CODE-1234", ())
BUILT_IN_COUNT = len(lesson_files(BUILT_IN))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A teacher's folder, with the trace that the guide's example names."""
    monkeypatch.setenv("LOGIT_INSPECTOR_HOME", str(tmp_path))
    (tmp_path / "lessons").mkdir()
    shutil.copy(SAMPLES / "recorded" / "chomsky.json", tmp_path / "lessons" / "fixed.json")
    return tmp_path / "lessons"


@pytest.mark.parametrize(
    ("lesson", "levels"),
    [
        ("04-table", {"vague": "harmful", "named": "clean"}),
        (
            "05-valid-but-wrong",
            {"parcel": "harmful", "car": "harmful", "novel": "suspect", "number": "clean"},
        ),
        ("06-choice-trap", {"trap": "harmful", "beams": "clean"}),
        (
            "08-beyond-json",
            {"phone": "clean", "email": "harmful", "wider": "clean", "week": "harmful"},
        ),
    ],
)
def test_a_lesson_s_verdicts_agree_with_what_it_teaches(lesson, levels):
    traces = load_lesson(BUILT_IN / f"{lesson}.yaml").traces
    assert {name: traces[name].verdict.level for name in levels} == levels


def test_every_built_in_lesson_loads_and_can_be_run_in_a_room(folder):
    course = load_course()
    assert course.problems == ()
    assert len(course.lessons) == 8
    for recorded in course.lessons.values():
        exercise = recorded.lesson.exercise
        assert recorded.traces[exercise.start].text != recorded.traces[exercise.answer].text
        assert recorded.lesson.title in GUIDE
        for run in recorded.runs.values():
            ROOM.check(run.case)


def test_no_recording_is_left_over(folder):
    used = {run.recording for each in load_course().lessons.values() for run in each.runs.values()}
    assert set((BUILT_IN / "recorded").iterdir()) <= used


def test_the_guides_lesson_works_and_an_edit_shows_without_a_restart(folder):
    (folder / "car.yaml").write_text(EXAMPLE)
    *_, (name, own) = load_course().lessons.items()
    assert name == "car"
    explanation = as_text(own.lesson.questions[0].explain, own.traces)
    assert explanation == "It gave `green` 94%, and had to write `blue`."
    assert own.runs["fixed"].case.regex == r"\s*19[0-9]{2}"

    (folder / "car.yaml").write_text(EXAMPLE.replace("The green car", "Cars"))
    assert load_course().lessons["car"].lesson.title == "Cars"


def test_the_guide_states_the_rooms_limits():
    stated = re.findall(r"\| ([a-z ]+) \| ([\d,]+) (?=\|)", GUIDE)
    limits = {name: value for name, value in vars(ROOM).items() if isinstance(value, int)}
    assert {name.replace(" ", "_"): int(n.replace(",", "")) for name, n in stated} == limits


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "Upgrade logit-inspector"),
        ("version: 1", "", "no valid format version"),
        ("title: The green car", "title: [", "Not valid YAML at line"),
        (EXAMPLE, "- a list", "A lesson is a mapping"),
        ("holds:", "hold:", "Did you mean 'holds'?"),
        ("    ask: Does the model know the colour?\n", "", "question: The key 'ask' is missing"),
        ("answer: Yes", "answer: Maybe", "'Maybe' is not among its options"),
        ("start: car", "start: van", "No run 'van'"),
        ("enum-missing", "enum", "neither a saved trace (.json) nor an example"),
        ("fixed.json", "gone.json", "lessons/gone.json: No such file"),
        ("fixed.json", "../fixed.json", "beside the lesson"),
        ("fixed.json", "{prompt: Hi}", "has no recording"),
        ("fixed.json", "{regex: a}", "Run 'fixed': The case has no prompt"),
        ("leader: green", "leader: red", "holds that car.5.leader is 'red'; it is 'green'"),
        ("car.5.token", "car.5.colour", "no figure 'colour'. There are: token"),
        ("car.5.p green", "car.5.p mauve-ish", "no token 'mauve-ish'"),
        ("car.5.token", "car.50.token", "No step 50"),
        ("car.5.token", "car", "write run.figure"),
        ("step: 5", "step: 50", "No step 50"),
        ("[verdict, steps]", "[automaton]", "Only a run under a regex or choices"),
        ("[verdict, steps]", "[pie]", "question, show, item 1: It must be 'output'"),
        ("[Yes, No]\n    answer: Yes", "[Yes, always, No]\n    answer: Yes, always", "in quotes"),
        ("[Yes, No]", "[1,000, Yes]", "1,000 would be two"),
        ("Make it green.", "Make it green, then run.", "a comma ends the text"),
        ("{{car.5.p green}}", "{{car.5.p green}", "In '{{car.5.p green}, and"),
        ("{{car.5.p green}}", "{car.5.p green}}", "a figure needs {{ before it"),
        ("It gave `green` {{car", "{{car", "single quotes"),
    ],
    ids=lambda text: text[:24],
)
def test_a_broken_lesson_says_why_and_hides_no_other(folder, old, new, message):
    assert old in EXAMPLE
    (folder / "broken.yaml").write_text(EXAMPLE.replace(old, new))
    (folder / "sound.yaml").write_text(EXAMPLE)
    course = load_course()
    (problem,) = course.problems
    assert "broken.yaml" in problem
    assert message in problem.replace("\\", "/")
    assert str(folder) not in problem
    assert list(course.lessons)[BUILT_IN_COUNT:] == ["sound"]


def test_a_teachers_lesson_cannot_take_a_built_in_ones_name(folder):
    (folder / "person.yaml").write_text(EXAMPLE)
    course = load_course()
    assert "Rename the file" in course.problems[0]
    assert course.lessons["person"].lesson.title == "A person, step by step"
