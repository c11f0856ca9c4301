import itertools
import re

import pytest

from inspector.constraints.constraint import Constraint
from inspector.constraints.regex_gbnf import regex_as_gbnf
from inspector.core.errors import InspectorError
from inspector.engines.byte_matcher import Dialect, Piece, Place, allowed_along

TEXTS = ["".join(each) for size in range(4) for each in itertools.product('a1 "]é', repeat=size)]


@pytest.mark.parametrize(
    "pattern", [r"^a{1,2}\d?$", r'[^a\]]+|"', r"(?:a|1|)\s\W", r'[\d"-#]*?é', r"a.[^1]"]
)
def test_the_grammar_takes_what_the_regex_does(pattern):
    dialect = Dialect(Constraint("gbnf", regex_as_gbnf(pattern)))
    ending = [Place(None, [Piece(b"", ends=True)])]
    taken = [text for text in TEXTS if allowed_along(dialect, text.encode(), ending) == ["1"]]
    matching = [text for text in TEXTS if re.fullmatch(pattern, text, re.ASCII)]
    assert taken == matching != []


@pytest.mark.parametrize("pattern", [r"(?i)a", r"(?=a)a", r"(a)\1", r"\p{L}", r"\ba"])
def test_what_a_grammar_cannot_say_is_refused(pattern):
    with pytest.raises(InspectorError, match="cannot be written as a grammar"):
        regex_as_gbnf(pattern)
