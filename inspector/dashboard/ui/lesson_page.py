"""The way through the lessons, one screen at a time: predict and reveal, or the exercise."""

from collections.abc import Mapping
from typing import NamedTuple

import streamlit as st

from inspector.core.home import DASHBOARD
from inspector.dashboard.lessons import cards
from inspector.dashboard.lessons.cards import STYLE
from inspector.dashboard.lessons.course import Recorded, load_course
from inspector.dashboard.lessons.lesson import Question
from inspector.dashboard.lessons.prose import as_html, as_text
from inspector.dashboard.ui.automaton_panel import strip_with_automaton
from inspector.dashboard.ui.browser import bring_into_view, complete_address
from inspector.dashboard.ui.parts import literal, refusals, run_card, show
from inspector.dashboard.ui.playgrounds import (
    automaton_playground,
    mask_playground,
    sampler_playground,
)
from inspector.dashboard.ui.step_panel import step_view
from inspector.dashboard.ui.visit import current
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.tables import GAP_THRESHOLD, legible_rows

LEARN = DASHBOARD / "pages" / "learn.py"
PLAYGROUNDS = {
    "mask": mask_playground,
    "sampler": sampler_playground,
    "automaton": automaton_playground,
}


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
        _scroll(here)


def _scroll(here: Screen) -> None:
    """A new screen starts at its top, and a prediction leads to its answer."""
    arrived = st.session_state.get("screen") != here
    st.session_state["screen"] = here
    predicted = st.session_state.pop("predicted", False)
    if arrived or predicted:
        bring_into_view(None if arrived else "lesson-answer")


def _screen(screens: list[Screen]) -> Screen:
    """The URL's, so that a teacher can send a link. Failing that, where the learner left off."""
    visit = current()
    named = st.query_params
    lesson = named.get("lesson") or visit.draft.get("lesson")
    own = [screen for screen in screens if screen.lesson == lesson] or screens[:1]
    part = named.get("part") or str(visit.draft.get(f"part/{lesson}"))
    here = next((screen for screen in own if str(screen.part) == part), own[0])
    visit.remember(**{"lesson": here.lesson, f"part/{here.lesson}": here.part})
    complete_address(lesson=here.lesson, part=str(here.part))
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
            "Lesson",
            titles,
            format_func=titles.__getitem__,
            key="lesson-menu",
            width=370,
            label_visibility="collapsed",
            on_change=_change_lesson,
        )
        st.segmented_control(
            "Part",
            range(1, len(parts) + 1),
            format_func=lambda part: literal(parts[part - 1]),
            key="part-menu",
            label_visibility="collapsed",
            required=True,
            wrap=True,
            on_change=lambda: _go(Screen(here.lesson, st.session_state["part-menu"])),
        )


def _back_and_next(screens: list[Screen], here: Screen) -> None:
    index = screens.index(here)
    with st.container(horizontal=True, key="lesson-steps"):
        if index:
            st.button(
                "Back", on_click=_go, args=(screens[index - 1],), icon=":material/arrow_back:"
            )
        st.space("stretch")
        if index + 1 < len(screens):
            following = screens[index + 1]
            label = "Next" if following.lesson == here.lesson else "Next lesson"
            st.button(
                label,
                on_click=_go,
                args=(following,),
                icon=":material/arrow_forward:",
                icon_position="right",
            )


def part_screen(recorded: Recorded, name: str, number: int) -> None:
    part = recorded.lesson.parts[number - 1]
    _say(recorded, part.text)
    if part.playground:
        with st.container(border=True), refusals():
            PLAYGROUNDS[part.playground]()
    if question := part.question:
        key = f"{name}/{number}"
        st.html(cards.case_card(recorded.runs[question.run].case))
        _say(recorded, question.ask, "ask")
        if (predicted := _prediction(recorded, question, f"prediction/{key}")) is not None:
            right = predicted == question.answer
            answer = as_text(question.answer, recorded.traces)
            explanation = as_html(question.explain, recorded.traces)
            with st.container(key="lesson-answer"):
                st.html(cards.reveal(right, answer, explanation))
                _views(recorded.traces, question, key)


def _say(recorded: Recorded, text: str, kind: str = "") -> None:
    if text.strip():
        st.html(cards.prose(as_html(text, recorded.traces), kind))


def _prediction(recorded: Recorded, question: Question, key: str) -> str | None:
    """One click commits to it. It is kept as text, so that it lapses if the lesson is rewritten."""
    visit = current()
    predicted = visit.draft.get(key) if visit.draft.get(key) in question.options else None
    with st.container(horizontal=True, vertical_alignment="center", key="lesson-options"):
        for index, option in enumerate(question.options):
            st.button(
                literal(as_text(option, recorded.traces)),
                key=f"{key}/{index}",
                type="primary" if option == predicted else "secondary",
                disabled=predicted not in (None, option),
                on_click=_predict,
                args=(key, option),
            )
        if predicted is not None:
            st.button("Ask again", type="tertiary", on_click=visit.remember, kwargs={key: None})
    return predicted


def _predict(key: str, option: str) -> None:
    current().remember(**{key: option})
    st.session_state["predicted"] = True


def _views(traces: Mapping[str, Diagnosed], question: Question, key: str) -> None:
    trace = traces[question.run]
    key = f"{key}-{trace.id}"
    for view in dict.fromkeys(question.show):
        match view:
            case "output":
                st.html(cards.output_card(trace))
            case "verdict":
                show("verdict", trace)
            case "steps":
                step_view(trace, key, question.step)
            case "automaton":
                strip_with_automaton(trace, key, question.step)
            case "table":
                show("step_table", legible_rows(trace), GAP_THRESHOLD)
            case "options":
                show("options", trace)
    _run_cards({title: traces[run] for title, run in question.beside.items()})
    model = trace.case.model.rpartition("/")[2]
    with st.container(horizontal=True, vertical_alignment="center"):
        show("faint", f"Recorded from a real run of {model}. Another model may differ.")
        opening = question.show and st.button("Open this run on Inspect", type="tertiary")
    if opening:
        with refusals():
            current().open(current().keep(trace), question.step)


def _run_cards(traces: Mapping[str, Diagnosed]) -> None:
    for index, (title, trace) in enumerate(traces.items()):
        run_card(trace, title, f"lesson-run-{index}")


def exercise_screen(recorded: Recorded, name: str) -> None:
    visit = current()
    exercise = recorded.lesson.exercise
    start = recorded.runs[exercise.start].case
    answer = recorded.runs[exercise.answer].case
    _say(recorded, exercise.task, "ask")
    st.html(cards.case_card(start))
    st.html(cards.output_card(recorded.traces[exercise.start]))
    with st.container(horizontal=True, vertical_alignment="center"):
        opening = st.button("Try it on Inspect", type="primary")
        show("faint", "The case is put in the editor. Pressing Run there needs the model.")
    if opening:
        with refusals():
            run_id = visit.keep(recorded.traces[exercise.start])
            visit.edit(start, "the exercise")
            visit.remember(exercise=name)
            visit.open(run_id)
    if visit.widget(st.toggle, f"solution/{name}", "Show a recorded answer", False):
        st.html(cards.case_card(answer, before=start))
        _run_cards({"Recorded": recorded.traces[exercise.answer]})
        _say(recorded, exercise.explain)


def exercise_reminder() -> None:
    """For Inspect: the task that the learner came with, and the way back to its lesson."""
    visit = current()
    name = visit.draft.get("exercise")
    if not name or not (recorded := load_course().lessons.get(name)):
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, border=True):
        st.html(cards.reminder(as_html(recorded.lesson.exercise.task, recorded.traces)))
        leaving = st.button("Back to the lesson")
        st.button("Hide", type="tertiary", on_click=visit.remember, kwargs={"exercise": None})
    if leaving:
        visit.remember(exercise=None)
        st.switch_page(LEARN, query_params={"lesson": name})
