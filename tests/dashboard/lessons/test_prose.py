import dataclasses

import pytest

from inspector.core.home import SAMPLES
from inspector.dashboard.lessons import cards
from inspector.dashboard.lessons.prose import as_html, chance, fact
from inspector.records import trace_file
from inspector.records.case import Case

PARCEL = trace_file.load(SAMPLES / "recorded" / "decimal-in-integer.json")


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.97, "97%"), (0.0027, "0.27%"), (1 / 212_345, "1 in 210,000"), (4e-7, "1 in 2.5 million")],
)
def test_small_chances_need_no_exponent(share, text):
    assert chance(share) == text


def test_figures_come_from_the_trace():
    names = ("8.leader", "8.leader_p", "8.token", "8.p", "8.q", "8.p .", "8.q .", "11.token")
    found = [fact(f"parcel.{name}", {"parcel": PARCEL}) for name in names]
    assert found == [".", "97%", "7", "0.27%", "71%", "97%", "0%", "(stop)"]


def test_markup_is_read_in_the_lesson_and_never_in_a_models_text():
    token = PARCEL.steps[8].token
    trace = dataclasses.replace(PARCEL, pieces={**PARCEL.pieces, token: b"**<b>`\\1`**"})
    assert as_html("**A** <i>\n\n`{{run.8.token}}`", {"run": trace}) == (
        "<p><b>A</b> &lt;i&gt;</p><p><code>**&lt;b&gt;`\\1`**</code></p>"
    )


def test_an_answers_card_shows_only_what_changed():
    before = Case(prompt="Same", regex="a")
    card = cards.case_card(Case(prompt="Same", choices=("<b>", "c")), before)
    assert "Same" not in card
    assert "<dt>Choices</dt><dd>&lt;b&gt;  |  c</dd><dt>Regex</dt><dd>(removed)</dd>" in card
