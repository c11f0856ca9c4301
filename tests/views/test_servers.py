"""The views of runs and suites that a server made."""

import json
import math

import pytest

import inspector
from inspector.views import comparison, report, terminal
from inspector.views.data import trace_data
from inspector.views.sight import NO_MASK_SEEN, NO_SCORES
from inspector.views.suite import frames
from inspector.views.suite.console import result_view
from tests.mock_server import SCHEMA, MockSglang, MockTgi, error, parcel
from tests.scripted import moved
from tests.views.reading import LEAK, assert_no_view_leaks, printed, words_of


@pytest.fixture(autouse=True)
def without_plotly(monkeypatch):
    monkeypatch.setattr("plotly.offline.get_plotlyjs", str)


def readings(trace):
    return [words_of(report.report(trace)), " ".join(printed(terminal.trace_view(trace)).split())]


@pytest.mark.parametrize(("has_logprobs", "why"), [(True, NO_MASK_SEEN), (False, NO_SCORES)])
def test_a_run_that_shows_no_mask_stands_beside_the_unconstrained(serve, has_logprobs, why):
    trace = parcel(serve(gives_logprobs=has_logprobs))
    assert_no_view_leaks(trace)
    for words in readings(trace):
        assert "≠ $.weight_kg 275 2.75" in words and why in words
        assert ("As reported" in words) == has_logprobs
        assert "after mask" not in words.lower()
    table = trace.table()
    unknown = ["generated_score", "leading_token", "constrained_score", "blocked", "gap", "rank"]
    assert table[unknown].isna().all(axis=None)
    assert table.reported_score[5] == pytest.approx(0.6 if has_logprobs else math.nan, nan_ok=True)
    assert trace.fields().content_pressure.isna().all()
    assert trace_data(trace)["unconstrained"] == '{"weight_kg": 2.75}'


def test_a_refusal_is_given_in_the_server_s_words_as_text(serve):
    server = serve()
    server.cue(error(400, "<b>no</b>"), when=lambda body: "response_format" in body)
    trace = parcel(server)
    assert_no_view_leaks(trace)
    for words in readings(trace):
        assert "refused the constraint: “<b>no</b>”" in words


def test_only_a_run_with_bounds_has_columns_for_them(serve):
    bounded, exact = parcel(serve(MockSglang)), parcel(serve(MockTgi))
    local = moved("It is 2.75.", "weight_kg", "integer", 2.75, 275)
    assert list(exact.table()) == list(local.table())
    assert list(exact.fields()) == list(local.fields())
    row = bounded.table().loc[5]
    assert math.isnan(row.blocked)
    assert (row.blocked_min, row.blocked_max) == pytest.approx((0.9, 0.9))
    field = bounded.fields().loc[0]
    assert math.isnan(field.content_pressure)
    assert field.content_pressure_min == pytest.approx(-math.log(0.1), abs=1e-4)

    data = json.loads(json.dumps(trace_data(bounded), allow_nan=False))
    assert data["server"].items() >= {"kind": "sglang", "version": "1.0.1", "model": "toy"}.items()
    assert data["steps"][5]["blocked"] is None
    assert "server" not in trace_data(local)

    table = comparison.comparison_table({"a": local, "b": bounded, "c": parcel(serve())})
    assert list(table.loc["ran on"]) == [
        "this machine, with outlines",
        "SGLang 1.0.1",
        "OpenAI-style service",
    ]
    assert list(table.loc["content pressure"])[1:] == ["2.30", "?"]
    assert not LEAK.search(table.to_string())


def suite_on(server):
    return inspector.check(
        prompt="The parcel weighs {{weight}} kg.",
        schema=SCHEMA,
        endpoint=server.address,
        inputs=[{"weight": "2.75"}],
    )


def test_a_suite_marks_its_pressure_as_the_least(serve):
    result = suite_on(serve(MockSglang))
    assert result.rows.content_pressure.isna().all()
    assert result.rows.content_pressure_min[0] == pytest.approx(-math.log(0.1), abs=1e-4)
    assert "$.weight_kg_min" in result.pressure
    assert "Pressure on content, at least" in result._repr_html_()


def test_a_suite_that_saw_no_mask_gives_no_pressure(serve):
    result = suite_on(serve())
    assert result.pressure.isna().all(axis=None)
    assert result.variants.filter(like="pressure").isna().all(axis=None)
    page = words_of(result._repr_html_())
    assert "No pressure is charted" in page
    assert "SmolLM2" not in page + result.variants.to_string()  # the server's is "toy"
    assert not LEAK.search(page + printed(result_view(result)) + frames.rows_csv(result))
