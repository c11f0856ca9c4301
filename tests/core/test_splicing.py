import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.core import files
from inspector.core.splicing import spliced

SCALARS = st.none() | st.booleans() | st.integers(-9, 9) | st.sampled_from(["a", "no", "#", "x: y"])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ("a: 1  # one\nb: 2\n", {"a": 3, "b": 2}, "a: 3  # one\nb: 2\n"),
        ("a:\n- x  # one\n# end\n", {"a": ["x", "y"]}, "a:\n- x  # one\n- y\n# end\n"),
        ("a:\n  b: 1\nc: 2", {"a": {"b": 1, "d": 3}, "c": 2}, "a:\n  b: 1\n  d: 3\nc: 2"),
        ("a:  # none yet\n", {"a": {"b": 1}}, 'a: {"b": 1}  # none yet\n'),
        ('{\n\t"a": [1]\n}', {"a": [1, 2], "b": True}, '{\n\t"a": [1, 2],\n\t"b": true\n}'),
        ('{"a": [1, /* two */ 2,], // "x\n}', {"a": [1, 3]}, '{"a": [1, /* two */ 3,], // "x\n}'),
        ("a: &same [1]\nb: *same\n", {"a": [1, 2], "b": [1]}, None),
    ],
)
def test_only_what_differs_is_written_anew(text, new, expected):
    assert spliced(text, new) == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(VALUES, VALUES, st.sampled_from([files.to_yaml, json.dumps, lambda x: files.to_json(x, 2)]))
def test_the_result_reads_as_the_new_data(old, new, write):
    text = spliced(write({"kept": 1, "changed": old}), {"kept": 1, "changed": new})
    assert text is None or files.parse_data(text) == {"kept": 1, "changed": new}
    assert text or write is files.to_yaml
