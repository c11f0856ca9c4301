import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.diagnosis.values import (
    Field,
    Relation,
    Source,
    compare,
    compare_typed,
    is_nothing,
    is_words,
    words,
)

RELATIONS = {"=": Relation.SAME, "!": Relation.DIFFERENT, "?": Relation.UNKNOWN}
LINES = Path(__file__).with_name("pairs.txt").read_text(encoding="utf-8").splitlines()
quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
PIECES = [*"0129.,:-/+ ()%$€TZP'\"½²٣\ud800", "kg", "m", "h", "March", "pm", "e9", "two", "DE"]
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=9).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
keys = st.sampled_from(["", "weight_g", "amount_cents", "country", "year", "phone", "weekday"])
fields = st.builds(Field, keys, st.lists(scalars, max_size=3).map(tuple))


def value(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("# ")])
def test_a_pair(line):
    wanted, relation, got, key, options, *_ = [part.strip() for part in f"{line}||".split("|")]
    field = Field(key, tuple(map(value, options.split(","))) if options else ())
    result = compare(value(wanted), value(got), field)
    assert result.relation == RELATIONS[relation]
    assert bool(result.why) == (relation != "?")


def test_a_description_can_give_the_unit():
    field = Field("weight", description="Net weight in grams.")
    assert compare("2.75 kg", 2750, field).relation == Relation.SAME


def test_typed_reading_knows_no_spellings():
    assert compare_typed("Germany", "DE") == (Relation.SAME, "the same country")
    assert compare_typed("blue", "Blue").relation == Relation.UNKNOWN


def test_words():
    assert words("The C++ fee: $1,250.50, 下雨") == [
        *("the", "c", "+", "+", "fee", "$", "1,250.50", "下", "雨")
    ]
    assert all(map(is_nothing, [None, "", " N/A ", "not_specified"]))
    assert not any(map(is_nothing, [0, False, "no", "nobody"]))
    assert all(is_words(each, Field()) for each in ["furious", "IN_STOCK", "très bien", "下雨"])
    codes = [3, True, "2.75 kg", "March 7, 2024", "DE", "A-12", "a@x.com", "x.com", ">=", "C++"]
    assert not any(is_words(each, Field()) for each in codes)


@quick
@given(scalars, scalars, fields, texts)
def test_nothing_raises_and_a_value_is_itself(wanted, got, field, text):
    assert compare(wanted, wanted, field).relation == Relation.SAME
    compare(wanted, got, field)
    is_words(wanted, field)
    source = Source(text).without_options(field.options)
    assert len(source.text) == len(text)
    for each in source.mentions(got, field) + source.rivals(got, field):
        assert source.text[each.start : each.end] == each.text != ""


@pytest.mark.parametrize("huge", [10**5000, 1e308, "9" * 5000, "1e999 kg", "a " * 50_000], ids=type)
def test_huge_values(huge):
    assert compare(huge, 1, Field("weight_g")).relation != Relation.SAME


@quick
@given(st.integers(-(10**12), 10**12), st.dates(), st.sampled_from(["{}", "{:,}", "{}.00"]))
def test_spellings_of_numbers_and_dates_are_the_same_both_ways(number, day, layout):
    day = day.replace(year=2000 + day.year % 8 * 4)
    pairs = [(layout.format(number), number), (f"{day:%B} {day.day}, {day.year}", str(day))]
    for one, other in pairs:
        assert compare(one, other).relation == compare(other, one).relation == Relation.SAME


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys
from inspector.diagnosis.values import compare
compare(2.75, 275), compare("blue", "Blue")
assert not {"babel", "pycountry", "pint"} & set(sys.modules)
compare("furious", "negative"), compare("2.75 kg", 275)
assert not {"pint", "phonenumbers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[3])
