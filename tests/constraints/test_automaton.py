import itertools
import re

import pytest

from inspector.constraints.automaton import automaton_of, finite_strings


@pytest.mark.parametrize(
    "pattern",
    [r"a*b?", r"^(a|1)+$", r"\d{1,2}\$", r"[^a]\\$", r"(?i)ß|b.", r"\w\s\S", r"[-$\]]+", r"a{,2}"],
)
def test_an_automaton_takes_the_texts_that_python_matches(pattern):
    automaton = automaton_of(pattern)
    for length in range(4):
        for text in map("".join, itertools.product("abB1 $-]\\\n", repeat=length)):
            path = automaton.walk(text)
            accepted = path is not None and path[-1] in automaton.finals
            assert accepted == bool(re.fullmatch(pattern, text)), text


def test_the_few_texts_of_a_pattern_are_listed():
    assert finite_strings("(yes|no)!?", 4) == ["no", "no!", "yes", "yes!"]
    assert (
        finite_strings("(yes|no)!?", 3) == finite_strings("a+", 9) == finite_strings(".", 9) == []
    )
