"""The way through the lessons, one part on the screen at a time."""

from collections.abc import Mapping
from typing import NamedTuple

import streamlit as st

from inspector.dashboard.lessons.cards import STYLE
from inspector.dashboard.lessons.course import Recorded
from inspector.dashboard.ui.lesson_parts import exercise_screen, part_screen
from inspector.dashboard.ui.parts import literal
from inspector.dashboard.ui.visit import current


class Screen(NamedTuple):
    lesson: str
    part: int  # from 1; the exercise is the last


def lesson_page(lessons: Mapping[str, Recorded]) -> None:
    screens = [
        Screen(name, part)
        for name, each in lessons.items()
        for part in range(1, len(each.lesson.parts) + 2)
    ]
    here = _screen(screens)
    recorded = lessons[here.lesson]
    st.html(STYLE)
    with st.container(key="lesson"):
        _menu(lessons, here)
        with st.container(key=f"screen-{here.lesson}-{here.part}"):
            if here.part <= len(recorded.lesson.parts):
                part_screen(recorded, here.lesson, here.part)
            else:
                exercise_screen(recorded, here.lesson)
        _back_and_next(screens, here)


def _screen(screens: list[Screen]) -> Screen:
    """The URL's, so that a teacher can send a link. Failing that, where the learner left off."""
    visit, named = current(), st.query_params
    lesson = named.get("lesson") or visit.draft.get("lesson")
    own = [screen for screen in screens if screen.lesson == lesson] or screens[:1]
    part = named.get("part") or str(visit.draft.get(f"part/{lesson}"))
    here = next((screen for screen in own if str(screen.part) == part), own[0])
    visit.remember(**{"lesson": here.lesson, f"part/{here.lesson}": here.part})
    if (named.get("lesson"), named.get("part")) != (here.lesson, str(here.part)):
        _go(here)
    return here


def _go(screen: Screen) -> None:
    st.query_params.from_dict({"lesson": screen.lesson, "part": str(screen.part)})


def _change_lesson() -> None:
    st.query_params.from_dict({"lesson": st.session_state["lesson-menu"]})


def _menu(lessons: Mapping[str, Recorded], here: Screen) -> None:
    titles = {
        name: f"{n}. {each.lesson.title}" for n, (name, each) in enumerate(lessons.items(), 1)
    }
    parts = [*(part.title for part in lessons[here.lesson].lesson.parts), "Exercise"]
    # The URL is the truth, and these widgets only show it.
    st.session_state.update({"lesson-menu": here.lesson, "part-menu": here.part})
    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox(
            "Lesson", titles, format_func=titles.__getitem__, key="lesson-menu", width=370,
            label_visibility="collapsed", on_change=_change_lesson,
        )  # fmt: skip
        st.segmented_control(
            "Part", range(1, len(parts) + 1), format_func=lambda part: literal(parts[part - 1]),
            key="part-menu", label_visibility="collapsed", required=True,
            on_change=lambda: _go(Screen(here.lesson, st.session_state["part-menu"])),
        )  # fmt: skip


def _back_and_next(screens: list[Screen], here: Screen) -> None:
    index = screens.index(here)
    with st.container(horizontal=True, key="lesson-steps"):
        if index:
            st.button(
                "Back", on_click=_go, args=(screens[index - 1],), icon=":material/arrow_back:"
            )
        st.space("stretch")
        for following in screens[index + 1 : index + 2]:
            label = "Next" if following.lesson == here.lesson else "Next lesson"
            st.button(
                label, on_click=_go, args=(following,), icon=":material/arrow_forward:",
                icon_position="right",
            )  # fmt: skip
