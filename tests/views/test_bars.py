import random
import re

import pytest

import inspector
from inspector.core.home import SAMPLES
from inspector.core.text import percent
from inspector.views.bars import Bars, Row, exactly, step_bars
from inspector.views.pieces import piece
from inspector.views.step_selection import EXCERPT_ROWS, around, most_changed, overridden

DECIMAL = inspector.load(SAMPLES / "recorded" / "decimal-in-integer.json")


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (3e-30, "3×10⁻²⁸%"),
        (4.9e-10, "4.9×10⁻⁸%"),
        (9.99e-9, "0.000001%"),
        (4.9e-7, "0.000049%"),
        (0.0027, "0.27%"),
        (0.0949, "9.5%"),
        (0.97, "97%"),
        (0.996, "99.6%"),
        (0.99999, ">99.9%"),
        (1, "100%"),
    ],
)
def test_every_share_is_a_percentage(share, text):
    assert percent(share) == text


@pytest.mark.parametrize("step", range(len(DECIMAL.steps)))
def test_the_page_and_the_plot_give_the_same_figures(step):
    left, right = DECIMAL.plot(step).data
    html = piece("bars", step_bars(DECIMAL, step)).replace("&gt;", ">")
    cells = re.findall(r'--w:([^"]+)">([^<]+)', html)
    assert [text.strip() for _, text in cells[::2]] == list(left.text)
    assert [text.strip() for _, text in cells[1::2]] == list(right.text)
    assert [float(length) for length, _ in cells[::2]] == pytest.approx(left.x, abs=1e-5)


def test_on_a_log_scale_each_power_of_ten_is_as_long():
    bars = Bars(
        [Row("a", (exactly(1), exactly(0.1))), Row("b", (exactly(0.01), exactly(0)))], log=True
    )
    whole, tenth, hundredth, none = map(bars.length, (1, 0.1, 0.01, 0))
    assert (whole, none) == (1, 0) and hundredth > 0
    assert whole - tenth == pytest.approx(tenth - hundredth)


def test_a_short_run_is_held_whole_and_a_long_one_around_the_chosen_step():
    assert around(range(1000), 0, 8) == range(1000)
    draw = random.Random(0)
    for _ in range(500):
        count, top = draw.randint(3000, 16_000), draw.randint(3, 50)
        chosen = draw.choice([0, count - 1, draw.randrange(count)])
        held = around(range(count), chosen, top)
        assert len(held) * top <= EXCERPT_ROWS
        assert max(0, chosen - 10) in held and min(count - 1, chosen + 10) in held


def test_a_finding_s_step_is_the_first_to_be_kept():
    assert overridden(DECIMAL) == [1, 2, 8]
    assert most_changed(DECIMAL, overridden(DECIMAL), 1) == [8]
