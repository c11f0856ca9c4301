"""A finding names the true cause, and a tick is given only where it is earned."""

import dataclasses

import pytest

from inspector.constraints.validation import Validation
from inspector.records.trace import Attempt, Option, Options, Origin, Searched
from tests.scripted import judged, moved, object_of, scripted, serious, with_evidence_of

COUNT = object_of(count="integer")
CLEAN = scripted("There are 4.", '{"count": ', "4", "}", schema=COUNT)
QUEUES = {"enum": ["desk_a", "desk_b"]}


def searched(trace, engine):
    """As if every search for another engine had found this one."""
    found = (Searched(search, engine) for search in trace.inquiry.open_searches)
    return with_evidence_of(trace, searches=tuple(found))


def scored(trace, chosen, **scores):
    options = tuple(Option(text, score, 0.5) for text, score in scores.items())
    return judged(with_evidence_of(trace, options=(Options(1, "$.desk", chosen, options),)))


def test_the_union_branch_that_was_taken_is_the_one_blamed_and_fixed():
    letter = object_of(kind={"const": "letter"}, size="number")
    crate = object_of(kind={"const": "crate"}, size="integer")
    tokens = ['{"kind": "crate", "size": 1', ("2", ".", "25}"), "5}"]
    trace = scripted("A crate of size 1.25", *tokens, schema={"anyOf": [letter, crate]})
    (finding,) = trace.serious_findings
    assert (finding.kind, finding.keyword, finding.source) == ("value-blocked", "type", "schema")
    mended = object_of(kind={"const": "crate"}, size="number")
    assert trace.fixes()[0].apply(trace.case).schema == {"anyOf": [letter, mended]}


def test_a_key_that_the_schema_rightly_leaves_out_is_no_news():
    schema = COUNT | {"additionalProperties": False}
    trace = scripted(
        "4 pears in Ghent", '{"count": 4', ("}", ",", ' "city": "Ghent"}'), schema=schema
    )
    assert trace.findings and trace.verdict.level == "clean"


def test_a_fault_holds_for_any_model_only_if_the_schema_cannot_say_the_value():
    def reach(options):
        trace = moved("The fee is 80 CHF.", "currency", {"enum": options}, "Swiss franc", "GBP")
        (finding,) = trace.serious_findings
        assert finding.severity == "harmful"
        return finding.reach

    assert reach(["GBP", "USD"]) == "The cause is the constraint, not this model."
    assert reach(["GBP", "CHF"]) == ""


@pytest.mark.parametrize(
    ("rule", "wanted", "got", "cause"),
    [
        ({"enum": ["B", "B+"]}, "B+", "B", "a choice that extends"),
        ({"type": "string", "pattern": r"\d{3}"}, "417K", "417", "not anchored"),
    ],
)
def test_a_valid_value_that_is_blocked_is_the_engines_gap(rule, wanted, got, cause):
    trace = moved(f"The mark is {wanted} this term.", "mark", rule, wanted, got, engine="outlines")
    trace = searched(trace, "llguidance")
    (finding,) = trace.serious_findings
    assert (finding.severity, finding.kind, finding.source) == ("harmful", "engine-gap", "engine")
    assert cause in finding.message and "llguidance allows it" in finding.message
    assert [fix.title for fix in trace.fixes()] == ["Use llguidance"]


def test_an_ignored_all_of_is_named():
    schema = object_of(count={"allOf": [{"type": "integer"}, {"maximum": 5}]})
    trace = scripted("There are 8.", '{"count": ', "8}", schema=schema, engine="xgrammar")
    trace = dataclasses.replace(trace, attempts=(Attempt("xgrammar", "compiled"),))
    (finding,) = searched(trace, "llguidance").serious_findings
    assert (finding.kind, finding.keyword) == ("engine-gap", "allOf")
    assert finding.better_engine == "llguidance"


def test_outlines_reference_depth_is_named_once_and_no_list_is_spoken_of():
    def holding(name):
        return object_of(**{name: {"$ref": f"#/$defs/{name}"}})

    definitions = {"a": holding("b"), "b": holding("c"), "c": holding("d"), "d": holding("e")}
    schema = holding("a") | {"$defs": definitions | {"e": object_of(tag="string")}}
    tokens = ['{"a": {"b": {"c": {"d": {', ("}", '"', 'e": {"tag": "nails"}'), "}}}}"]
    (finding,) = scripted("The tag is nails.", *tokens, schema=schema).serious_findings
    assert (finding.kind, finding.keyword) == ("engine-gap", "$ref")
    assert "3 deep" in finding.message and "list" not in finding.message


def test_improbable_options_are_unseen_labels_and_no_trap():
    trace = moved("My parcel is late.", "desk", QUEUES, "Sorry to hear of the delay", "desk_a")
    trace = scored(trace, "desk_a", desk_a=1e-6, desk_b=2e-4)
    assert serious(trace) == [("suspect", "unseen-labels", "$.desk")]
    assert "List the labels in the prompt" in [fix.title for fix in trace.fixes()]


def test_a_description_that_the_model_never_read_is_named():
    rule = QUEUES | {"description": "desk_a takes refunds, desk_b takes deliveries"}
    trace = moved("My parcel is late. Pick desk_a or desk_b.", "desk", rule, "post", "desk_a")
    trace = scored(trace, "desk_a", desk_a=1e-4, desk_b=1e-4)
    (finding,) = trace.serious_findings
    assert finding.kind == "unseen-labels" and "the description" in finding.message
    assert "desk_b takes deliveries" in trace.fixes()[0].apply(trace.case).prompt


def test_a_far_likelier_whole_option_is_a_trap():
    trace = moved("My parcel is late.", "desk", QUEUES, "Sorry to hear of the delay", "desk_a")
    trace = scored(trace, "desk_a", desk_a=0.001, desk_b=0.2)
    assert serious(trace) == [("harmful", "choice-trap", "$.desk")]


def test_an_answer_before_its_reasoning_is_named():
    prompt = "Seven rows of eight chairs: how many? Give your reasoning, then the total."
    schema = object_of(total="integer", reasoning="string")
    trace = scripted(prompt, '{"total": ', "54", ', "reasoning": "7 times 8"}', schema=schema)
    assert serious(trace) == [("suspect", "key-order", "$.total")]
    assert "before it could reason" in trace.verdict.headline
    fixed = trace.fixes()[0].apply(trace.case).schema
    assert list(fixed["properties"]) == ["reasoning", "total"]
    in_order = scripted(prompt, '{"reasoning": "7 times 8", "total": ', "56}", schema=fixed)
    assert in_order.verdict.level == "clean"


def test_an_object_that_can_only_be_empty_is_named():
    schema = object_of(stock={"type": "object", "additionalProperties": False})
    trace = scripted("4 pears", '{"stock": {', ("}", '"', 'pears": 4}}'), "}", schema=schema)
    assert serious(trace) == [("harmful", "key-blocked", "$.stock")]
    assert "can only be empty" in trace.findings[0].message
    assert trace.fixes()[0].title == "Let the object take any keys"


def test_a_blocked_thinking_tag_is_named():
    trace = scripted("There are 4.", ("{", "<think>", "Let me"), '"count": 4}', schema=COUNT)
    assert serious(trace) == [("suspect", "preamble", "$")]
    assert [fix.apply(trace.case).constrain_after for fix in trace.fixes()] == ["</think>"]


def with_steps(trace, start, **changes):
    changed = (dataclasses.replace(step, **changes) for step in trace.steps[start:])
    return dataclasses.replace(trace, steps=(*trace.steps[:start], *changed))


@pytest.mark.parametrize(
    ("trace", "changes", "why"),
    [
        (with_steps(CLEAN, 1, forced=True), {"origin": Origin("branch", "x", 1)}, "was forced"),
        (with_steps(CLEAN, 2, masked=False), {"origin": Origin("replay")}, "from step 2 on"),
        (CLEAN, {"case": CLEAN.case.replace(dropped=["stop was left out."])}, "not run as given"),
        (CLEAN, {"validation": Validation(True, unchecked=("A validator.",))}, "Pydantic"),
    ],
    ids=["forced", "lost-mask", "dropped", "unchecked"],
)
def test_a_tick_is_earned(trace, changes, why):
    assert CLEAN.verdict.level == "clean"
    verdict = dataclasses.replace(trace, **changes).verdict
    assert verdict.level == "unknown" and why in verdict.headline
