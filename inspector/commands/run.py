"""`logit-inspector run`"""

import dataclasses
from typing import TYPE_CHECKING, Any

import click

from inspector.commands.case_options import case_options, given
from inspector.errors import InspectorError

if TYPE_CHECKING:
    from inspector.case import Case
    from inspector.diagnosis.trials import Trial
    from inspector.trace import Trace


@click.command()
@click.argument("case_file", required=False, metavar="[CASE]")
@case_options
@click.option("--probes/--no-probes", default=True, help="Most findings need the probes.")
@click.option("--replay", metavar="TEXT", help="Trace this output, and write none.")
@click.option("--try-fixes", is_flag=True, help="Run every proposed fix, and say which work.")
@click.option("--format", "form", type=click.Choice(["text", "csv", "json"]), default="text")
@click.option("--save", metavar="FILE", help="Save the trace.")
@click.option("--report", metavar="FILE", help="Write an HTML report that works offline.")
def run(
    case_file: str | None, probes: bool, replay: str | None, try_fixes: bool, form: str,
    save: str | None, report: str | None, **flags: Any,
) -> None:  # fmt: skip
    """Run one case, and show what the constraint did.

    CASE is a case file, a saved trace, or a server request. Flags change what it says.
    """
    from inspector import api

    case = _case(case_file, given(flags))
    trace = api.run(case, probes=probes) if replay is None else api.replay(replay, case)
    trials = trace.try_fixes() if try_fixes else None
    try:  # files first, since `| head` may end the printing; a failed save still shows the run
        if save:
            trace.save(save)
        if report:
            trace.save_report(report)
    finally:
        _print(trace, trials, form)


def _case(case_file: str | None, options: dict[str, Any]) -> "Case":
    from inspector.api import make_case
    from inspector.case_file import open_case
    from inspector.views.tokens import inert

    if case_file is None:
        if "prompt" not in options and "schema" in options:
            make_case(**options, prompt="-")  # a case given as the schema is named for what it is
        if "prompt" not in options:
            raise InspectorError("Give --prompt, or a case file.")
        return make_case(**options)
    opened = open_case(case_file)
    for sentence in opened.dropped:
        click.echo(f"Not carried over: {inert(sentence)}", err=True)
    prompt = options.pop("prompt", opened.case.prompt)
    return make_case(opened.case.replace(prompt=prompt), **options)


def _print(trace: "Trace", trials: "list[Trial] | None", form: str) -> None:
    import json

    from inspector.views import tables, terminal

    if form == "json":
        fixes = {} if trials is None else {"fixes": [_trial_data(trial) for trial in trials]}
        click.echo(json.dumps(_trace_data(trace) | fixes, indent=2))
    elif form == "csv":
        click.echo(tables.to_csv(trace.table()), nl=False)
    else:
        for index, beam in enumerate(trace.beams):
            if trace.other_beams:
                terminal.show(terminal.text(f"\nBeam {index + 1}", "bold"))
            terminal.show(terminal.trace_view(beam))
        if trials is not None:
            terminal.show(
                terminal.text("\nFixes" if trials else "\nThere is nothing to fix.", "bold")
            )
        for trial in trials or ():
            terminal.show(terminal.trial_view(trial))


def _trace_data(trace: "Trace") -> dict[str, Any]:
    from inspector.views.tables import step_rows

    return {
        "text": trace.text,
        "valid": trace.valid,
        "stop_reason": trace.stop_reason,
        "model": trace.case.model,
        "engine": trace.engine,
        "seed": trace.case.seed,
        "verdict": dataclasses.asdict(trace.verdict),
        "probed": trace.evidence is not None,
        "findings": [dataclasses.asdict(finding) for finding in trace.findings],
        "steps": step_rows(trace),
        "other_beams": [_trace_data(beam) for beam in trace.other_beams],
    }


def _trial_data(trial: "Trial") -> dict[str, Any]:
    fix = trial.fix
    return {
        "title": fix.title,
        "target": fix.target,
        "path": fix.finding.path,
        "changes_contract": fix.changes_contract,
        "diff": fix.diff(trial.before.case),
        "outcome": trial.outcome,
        "summary": trial.summary,
        "original_holds": trial.original_holds,
        "text": trial.after.text if trial.after else None,
    }
