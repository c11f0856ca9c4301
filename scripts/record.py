"""Record the ready cases and the lessons' runs on the real model.

python scripts/record.py [samples] [lessons]
"""

import sys
from pathlib import Path

import inspector
from inspector.core.home import SAMPLES
from inspector.dashboard.lessons.course import BUILT_IN, lesson_files, load_lesson, runs_of
from inspector.dashboard.lessons.lesson import read_lesson
from inspector.readers.case_file import sample_files
from inspector.records.case import Case


def record(case: Case, path: Path) -> None:
    trace = inspector.run(case, device="cpu")
    trace.save(path)
    print(f"{path.stem}: {trace.verdict.headline}: {trace.text!r}")


def record_samples() -> None:
    for name, path in sample_files().items():
        record(inspector.load_case(path), SAMPLES / "recorded" / f"{name}.json")


def record_lessons() -> None:
    """A lesson that uses a ready case as it stands shares that case's recording."""
    folder, paths = BUILT_IN / "recorded", lesson_files(BUILT_IN)
    runs = (run for path in paths for run in runs_of(read_lesson(path), path).values())
    own = {run.recording: run.case for run in runs if run.recording.parent == folder}
    for recording, case in own.items():
        record(case, recording)
    for unused in set(folder.glob("*.json")) - own.keys():
        unused.unlink()
    for path in paths:
        load_lesson(path)  # raises if the new runs no longer bear the lesson out


if __name__ == "__main__":
    recorders = {"samples": record_samples, "lessons": record_lessons}
    wanted = sys.argv[1:] or list(recorders)
    if not set(wanted) <= recorders.keys():
        sys.exit(__doc__)
    for name in wanted:
        recorders[name]()
