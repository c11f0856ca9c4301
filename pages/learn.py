"""Learn: predict, see a real run, then try it on Inspect. It needs no model and no network."""

from inspector.dashboard.lessons.course import load_course
from inspector.dashboard.ui.lesson_page import lesson_page
from inspector.dashboard.ui.parts import notice

course = load_course()
if course.lessons:
    lesson_page(course.lessons)
for problem in course.problems:
    notice(f"A lesson was left out. {problem}", "harmful")
