"""Whether a moved value was harmed: by its type, by its words, and by the user's word."""

import pytest

import inspector
from inspector import InspectorError
from inspector.readers.case_file import read_case
from tests.scripted import judged, moved, object_of, scripted, serious, with_evidence_of

MOODS = {"enum": ["positive", "negative"]}
TERMS = {"enum": ["net_15", "net_30"]}
RANKS = {"enum": [1, 2, 3]}
LEGEND = "Rate the urgency: 1 = low, 2 = medium, 3 = high.\n"
FURIOUS = moved("The guest was furious about the noise.", "mood", MOODS, "furious", "negative")
FRANCS = moved("The fee is 80 CHF.", "currency", {"enum": ["GBP", "USD"]}, "CHF", "GBP")


def pattern(text):
    return {"type": "string", "pattern": text}


@pytest.mark.parametrize(
    ("prompt", "key", "rule", "wanted", "got"),
    [
        ("The lamp costs €45.", "price", pattern(r"^\$\d+$"), "€45", "$45"),
        ("Alert when load >= 9.", "operator", {"enum": [">", "<"]}, ">=", ">"),
        ("The cellar is at -5 C.", "reading", pattern(r"^\d+ C$"), "-5 C", "5 C"),
        (
            "Write to jo.lund@example.com.",
            "email",
            pattern(r"^\w+@example\.com$"),
            "jo.lund@example.com",
            "jolund@example.com",
        ),
        (
            "The ferry left at 2025-06-01T09:30:00+02:00.",
            "left",
            pattern(r"^[\dT:-]+Z$"),
            "2025-06-01T09:30:00+02:00",
            "2025-06-01T09:30:00Z",
        ),
        ("The mill is in Austria.", "country", {"enum": ["AU", "DE"]}, "Austria", "AU"),
        ("Pay on Net 60 terms.", "terms", TERMS, "Net 60", "net_15"),
        ("Pay on Net 60 terms. Options: net_15, net_30.", "terms", TERMS, "Net 60", "net_15"),
        ("The order is KX-5120.", "order", pattern(r"^\d+$"), "KX-5120", "5120"),
        ("The launch is TBA.", "launch", {"format": "date"}, "TBA", "2024-01-01"),
    ],
    ids=["currency", "operator", "sign", "dot", "zone", "country", "terms", "listed", "id", "tba"],
)
def test_a_value_that_changed_is_harmed_with_no_judge(prompt, key, rule, wanted, got):
    trace = moved(prompt, key, rule, wanted, got)
    (finding,) = trace.serious_findings
    assert (finding.severity, finding.path, finding.got) == ("harmful", f"$.{key}", got)
    assert trace.verdict.level == "harmful"


@pytest.mark.parametrize(
    ("prompt", "key", "rule", "wanted", "got"),
    [
        ("The mill is in Germany.", "country", {"enum": ["FR", "DE"]}, "Germany", "DE"),
        ("One large shirt, please.", "size", {"enum": ["S", "M", "L"]}, "large", "L"),
        ("The fair opens in March.", "month", "integer", "March", 3),
        ("The crate weighs 1.5 kg.", "weight_g", "integer", "1.5 kg", 1500),
        ("Pay on Net 30 terms.", "terms", TERMS, "Net 30", "net_30"),
        ("Due on 9 May 2025.", "due", {"format": "date"}, "9 May 2025", "2025-05-09"),
        (f"{LEGEND}Urgency: high", "urgency", RANKS, "high", 3),
    ],
    ids=["country", "size", "month", "unit", "separator", "date", "legend"],
)
def test_another_spelling_is_no_harm_and_needs_no_judge(prompt, key, rule, wanted, got):
    trace = moved(prompt, key, rule, wanted, got)
    assert [each.severity for each in trace.findings] == ["cosmetic"]
    assert trace.verdict.level == "clean"
    assert not trace.inquiry.open_claims


@pytest.mark.parametrize("more", ["", " State the year."])
def test_a_number_that_lost_its_unit_is_no_part_of_a_date(more):
    trace = moved(f"The crate weighs 3 kg.{more}", "weight_g", "integer", "3 kg", 3)
    assert serious(trace) == [("harmful", "value-blocked", "$.weight_g")]


def test_a_code_is_judged_by_what_its_legend_says():
    trace = moved(f"{LEGEND}Urgency: high", "urgency", RANKS, "high", 1)
    (finding,) = judged(trace, true=["high"], false=["low"]).findings
    assert (finding.severity, finding.got, finding.supported) == ("harmful", 1, 3)


def test_a_value_that_the_input_supports_is_not_harmed_whatever_the_probe_wanted():
    trace = moved("Colour: red", "colour", {"enum": ["red", "blue"]}, "green", "red")
    assert trace.verdict.level == "clean"


@pytest.mark.parametrize(
    ("true", "false", "level"),
    [
        (["negative", "furious"], ["positive"], "clean"),
        (["positive", "furious"], ["negative"], "harmful"),
        ([], [], "suspect"),
    ],
)
def test_words_are_as_the_judge_finds_them(true, false, level):
    trace = judged(FURIOUS, true, false)
    assert trace.verdict.level == level
    assert not any(each.unjudged for each in trace.findings)


def test_words_that_nobody_judged_are_suspect_and_the_verdict_says_why():
    trace = with_evidence_of(FURIOUS, judge_error="It is not on this machine.")
    (finding,) = trace.findings
    assert (finding.severity, finding.unjudged) == ("suspect", True)
    assert trace.verdict.level == "suspect"
    assert "no entailment model judged them" in trace.verdict.headline
    assert "It is not on this machine." in str(trace.verdict)


def test_the_judges_answers_are_saved_with_the_trace(tmp_path):
    judged(FURIOUS, ["negative"]).save(tmp_path / "trace.json")
    opened = inspector.load(tmp_path / "trace.json")
    assert (opened.verdict.level, opened.evidence.judge) == ("clean", "stub")


@pytest.mark.parametrize(("trace", "right"), [(FRANCS, True), (FURIOUS, True), (FURIOUS, False)])
def test_the_user_has_the_last_word_and_the_case_keeps_it(trace, right, tmp_path):
    ruled = trace.ruled(trace.findings[0], right)
    assert ruled.verdict.level == ("clean" if right else "harmful") != trace.verdict.level
    assert not ruled.findings[0].unjudged
    assert read_case(ruled.case.to_yaml()).case.rulings == ruled.case.rulings != ()
    ruled.save(tmp_path / "trace.json")
    assert inspector.load(tmp_path / "trace.json").verdict == ruled.verdict


def test_a_second_ruling_takes_the_place_of_the_first():
    once = FRANCS.ruled(FRANCS.findings[0], True)
    twice = once.ruled(once.findings[0], False)
    assert [each.right for each in twice.case.rulings] == [False]
    assert twice.verdict.level == "harmful"


@pytest.mark.parametrize(
    ("change", "level"),
    [({}, "clean"), ({"wanted": "SEK"}, "harmful"), ({"path": "other"}, "harmful")],
)
def test_a_ruling_holds_for_its_own_mapping_only(change, level):
    ruling = {"path": "currency", "wanted": "CHF", "got": "GBP", "right": True} | change
    rule = {"enum": ["GBP", "USD"]}
    trace = moved("The fee is 80 CHF.", "currency", rule, "CHF", "GBP", rulings=[ruling])
    assert trace.verdict.level == level


def test_only_a_mapping_can_be_ruled_on():
    trace = scripted("?", '{"a": ', finished=False, schema=object_of(a="integer"))
    assert serious(trace)[0][1] == "truncated"
    with pytest.raises(InspectorError, match="a wanted and a written value"):
        trace.ruled(trace.findings[0], True)


def test_an_item_that_stands_twice_in_place_of_a_given_one_is_harmed():
    schema = object_of(tools={"type": "array", "items": {"enum": ["saw", "drill"]}})
    tokens = ['{"tools": ["saw", "', ("saw", "chisel", '"]}'), '"]}']
    trace = scripted("Bring a saw and a chisel.", *tokens, schema=schema)
    assert serious(trace) == [("harmful", "value-blocked", "$.tools[1]")]


def test_a_list_s_item_that_another_field_holds_was_not_lost():
    tokens = ['{"crates":', (" 12", " [", "12, 30]"), ', "kg": 30}']
    trace = scripted(
        "Crates and kg: 12, 30.", *tokens, schema=object_of(crates="integer", kg="integer")
    )
    assert "harmful" not in [each.severity for each in trace.findings]


def test_an_address_under_a_regex_is_one_value_and_no_sentence():
    tokens = ["ida", ("berg", ".", "berg@example.net"), "@example.net"]
    trace = scripted("Copy this: ida.berg@example.net", *tokens, regex=r"[a-z]+@example\.net")
    assert serious(trace) == [("harmful", "value-blocked", "$")]


def test_words_that_any_prompt_has_are_no_lost_value():
    tokens = ["A week", " is", (" 7", " a", " unit"), " days"]
    trace = scripted("How long is a week?", *tokens, regex=r"A week is \d days")
    assert trace.verdict.level == "suspect"
