"""The command and the API, on the real model."""

import csv
import io
import json
import shutil

import pytest
from pydantic import BaseModel

import inspector
from inspector.cli.main import main
from inspector.core.home import SAMPLES
from inspector.core.tasks import Watcher
from inspector.models import hub
from inspector.models.judge import JUDGE_MODEL
from inspector.readers.case_file import sample_files
from inspector.records.settings import DEFAULT_MODEL

PARCEL = "The parcel weighs 2.75 kg. Reply in JSON with the key weight_kg."
SCHEMA = SAMPLES / "decimal-in-integer.json"


@pytest.fixture
def command(capsys):
    def call(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == status, printed.err
        return printed.err if status else printed.out

    return call


def test_json_for_programs(command):
    result = json.loads(
        command("run", "--prompt", PARCEL, "--schema", SCHEMA, "--format", "json", "--try-fixes")
    )
    assert (result["text"], result["valid"]) == ('{ "weight_kg": 275 }', True)
    assert (result["steps"][8]["leading_token"], result["steps"][8]["generated_token"]) == (
        ".",
        "7",
    )
    worst, fix = result["findings"][0], result["fixes"][0]
    assert [worst[key] for key in ("kind", "severity", "step", "path")] == [
        "value-blocked",
        "harmful",
        8,
        "$.weight_kg",
    ]
    assert (fix["text"], fix["outcome"], fix["original_holds"]) == (
        '{ "weight_kg": 2.75 }',
        "fixed",
        False,
    )


def test_a_case_file_with_flags_that_change_it(command, tmp_path):
    printed = command(
        "run",
        sample_files()["enum-missing"],
        "--choices",
        "red, green",
        "--format",
        "csv",
        "--save",
        tmp_path / "t.json",
    )
    trace = inspector.load(tmp_path / "t.json")
    assert (trace.case.choices, trace.case.schema) == (("red", "green"), None)
    assert [int(row["generated_token_idx"]) for row in csv.DictReader(io.StringIO(printed))] == [
        step.token for step in trace.steps
    ]


def test_pydantic_source_gives_what_the_class_gives(command, tmp_path):
    class Parcel(BaseModel):
        weight_kg: float

    (tmp_path / "models.py").write_text("class Parcel(BaseModel):\n    weight_kg: float\n")
    command(
        "run", "--prompt", PARCEL, "--schema", tmp_path / "models.py", "--save", tmp_path / "t.json"
    )
    saved, direct = inspector.load(tmp_path / "t.json"), inspector.run(PARCEL, schema=Parcel)
    same_class = saved.case.replace(schema_source=None, schema_digest=direct.case.schema_digest)
    assert same_class == direct.case.replace(schema_source=None)
    assert saved.text == '{ "weight_kg": 2.75 }'


def test_a_request_file_runs_on_its_server_s_engine(command, tmp_path):
    request = {
        "model": "big/model",
        "messages": [{"role": "user", "content": PARCEL}],
        "temperature": 0,
    }
    (tmp_path / "r.json").write_text(json.dumps(request | {"guided_json": SCHEMA.read_text()}))
    printed = command("run", tmp_path / "r.json")
    assert "xgrammar" in printed and "your request names big/model" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give --prompt"),
        (["--schema", sample_files()["enum-missing"]], "not a schema"),
        (["--prompt", "x", "--schema", "missing.json"], "missing.json: No such file"),
        (["--prompt", "x", "--regex", "("], "invalid at character"),
        (["--prompt", "word " * 9000], "reads at most 8,192"),
        (["--prompt", "x", "--max-tokens", "many"], "not a valid integer"),
    ],
    ids=["nothing", "case", "file", "regex", "long", "number"],
)
def test_bad_input_exits_2_with_a_short_message(command, arguments, cause):
    message = command("run", *arguments, status=2)
    assert cause in message and len(message) < 400


def test_prepared_models_travel_in_a_folder(command, tmp_path, monkeypatch):
    command("prepare", "--model", DEFAULT_MODEL, "--to", tmp_path / "stick")
    revision = hub.revision(hub.settings_folder(DEFAULT_MODEL, Watcher()))
    shutil.move(tmp_path / "stick" / "HuggingFaceTB", tmp_path / "stick" / "class")
    monkeypatch.setenv("LOGIT_INSPECTOR_HOME", str(tmp_path / "laptop"))
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)  # any use of the Hub would fail
    command("prepare", "--from", tmp_path / "stick")
    assert (hub.prepared_folder() / JUDGE_MODEL / "config.json").is_file()
    trace = inspector.run(PARCEL, schema=SCHEMA, model="class/SmolLM2-135M-Instruct")
    assert (trace.text, trace.provenance.revision) == ('{ "weight_kg": 275 }', revision)


@pytest.mark.parametrize("name", [name for name in sample_files() if "picture" not in name])
def test_each_recorded_example_is_what_the_model_does(name):
    recorded = inspector.load(SAMPLES / "recorded" / f"{name}.json")
    live = inspector.run(inspector.load_case(sample_files()[name]))
    assert (live.text, live.verdict.headline) == (recorded.text, recorded.verdict.headline)
    assert live.table()["allowed_mass"].tolist() == pytest.approx(
        recorded.table()["allowed_mass"].tolist(), abs=1e-4
    )
