import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.core.json_paths import format_path, parse_path
from inspector.diagnosis.scanner import scan
from inspector.diagnosis.values import Relation, Source, compare
from tests.scripted import object_of, scripted

quick = settings(derandomize=True, max_examples=200, deadline=None)
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9, width=32) | st.text()
documents = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12
)


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        at: leaf for name, child in children for at, leaf in leaves(child, (*path, name)).items()
    }


@quick
@given(documents, st.sampled_from([None, 1]), st.booleans(), st.data())
def test_the_scanner_agrees_with_json_also_on_a_cut_off_text(document, indent, escaped, data):
    text = json.dumps([document], indent=indent, ensure_ascii=escaped)
    whole = list(scan(text))
    assert {each.path: each.value for each in whole if each.kind == "value"} == leaves([document])
    cut = list(scan(text[: data.draw(st.integers(0, len(text)))]))
    assert cut[:-1] == whole[: max(0, len(cut) - 1)]
    assert all(parse_path(format_path(each.path)) == each.path for each in whole)


@quick
@given(st.text('{}[]",:\\/ \nab1', max_size=60))
def test_the_scanner_reads_anything_in_order(text):
    lexemes = list(scan(text))
    assert all(text[each.start : each.end] == each.text != "" for each in lexemes)
    assert [each.start for each in lexemes] == sorted({each.start for each in lexemes})


@pytest.mark.parametrize(
    ("wanted", "got"),
    [
        *[("89,000", 89000), ("blue", "Blue"), ("$4.50", 4.5), ("2,75", 2.75), ("34 years", 34)],
        *[("1.2 million", 1200000), ("50%", 0.5), ("three", 3), ("yes", True), ("N/A", None)],
        *[("March 14, 2024", "2024-03-14"), ("555-123-4567", 5551234567), ("in stock", "IN_STOCK")],
    ],
)
def test_the_same_meaning(wanted, got):
    assert compare(wanted, got).relation is Relation.SAME


@pytest.mark.parametrize(
    ("wanted", "got"),
    [
        *[(2.75, 275), ("2.75", "275"), (-5, 5), ("3-5", "35"), ("08:10", 810), ("02139", 2139)],
        *[
            ("23F", 23),
            ("C++", "C"),
            ("A-", "A"),
            ("41 Mill Road", "41"),
            ("1.2 million", 1.2),
            (None, 0),
        ],
        *[("March 2024", "2024-03-01"), ("maybe", True), ("José", "Jos"), ("👍", "👎")],
    ],
)
def test_another_meaning(wanted, got):
    assert compare(wanted, got).relation is not Relation.SAME


def test_a_prompt_gives_whole_words_and_numbers_only():
    source = Source("The Hotel charges $1,250.50 for 2.75 nights. 窗外正在下雨")
    assert all(map(source.mentions, ["hotel", 1250.5, "2.75 nights", "下雨"]))
    assert not any(map(source.mentions, ["Hot", 275, 2, 75, "", None]))


def test_each_step_has_a_path_and_role_and_a_token_can_span_two():
    trace = scripted(
        "?", '{"', "a", '":', " ", '[{"', "b", '":"', "x", '"}', finished=False, schema={}
    )
    assert trace.table()[["path", "role"]].to_numpy().tolist()[1:] == [
        ["$.a", "key"],
        ["$.a", "key+syntax"],
        ["$.a", "layout"],
        ["$.a", "syntax+key"],
        ["$.a[0].b", "key"],
        ["$.a[0].b", "key+value+syntax"],
        ["$.a[0].b", "value"],
        ["$.a[0].b", "value+syntax"],
    ]


def test_pressure_on_layout_is_kept_apart_from_pressure_on_content():
    tokens = ("{", (' "', "\n", '"a":'), 'a":', "2", ("7", ".", "75}"), "5}")
    trace = scripted("2.75", *tokens, schema=object_of(a="integer"))
    field = trace.fields().iloc[0]
    assert field["layout_pressure"] == pytest.approx(trace.steps[1].pressure)
    assert field["content_pressure"] == pytest.approx(trace.steps[4].pressure)
