"""Nothing that was typed is lost or respelled in silence."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from inspector import InspectorError
from inspector.core import files
from inspector.readers.case_file import read_case
from inspector.suite.suite import parse_suite, suite_from_data


def case(text):
    return read_case(text).case


@pytest.mark.parametrize("typed", ["1.10", "1e3", "True", "FALSE", "-0", "12"])
def test_a_key_that_holds_text_keeps_its_spelling(typed):
    keys = ("name", "note", "system", "prompt", "prefill", "regex", "constrain_after", "model")
    read = case("".join(f"{key}: {typed}\n" for key in keys))
    assert [getattr(read, key) for key in keys] == [typed] * len(keys)
    read = case(f"messages: [{{role: user, content: {typed}}}]\nchoices: [{typed}, null]")
    assert (read.prompt, read.choices) == (typed, (typed, "null"))


def test_a_case_that_the_first_release_saved_keeps_its_pattern_s_line_break():
    assert case("version: 1\nprompt: Hi\nregex: |\n  a\nmodel: owner/model\n").regex == "a\n"


def test_a_suite_and_a_lesson_keep_their_spelling():
    text = (
        "prompt: '{{a}} {{b}}'\nregex: .+\ninputs: [{a: 2.50, b: True}]\n"
        "variants: {1.0: {prefill: 1.10, temperature: 0.50}}"
    )
    suite = suite_from_data(parse_suite(text), None)
    assert suite.inputs.rows[0].cells == {"a": "2.50", "b": "True"}
    assert (suite.variants["1.0"].prefill, suite.variants["1.0"].temperature) == ("1.10", 0.5)
    lesson = files.parse_data("options: [True, 2.50]\nanswer: True\nholds: {a.b: 2.50}\nstep: 5")
    assert list(lesson.values()) == [["True", "2.50"], "True", {"a.b": "2.50"}, 5]


def test_a_schema_s_values_keep_their_types():
    text = """
    prompt: Hi
    schema:
      title: 2024
      type: [object, null]
      required: [1]
      default: {name: 5, title: true}
      x-form: {name: 5, options: [1, 2]}
      properties: {title: true, 1: {enum: [1.5, true, null]}, default: {description: 1.10}}
    """
    assert case(text).schema == {
        "title": "2024",
        "type": ["object", "null"],
        "required": ["1"],
        "default": {"name": 5, "title": True},
        "x-form": {"name": 5, "options": [1, 2]},
        "properties": {
            "title": True,
            "1": {"enum": [1.5, True, None]},
            "default": {"description": "1.10"},
        },
    }


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("max_tokens: 64 #enough", "max_tokens", 64),
        ("engine: xgrammar #2 in speed", "engine", "xgrammar"),
        ("system: Be brief  # a note", "system", "Be brief"),
        ('system: "Order #123" # a note', "system", "Order #123"),
        ("system: Order#123", "system", "Order#123"),
        ("system: | # a note\n  Order #123\n", "system", "Order #123\n"),
        ("name: A parcel # a note", "name", "A parcel"),
        ("choices: # two\n- a # first\n- b", "choices", ("a", "b")),
        ("choices: [1,2,3]", "choices", ("1", "2", "3")),
        ("regex: |\n  \\d+\n", "regex", r"\d+"),
        ("regex: >\n  \\d+\n", "regex", r"\d+"),
        ("regex: |+\n  \\d+\n", "regex", "\\d+\n"),
        ('regex: "a\\n"', "regex", "a\n"),
        ("schema:\n  pattern: |\n    ^a$\n", "schema", {"pattern": "^a$"}),
        ("regex: \\d{4} # a year", "regex", r"\d{4}"),
        ("choices:\n- small # 0-5 kg", "choices", ("small",)),
        ("choices: [1,2,3, none]", "choices", ("1", "2", "3", "none")),
        ("seed: 1\nseed: 1", "seed", 1),
        ("<<: {seed: 1}\nseed: 2", "seed", 2),
    ],
)
def test_what_is_plainly_meant_is_read(line, key, value):
    assert getattr(case(f"prompt: Hi\n{line}"), key) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("prompt: Order #123 weighs 2 kg", "Line 1: .*'#123 weighs 2 kg'.*quotes"),
        ("seed: 1\nprompt: Give the # of items", "Line 2: .*comment"),
        ("prompt: Hi\nprefill: # Answer", "Line 2: .*comment"),
        ("prompt: Hi\nchoices:\n- Room # 5", "Line 3: .*comment"),
        ("prompt: Hi\nschema:\n  enum:\n  - #fff", "Line 4: .*comment"),
        ("prompt: Hi\ninputs:\n- order: No. #5", "Line 3: .*comment"),
        ("prompt: Hi\nseed: 1\nprompt: Ho", "Line 3 gives 'prompt' a second time"),
        ('{"prompt": "a",\n"schema": {"prompt": 1},\n"prompt": "b"}', "Line 3 gives 'prompt'"),
        ('// a\n{"prompt": "a",\n"prompt": "b",}', "Line 3 gives 'prompt'"),
        ("prompt: Hi\nschema: {type: string, title: City, in full}", "Line 2: .*comma"),
        ("prompt: Hi\nchoices: [1,000, 2,500]", "Line 2: .*1,000 would be two"),
        ("prompt: Note: be brief", "line 1, column 13: a colon"),
        ("prompt: {{text}}", "Line 1: .*quotes"),
        ('prompt: Hi\nregex: "\\d"', "line 2.*backslash"),
        ("prompt: Hi\nregex: [abc]", "regex: It must be text, not a list of 1. Put it in quotes"),
        ('{"prompt": "Hi", "prefill": 1.10}', "prefill: Put a decimal in quotes"),
        ("prompt: Hi\nsystem: !include system.txt", "line 2.*sign"),
        ("prompt: Hi\nchoices: [!yes, no]", "line 2"),
        ("prompt: Hi\nregex: Order # \\d+", "Line 2: .*comment"),
        ("prompt: Hi\nschema:\n  description: The # of items", "Line 3: .*comment"),
        ("promt: Hi", "Did you mean 'prompt' by 'promt'"),
        ("prompt: Hi\nchoices: a, b", 'choices: It must be a list, not "a, b"'),
        ("prompt: Hi\nhistory: [Hello]", "history, item 1: It must be a mapping"),
        ("prompt: Hi\nhistory: [{role: user, contents: a}]", "Did you mean 'content'"),
        ("prompt: Hi\nrulings: [{wanted: a, got: [], right: true}]", "got: It must be text or"),
    ],
)
def test_what_would_be_misread_names_its_line_and_the_way_out(text, cause):
    with pytest.raises(InspectorError, match=cause):
        read_case(text)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (90, "min_accuracy: It must be at most 1, not 90."),
        ({"a": 90}, "min_accuracy, a: It must be at most 1, not 90."),
        ("90%", 'min_accuracy: It must be a number or a mapping of keys to values, not "90%".'),
    ],
)
def test_a_union_s_branches_are_not_named(given, message):
    data = {"prompt": "{{a}}", "regex": "a", "thresholds": {"min_accuracy": given}}
    with pytest.raises(InspectorError) as refused:
        suite_from_data(data, None)
    assert str(refused.value) == f"thresholds: {message}"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("a1.#, \n:'{", min_size=1))
def test_what_is_written_reads_back(text):
    data = {"regex": text, "choices": [text], "schema": {"pattern": text, "enum": [text, 1.0]}}
    assert files.parse_data(files.to_yaml(data)) == data


def test_a_saved_pattern_keeps_its_last_line_break():
    saved = inspector.make_case("Hi", regex="a\n")
    assert case(saved.to_yaml()) == saved
