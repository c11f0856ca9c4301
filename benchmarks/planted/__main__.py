"""Scores the verdict on planted facts: python -m benchmarks.planted [SET]"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.planted.labels import FAULT, RIGHT, UNLABELLED
from benchmarks.planted.runs import SEEDS, SETS, Outputs, diagnose, label_runs, runs_of

COLUMNS = [
    (FAULT, "all", "faults"),
    (FAULT, "harmful", "harmful"),
    (FAULT, "suspect", "suspect"),
    (FAULT, "other", "unflagged"),
    (FAULT, "at path", "at path"),
    (RIGHT, "all", "rights"),
    (RIGHT, "harmful", "harmful"),
    (RIGHT, "suspect", "suspect"),
    (RIGHT, "other", "clean/other"),
    (UNLABELLED, "all", "unlabelled"),
]
TARGETS = [
    ("faults harmful", FAULT, "harmful", "at least", 95),
    ("faults unflagged", FAULT, "other", "at most", 1),
    ("rights harmful", RIGHT, "harmful", "at most", 2),
    ("rights suspect", RIGHT, "suspect", "at most", 15),
]


def level_of(trace):
    return trace.verdict.level if trace.verdict.level in ("harmful", "suspect") else "other"


def tally(results, total):
    counts = Counter({(UNLABELLED, "all"): total - len(results)})
    for run, label, trace in results:
        counts[label, "all"] += 1
        counts[label, level_of(trace)] += 1
        harmed = [finding.path for finding in trace.findings if finding.severity == "harmful"]
        if run.pair.path in harmed:
            counts[label, "at path"] += 1
    return counts


def print_table(rows, columns):
    print(f"{'model':<22}", *(f"{title:>8}" for _, _, title in columns))
    for name, counts in rows.items():
        cells = (f"{counts[label, part]:>{max(8, len(title))}}" for label, part, title in columns)
        print(f"{name.split('/')[-1]:<22}", *cells)


def print_targets(counts):
    print()
    for title, label, level, bound, percent in TARGETS:
        count, total = counts[label, level], counts[label, "all"]
        share = 100 * count / max(total, 1)
        met = share >= percent if bound == "at least" else share <= percent
        outcome = "met" if met else "MISSED"
        print(f"{title}: {count} of {total}, {share:.1f}% ({bound} {percent}%: {outcome})")


def print_misses(results):
    for run, label, trace in results:
        if level_of(trace) == ("harmful" if label == FAULT else "other"):
            continue
        _, fact = run.pair.target
        print(f"{label} called {trace.verdict.level}: {run.family}, {run.model}, seed {run.seed}")
        print(f"  prompt: {run.pair.prompt!r}")
        print(f"  fact:   {run.pair.path} = {fact.spellings[0]!r}")
        print(f"  output: {trace.text!r}")
        for finding in trace.findings:
            print(f"  {finding}")
        print()


def read_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.planted", description=__doc__)
    parser.add_argument("set", nargs="?", choices=SETS, default="development")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep what labels the runs here")
    parser.add_argument("--misses", action="store_true", help="list each miss")
    parser.add_argument("--labels-only", action="store_true", help="label, and do not diagnose")
    return parser.parse_args()


def main():
    arguments = read_arguments()
    outputs = Outputs(arguments.cache)
    rows = {}
    for model in SEEDS:
        runs = runs_of(arguments.set, model)
        if arguments.labels_only:
            rows[model] = Counter((label, "all") for label in label_runs(runs, outputs))
            continue
        results = diagnose(runs, outputs)
        rows[model] = tally(results, len(runs))
        if arguments.misses:
            print_misses(results)
    rows["all"] = sum(rows.values(), Counter())
    if arguments.labels_only:
        print_table(rows, [column for column in COLUMNS if column[1] == "all"])
    else:
        print_table(rows, COLUMNS)
        print_targets(rows["all"])


if __name__ == "__main__":
    main()
