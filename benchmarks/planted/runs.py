"""The runs of each set, and the model work that labels them."""

import hashlib
import importlib
import json
from dataclasses import asdict, dataclass

import inspector
from benchmarks.planted.labels import UNLABELLED, Output, label, lost_target
from benchmarks.planted.planting import Pair

SETS = {
    "development": ["development_faults", "development_rights"],
    "held-out": ["held_out_faults", "held_out_rights"],
    "reserve": ["reserve_faults", "reserve_rights"],
}
# How many documents each family plants for a model. The largest is slow on a CPU.
SEEDS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": 4,
    "HuggingFaceTB/SmolLM2-360M-Instruct": 4,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": 2,
}
# The cache is written after each batch, so an interrupted scoring loses little.
BATCH = 48


@dataclass(frozen=True)
class Run:
    family: str
    model: str
    seed: int
    pair: Pair

    @property
    def tight(self):
        return self.pair.arguments(self.pair.tight, self.model)

    @property
    def loose(self):
        return self.pair.arguments(self.pair.loose, self.model)


def families(name):
    modules = [importlib.import_module(f"{__package__}.{module}") for module in SETS[name]]
    return [family for module in modules for family in module.FAMILIES]


def runs_of(name, model):
    return [
        Run(family.name, model, seed, family.pair(model, seed))
        for family in families(name)
        for seed in range(SEEDS[model])
    ]


def digest(arguments):
    # Keys stay unsorted, since their order in a schema changes the output.
    return hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:24]


class Outputs:
    """What each case wrote. Labels follow from this alone, so it outlives any diagnosis."""

    def __init__(self, folder=None):
        self.folder = folder
        self.known = {}
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            for path in folder.glob("*.json"):
                self.known[path.stem] = Output(**json.loads(path.read_text("utf-8")))

    def get(self, arguments):
        return self.known.get(digest(arguments))

    def run(self, cases, probes):
        """Run the cases, keep their outputs, and return their traces."""
        traces = []
        for start in range(0, len(cases), BATCH):
            batch = cases[start : start + BATCH]
            made = [inspector.make_case(**arguments) for arguments in batch]
            finished = inspector.run_many(made, probes=probes)
            for arguments, trace in zip(batch, finished, strict=True):
                self.keep(arguments, Output(trace.answer, bool(trace.valid)))
            traces += finished
        return traces

    def keep(self, arguments, output):
        key = digest(arguments)
        self.known[key] = output
        if self.folder:
            (self.folder / f"{key}.json").write_text(json.dumps(asdict(output)), "utf-8")

    def fill(self, cases):
        self.run([arguments for arguments in cases if not self.get(arguments)], probes=False)


def label_runs(runs, outputs):
    outputs.fill([run.tight for run in runs])
    outputs.fill([run.loose for run in runs if lost_target(run.pair, outputs.get(run.tight))])
    return [label(run.pair, outputs.get(run.tight), outputs.get(run.loose)) for run in runs]


def diagnose(runs, outputs):
    """Each labelled run, with its label and its probed trace."""
    seen = [run for run in runs if outputs.get(run.tight)]
    labels = label_runs(seen, outputs)
    left_out = [run for run, name in zip(seen, labels, strict=True) if name == UNLABELLED]
    probed = [run for run in runs if run not in left_out]
    traces = outputs.run([run.tight for run in probed], probes=True)
    # Labelled again, so that a label always belongs to the very output that was diagnosed.
    results = zip(probed, label_runs(probed, outputs), traces, strict=True)
    return [(run, name, trace) for run, name, trace in results if name != UNLABELLED]
