"""Long runs of one character. A pattern that backtracks over them would not return for hours."""

import pytest

from inspector import InspectorError
from inspector.constraints.patterns import compile_pattern
from inspector.diagnosis.prompt_text import premise_of, without_legend
from inspector.diagnosis.values.source import Source
from inspector.readers.case_file import read_case
from inspector.readers.schema_text import read_schema

LONG = 400_000
CALL = """curl localhost:8000 -d '{"prompt": "Hi"}'"""


@pytest.mark.parametrize("run", ["#", "# ", " ", "\n"])
def test_a_request_is_found_under_a_long_run(run):
    assert read_case(f"{run * (LONG // 4)}\n{CALL}").case.prompt == "Hi"


@pytest.mark.parametrize("read", [read_case, read_schema])
@pytest.mark.parametrize(("start", "run"), [("```", " "), ("class ", "a"), ("", "["), ("", '"')])
def test_a_long_run_is_refused(read, start, run):
    with pytest.raises(InspectorError):
        read(f"{start}{run * LONG}!")


def test_a_long_run_in_a_prompt_or_a_pattern_is_passed_over():
    source = Source(f"1{' ' * LONG}is all. 1 = low")
    assert without_legend(source, {1: "low"}).text.split() == ["1", "is", "all."]
    assert premise_of(source, []) == "1 is all. 1 = low."
    with pytest.raises(InspectorError, match="invalid"):
        compile_pattern(f"){{{'1' * LONG}")
