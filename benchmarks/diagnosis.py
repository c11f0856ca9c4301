"""Recall and false alarms on model-labelled cases: python -m benchmarks.diagnosis [SET ...]"""

import json
import sys
from pathlib import Path

import inspector
from inspector.diagnosis.finding import SEVERITIES

LABELLED = Path(__file__).parent / "labelled"
CLEAN = "nothing harmful"


def labelled(name):
    listed = json.loads((LABELLED / f"{name}.json").read_text("utf-8"))
    return [
        inspector.make_case(**{"max_tokens": 128} | case) for case in listed if "expect" in case
    ]


def meets_label(trace):
    expect = trace.case.expect
    if expect == CLEAN:
        return all(finding.severity != "harmful" for finding in trace.findings)
    return any(
        finding.kind in expect["any_of"]
        and SEVERITIES.index(finding.severity) <= SEVERITIES.index(expect["severity"])
        and finding.path == expect.get("path", finding.path)
        for finding in trace.findings
    )


def main(names):
    for name in names or sorted(path.stem for path in LABELLED.glob("*.json")):
        traces = inspector.run_many(labelled(name))
        clean = [trace for trace in traces if trace.case.expect == CLEAN]
        faulty = [trace for trace in traces if trace.case.expect != CLEAN]
        print(
            f"{name}: found {sum(map(meets_label, faulty))} of {len(faulty)} faults; "
            f"called {len(clean) - sum(map(meets_label, clean))} of {len(clean)} clean runs harmful"
        )
        for trace in traces:
            if not meets_label(trace):
                print(f"  missed {trace.case.name}: {trace.verdict.headline}")


if __name__ == "__main__":
    main(sys.argv[1:])
