import dataclasses
import re

import pytest

from inspector.constraints.automaton import automaton_of
from inspector.constraints.constraint import Constraint
from inspector.core.errors import InspectorError
from inspector.dashboard.lessons.course import BUILT_IN
from inspector.records import trace_file
from inspector.views.states import arrows, automaton_dot, pattern_of, walk_to

RECORDED = [trace_file.load(path) for path in sorted((BUILT_IN / "recorded").glob("*.json"))]
UNDER_A_PATTERN = [trace for trace in RECORDED if pattern_of(trace)]
DAY = trace_file.load(BUILT_IN / "recorded" / "automaton-day.json")


def test_arrows_name_their_characters():
    labels = [arrow.label for arrow in arrows(automaton_of(r'[0-9+.-] [^"\n](?s:.)'))]
    assert labels == ["+ - . 0–9", "␣", 'not ⏎ "', "any"]


def test_long_choices_are_folded_around_the_lit_state():
    automaton = automaton_of(Constraint("choices", '["very positive", "negated a lot"]').pattern)
    assert {arrow.label for arrow in arrows(automaton)} == {"very␣positive", "negated␣a␣lot"}
    lit = automaton.walk("very")[-1]
    assert {"very", "␣positive"} < {arrow.label for arrow in arrows(automaton, [lit])}


def test_too_many_states_for_a_picture_are_refused():
    with pytest.raises(InspectorError, match="61 states, too many"):
        automaton_dot(automaton_of(r"\d{60}"), 0)


def test_labels_cannot_break_out_of_the_dot_text():
    labels = re.findall(r'-> \d+ \[label=(".*") \]', automaton_dot(automaton_of(r'"\\&'), 0))
    assert labels == [r'"\""', r'"\\"', '"&amp;"']


@pytest.mark.parametrize("trace", UNDER_A_PATTERN, ids=lambda t: pattern_of(t)[:20])
def test_the_picture_agrees_with_the_real_engines_mask(trace):
    automaton = automaton_of(pattern_of(trace))
    for index, step in enumerate(trace.steps):
        here = walk_to(automaton, trace, index)
        for each in step.candidates:
            if each.token not in trace.special_tokens and trace.piece(each.token).isascii():
                assert bool(here.path(each.token)) == each.allowed
    assert here.state in automaton.finals


def test_a_token_crosses_several_states_or_gets_stuck():
    written, blocked, *_ = walk_to(automaton_of(DAY.case.regex), DAY, 2).rows()
    assert written[:3] == ["▶ ␣hours", "1 → 2 → 4 → 6 → 8 → 7 → 9", "allows it"]
    assert blocked[:3] == [":", "1, then no arrow for “:”", "✕ blocks it"]


def test_a_character_split_over_tokens_moves_once_it_is_whole():
    first, second = (step.token for step in DAY.steps[:2])
    trace = dataclasses.replace(DAY, pieces={**DAY.pieces, first: b"\xe6\x9d", second: b"\xb1"})
    automaton = automaton_of("東 hours")
    assert [walk_to(automaton, trace, step).state for step in range(3)] == [0, 0, 1]
    assert walk_to(automaton, trace, 1).path(second) == [0, 1]


def test_no_state_is_lit_outside_the_pattern():
    assert walk_to(automaton_of("1 day"), DAY, 2) is None
    later = dataclasses.replace(DAY, answer_step=2)
    assert walk_to(automaton_of(" hours"), later, 1) is None
    assert walk_to(automaton_of(" hours"), later, 2).state == 0
