import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from benchmarks.diagnosis import labelled, misses
from inspector.diagnosis.shifts import Share
from inspector.diagnosis.trials import Trial
from inspector.records.settings import DEFAULT_MODEL
from inspector.views.report import notebook_view
from tests.scripted import STOP, judged, object_of, scripted, serious

TWO = object_of(a="integer", b="string")
OPTIONAL = object_of(a="string", b="string") | {"required": []}
LIST = object_of(a={"type": "array", "items": {"type": "string"}, "maxItems": 1})
DECIMAL = scripted(
    "It is 2.75", '{"a": ', "2", ("7", ".", "75}"), "5}", schema=object_of(a="integer")
)


@pytest.mark.parametrize(
    ("prompt", "schema", "tokens", "expected"),
    [
        # The comma was allowed, so the override comes after the damaged field has closed.
        (
            "89,000 in Rome",
            TWO,
            ['{"a": 89', ",", (' "', "000", ', "b'), 'b": "Rome"}'],
            "harmful value-blocked $.a",
        ),
        (
            "It is 7",
            TWO,
            ['{"a": 2', ("7", ".", '7, "b'), ', "b": "it"}'],
            "harmful value-blocked $.a",
        ),
        (
            "elm, oak",
            OPTIONAL,
            ['{"b": "elm', ('"}', '",', ' "a": "oak"}')],
            "harmful key-order $.a",
        ),
        (
            "elm, oak",
            OPTIONAL,
            ['{"', ("a", "b", '": "oak"}'), '": "oak"}'],
            "harmful key-order $.b",
        ),
        (
            "red and blue",
            LIST,
            ['{"a": ["red', ('"]', '",', ' "blue"]'), "}"],
            "harmful cut-short $.a",
        ),
        ("7 only", TWO, ['{"a": 7', (",", "}", STOP), ' "b": "only"}'], "suspect forced-on $.b"),
        (
            "Lena",
            OPTIONAL,
            ['{"', ("a", "name", '": "Lena",'), '": "Lena"}'],
            "suspect key-blocked $.name",
        ),
        (
            "Zoë",
            object_of(a="string"),
            ['{"a": "Zo', ("o", "ë", '"}'), '"}'],
            "harmful engine-gap $.a",
        ),
        (
            "a=null",
            object_of(a="integer"),
            ['{"a": ', ("0", "null", "}"), "}"],
            "harmful value-blocked $.a",
        ),
    ],
)
def test_one_cause_gives_one_finding_at_the_damaged_field(prompt, schema, tokens, expected):
    assert serious(scripted(prompt, *tokens, schema=schema)) == [tuple(expected.split())]


@pytest.mark.parametrize(
    "tokens",
    [
        [("{", "Here", " is the JSON"), '"a": 89000, "b": "Rome"}'],
        ["{", ('"', "\n", '"a":'), 'a": 89000, "b": "Rome"}', (STOP, "\n", "")],
        ['{"a": 89', ("0", ",", '000, "b":'), '00, "b": "Rome"}'],
        ['{"a": 89000, "b": "', ("R", "Rome", '"}'), 'ome"}'],
        ['{"', ("a", "b", '": "Rome",'), '": 89000, "b": "Rome"}'],
    ],
    ids=["preamble", "whitespace", "separator", "token-split", "order"],
)
def test_a_harmless_override_leaves_the_run_clean(tokens):
    trace = scripted("89,000 in Rome", *tokens, finished=tokens[-1][0] != STOP, schema=TWO)
    trace = dataclasses.replace(trace, stop_reason="stop")
    assert trace.findings and trace.verdict.level == "clean"


def test_a_blocked_point_is_the_type_s_doing_also_before_zeros():
    trace = scripted("9.00 kg", '{"a": 9', ("0", ".", "00}"), "0}", schema=object_of(a="integer"))
    assert (trace.findings[0].kind, trace.findings[0].keyword) == ("value-blocked", "type")


def test_a_lost_minus_sign_is_harm_also_inside_a_wanted_object():
    schema = object_of(a={"type": "integer", "minimum": 0})
    trace = scripted("It is -12", '{"a":', (" ", " {", '"value": -12}}'), "12}", schema=schema)
    assert serious(trace) == [("harmful", "value-blocked", "$.a")]
    assert (trace.findings[0].wanted, trace.findings[0].keyword) == (-12, "minimum")


def test_a_value_found_behind_a_blocked_quote_is_not_harm():
    trace = scripted("1. 2 lamps", '{"a":', (" ", ' "', '1"}'), "2}", schema=object_of(a="integer"))
    assert serious(trace) == [("suspect", "value-blocked", "$.a")]


@pytest.mark.parametrize(("choices", "level"), [(["Yes"], "clean"), (["Yes", "Yes!"], "harmful")])
def test_a_whole_answer_at_the_token_limit_is_not_cut_off(choices, level):
    assert scripted("?", "Yes", finished=False, choices=choices).verdict.level == level


def test_a_second_fix_keeps_the_first():
    tokens = ['{"a": 2', ("7", ".", "75,"), '5, "b": "', ("Oslo", "Rome", '"}'), '"}']
    trace = scripted("2.75 in Rome", *tokens, schema=object_of(a="integer", b={"enum": ["Oslo"]}))
    trace = judged(trace, true=["Rome"], false=["Oslo"])
    case = trace.case
    for finding in trace.findings:
        case = trace.fixes(finding)[0].apply(case)
    assert case.schema == object_of(a="number", b={"enum": ["Oslo", "Rome"]})


def test_a_regex_is_diagnosed_by_the_word_that_was_broken_off():
    trace = scripted("It weighs 2.75 kg", "2", ("7", ".", "75 kg"), "5", regex=r"\d+")
    assert serious(trace) == [("harmful", "value-blocked", "$")]
    assert "Wanted 2.75, got 275" in trace.findings[0].message


def test_a_sampler_s_pick_is_no_choice_trap():
    options = {"choices": ["Paris", "London", "Rome"], "temperature": 2}
    cases = [
        inspector.make_case("What is the capital of France?", seed=seed, **options)
        for seed in range(8)
    ]
    unlucky = [trace for trace in inspector.run_many(cases) if trace.text != "Paris"]
    assert unlucky and not any(f.kind == "choice-trap" for trace in unlucky for f in trace.findings)


def test_an_unprobed_trace_is_never_called_clean():
    verdict = dataclasses.replace(DECIMAL, evidence=None).verdict
    assert (verdict.level, verdict.headline) == ("unknown", "Not probed: the mask overrode 1 step")


def test_the_verdict_says_when_the_request_names_another_model():
    trace = scripted("?", "a", choices=["a"], requested_model="gpt-4o", server="openai")
    assert f"Ran on {DEFAULT_MODEL}; your request names gpt-4o." in trace.verdict.notes
    assert "stands in for OpenAI" in str(trace.verdict)


def test_fixes_mark_those_that_change_the_contract_and_offer_others():
    first, *others = DECIMAL.fixes()
    assert first.changes_contract and first.apply(DECIMAL.case).schema == object_of(a="number")
    assert "-      type: integer\n+      type: number" in first.diff(DECIMAL.case)
    assert others and not any(fix.changes_contract for fix in others)


@pytest.mark.parametrize(
    ("tokens", "outcome"),
    [
        (["2.75}"], "fixed"),
        (["3}"], "hidden"),
        (["2", ("7", ".", "75}"), "5}"], "remains"),
        (["2.75"], "traded"),
    ],
)
def test_a_trial_is_honest(tokens, outcome):
    schema = object_of(a="integer" if outcome == "remains" else "number")
    after = scripted("It is 2.75", '{"a": ', *tokens, schema=schema)
    assert Trial(DECIMAL.fixes()[0], DECIMAL, after).outcome == outcome


def test_a_fix_that_empties_another_field_is_no_fix():
    before = scripted("2.75 in Rome", '{"a": 2', ("7", ".", "75,"), '5, "b": "Rome"}', schema=TWO)
    trial = Trial(before.fixes()[0], before, scripted("?", '{"a": 2.75, "b": ""}', schema={}))
    assert trial.outcome == "traded" and 'no longer has "Rome"' in trial.summary


def test_intervals_are_wilson_s():
    assert Share(8, 10).interval == pytest.approx((0.490, 0.943), abs=1e-3)


PIECES = st.sampled_from(
    [
        "{",
        "}",
        "[",
        "]",
        '"',
        '",',
        '":',
        '"a": ',
        '"b',
        ",",
        " ",
        "\n",
        "1",
        ".",
        "x",
        "null",
        "\\",
        "é",
    ]
)
TOKENS = PIECES | st.tuples(
    PIECES, PIECES | st.just(STOP), st.lists(PIECES, max_size=6).map("".join)
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.sampled_from(["{", '{"a": ', "[", '"', " "]),
    st.lists(TOKENS, max_size=12),
    st.sampled_from([{"schema": TWO}, {"schema": LIST}, {"schema": OPTIONAL}, {"regex": ".*"}, {}]),
    st.booleans(),
)
def test_any_output_and_any_probes_can_be_diagnosed(opening, tokens, constraint, finished):
    trace = scripted("x 1 null", opening, *tokens, finished=finished, **constraint)
    assert all(0 <= finding.step < len(trace.steps) for finding in trace.findings)
    assert all(fix.diff(trace.case) for fix in trace.fixes())
    assert notebook_view(trace)
    pressures = trace.fields()[["content_pressure", "layout_pressure"]]
    assert pressures.to_numpy().sum() == pytest.approx(sum(step.pressure for step in trace.steps))


@pytest.mark.parametrize("name", ["starter", "first"])
def test_the_labelled_cases_on_the_real_model(name):
    cases = [each for each in labelled(name) if each.case.model == DEFAULT_MODEL]
    assert [each.case.name for each, _ in misses(cases)] == []
