"""Which fixes are offered, and when a trial may call one fixed."""

import json

import pytest

from inspector.diagnosis.schema_edits import new_option
from inspector.diagnosis.trials import Trial, best_first
from inspector.diagnosis.values import Field
from tests.scripted import judged, moved, object_of, scripted

BOAT = moved("The boat is Kestrel.", "boat", {"type": "string", "maxLength": 4}, "Kestrel", "Kest")
FRANCS = moved("The fee is 80 CHF.", "currency", {"enum": ["GBP", "USD"]}, "CHF", "GBP")
DATE = {"type": "string", "format": "date"}
DUE = moved("It is due on 14 May 2025.", "due", DATE, "14 May 2025", "1405-02-25")


def trial(before, fix, output):
    """As if the model, under the fix, had freely written this."""
    case = fix.apply(before.case)
    return Trial(fix, before, judged(scripted(case.prompt, json.dumps(output), schema=case.schema)))


def by_title(trace):
    return {fix.title: fix for fix in trace.fixes()}


@pytest.mark.parametrize(("name", "outcome"), [("Kestrel", "fixed"), ("M", "hidden")])
def test_only_the_right_value_is_a_fix(name, outcome):
    assert trial(BOAT, BOAT.fixes()[0], {"boat": name}).outcome == outcome


def test_an_empty_object_is_no_fix():
    schema = object_of(stock={"type": "object", "additionalProperties": False})
    before = scripted("4 pears", '{"stock": {', ("}", '"', 'pears": 4}}'), "}", schema=schema)
    fix = before.fixes()[0]
    assert trial(before, fix, {"stock": {}}).outcome == "hidden"
    assert trial(before, fix, {"stock": {"pears": 4}}).outcome == "fixed"


def test_a_new_value_that_nothing_supports_is_unproven():
    schema = object_of(total="integer", reasoning="string")
    tokens = ['{"total": ', "54", ', "reasoning": "7 times 8"}']
    before = scripted("Give your reasoning, then the total.", *tokens, schema=schema)
    after = {"reasoning": "7 times 8", "total": 58}
    assert trial(before, before.fixes()[0], after).outcome == "unproven"


def test_proven_fixes_rank_first_and_then_those_that_keep_the_contract():
    fixes = by_title(DUE)
    wrong = trial(DUE, fixes["Include the schema in the prompt"], {"due": "2025-05-01"})
    dropped = trial(DUE, fixes["Drop format"], {"due": "14 May 2025"})
    spelled = trial(DUE, fixes["Spell out the format"], {"due": "2025-05-14"})
    assert "YYYY-MM-DD" in spelled.after.case.prompt
    ranked = best_first([wrong, dropped, spelled])
    assert [(each.fix.title, each.outcome) for each in ranked] == [
        ("Spell out the format", "fixed"),
        ("Drop format", "fixed"),
        ("Include the schema in the prompt", "hidden"),
    ]


def test_an_enum_is_offered_the_value_a_way_out_and_its_labels():
    assert list(by_title(FRANCS)) == [
        'Add "CHF" to the enum',
        'Add "OTHER" for what fits no option',
        "Allow null",
        "List the labels in the prompt",
        "Include the schema in the prompt",
    ]


def test_the_model_is_told_of_a_way_out_and_taking_it_is_a_fix():
    fix = by_title(FRANCS)['Add "OTHER" for what fits no option']
    assert '"OTHER"' in fix.apply(FRANCS.case).prompt
    assert trial(FRANCS, fix, {"currency": "OTHER"}).outcome == "fixed"
    assert trial(FRANCS, fix, {"currency": "USD"}).outcome == "hidden"


@pytest.mark.parametrize(
    ("value", "siblings", "option"),
    [
        ("Net 60", ("net_15", "net_30"), "net_60"),
        ("on hold", ("IN_STOCK", "SOLD_OUT"), "ON_HOLD"),
        ("on hold", ("inStock", "soldOut"), "onHold"),
        ("Norway", ("DE", "FR"), "NO"),
        ("The lamp came broken, sadly.", ("late", "lost"), None),
    ],
)
def test_a_new_option_is_spelled_like_its_siblings_and_is_no_sentence(value, siblings, option):
    assert new_option(value, Field("origin", siblings)) == option


def test_the_fix_of_pydantic_source_is_a_diff_of_that_source():
    source = "from pydantic import BaseModel\n\nclass Crate(BaseModel):\n    kg: int  # net\n"
    trace = scripted("It is 1.25 kg", '{"kg": 1', ("2", ".", "25}"), "5}", schema=source)
    fix = trace.fixes()[0]
    changed = [line for line in fix.diff(trace.case).splitlines() if line[0] in "+-"]
    assert changed == ["-    kg: int  # net", "+    kg: float  # net"]
    assert fix.apply(trace.case).schema["properties"]["kg"]["type"] == "number"
