"""Groups, accuracy, the gate and the exports, on rows that are written by hand."""

import csv
import io
from contextlib import redirect_stdout
from xml.etree import ElementTree

import pytest
from rich.console import Console

from inspector import Case, Finding, load
from inspector.cli.printing import echo_csv
from inspector.core.home import SAMPLES
from inspector.records.finding import Kind
from inspector.suite import result_file
from inspector.suite.expected import expectations, expected_columns, has_value
from inspector.suite.row import Row
from inspector.suite.rules import Accept
from inspector.suite.scorecard import Scorecard, changes
from inspector.suite.standings import Standings, with_users_word
from inspector.suite.suite import suite_from_data
from inspector.views.suite import sentences as suite_words
from inspector.views.suite.console import result_view
from inspector.views.suite.frames import rows_csv
from inspector.views.suite.html import report
from inspector.views.suite.junit import junit

SCHEMA = {
    "type": "object",
    "properties": {"kg": {"type": "integer"}, "grade": {"enum": ["A", "A-"]}, "tags": {}},
}
CASE = Case(prompt="{{note}}", schema=SCHEMA)


def decimal(path="$.kg"):
    values = {"wanted": 2.75, "got": 275, "supported": 2.75}
    return Finding("value-blocked", "harmful", 3, path, "Wanted 2.75.", "schema", "type", **values)


FINE = {"valid": True}
HARMED = {"valid": True, "findings": (decimal(),), "values": {"$.kg": 275}}
WRONG = {"valid": True, "expected": {"$.kg": "3"}, "wrong": ("$.kg",)}
RIGHT = {"valid": True, "expected": {"$.kg": "3"}}


def result(*rows, baseline=None, **rules):
    data = {"prompt": CASE.prompt, "schema": SCHEMA, "inputs": "note\nx\n", **rules}
    suite = suite_from_data(data, None)
    made = tuple(
        with_users_word(
            Row(**{"number": number, "inputs": {"note": str(number)}} | row), suite, suite.case
        )
        for number, row in enumerate(rows, 1)
    )
    scorecard = Scorecard("base", CASE, "outlines", made, len(made))
    return Standings(suite, {"base": scorecard}, baseline and result(*baseline, **rules).base)


@pytest.mark.parametrize(
    ("rows", "rules", "passed"),
    [
        ([FINE, WRONG], {}, True),
        ([FINE, HARMED], {}, False),
        ([FINE, {"valid": False}], {}, False),
        ([FINE, {"valid": None}], {}, False),
        ([FINE, {"error": "Too long."}], {"thresholds": {"min_valid": 0}}, False),
        ([FINE, HARMED], {"accept": [{"path": "kg", "kind": "value-blocked"}]}, True),
        ([FINE, HARMED], {"accept": [{"path": "kg", "kind": "cut-short"}]}, False),
        ([FINE, FINE, HARMED], {"thresholds": {"max_harmful": 0.34}}, True),
        ([FINE, FINE, HARMED], {"thresholds": {"max_harmful": 0.33}}, False),
        ([RIGHT, WRONG, FINE], {"thresholds": {"min_accuracy": 0.5}}, True),
        ([RIGHT, WRONG, FINE], {"thresholds": {"min_accuracy": {"kg": 0.6}}}, False),
        ([FINE, HARMED], {"baseline": [HARMED, FINE]}, True),
        ([HARMED, HARMED], {"baseline": [HARMED, FINE]}, False),
        ([HARMED, HARMED], {"baseline": [HARMED, FINE], "thresholds": {"tolerance": 0.5}}, True),
        ([FINE, HARMED], {"baseline": [HARMED, FINE], "thresholds": {"max_harmful": 0.1}}, False),
        ([RIGHT, WRONG], {"baseline": [RIGHT, RIGHT]}, False),
    ],
)
def test_the_gate_and_junit_agree(rows, rules, passed):
    judged = result(*rows, **rules)
    tests = ElementTree.fromstring(junit(judged))
    assert judged.passed is passed
    assert (tests.get("failures") == tests.get("errors") == "0") is passed
    assert suite_words.headline(judged)[0] == ("clean" if passed else "harmful")


@pytest.mark.parametrize(
    ("rule", "covered"),
    [
        ("items", True),
        ("items[*].kg", True),
        ("$.items[1].kg", True),
        ("items[0]", False),
        ("item", False),
    ],
)
def test_an_accepted_path_covers_what_is_inside_it(rule, covered):
    assert Accept(rule).covers(decimal("$.items[1].kg")) is covered


def test_a_wildcard_widens_only_its_own_index():
    paths = ["$.items[2].tags[0]", "$.items[2].tags[1]", "$.items.x.tags[0]"]
    covered = [Accept("items[*].tags[0]").covers(decimal(path)) for path in paths]
    assert covered == [True, False, False]


def test_every_view_says_what_was_left_out():
    judged = result(FINE, inputs="id,note\n1,x\nTotal,\n")
    Console(file=(printed := io.StringIO())).print(result_view(judged))
    for view in (printed.getvalue(), junit(judged), report(judged), result_file.dumps(judged)):
        assert "Left out, as a row of totals: line 3." in view


def test_a_group_counts_rows_that_ran_once_each():
    twice = FINE | {"findings": (decimal("$.items[0].kg"), decimal("$.items[1].kg"))}
    (group,) = result(twice, twice, FINE, {"error": "Too long."}).base.groups
    assert (group.path, group.sentence) == ("$.items[*].kg", "a decimal was blocked in 2 of 3 rows")


def test_every_recorded_kind_can_be_accepted():
    traces = map(load, (SAMPLES / "recorded").glob("*.json"))
    assert {finding.kind for trace in traces for finding in trace.findings} <= set(Kind)


def test_a_finding_that_goes_without_the_value_coming_is_not_better():
    cured, hidden = FINE | {"values": {"$.kg": 2.75}}, FINE | {"values": {"$.kg": 0}}
    before, after = result(HARMED, HARMED, FINE, FINE), result(cured, hidden, HARMED, FINE)
    moved = {each.after.number: each.verdict for each in changes(before.base, after.base)}
    assert moved == {1: "better", 2: "hidden", 3: "worse"}


def test_a_baseline_is_matched_by_cells_not_by_place():
    reordered = [HARMED | {"inputs": {"note": "2"}}, FINE | {"inputs": {"note": "1"}}]
    assert result(FINE, HARMED, baseline=reordered).changes() == []


def test_expected_columns_are_matched_to_the_schema():
    cells = {"Expected KG": " ", "expected_delivery": "Monday", "expected": '{"grade": "A"}'}
    fields = expected_columns({name: [cell] for name, cell in cells.items()}, CASE)
    assert fields == {"Expected KG": ("kg",), "expected_delivery": None, "expected": ()}
    assert expectations(cells, fields) == {"$.grade": "A"}


def test_a_plain_expected_column_is_scored_only_where_it_can_mean_one_field():
    def field(properties):
        schema = {"type": "object", "properties": properties}
        data = {"prompt": "{{note}}", "schema": schema, "inputs": "note,expected\nx,3\n"}
        return suite_from_data(data, None).scored_columns["expected"]

    assert field({"kg": {}}) == ("kg",)
    assert field({"kg": {}, "city": {}}) is None


@pytest.mark.parametrize(
    ("path", "wanted", "found"),
    [
        ("$.kg", "2.50", True),
        ("$.kg", "25", False),
        ("$.grade", "A", False),
        ("$.grade", "A-", True),
        ("$.grade", "a-", False),
        ("$.tags", ["Red", "big"], True),
        ("$.tags", ["red"], False),
        ("$.tags", [], False),
        ("$.absent", "null", True),
        ("$.absent", "3", False),
    ],
)
def test_an_expected_value(path, wanted, found):
    values = {"$.kg": 2.5, "$.grade": "A-", "$.tags[0]": "red", "$.tags[1]": "big"}
    assert has_value(values, path, wanted, CASE) is found


def test_exports_hold_any_text_inertly():
    nasty = "=1+1 <script>x</script> \x1b[31m \x00"
    judged = result(HARMED | {"inputs": {"note": nasty, "text": "mine"}, "text": nasty})
    (row,) = csv.DictReader(io.StringIO(rows_csv(judged)))
    assert (row["note"][:2], row["text"][:2], row["input.text"]) == ("'=", "'=", "mine")
    assert (
        "<script>x</script>" in ElementTree.fromstring(junit(judged)).findall(".//failure")[-1].text
    )
    page = report(judged)
    assert "&lt;script&gt;x" in page
    assert "<script" not in page
    assert "\x1b" not in page


def test_a_csv_file_has_the_mark_that_excel_needs_and_a_pipe_does_not(tmp_path, capsysbinary):
    text = rows_csv(result(FINE | {"text": "Köln €"}))
    echo_csv(text)
    piped = capsysbinary.readouterr().out
    assert piped.startswith(b"row,") and "Köln €".encode() in piped
    with (tmp_path / "rows.csv").open("w", encoding="cp1252") as file, redirect_stdout(file):
        echo_csv(text)
    assert (tmp_path / "rows.csv").read_bytes() == b"\xef\xbb\xbf" + piped


def mapped(wanted="CHF", got="GBP", severity="harmful", **more):
    details = {"keyword": "enum", "wanted": wanted, "got": got} | more
    return FINE | {"findings": (Finding("value-blocked", severity, 3, "$.grade", "", **details),)}


UNJUDGED = mapped("superb", "A", "suspect", unjudged=True)


def test_a_group_counts_its_mappings():
    (group,) = result(mapped("SEK"), mapped(), FINE, mapped(), mapped()).base.groups
    assert list(map(str, group.mappings)) == ["CHF → GBP, 3 rows", "SEK → GBP, 1 row"]
    assert group.mappings[0].rows == [2, 4, 5]


def test_an_accepted_mapping_settles_only_its_own_rows():
    judged = result(mapped(), mapped("SEK"), accept=[{"wanted": "CHF", "got": "GBP"}])
    assert [bool(row.harmful) for row in judged.base.rows] == [False, True]


def test_a_mapping_that_is_ruled_wrong_fails_the_gate():
    row, rule = mapped(severity="suspect"), {"wanted": "CHF", "got": "GBP", "right": False}
    assert result(row).passed
    assert not result(row, accept=[rule]).passed


def test_a_suite_keeps_the_rulings_of_its_case():
    assert result(mapped(), rulings=[{"wanted": "CHF", "got": "GBP", "right": True}]).passed


def test_a_field_that_has_its_expected_value_is_never_harmful():
    wrong = [{"wanted": 2.75, "got": 3, "right": False}]
    assert result(HARMED | RIGHT).passed
    assert result(mapped(2.75, 3) | {"expected": {"$.grade": "3"}}, accept=wrong).passed
    assert not result(HARMED | {"expected": {"$.grade": "A"}}).passed


def test_a_suspect_value_that_is_not_the_expected_one_is_harmful():
    (row,) = result(UNJUDGED | {"expected": {"$.grade": "A-"}, "wrong": ("$.grade",)}).base.rows
    assert (len(row.harmful), row.unjudged) == (1, [])


def test_a_gate_does_not_pass_words_that_nobody_judged():
    judged = result(FINE, UNJUDGED, thresholds={"max_harmful": 1})
    assert [check.measure for check in judged.checks if not check.passed] == ["judged"]
    assert ElementTree.fromstring(junit(judged)).get("failures") != "0"
    assert result(UNJUDGED, accept=[{"wanted": "superb", "got": "A"}]).passed


@pytest.mark.parametrize(
    ("answers", "note"),
    [
        (["card_lost"] * 9 + ["loan"], '9 of 10 answers for $.topic are "card_lost"'),
        (["card_lost", "card_fee"] * 5, '10 of 10 answers for $.topic begin with "card_"'),
        (["card_lost", "loan"] * 5, None),
        (["card_lost"] * 3, None),
    ],
)
def test_answers_that_collapse_onto_one_label_or_prefix_are_noted(answers, note):
    schema = {"properties": {"topic": {"enum": ["card_lost", "card_fee", "loan"]}}}
    rows = (Row(number=1, inputs={}, values={"$.topic": each}) for each in answers)
    scorecard = Scorecard("base", CASE.replace(schema=schema), None, tuple(rows), len(answers))
    standings = Standings(result().suite, {"base": scorecard})
    noted = [each.partition(". ")[0] for each in standings.notes if "answers" in each]
    assert noted == ([note] if note else [])
