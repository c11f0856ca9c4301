"""The public Trace, and the functions that give one. No model library loads until it has work."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from inspector.api import jobs
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.trials import Trial, best_first
from inspector.readers.arguments import make_case
from inspector.readers.fixing import fixes_of
from inspector.records import trace_file
from inspector.records.case import Case
from inspector.records.finding import Finding
from inspector.views import comparison, figures, report, tables

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure


@dataclass(frozen=True, kw_only=True, repr=False)
class Trace(Diagnosed):
    """A run: its steps and findings, its views, and what can be asked of the model about it."""

    def fixes(self, finding: Finding | None = None) -> list[Fix]:
        """Changes to the case that may cure one finding, or any that is not cosmetic."""
        return fixes_of(self, finding)

    def try_fixes(self, fixes: Sequence[Fix] | None = None) -> list[Trial]:
        """Run these fixes and say what came of each. With none given, try all, and rank them."""
        job = jobs.TryFixes(self, self.fixes() if fixes is None else fixes)
        trials = job.trials(jobs.perform(job))
        return [
            dataclasses.replace(trial, after=Trace.of(trial.after)) if trial.after else trial
            for trial in (best_first(trials) if fixes is None else trials)
        ]

    def branch(self, step: int, force: str | int | None = None, *, mask: bool = True) -> Trace:
        """Go back to `step`, force a text or a token id or lift the mask, and continue."""
        return Trace.of(jobs.perform(jobs.Branch(self, step, force, mask)))

    def look_up(self, step: int, text: str) -> pd.DataFrame:
        """The rank and probability of each token of `text` at `step`, and whether it is allowed."""
        found = jobs.perform(jobs.LookUp(self, step, text))
        return tables.lookup_table(found, self.step_index(step))

    def table(self) -> pd.DataFrame:
        """Leading against generated, a row for each step."""
        return tables.step_table(self)

    def fields(self) -> pd.DataFrame:
        """Pressure by field, layout apart from content."""
        return tables.field_table(self)

    def plot(self, step: int | None = None, *, top: int = 10, log: bool = False) -> Figure:
        """Paired bars at `step`; by default at the worst finding."""
        index = self.verdict.step if step is None else step
        return figures.bars(self, self.step_index(index), top=top, log=log)

    def save(self, path: files.PathLike) -> None:
        files.write_text(path, trace_file.dumps(self))

    def save_report(self, path: files.PathLike) -> None:
        """Write one HTML file that works offline."""
        files.write_text(path, report.report(self))

    def _repr_html_(self) -> str:
        return report.notebook_view(self)


def run(
    prompt: str | Case | Sequence[Any] | None = None, *, probes: bool = True, **options: Any
) -> Trace:
    """Run a prompt, a list of messages or a Case, and record every step.

    The constraint is one of `schema` (a dict, a Pydantic class, schema text or a path), `regex`,
    `choices`, `grammar` or `any_json=True`. Every other key of `Case` is an option too: `system`,
    `model`, `engine`, `max_tokens`, `chat_template`, `temperature`, `seed`, `images`, `beams`...
    With `endpoint`, the address of your own server, the `model` there writes the output.
    `probes=False` skips the extra model work that most findings need.
    """
    return Trace.of(jobs.perform(jobs.Run(make_case(prompt, **options), probes)))


def run_many(cases: Sequence[Case] | Mapping[str, Case], *, probes: bool = True) -> list[Trace]:
    """Run cases in batches. Each gives the trace that it gives alone."""
    named = cases if isinstance(cases, Mapping) else {f"case {i}": c for i, c in enumerate(cases)}
    checked = {name: make_case(case) for name, case in named.items()}
    traces = []
    for name, result in jobs.perform(jobs.RunMany(checked, probes)).items():
        if isinstance(result, InspectorError):
            raise InspectorError(f"{name}: {result}")
        traces.append(Trace.of(result))
    return traces


def replay(text: str, prompt: str | Case | Sequence[Any] | None = None, **options: Any) -> Trace:
    """The trace of an output that you already have, such as one from production."""
    return Trace.of(jobs.perform(jobs.Replay(make_case(prompt, **options), text)))


def load(path: files.PathLike, *, endpoint: str | None = None) -> Trace:
    """Open a saved trace. No model is loaded.

    A trace from a server contacts it, for a fix or a what-if, only if you give its `endpoint`.
    """
    trace = Trace.of(trace_file.load(path))
    if endpoint is None:
        return trace
    if trace.server is None:
        raise InspectorError("This trace is of a local run. Run its case on the endpoint instead.")
    return dataclasses.replace(trace, case=trace.case.replace(endpoint=endpoint))


def check_text(text: str, case: Case | None = None, **options: Any) -> pd.DataFrame:
    """For each engine, the first token of `text` that it would block. Needs only a tokenizer."""
    job = jobs.CheckText(make_case(case or "-", **options), text)
    return tables.acceptance_table(jobs.perform(job))


def compare(*traces: Trace) -> pd.DataFrame:
    """Runs side by side: what differs in their cases, and their outputs field by field."""
    named = {f"run {number}": trace for number, trace in enumerate(traces, 1)}
    return comparison.comparison_table(named)
