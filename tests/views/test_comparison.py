import dataclasses
import json
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from inspector.core.errors import InspectorError
from inspector.diagnosis import variants
from inspector.diagnosis.shifts import Share, shift_of
from inspector.engines.choosing import EngineFailed, NoEngine
from inspector.records.trace import Attempt
from inspector.views import comparison, conclusions, samples
from inspector.views.comparison import comparison_piece
from inspector.views.excerpts import excerpts
from tests.scripted import hostile_trace, judged, moved, scripted

LONG = (
    "After a long and careful review of all of the documents that were sent in, the claim was " * 2
)
NO_MODEL = InspectorError("No such model.")
seeded = settings(derandomize=True, deadline=None, max_examples=100)


def wrote(text, prompt="Go.", **options):
    return scripted(prompt, text, **({"schema": {"type": "object"}} | options))


def no_engine(outcome="refused", **attempt):
    return NoEngine([Attempt("outlines", outcome, reason="would not", **attempt)], False)


def with_case(trace, **changes):
    return dataclasses.replace(trace, case=trace.case.replace(**changes))


def test_values_that_differ_are_marked_and_look_different():
    values = ["[]", "{}", "null", '""', '" "', "1", '"1"', "1.0", "true", "True", "[1]", '{"b": 1}']
    values += ['"a b"', '"a  b"', '"a\\u00a0b"', "0.12345678901234567891", "0.12345678901234567892"]
    values += [json.dumps(LONG + end) for end in ("approved", "rejected")]
    traces = [wrote("{}"), *(wrote(f'{{"a": {value}}}') for value in values)]
    assert inspector.compare(*traces).loc["$.a"].is_unique
    for one, other in combinations(traces, 2):
        rows = comparison.outputs({"one": one, "other": other})
        assert rows and all(row.differs and len(set(map(str, row.cells))) == 2 for row in rows)


def test_a_long_value_is_shown_around_where_it_differs():
    traces = [wrote(json.dumps({"a": LONG + end})) for end in ("approved", "rejected")]
    assert inspector.compare(*traces).loc["$.a"].tolist() == [
        '…t were sent in, the claim was approved"',
        '…t were sent in, the claim was rejected"',
    ]


def test_outside_json_the_whitespace_at_the_ends_counts():
    traces = [scripted("?", text, regex=" ?yes") for text in ("yes", " yes")]
    assert inspector.compare(*traces).loc["$"].tolist() == ['"yes"', '"␣yes"']


def test_a_value_that_was_cut_off_is_not_the_whole_one():
    table = inspector.compare(wrote('{"a": 27}'), wrote('{"a": 27', finished=False))
    assert table.loc["$.a"].tolist() == ["27", "27 (unfinished)"]
    assert table.loc["valid"].tolist() == ["yes", "no (cut off)"]


def test_every_edit_of_a_prompt_is_shown():
    prompts = [f"{LONG}{a} {LONG}{b} {LONG}{c}" for a, b, c in ("abc", "xbc", "ayz")]
    cells = excerpts(prompts)
    marked = [[part.text for part in cells[prompt] if part.marked] for prompt in prompts]
    assert marked == [list("abc"), list("xbc"), list("ayz")]
    assert all(len(str(cell)) < len(prompts[0]) / 2 for cell in cells.values())


def test_every_kind_of_setting_can_differ():
    one = with_case(wrote("{}"), history=[{"role": "user", "content": "Hi"}])
    other = with_case(
        one,
        system="",
        history=[{"role": "assistant", "content": "Hi"}],
        images=["data:image/png;base64,AAAA"],
        rulings=[{"wanted": "a", "got": "b", "right": True}],
    )
    rows = {
        row.name: list(map(str, row.cells)) for row in comparison.differences({1: one, 2: other})
    }
    assert list(rows) == ["system", "history", "images", "rulings"]
    assert rows["system"] == ["(not set)", '""'] and "AAAA" not in rows["images"][1]


@seeded
@given(st.lists(st.lists(st.sampled_from([LONG, "a", "b", " ", "\n", "雨", "\u200b"])), max_size=4))
def test_texts_that_differ_never_look_the_same(pieces):
    texts = set(map("".join, pieces))
    assert len(set(map(str, excerpts(sorted(texts)).values()))) == len(texts)


@seeded
@given(st.lists(st.sampled_from([*'{}[]:,"1 ', '"a"', '"a":', "[[1]]"]), min_size=1, max_size=14))
def test_any_output_equals_itself(tokens):
    trace = wrote("{" + "".join(tokens))
    rows = comparison.outputs({"one": trace, "other": trace})
    assert rows and not any(row.differs for row in rows)


def test_a_field_that_differs_is_never_among_those_left_out():
    traces = {end: wrote(json.dumps({"a": [0] * 250 + [end]})) for end in "xy"}
    fields = comparison.sections(traces)[0]
    assert fields.rows[-1].name == "$.a[250]"
    assert fields.note == "Fields not shown: 51, of which 0 differ."


ONE, TWO, THREE = (wrote(f'{{"a": {number}, "b": 0}}') for number in (1, 2, 3))
CUT = wrote('{"a": 1', finished=False)
HARMED = judged(moved("It weighs 2.75 kg.", "kg", "integer", 2.75, 275))
NOTHING = "so there is nothing to compare."
ALONE = "Only “A” has a whole answer, so there is none to compare it with"


@pytest.mark.parametrize(
    ("results", "sentence"),
    [
        ([ONE, ONE, ONE], "All 3 runs wrote exactly the same output."),
        (
            [ONE, wrote('{"a":1,\n"b":0}')],
            "Both runs give the same values and differ only in whitespace.",
        ),
        (
            [ONE, wrote('{"b": 0, "a": 1}')],
            "Both runs give the same values and differ only in layout or in the text around them.",
        ),
        ([ONE, TWO], "“A” differs from “B” in $.a."),
        ([ONE, TWO, ONE], "“B” differs from 2 other runs in $.a."),
        ([ONE, TWO, THREE], "The 3 runs give 3 answers, which differ in $.a."),
        ([ONE, wrote('{"b": 0, "c": 1, "d": 1}')], "“A” differs from “B” in 3 of 4 fields."),
        ([ONE, wrote("No.")], "“A” differs from “B”; the output is not valid in “B”."),
        (
            [ONE, with_case(TWO, prompt="Stop.")],
            "“A” differs from “B” in $.a, but their prompts differ too.",
        ),
        (
            [ONE, with_case(ONE, system="Be brief.")],
            "Both runs wrote exactly the same output, though their prompts differ.",
        ),
        (
            [with_case(ONE, temperature=1, seed=1), with_case(TWO, temperature=1, seed=2)],
            "“A” differs from “B” in $.a, but their random seeds differ too.",
        ),
        (
            [HARMED, HARMED],
            "Both runs wrote exactly the same output; the constraint changed the answer in each "
            "of them.",
        ),
        (
            [ONE, ONE, CUT],
            "The 2 runs that finished wrote exactly the same output; “C” ended early.",
        ),
        ([CUT, CUT], "No run finished its answer, so there are no whole answers to compare."),
        ([ONE], f"{ALONE}."),
        (
            [ONE, no_engine(), NO_MODEL, no_engine("limit")],
            f"{ALONE}; the constraint does not compile for “B”; “C” and “D” did not run.",
        ),
        ([no_engine(), no_engine()], f"The constraint does not compile, {NOTHING}"),
        ([no_engine(), NO_MODEL], f"Nothing ran, {NOTHING}"),
        ([], f"Nothing ran, {NOTHING}"),
    ],
)
def test_the_conclusion(results, sentence):
    assert conclusions.conclusion(dict(zip("ABCD", results, strict=False))) == sentence


def test_every_failed_variant_is_named():
    results = {"A": NO_MODEL, "B": no_engine(), "C": ONE, "D": InspectorError("No such model.")}
    assert conclusions.failures(results) == [
        "“A” and “D” did not run: No such model.",
        "“B” did not run: outlines would not.",
    ]


@pytest.mark.parametrize(
    ("result", "compiles"),
    [
        (ONE, "yes"),
        (EngineFailed("outlines", "crashed at step 3"), "yes"),
        (no_engine(), "no"),
        (no_engine(tokenizer_gap=True), "not for this model"),
        (no_engine("limit"), "gave up"),
        (no_engine("skipped"), "not tried"),
        (NO_MODEL, "not known"),
    ],
)
def test_compiles_is_no_only_for_a_refused_constraint(result, compiles):
    assert str(comparison.engine_rows({"outlines": result})[0].cells[0]) == compiles


def test_one_comparison_draws_one_seed():
    case = inspector.make_case("?", schema={"type": "object"}, temperature=1)
    models = variants.across_models(case, ["one/model", "other/model", "one/small"])
    assert list(models) == ["one/model", "other/model", "small"]
    for cases in (variants.across_engines(case), variants.across_approaches(case), models):
        assert {each.seed for each in cases.values()} == {None}  # a suite's variants get none
        (seed,) = {each.seed for each in variants.on_one_seed(cases).values()}
        assert seed is not None
    kept = {"given": case.replace(seed=0), "greedy": case.replace(temperature=0)}
    assert variants.on_one_seed(kept) == kept


def sampled(unmasked, masked, **options):
    """Each is a list of texts, traces and errors."""
    results = {}
    for mask, side in ((True, masked), (False, unmasked)):
        for seed, each in enumerate(side):
            each = wrote(each, **options) if isinstance(each, str) else each
            if not isinstance(each, InspectorError):
                each = with_case(each, mask=mask, seed=seed, temperature=1)
            results[f"{mask} {seed}"] = each
    return shift_of(list(comparison.traces_of(results).values())), results


def a(*values):
    return [json.dumps({"a": value}) for value in values]


@pytest.mark.parametrize(
    ("unmasked", "masked", "sentence"),
    [
        (a(1, 2), a(1, 2), "The mask changed nothing in 2 pairs of samples."),
        (
            ['{"a":1}'] * 2,
            a(1, 1),
            "The mask changed no value in 2 pairs of samples, only layout or the text around it.",
        ),
        (
            a(2.75) * 8,
            a(275) * 8,
            "The mask changed $.a: 8 of 8 samples say 2.75 without the mask, while with it 0 of 8 "
            "samples do, and 8 say 275.",
        ),
        (
            a(LONG + "approved") * 6 + ["{}"] * 2,
            a(LONG + "rejected") * 8,
            "The mask changed $.a: 6 of the 6 samples with this field say …t were sent in, the "
            'claim was approved" without the mask, while with it 0 of 8 samples do, and 8 say …t '
            'were sent in, the claim was rejected".',
        ),
        (
            ["No."] * 8,
            a(1) * 8,
            "The mask changed the text of the answer: 8 of 8 samples say No. without the mask, "
            "while with it 0 of 8 samples do.",
        ),
        (
            a(1) + ['{"b": 1}'] * 7,
            a(1) * 8,
            "The mask changed which fields are written: 1 of 8 samples give $.a without the mask, "
            "while with it 8 of 8 samples do.",
        ),
        (
            [*a(1, 2), CUT, NO_MODEL],
            a(1, 3, 4, 5),
            "The mask changed the answer in 2 of 3 pairs of samples, but no one value became "
            "clearly more or less common (1 of the 7 samples ended early, and 1 sample did not "
            "run).",
        ),
        (
            a(1),
            [no_engine()],
            "No seed ran both with and without the mask, so nothing shows what the mask did.",
        ),
        ([NO_MODEL], [NO_MODEL], f"No sample ran, {NOTHING}"),
    ],
)
def test_the_conclusion_of_samples(unmasked, masked, sentence):
    assert samples.sample_conclusion(*sampled(unmasked, masked)) == sentence


def test_every_sampled_value_is_accounted_for():
    prose = [f"{LONG}{number}" for number in range(12)]
    choices = {"schema": None, "choices": ["negative", "neutral", "positive"]}
    shift, _ = sampled(prose, ["negative"] * 11 + ["positive"], **choices)
    (chart,), folded = samples.charts(shift)
    counts = {str(row.label): [share.count for share in row.shares] for row in chart.rows}
    assert counts['"positive"'] == [0, 1] and counts['"neutral"'] == [0, 0]
    assert counts["7 others"] == [7, 0] and len(chart.others) == 7
    assert [sum(side) for side in zip(*counts.values(), strict=True)] == [12, 12]
    page = comparison_piece("samples", shift, [chart], folded, 1, [])
    assert all(f">{text}<" in page for text in prose)


def test_fields_that_only_unmasked_samples_have_are_folded_away():
    shift, _ = sampled(['{"b": 1}', '{"a": []}'], a([1, 1], []))
    shown, folded = samples.charts(shift)
    assert [[chart.field for chart in each] for each in (shown, folded)] == [
        ["$.a[*]", "$.a"],
        ["$.b"],
    ]
    assert {str(row.label): row.shares for row in shown[1].rows} == {
        "[]": (Share(1, 2), Share(1, 2)),
        "[…]": (Share(0, 2), Share(1, 2)),
        "(absent)": (Share(1, 2), Share(0, 2)),
    }


def test_markup_stays_text():
    traces = {"<b>": hostile_trace(), "<img>": ONE}
    shift, _ = sampled([hostile_trace()], [hostile_trace()])
    page = (
        comparison_piece("conclusion", conclusions.conclusion(traces))
        + comparison_piece("runs", list(traces), comparison.sections(traces))
        + comparison_piece("engines", comparison.ENGINE_COLUMNS, comparison.engine_rows(traces))
        + comparison_piece("samples", shift, *samples.charts(shift), 1, [])
    )
    assert "&lt;script&gt;" in page
    assert not any(raw in page for raw in ("<script", "<img", "<b>", "\x1b", "\u202e"))
