import dataclasses

import pytest

from inspector import InspectorError, make_case
from inspector.dashboard.matching import as_asked, cases_behind, fingerprint, is_later_state
from inspector.dashboard.ui import form
from inspector.dashboard.ui.applying import worded_for
from inspector.dashboard.ui.visit import recorded_run
from inspector.readers.case_file import load_case, sample_files
from inspector.readers.fixing import fixes_of
from inspector.records.trace import Attempt
from tests.scripted import object_of, scripted

CAR = make_case("The car is green. Reply in JSON.", schema=object_of(color={"enum": ["red"]}))


def typed(**fields):
    return form.case_of(form.fields_of(CAR) | fields)


@pytest.mark.parametrize("name", sample_files())
def test_the_editor_holds_an_example_as_it_is(name):
    case = load_case(sample_files()[name])
    assert fingerprint(form.case_of(form.fields_of(case))) == fingerprint(case)


def test_numbers_are_read_as_typed_and_an_empty_field_has_the_default():
    case = typed(temperature="0,7", top_k="", max_tokens=" ", seed=str(2**64 - 1))
    assert (case.temperature, case.top_k, case.max_tokens, case.seed) == (0.7, None, 512, 2**64 - 1)
    with pytest.raises(InspectorError, match='Token limit must be a whole number, not "1,000"'):
        typed(max_tokens="1,000")


def test_enter_after_a_regex_is_not_part_of_it():
    assert typed(kind="regex", regex="\\d+ \n").regex == r"\d+ "
    assert form.case_of(form.fields_of(CAR.replace(regex="a\n"))).regex == r"a\n"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("properties:\n  color:\n    enum: [red]  # so far\n", "red", "red, null"),
        ("name: car  # ours\nschema: {properties: {color: {enum: [red]}}}", "red", "red, null"),
        ('class Car(BaseModel):\n    color: Literal["red", "blue"]  # so far\n', "]", "] | None"),
    ],
)
def test_a_patch_touches_only_what_differs(text, old, new):
    before = typed(schema=text)
    fix = next(fix for fix in fixes_of(recorded_run("enum-missing")) if fix.title == "Allow null")
    after = fix.apply(before)
    assert form.differing(before, after).keys() <= {"schema", "loaded_class", "prompt"}
    assert form.patched_schema(text, before, after) == text.replace(old, new)


def test_a_fix_s_sentence_lists_the_options_that_the_editor_holds():
    trace = recorded_run("enum-missing")
    fix = next(fix for fix in fixes_of(trace) if fix.title == "List the labels in the prompt")
    edited = trace.case.replace(schema=object_of(color={"enum": ["red", "pink"]}))
    assert worded_for(edited, fix, trace).addition == 'color must be one of "red", "pink".'


@pytest.mark.parametrize(
    ("changes", "is_later"),
    [
        ({"prompt": "{{note}}"}, True),
        ({"prompt": "Other words.", "schema": object_of(color="string", make="string")}, True),
        ({"schema": object_of(colour="string")}, True),
        ({"prompt": "A parcel weighs 2 kg.", "schema": object_of(weight="number")}, False),
        ({"regex": "[a-z]+"}, False),
    ],
)
def test_an_edited_case_is_told_from_another(changes, is_later):
    assert is_later_state(CAR, CAR.replace(**changes)) is is_later


@pytest.mark.parametrize(
    ("tried", "asked"), [(["outlines", "xgrammar"], "auto"), (["xgrammar"], "xgrammar")]
)
def test_a_run_is_of_the_case_that_asked_for_it(tried, asked):
    trace = scripted("?", "a", choices=["a"], engine="xgrammar", temperature=1, seed=7)
    trace = dataclasses.replace(trace, attempts=tuple(Attempt(name, "compiled") for name in tried))
    assert as_asked(trace).engine == asked
    assert as_asked(trace, given=trace.case).engine == "xgrammar"

    def matches(**changes):
        behind = cases_behind(trace, as_asked(trace))
        return fingerprint(trace.case.replace(**changes)) in map(fingerprint, behind)

    assert matches(seed=None, engine=asked, note="Any")
    assert not matches(seed=8) and not matches(engine="llguidance")
    assert matches(engine="auto") is (asked == "auto")


def test_the_grammar_box_opens_no_file():
    with pytest.raises(InspectorError, match="names a file"):
        typed(kind="grammar", grammar="answer.lark")
