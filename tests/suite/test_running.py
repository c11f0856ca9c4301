"""Suites on the real model."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import inspector
from inspector.api.suites import run_suite
from inspector.cli.main import main
from inspector.core.tasks import Running, Stop, Watcher, answer
from inspector.suite.row_store import RowStore
from inspector.suite.running import run_plans
from inspector.suite.standings import plans_of, read_result
from inspector.suite.suite import SAMPLE, load_suite, make_suite

SCHEMA = SAMPLE.with_name("parcel.json")


class Listener(Watcher):
    def __init__(self):
        self.told = []

    def stage(self, text, fraction=None):
        if fraction is not None:
            self.told.append(text)


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["check", *map(str, arguments)])
    return ended.value.code or 0, capsys.readouterr()


@pytest.fixture(scope="module")
def killed():
    """The rows that the sample suite had stored when it was killed, about halfway."""
    suite = load_suite(SAMPLE)
    process = psutil.Popen(
        [sys.executable, "-m", "inspector", "check", os.fspath(SAMPLE)], stdout=subprocess.DEVNULL
    )
    while process.poll() is None and len(read_result(suite).base.rows) < 16:
        time.sleep(0.05)
    for each in [process, *process.children(recursive=True)]:
        each.kill()
    process.wait()
    return {row.number: RowStore().trace(row.key).id for row in read_result(suite).base.rows}


@pytest.fixture(scope="module")
def sample(killed):
    return inspector.check(SAMPLE)


def test_a_kill_halfway_loses_nothing(killed, sample):
    assert 16 <= len(killed) < 40
    assert len(sample.base.ran) == 40
    assert {number: sample.trace(number).id for number in killed} == killed  # none ran again


def test_the_sample_fails_for_a_real_reason_and_passes_after_the_proposed_fix(sample):
    assert not sample.passed
    worst = sample.findings.iloc[0]
    assert (worst.path, worst.message) == ("$.weight_kg", "a decimal was blocked in 12 of 40 rows")
    rows = sample.rows
    decimals = rows.row[rows["expected.weight_kg"].str.contains(".", regex=False)].tolist()
    assert rows.row[rows.harmful > 0].tolist() == decimals
    assert sorted(sample.pressure["$.weight_kg"].nlargest(12).index) == decimals
    assert sample.accuracy.set_index("path").correct["$.weight_kg"] == 28

    fix = sample.fixes()[0]
    shipped = make_suite(SAMPLE, schema=SAMPLE.with_name("parcel-fixed.json"))
    assert fix.apply(sample.suite.case).schema == shipped.case.schema
    tried = sample.try_fixes([fix])
    moved = tried.compare(fix.title)
    assert (moved.row.tolist(), set(moved.change)) == (decimals, {"better"})
    assert tried.variants.variant.tolist() == [fix.title, "base"]
    assert run_suite(shipped).passed


def test_a_row_has_the_trace_that_it_has_alone(killed, sample):
    number = next(row.number for row in sample.base.rows if row.number in killed and row.harmful)
    batched = sample.trace(number)  # from the other process, so no cache is shared
    note = sample.suite.inputs.rows[number - 1].cells["note"]
    template = sample.suite.case
    alone = inspector.run(template.replace(prompt=template.prompt.replace("{{note}}", note)))
    assert (batched.case, batched.text) == (alone.case, alone.text)
    assert batched.findings == alone.findings
    for one, other in zip(batched.steps, alone.steps, strict=True):
        assert one.generated.score == pytest.approx(other.generated.score, abs=1e-4)
        assert one.allowed_mass == pytest.approx(other.allowed_mass, abs=1e-4)


def test_the_short_form_its_exit_codes_and_a_baseline(sample, capsys, tmp_path):
    short = ["--prompt", sample.suite.case.prompt, "--schema", SCHEMA, "--max-tokens", 64]
    short += ["--inputs", SAMPLE.with_name("parcels.csv")]
    saved = tmp_path / "new" / "result.json"
    code, printed = command(capsys, *short, "--format", "json", "--save", saved)
    row = json.loads(printed.out)["rows"][1]
    assert (code, row["valid"], json.loads(row["text"])["weight_kg"]) == (1, True, 275)
    assert (row["findings"][0]["severity"], row["findings"][0]["wanted"]) == ("harmful", 2.75)

    code, printed = command(capsys, *short, "--baseline", saved, "--traces", tmp_path)
    assert (code, "40 already stored" in printed.err) == (0, True)
    assert "Change the type to number" in printed.out
    assert inspector.load(tmp_path / "row-2.json").text == row["text"]

    code, printed = command(capsys, *short, "--prompt", "{{text}}")
    assert (code, "no such column" in printed.err) == (2, True)


def test_a_bad_row_or_variant_does_not_stop_the_rest():
    result = inspector.check(
        prompt="{{text}}",
        choices=["yes", "no"],
        inputs=[{"text": "word " * 9000}, {"text": ""}, {"other": 1}, {"text": "Is ice cold?"}],
        variants={"absent": {"model": "./no/such/folder"}},
    )
    long, empty, lacking, fine = result.base.rows
    assert "reads at most" in long.error
    assert "prompt is empty" in empty.error
    assert "no cell for 'text'" in lacking.error
    assert (fine.error, fine.valid, result.passed) == ("", True, False)
    assert "neither a folder nor" in result.scorecards["absent"].refusal


def test_one_fix_adds_every_option_that_rows_wanted():
    schema = {"type": "object", "properties": {"color": {"enum": ["red", "blue"]}}}
    result = inspector.check(
        "The car is {{color}}. Reply in JSON with the key color.",
        schema=schema | {"required": ["color"]},
        inputs="color\ngreen\nyellow\nred\n",
    )
    fixed = result.fixes()[0].apply(result.suite.case)
    assert set(fixed.schema["properties"]["color"]["enum"]) == {"red", "blue", "green", "yellow"}


def test_a_stopped_sampled_suite_keeps_whole_rows_and_goes_on():
    suite = make_suite("Say {{n}}.", regex="[a-z]{3,9}", temperature=1, inputs="n\n1\n1\n2\n3\n")
    running = Running(run_plans(plans_of(suite), 2, listener := Listener()))
    while len(listener.told) < 2:
        running.resume(answer(running.queries))
    with pytest.raises(Stop):
        running.resume(Stop())
    stopped = read_result(suite)
    kept = stopped.base.rows
    assert 0 < len(kept) < 4
    assert not stopped.passed
    assert all(RowStore().trace(row.key).evidence is not None for row in kept)

    finished = run_suite(suite, listener := Listener())
    assert listener.told[0] == f"{len(kept)} of 4 rows ({len(kept)} already stored)"
    assert all(row in finished.base.rows for row in kept)
    assert len({finished.trace(number).case.seed for number in (1, 2, 3, 4)}) == 4


def test_the_walk_through_shows_what_the_command_prints(sample, capsys):
    guide = (Path(__file__).parents[2] / "docs" / "suites.md").read_text("utf-8")
    failing, passing = re.findall(r"```console\n\$ .*?\n(.*?)```", guide, re.DOTALL)[:2]
    fixed = ["--schema", SAMPLE.with_name("parcel-fixed.json")]
    for shown, flags, code in ((failing.partition("...")[0], [], 1), (passing, fixed, 0)):
        ended, printed = command(capsys, SAMPLE, *flags)
        assert ended == code
        assert set(shown.splitlines()) - {"..."} <= set(map(str.rstrip, printed.out.splitlines()))
