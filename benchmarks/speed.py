"""The API and the command against the recipe, interleaved: python -m benchmarks.speed [MODEL]"""

import json
import sys
from statistics import geometric_mean, median

import inspector
from benchmarks import inputs
from benchmarks.measuring import machine, print_ratio, timed, whole_command
from benchmarks.recipe import Recipe
from inspector.core.tasks import Watcher
from inspector.decoding import local
from inspector.models.judge import judge
from inspector.models.model import model_for
from inspector.records import trace_file
from inspector.records.settings import DEFAULT_MODEL

SEEDS = range(101, 106)


class Bench:
    def __init__(self, model):
        self.model, self.recipe, self.worst_error = model, Recipe(model), 0.0
        self.compiles = 0

    def forget(self):
        """A new case finds no cached prompt, and no earlier output to guess from."""
        loaded = model_for(inspector.make_case("-", model=self.model), Watcher())
        loaded.network(Watcher()).tree.clear()
        local._memories.clear()
        judge._answers.clear()

    def unseen(self, case):
        """The same constraint in other words, so that our side has to compile it again."""
        self.compiles += 1
        if "schema" in case:
            return case | {"schema": case["schema"] | {"title": str(self.compiles)}}
        if "regex" in case:
            return case | {"regex": f"(?P<n{self.compiles}>{case['regex']})"}
        return case | {"choices": case["choices"] + case["choices"][:1] * self.compiles}

    def ours(self, case, probes=False):
        return timed(
            lambda: (
                trace := inspector.run(**case, model=self.model, probes=probes),
                trace.findings,
            )[0]
        )

    def theirs(self, case):
        seconds, (steps,) = timed(self.recipe.run, [case], self.recipe.compile(case))
        return seconds, steps

    def check(self, trace, steps):
        assert [step.token for step in trace.steps] == [token for token, _, _ in steps]
        for ours, (_, score, mass) in zip(trace.steps, steps, strict=True):
            errors = abs(ours.generated.score - score), abs(ours.allowed_mass - mass)
            self.worst_error = max(self.worst_error, *errors)

    def new_case(self, case):
        """How many times as fast as the recipe: without probes, and with."""
        baseline, steps = self.theirs(case)
        ratios = []
        for probes in (False, True):
            self.forget()
            seconds, trace = self.ours(self.unseen(case), probes)
            self.check(trace, steps)
            ratios.append(baseline / seconds)
        return ratios

    def rerun(self, case, edited):
        self.forget()
        self.ours(case)
        seconds, trace = self.ours(edited)
        baseline, steps = self.theirs(edited)
        self.check(trace, steps)
        return baseline / seconds

    def many(self, cases):
        """Against the recipe in a loop, and against batched generate()."""
        enforce = self.recipe.compile(cases[0])
        loop, expected = timed(lambda: [self.recipe.run([case], enforce)[0] for case in cases])
        batched, _ = timed(self.recipe.run, cases, enforce)
        self.forget()
        ready = [inspector.make_case(**case, model=self.model) for case in cases]
        seconds, traces = timed(inspector.run_many, ready, probes=False)
        for trace, steps in zip(traces, expected, strict=True):
            self.check(trace, steps)
        return loop / seconds, batched / seconds


def cold(model):
    case = inputs.extraction(7)
    theirs = [sys.executable, "-m", "benchmarks.recipe", json.dumps(case | {"model": model})]
    ours = [sys.executable, "-m", "inspector", "run", "--prompt", case["prompt"], "--model", model]
    ours += ["--schema", json.dumps(case["schema"])]
    runs = [(*whole_command(theirs), *whole_command(ours)) for _ in range(3)]
    their_time, their_memory, our_time, our_memory = map(median, zip(*runs, strict=True))
    print_ratio("cold command", our_time, their_time)
    print_ratio("peak memory", our_memory, their_memory, "GB")


def growth(bench):
    sizes = {
        "steps": (inputs.long_output(100), inputs.long_output(1000)),
        "prompt": (inputs.long_prompt(1, orders=10), inputs.long_prompt(1, orders=110)),
    }
    for name, cases in sizes.items():
        figures = []
        for case in cases:
            bench.forget()
            seconds, trace = bench.ours(case)
            model = sum(step.model_seconds for step in trace.steps)
            figures.append(
                (
                    len(trace.steps if name == "steps" else trace.prompt_tokens),
                    seconds,
                    seconds - model,
                )
            )
        size, total, ours = (large / small for small, large in zip(*figures, strict=True))
        print(f"{size:.1f}x the {name}: {total:.1f}x the time, {ours:.1f}x outside the model")


def main(model=DEFAULT_MODEL):
    print(model, machine(), sep="\n")
    bench = Bench(model)
    for case in inputs.kinds(0).values():  # both sides are warm
        bench.new_case(case)
    rounds = [
        {kind: bench.new_case(case) for kind, case in inputs.kinds(seed).items()} for seed in SEEDS
    ]
    ratios = {
        kind: [median(each[kind][side] for each in rounds) for side in (0, 1)] for kind in rounds[0]
    }
    for kind, (bare, probed) in ratios.items():
        print(f"  {kind}: {bare:.1f}x, {probed:.1f}x with probes")
    bare, probed = zip(*ratios.values(), strict=True)
    print(f"new case: {geometric_mean(bare):.1f}x, worst {min(bare):.1f}x")
    print(f"with probes: {geometric_mean(probed):.1f}x")
    one_word = median(bench.new_case(inputs.long_prompt(seed))[0] for seed in SEEDS[:3])
    print(f"long prompt, one word: {one_word:.1f}x")
    cases = [inputs.extraction(seed) for seed in SEEDS]
    edits = {
        "prompt's first word": lambda case: (
            case | {"prompt": case["prompt"].replace("Extract", "Give")}
        ),
        "prompt's end": lambda case: case | {"prompt": case["prompt"] + " Be exact."},
        "schema": lambda case: bench.unseen(
            case
            | {
                "schema": inputs.record(
                    **case["schema"]["properties"] | {"quantity": inputs.NUMBER}
                )
            }
        ),
    }
    for name, edit in edits.items():
        ratio = median(bench.rerun(case, edit(case)) for case in cases)
        print(f"rerun after an edit of the {name}: {ratio:.1f}x")
    loop, batched = bench.many([inputs.extraction(seed) for seed in range(200, 232)])
    print(f"32 inputs: {loop:.1f}x the loop, {batched:.1f}x batched generate()")
    print(
        f"the same tokens throughout; largest difference in a probability: {bench.worst_error:.1e}"
    )
    trace = bench.ours(cases[0], probes=True)[1]
    print(f"trace on disk: {len(trace_file.dumps(trace)) / len(trace.steps) / 1000:.1f} kB a step")
    growth(bench)
    cold(model)


if __name__ == "__main__":
    main(*sys.argv[1:])
