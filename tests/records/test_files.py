"""Traces, cases and schemas, as people save them."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from inspector import InspectorError
from inspector.core import files
from inspector.core.home import SAMPLES
from inspector.dashboard.ui import form
from inspector.readers.case_file import read_case, sample_files
from inspector.readers.schema_text import load_schema
from inspector.records import trace_file
from inspector.views.figures import bars_spec, heatmap_spec
from inspector.views.report import notebook_view
from tests.scripted import hostile_trace, scripted

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = (FIXTURES / "trace-v1.json").read_text("utf-8")
quick = settings(derandomize=True, max_examples=150, deadline=None)


def holds_all_of(new, old):
    """A later version may add keys, and must keep every value."""
    if isinstance(old, dict):
        return all(key in new and holds_all_of(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old, strict=True))
    return new == old


def test_a_trace_of_version_1_opens_whole():
    trace = inspector.load(FIXTURES / "trace-v1.json")
    assert (trace.text, trace.valid, trace.engine) == ('{ "color": "blue" }', True, "outlines")
    assert trace.table().loc[5, "leading_score"] == pytest.approx(0.9443, abs=1e-4)
    assert (trace.findings[0].kind, trace.findings[0].wanted) == ("value-blocked", "green")
    saved = json.loads(SAVED) | {"version": trace_file.FORMAT_VERSION}
    saved["evidence"]["options"] = saved["evidence"].pop("choices")
    assert holds_all_of(json.loads(trace_file.dumps(trace)), saved)


def test_a_case_of_version_1_opens_whole():
    case = inspector.load_case(FIXTURES / "case-v1.yaml")
    saved = files.parse_data((FIXTURES / "case-v1.yaml").read_text("utf-8"))
    assert {"version": 1, **case.to_dict()} == saved


def test_a_trace_of_version_2_opens_whole():
    trace = inspector.load(FIXTURES / "trace-v2.json")
    assert trace.evidence.judge and trace.evidence.judgements
    assert (trace.findings[0].severity, trace.findings[0].wanted) == ("harmful", "green")
    saved = json.loads((FIXTURES / "trace-v2.json").read_text("utf-8"))
    saved["version"] = trace_file.FORMAT_VERSION
    assert holds_all_of(json.loads(trace_file.dumps(trace)), saved)


def test_a_case_of_version_2_opens_whole():
    case = inspector.load_case(FIXTURES / "case-v2.yaml")
    saved = files.parse_data((FIXTURES / "case-v2.yaml").read_text("utf-8"))
    assert case.rulings and case.dropped and case.schema_source
    assert {"version": 2, **case.to_stored()} == saved


def test_a_label_of_version_1_is_kept_in_the_note():
    case = read_case("version: 1\nprompt: Hi\nnote: Short.\nexpect: nothing harmful").case
    assert case.note == 'Short. Expected: "nothing harmful"'


def test_any_bytes_survive_saving(tmp_path):
    for trace in (hostile_trace(), scripted("?", b"\xe9", b"\x9b\xa8", "%41")):
        trace.save(tmp_path / "trace.json")
        assert inspector.load(tmp_path / "trace.json") == trace


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SAVED[:-200], "cut off or damaged"),
        (SAVED.replace('"version":1', '"version":99'), "Upgrade"),
        (SAVED.replace('"log_total"', '"total"'), "lacks 'log_total'"),
        ('{"type": "object"}', "Not a trace"),
    ],
    ids=["cut", "newer", "column", "schema"],
)
def test_a_bad_trace_is_refused_with_its_cause(text, cause):
    with pytest.raises(InspectorError, match=cause):
        trace_file.loads(text)


@quick
@given(st.data())
def test_a_damaged_trace_is_refused_or_can_be_shown(data):
    parent = root = json.loads(SAVED)
    while True:
        key = data.draw(
            st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent)))
        )
        if not (
            isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 5))
        ):
            break
        parent = parent[key]
    parent[key] = data.draw(
        st.sampled_from([None, -1, 0, 10**9, 1e308, "", "x", "$[", [], {}, True])
    )
    try:
        trace = inspector.Trace.of(trace_file.loads(json.dumps(root)))
    except InspectorError:
        return
    assert (
        notebook_view(trace)
        and heatmap_spec(trace)
        and bars_spec(trace, trace.verdict.step, log=True)
    )
    assert len(trace.table()) == len(trace.steps)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    (target := tmp_path / "trace.json").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InspectorError, match="No space left"):
        hostile_trace().save(target)
    assert target.read_text() == "old"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_read_as_clean_ones(tmp_path, encoding):
    readers = {"case-v1.yaml": inspector.load_case, "trace-v1.json": inspector.load}
    for name, read in readers.items():
        text = (FIXTURES / name).read_text("utf-8").replace("\n", "\r\n")
        (tmp_path / name.upper()).write_bytes(text.encode(encoding))
        assert read(tmp_path / name.upper()) == read(FIXTURES / name)


def test_a_case_is_not_taken_for_a_schema_nor_a_schema_for_a_case():
    with pytest.raises(InspectorError, match="a case or a request, not a schema"):
        load_schema(sample_files()["enum-missing"])
    with pytest.raises(InspectorError, match="a schema, not a case"):
        inspector.load_case(SAMPLES / "enum-missing.json")


def test_a_file_may_hold_an_sdk_call_or_a_trace_in_any_order(tmp_path):
    (tmp_path / "call.py").write_text(
        "class A(BaseModel):\n    n: int\n\nclient.chat.completions.parse(\n"
        "    messages=[{'role': 'user', 'content': 'Hi'}], response_format=A\n)"
    )
    assert inspector.load_case(tmp_path / "call.py").schema["additionalProperties"] is False
    resaved = json.dumps(json.loads(SAVED), sort_keys=True)
    assert read_case(resaved).case == trace_file.loads(SAVED).case


def test_a_pasted_case_cannot_name_a_file():
    for key in (
        f"schema: {SAMPLES / 'enum-missing.json'}",
        f"images: [{SAMPLES / 'pictures/receipt.png'}]",
    ):
        with pytest.raises(InspectorError, match=key[:6]):
            read_case(f"prompt: hi\n{key}")


def test_yaml_keeps_what_looks_like_another_type():
    schema = inspector.make_case("?", schema="enum: [no, 08:10, 007, 2024-01-01, 1.50]").schema
    assert schema == {"enum": ["no", "08:10", "007", "2024-01-01", 1.5]}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"schema": '{"type": "object" "a": 1}'}, "line 1, column"),
        ({"schema": {"properties": {"a": {"type": "int"}}}}, r"\$.properties.a.type"),
        ({"schema": {"$ref": "https://example.invalid/a.json"}}, "never fetched"),
        ({"schema": {"name": "string"}}, "would allow anything"),
        ({"regex": "a(b"}, "character 4"),
        ({"regex": "((a{999}){999}){999}"}, "repeats over"),
        ({"regex": "a", "choices": ["a"]}, "one constraint"),
        ({"choices": "abc"}, "choices"),
        ({"temprature": 1}, "Did you mean 'temperature'"),
        ({"choices": [1.10]}, "in quotes"),
        ({"top_k": 2**63}, "top_k"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"engine": "fast"}, "Unknown engine"),
    ],
)
def test_bad_input_names_its_cause_and_place(options, cause):
    with pytest.raises(InspectorError, match=cause):
        inspector.make_case("?", **options)


@quick
@given(st.text(min_size=1).filter(str.strip), st.lists(st.text(min_size=1), min_size=1, max_size=3))
def test_any_text_survives_the_case_file_and_the_editor(prompt, choices):
    case = inspector.make_case(
        prompt, choices=choices, seed=2**63, history=[{"role": "user", "content": prompt}]
    )
    assert read_case(case.to_yaml()).case == case
    assert form.case_of(form.fields_of(case)) == case
