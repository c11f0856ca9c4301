"""The manual's examples are run, so that it cannot drift from the product."""

import doctest
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import inspector
from benchmarks.diagnosis import labelled
from inspector.cli.main import main
from inspector.core import files
from inspector.core.home import SAMPLES
from inspector.diagnosis.trials import OUTCOMES
from inspector.readers.case_file import read_case, sample_files
from inspector.records.finding import Kind
from inspector.suite.rules import Accept
from inspector.suite.suite import parse_suite

ROOT = Path(__file__).parent.parent
FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = {path.name: path for path in FILES}
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.M | re.S)


def anchors(path):
    headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.fixture(autouse=True)
def in_a_folder_with_the_samples(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / "sample_schemas")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in "".join(blocks(page, "python"))]
)
def test_python_examples(page):
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "python")), {}, page, page, 0
    )
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_command_examples(page, capsys):
    for session in re.split(r"^\$ logit-inspector ", "".join(blocks(page, "console")), flags=re.M)[
        1:
    ]:
        command, _, expected = session.replace("\\\n", "").partition("\n")
        with pytest.raises(SystemExit):
            main(shlex.split(command))
        printed = capsys.readouterr().out
        assert doctest.OutputChecker().check_output(expected, printed, FLAGS), printed


def test_the_example_case_file():
    assert read_case(blocks("files.md", "yaml")[0]).case.engine == "xgrammar"


def test_the_example_accept_rules():
    data = parse_suite(blocks("suites.md", "yaml")[1])
    rulings = [files.build(Accept, each).ruling for each in data["accept"]]
    assert [each and each.right for each in rulings] == [None, True, False]


def test_every_kind_and_outcome_is_in_its_table():
    listed = re.findall(r"^\| `([\w-]+)` \|", PAGES["findings.md"].read_text("utf-8"), re.M)
    assert {*Kind, *OUTCOMES} - set(listed) == set()


KINDS = re.findall(
    r"^\| `([\w-]+)` \| ([\w-]+) \| .*`(.+)` \| \*(.+)\*: `(.+?)`",
    PAGES["findings.md"].read_text("utf-8"),
    re.M,
)


@pytest.mark.parametrize(
    ("kind", "name", "message", "title", "gave"), KINDS, ids=[row[0] for row in KINDS]
)
def test_each_kind_s_example_and_fix(kind, name, message, title, gave):
    others = (case for case, _ in labelled("starter") + labelled("first") if case.name == name)
    trace = inspector.run(
        inspector.load_case(sample_files()[name]) if name in sample_files() else next(others)
    )
    finding = next(each for each in trace.findings if each.kind == kind)
    assert message in finding.message
    fix = next(each for each in trace.fixes(finding) if each.title == title)
    assert gave in inspector.run(fix.apply(trace.case), probes=False).text


def test_the_example_of_unseen_labels():
    prompt = "I forgot my password. Classify this ticket. Reply in JSON with the key team."
    team = {"enum": ["login", "billing", "shipping"]}
    schema = {"type": "object", "properties": {"team": team}, "required": ["team"]}
    trace = inspector.run(prompt, schema=schema)
    finding = trace.findings[0]
    (trial,) = trace.try_fixes(trace.fixes(finding)[:1])
    shown = (
        f'`Wanted "{finding.wanted}", got "{finding.got}"` | *{trial.fix.title}*: '
        f'`"{json.loads(trial.after.text)["team"]}"`, which is {trial.outcome}'
    )
    assert finding.kind == "unseen-labels"
    assert shown in PAGES["findings.md"].read_text("utf-8")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8"))
    for name, anchor in links:
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
