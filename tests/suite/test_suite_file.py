from pathlib import Path

import pandas as pd
import pytest

from inspector import InspectorError
from inspector.suite.gate import check_rules
from inspector.suite.result_file import load_baseline
from inspector.suite.suite import SAMPLE, load_suite, make_suite, parse_suite, suite_from_data

FIXTURES = Path(__file__).parent / "fixtures"
PLAIN = {"prompt": "{{note}}", "choices": ["a", "b"], "inputs": "note\nx\n"}
ITEMS = {"type": "array", "items": {"properties": {"tags": {"type": "array"}}}}
NESTED = {"choices": None, "schema": {"properties": {"items": ITEMS}}}


def test_a_version_1_suite_and_its_baseline_still_open():
    suite = load_suite(FIXTURES / "suite-v1.yaml")
    assert [row.cells["id"] for row in suite.inputs.rows] == ["001", "002"]
    assert suite.variants["xgrammar"] == suite.case.replace(engine="xgrammar")
    assert (suite.accept[0].path, suite.thresholds.tolerance) == ("$.city", 0.1)
    baseline = load_baseline(suite.baseline, suite)
    assert (baseline.valid.share, baseline.harmful.share) == (1, 0.5)
    assert baseline.accuracy["$.weight_kg"].count == 1


def test_a_version_2_suite_and_its_baseline_still_open():
    suite = load_suite(FIXTURES / "suite-v2.yaml")
    assert [(rule.wanted, rule.got, rule.right) for rule in suite.accept] == [("grey", "red", True)]
    assert [(each.wanted, each.right) for each in suite.case.rulings] == [("pink", False)]
    assert suite_from_data(parse_suite(suite.to_yaml()), None).to_dict() == suite.to_dict()
    baseline = load_baseline(suite.baseline, suite)
    assert [bool(row.harmful) for row in baseline.rows] == [False, True]
    assert [str(each) for each in baseline.groups[0].mappings] == ["green → blue, 1 row"]


def test_a_downloaded_suite_needs_no_other_file():
    suite = load_suite(SAMPLE.with_name("variants.yaml"))
    assert suite_from_data(parse_suite(suite.to_yaml()), None) == suite


def test_options_change_a_file_and_a_variant_can_be_the_case():
    table = pd.DataFrame({"note": ["007", None]})
    suite = make_suite(FIXTURES / "suite-v1.yaml", inputs=table, max_tokens=9, variant="xgrammar")
    assert (suite.case.engine, suite.case.max_tokens, suite.variants) == ("xgrammar", 9, {})
    assert [row.cells["note"] for row in suite.inputs.rows] == ["007", ""]


@pytest.mark.parametrize(
    "change",
    [
        {"inputs": "parcels.csv"},
        {"baseline": "result.json"},
        {"choices": None, "schema": "parcel.json"},
        {"variants": {"a": {"schema": "parcel.json"}}},
    ],
)
def test_a_visitor_cannot_name_a_file(change, monkeypatch):
    monkeypatch.chdir(SAMPLE.parent)
    with pytest.raises(InspectorError, match="names a file"):
        suite_from_data(PLAIN | change, None)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"prompt": "Hello"}, "no placeholder"),
        ({"choices": None}, "no constraint"),
        ({"threshold": {}}, "Did you mean 'thresholds'"),
        ({"thresholds": {"max_harmful": 5}}, "max_harmful: .*at most 1"),
        ({"thresholds": {"min_accuracy": 0.9}}, "nothing to measure"),
        ({"accept": [{"kind": "decimal"}]}, "Unknown kind 'decimal'"),
        ({"accept": [{"path": "city"}]}, "the answer is one value"),
        (NESTED | {"accept": [{"path": "itms[*].tags"}]}, "Did you mean 'items'"),
        (NESTED | {"accept": [{"path": "items[*].tgs"}]}, "Did you mean 'tags'"),
        (NESTED | {"accept": [{"path": "items.tags"}]}, "items is of type array"),
        ({"locale": "german"}, "Unknown locale 'german'"),
        ({"accept": [{}]}, "Give a path, a kind, or both"),
        ({"accept": [{"wanted": "CHF"}]}, "needs both values"),
        ({"variants": {"base": {}}}, "name is taken"),
        ({"variants": [{"name": "b", "prompt": "{{other}}"}]}, "other.*no such column"),
    ],
)
def test_a_slip_is_named(change, cause):
    with pytest.raises(InspectorError, match=cause):
        check_rules(suite_from_data(PLAIN | change, None))


def test_a_rule_may_name_a_blocked_key_or_a_variants_field():
    rules = [{"path": "items[*].tags[0]"}, {"path": "extra", "kind": "key-blocked"}, {"path": "kg"}]
    variants = {"weighed": {"schema": {"properties": {"kg": {}}}}}
    suite = suite_from_data(PLAIN | NESTED | {"accept": rules, "variants": variants}, None)
    check_rules(suite)
    check_rules(alone := suite.with_cases(suite.case, {}))
    assert [rule.path for rule in alone.accept] == ["$.items[*].tags[0]", "$.extra"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("version: 99", "Upgrade"), ('{"inputs": [{"price": 2.50}]}', "Put it in quotes")],
)
def test_a_file_that_would_be_misread_is_refused(text, cause):
    with pytest.raises(InspectorError, match=cause):
        parse_suite(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_saved_on_windows_reads_the_same(encoding, tmp_path):
    text = (FIXTURES / "suite-v1.yaml").read_text("utf-8")
    (tmp_path / "suite.yaml").write_text(text, encoding, newline="\r\n")
    saved, clean = map(load_suite, (tmp_path / "suite.yaml", FIXTURES / "suite-v1.yaml"))
    assert saved.to_dict() == clean.to_dict()
