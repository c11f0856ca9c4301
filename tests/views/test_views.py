import csv
import io
import re

import pytest
from rich.console import Console

import inspector
from inspector.core.home import SAMPLES
from inspector.views import figures, tables, terminal
from inspector.views.report import notebook_view
from inspector.views.tokens import legible
from tests.scripted import hostile_trace, scripted

DECIMAL = inspector.load(SAMPLES / "recorded" / "decimal-in-integer.json")


@pytest.mark.parametrize(
    ("piece", "shown"),
    [
        (b" a\n\t", "␣a⏎⇥"),
        (b" \xe9\x9b", "␣‹E9 9B›"),
        ("雨\u202e\x1b".encode(), "雨‹U+202E›‹U+001B›"),
    ],
)
def test_every_token_is_legible(piece, shown):
    assert legible(piece) == shown


@pytest.mark.parametrize("step", range(len(DECIMAL.steps)))
def test_the_bars_hold_all_of_each_distribution(step):
    figure = DECIMAL.plot(step, top=5)
    assert [sum(panel.x) for panel in figure.data] == pytest.approx([1, 1], abs=1e-5)
    (emitted,) = (row for row, name in enumerate(figure.layout.yaxis.ticktext) if "▶" in name)
    row = DECIMAL.table().iloc[step]
    assert [panel.x[emitted] for panel in figure.data] == [
        row.generated_score,
        row.constrained_score,
    ]


def test_the_heatmap_shows_a_blocked_token_on_one_side_only():
    spec = figures.heatmap_spec(DECIMAL)
    row = spec["layout"]["yaxis"]["ticktext"].index(".")
    assert [panel["z"][row][8] for panel in spec["data"]] == [pytest.approx(0.97, abs=0.01), 0]


def test_a_step_that_is_not_there_is_refused():
    with pytest.raises(inspector.InspectorError, match="steps 0 to 11"):
        DECIMAL.plot(12)


def test_text_stays_text_in_charts_and_notebooks():
    trace = hostile_trace()
    labels = " ".join(figures.bars_spec(trace, 1, top=50)["layout"]["yaxis"]["ticktext"])
    assert set(re.findall(r"<[^>]*>|\$", labels)) == {"<b>", "</b>", "<i>", "</i>"}
    assert labels.count("<b>") == 1
    html = notebook_view(trace)
    assert "&lt;script&gt;" in html
    assert not re.search("<script|<img|<b>k|\x1b|\u202e", html)


def test_text_stays_text_in_a_terminal():
    console = Console(file=io.StringIO(), width=300)
    console.print(terminal.trace_view(hostile_trace()))
    assert "[bold]x[/bold]" in console.file.getvalue()
    assert not re.search("\x1b|\u202e", console.file.getvalue())


def test_no_cell_of_a_csv_is_a_formula():
    text = tables.to_csv(scripted("?", "=1+1", " @x", "-", "a,\n").table())
    written = [row["generated_token"] for row in csv.DictReader(io.StringIO(text))]
    assert written[:4] == ["'=1+1", "' @x", "'-", "a,\n"]


def test_compare_shows_only_what_differs():
    other = inspector.load(SAMPLES / "recorded" / "enum-missing.json")
    table = inspector.compare(DECIMAL, other)
    assert table.loc["$.weight_kg"].tolist() == ["275", "(absent)"]
    assert "prompt" in table.index and "model" not in table.index
