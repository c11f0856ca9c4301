"""`inspector.check`: from arguments to a suite, and from a suite to its result."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from inspector import api, files
from inspector.case import Case
from inspector.errors import InspectorError
from inspector.suite.expected import expectations
from inspector.suite.gate import check_can_be_judged
from inspector.suite.job import WIDTH
from inspector.suite.outcome import Outcome
from inspector.suite.result import SuiteResult, plans_of, read_result
from inspector.suite.result_file import load_baseline
from inspector.suite.suite import SUITE_KEYS, Suite, build_suite, case_in, parse_suite
from inspector.tasks import Watcher


def check(suite: files.PathLike | Case | None = None, /, **options: Any) -> SuiteResult:
    """Run a template over a table of inputs, and judge the result.

    `suite` is a suite file, or a Case whose prompt has `{{column}}` placeholders. The options
    add to it or stand in its place: the arguments of `run`, and `inputs` (a file, a DataFrame or
    a list of dicts), `variants`, `accept`, `thresholds` and `baseline`, as in a suite file.
    `variant=NAME` runs only that variant, as the suite's case.

    Rows that an earlier call finished are not run again.
    """
    return run_suite(make_suite(suite, **options))


def make_suite(
    source: files.PathLike | Case | None = None, /, variant: str | None = None, **options: Any
) -> Suite:
    given = {key: value for key in SUITE_KEYS if (value := options.pop(key, None)) is not None}
    if hasattr(table := given.get("inputs"), "to_dict"):  # a DataFrame
        given["inputs"] = table.astype(object).where(table.notna(), "").to_dict("records")  # type: ignore[union-attr]
    if isinstance(source, str) and "{{" in source:
        source, options = None, options | {"prompt": source}
    if not isinstance(source, str | os.PathLike):
        if source is None and not {"prompt", "messages"} & options.keys():
            raise InspectorError("Give a suite file, or a prompt, a constraint and inputs.")
        suite = build_suite(_changed(source, options), given, Path())
    else:
        text, folder = files.read_text(source), Path(source).parent
        for key in ("inputs", "baseline"):  # the caller's paths are not relative to the file
            if isinstance(path := given.get(key), str | os.PathLike) and "\n" not in str(path):
                given[key] = Path(path).absolute()
        with files.naming(source):
            data = parse_suite(text)
            case = case_in(data, folder)
        case = _changed(case, options)
        with files.naming(source):
            suite = build_suite(case, data | given, folder)
    if variant is None:
        return suite
    if variant not in suite.cases:
        raise InspectorError(f"No variant '{variant}'. There are: {', '.join(suite.cases)}.")
    return dataclasses.replace(suite, case=suite.cases[variant], variants={})


def _changed(case: Case | None, options: dict[str, Any]) -> Case:
    if case is not None and "prompt" in options:
        case = case.replace(prompt=options.pop("prompt"))
    return api.make_case(case, **options) if case else api.make_case(**options)


def check_rules(suite: Suite) -> None:
    """What can be refused before any row runs."""
    columns = suite.scored_columns
    fields = (path for row in suite.inputs.rows for path in expectations(row.cells, columns))
    check_can_be_judged(suite.thresholds, list(dict.fromkeys(fields)))


def run_suite(
    suite: Suite, watcher: Watcher | None = None, baseline: Outcome | None = None
) -> SuiteResult:
    """`baseline` is the suite's own, if already read: its file may have been replaced since."""
    check_rules(suite)
    if suite.baseline and baseline is None:
        baseline = load_baseline(suite.baseline, suite)
    pins = api.perform("run_suite", plans_of(suite), WIDTH, watcher=watcher)
    if pins[0].refusal:
        raise InspectorError(pins[0].refusal)
    return read_result(suite, pins=pins, baseline=baseline)
