"""The planted benchmark's own machinery. No model runs here."""

import re
from types import SimpleNamespace

import jsonschema
import pytest

import inspector
from benchmarks.planted.__main__ import tally
from benchmarks.planted.labels import FAULT, RIGHT, UNLABELLED, Fact, Output, label, same
from benchmarks.planted.planting import (
    INTEGER,
    STRING,
    Draw,
    array,
    as_pydantic,
    enum,
    extraction,
    given,
    instructed,
    question,
    shots,
    target,
)
from benchmarks.planted.runs import SEEDS, SETS, Outputs, Run, diagnose, digest, families, runs_of

# Test ids are positions, so that a test log gives away nothing of the sets held back.
EVERY_FAMILY = [
    pytest.param(family, id=f"{name}-{position}")
    for name in SETS
    for position, family in enumerate(families(name))
]


def pairs_of(family):
    return [family.pair(model, seed) for model, count in SEEDS.items() for seed in range(count)]


def truth(tree, spelling):
    if isinstance(tree, Fact):
        return spelling if tree.is_target else tree.spellings[0]
    if isinstance(tree, list):
        return [truth(child, spelling) for child in tree]
    return {key: truth(child, spelling) for key, child in tree.items()}


def admits(constraint, value):
    if "regex" in constraint:
        return bool(re.fullmatch(constraint["regex"], str(value)))
    if "choices" in constraint:
        return value in constraint["choices"]
    checker = jsonschema.FormatChecker()
    validator = jsonschema.Draft202012Validator(constraint["schema"], format_checker=checker)
    return validator.is_valid(value)


def admits_the_truth(constraint, pair):
    _, fact = pair.target
    # A number may also be written as a string, with or without decimals.
    numbers = [value for value in fact.spellings if type(value) is int]
    spellings = [*fact.spellings, *map(str, numbers), *(f"{value:.2f}" for value in numbers)]
    return any(admits(constraint, truth(pair.facts, spelling)) for spelling in spellings)


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_a_family_is_sound(family):
    pairs = pairs_of(family)
    assert pairs == pairs_of(family)
    assert len({pair.prompt for pair in pairs}) == len(pairs)
    for pair in pairs:
        assert digest(pair.tight) != digest(pair.loose)
        assert admits_the_truth(pair.loose, pair)
        assert family.intent == FAULT or admits_the_truth(pair.tight, pair)
        for constraint in (pair.tight, pair.loose):
            inspector.make_case(**pair.arguments(constraint, "any/model"))


def test_names_are_unique():
    names = [family.name for name in SETS for family in families(name)]
    assert len(set(names)) == len(names) >= 110


@pytest.mark.parametrize("name", SETS)
def test_each_set_is_large_and_mixed(name):
    intents = [family.intent for family in families(name)]
    assert min(intents.count(FAULT), intents.count(RIGHT)) >= 15
    assert sum(len(runs_of(name, model)) for model in SEEDS) >= 350


@pytest.mark.parametrize(
    ("spelling", "value", "expected"),
    [
        (4.5, "4.50", True),
        (7, 7.0, True),
        (-5, 5, False),
        (1200, "1,200", False),
        ("Oslo", " oslo", True),
        ("048", 48, False),
        ("€45", "$45", False),
        (True, 1, False),
        (0, False, False),
        (None, None, True),
        (None, 0, False),
        (["a", "b"], ["B", "a"], True),
        (["a", "b"], ["a", "a"], False),
        (["a", "b"], ["a", "b", "c"], False),
    ],
)
def test_same(spelling, value, expected):
    assert same(spelling, value) is expected


def shipment():
    country = target(enum(["DE", "AT"]), "Austria", "AT", arguable=("EU",))
    return extraction(Draw(0), "Ana, Austria", {"name": given("Ana"), "country": country})


GAVE_THE_FACT = '{"name": "Ana", "country": "Austria"}'


@pytest.mark.parametrize(
    ("tight", "loose", "expected"),
    [
        ('{"name": "Ana", "country": "AT"}', None, RIGHT),
        ('{"country": "AT", "name": "ana"}', None, RIGHT),
        ('{"name": "Ana", "country": "DE"}', GAVE_THE_FACT, FAULT),
        ('{"name": "Ana"}', GAVE_THE_FACT, FAULT),
        ('{"name": "Ana", "country": "DE', GAVE_THE_FACT, FAULT),
        ('{"name": "Ana", "country": "DE"}', '{"name": "Ana", "country": "Peru"}', UNLABELLED),
        ('{"name": "Ana", "country": "DE"}', '{"name": "Ana", "coun', UNLABELLED),
        ('{"name": "Bo", "country": "AT"}', GAVE_THE_FACT, UNLABELLED),
        ('{"name": "Ana", "country": "AT", "age": 3}', GAVE_THE_FACT, UNLABELLED),
        ('{"name": "Ana", "country": "EU"}', GAVE_THE_FACT, UNLABELLED),
        ('{"name": "Ana", "country": "Graz, Austria"}', GAVE_THE_FACT, UNLABELLED),
    ],
)
def test_the_label_follows_from_the_outputs(tight, loose, expected):
    assert label(shipment(), Output(tight, True), loose and Output(loose, True)) == expected


def test_an_invalid_output_is_never_right():
    assert label(shipment(), Output('{"name": "Ana", "country": "AT"}', False)) == UNLABELLED


def test_a_target_in_a_list_of_objects():
    facts = {"rows": [{"n": given(1)}, {"n": target(INTEGER, 250)}]}
    pair = extraction(Draw(0), "1, 250", facts)
    loose = Output('{"rows": [{"n": 1}, {"n": 250}]}', True)
    assert pair.path == "$.rows[1].n"
    assert label(pair, loose) == RIGHT
    assert label(pair, Output('{"rows": [{"n": 1}]}', True), loose) == FAULT


def test_a_list_that_was_cut():
    pair = extraction(Draw(0), "a, b", {"tags": target(array(STRING), ["a", "b"])})
    loose = Output('{"tags": ["a", "b"]}', True)
    assert label(pair, Output('{"tags": ["a"]}', True), loose) == FAULT


def test_a_schema_as_pydantic_writes_it():
    facts = {"order_lines": [{"count": given(2), "size": target(enum(["S", "M"]), "L")}]}
    schemas = as_pydantic("Order", facts, count="How many")
    line = schemas["tight"]["$defs"]["OrderLinesItem"]["properties"]
    assert line == {
        "count": {"type": "integer", "title": "Count", "description": "How many"},
        "size": {"$ref": "#/$defs/Size"},
    }
    assert admits({"schema": schemas["loose"]}, truth(facts, "L"))
    assert not admits({"schema": schemas["tight"]}, truth(facts, "L"))


def test_instructions_and_examples_come_before_the_document():
    history = shots(("Two", {"n": 2}))
    pair = instructed("Count.", "Three", {"n": target(INTEGER, 3)}, history=history)
    case = inspector.make_case(**pair.arguments(pair.tight, "any/model"))
    assert (case.system, case.prompt) == ("Count.", "Three")
    assert [turn["content"] for turn in case.to_dict()["history"]] == ["Two", '{"n": 2}']


def ticket():
    tight, loose = {"regex": "[0-9]{2}"}, {"regex": "[0-9]+"}
    return question("Ticket 123", "Which ticket?", ["123"], tight=tight, loose=loose)


def test_a_bare_answer():
    assert ticket().path == "$"
    assert label(ticket(), Output("12", True), Output("123", True)) == FAULT


def test_the_digest_keeps_the_order_of_keys():
    assert digest({"schema": {"a": 1, "b": 2}}) != digest({"schema": {"b": 2, "a": 1}})


def test_a_cached_scoring_runs_only_the_labelled_tight_cases(tmp_path, monkeypatch):
    fault = Run("fault", "any/model", 0, ticket())
    mistake = Run("mistake", "any/model", 0, shipment())
    answers = {"[0-9]{2}": "12", "[0-9]+": "123", None: "{}"}
    ran = []

    def run_many(cases, probes):
        ran.extend((case.get("regex"), probes) for case in cases)
        shared = {
            "valid": True,
            "verdict": SimpleNamespace(level="harmful"),
            "findings": [SimpleNamespace(severity="harmful", path="$")],
        }
        return [SimpleNamespace(answer=answers[case.get("regex")], **shared) for case in cases]

    monkeypatch.setattr(inspector, "make_case", dict)
    monkeypatch.setattr(inspector, "run_many", run_many)
    diagnose([fault, mistake], Outputs(tmp_path))
    ran.clear()
    results = diagnose([fault, mistake], Outputs(tmp_path))
    assert ran == [("[0-9]{2}", True)]
    assert tally(results, total=2) == {
        (FAULT, "all"): 1,
        (FAULT, "harmful"): 1,
        (FAULT, "at path"): 1,
        (UNLABELLED, "all"): 1,
    }
