import pytest

from inspector.core.errors import InspectorError
from inspector.engines import sandbox
from inspector.engines.sandboxed import drawable


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(a", "invalid at character 3: missing \\)"),
        ("a{3,2}", "min repeat greater than max repeat"),
        ("a^b", "the anchor `\\^`"),
        ("a(?=b)", "look-ahead"),
        (r"[\s\S]", "inside brackets"),
        ("[[:alpha:]]", "a class such as"),
        (r"(a)\1", "more than plain states"),
        ("a{600}", "over 500 states"),
    ],
)
def test_a_pattern_that_would_be_drawn_wrong_is_refused(pattern, reason):
    with pytest.raises(InspectorError, match=f"cannot be drawn: .*{reason}"):
        drawable(pattern)


def test_a_pattern_that_explodes_is_given_up_once(monkeypatch):
    monkeypatch.setattr(sandbox, "LIMIT_SECONDS", 0.5)
    with pytest.raises(InspectorError, match="time limit"):
        drawable("[ab]*a[ab]{30}")
    assert len(drawable("still alive").moves) == 12
    monkeypatch.delattr(sandbox, "call")
    with pytest.raises(InspectorError, match="time limit"):
        drawable("[ab]*a[ab]{30}")
