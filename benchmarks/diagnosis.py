"""Recall and false alarms on model-labelled cases: python -m benchmarks.diagnosis [SET ...]"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import inspector
from inspector.records.finding import SEVERITIES

LABELLED = Path(__file__).parent / "labelled"
CLEAN = "nothing harmful"


class Labelled(NamedTuple):
    case: inspector.Case
    expect: Any  # CLEAN, or the kinds, the least severity and perhaps the path of a finding

    def is_met_by(self, trace):
        if self.expect == CLEAN:
            return all(finding.severity != "harmful" for finding in trace.findings)
        return any(
            finding.kind in self.expect["any_of"]
            and SEVERITIES.index(finding.severity) <= SEVERITIES.index(self.expect["severity"])
            and finding.path == self.expect.get("path", finding.path)
            for finding in trace.findings
        )


def labelled(name):
    found = []
    for arguments in json.loads((LABELLED / f"{name}.json").read_text("utf-8")):
        if expect := arguments.pop("expect", None):
            arguments.setdefault("max_tokens", 128)
            found.append(Labelled(inspector.make_case(**arguments), expect))
    return found


def misses(cases):
    """Each labelled case whose diagnosis does not meet its label, with its trace."""
    traces = inspector.run_many([each.case for each in cases])
    pairs = zip(cases, traces, strict=True)
    return [(each, trace) for each, trace in pairs if not each.is_met_by(trace)]


def main(names):
    for name in names or sorted(path.stem for path in LABELLED.glob("*.json")):
        cases = labelled(name)
        missed = misses(cases)
        clean = sum(each.expect == CLEAN for each in cases)
        alarms = sum(each.expect == CLEAN for each, _ in missed)
        faults = len(cases) - clean
        print(
            f"{name}: found {faults - len(missed) + alarms} of {faults} faults; "
            f"called {alarms} of {clean} clean runs harmful"
        )
        for each, trace in missed:
            print(f"  missed {each.case.name}: {trace.verdict.headline}")


if __name__ == "__main__":
    main(sys.argv[1:])
