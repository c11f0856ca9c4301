"""What the lessons say must still be true of the real model."""

import pytest

from inspector.api.traces import run_many
from inspector.dashboard.lessons.course import BUILT_IN, check_against, lesson_files, load_lesson
from inspector.dashboard.lessons.prose import as_text

PATHS = lesson_files(BUILT_IN)


@pytest.fixture(scope="module")
def live():
    """By recording, so that a run which two lessons share is made once."""
    runs = [run for path in PATHS for run in load_lesson(path).runs.values()]
    cases = {str(run.recording): run.case.replace(device="cpu") for run in runs}
    return dict(zip(cases, run_many(cases), strict=True))


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_a_lesson_matches_a_live_run(path, live):
    """If this fails, run scripts/record.py, and read the lesson again."""
    recorded = load_lesson(path)
    fresh = {name: live[str(run.recording)] for name, run in recorded.runs.items()}
    check_against(recorded.lesson, fresh)
    for text in recorded.lesson.texts():
        assert as_text(text, recorded.traces) == as_text(text, fresh)
    for name, trace in recorded.traces.items():
        assert trace.case == fresh[name].case
        assert [step.token for step in trace.steps] == [step.token for step in fresh[name].steps]
        assert figures(trace) == pytest.approx(figures(fresh[name]), abs=1e-3)
        assert trace.verdict.headline == fresh[name].verdict.headline


def figures(trace):
    return [figure for step in trace.steps for figure in (step.generated.score, step.blocked)]
