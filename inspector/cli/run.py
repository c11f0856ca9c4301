"""`logit-inspector run`"""

import json
from typing import Any

import click

from inspector.api import traces
from inspector.api.traces import Trace
from inspector.cli.flags import case_options, given
from inspector.cli.printing import echo_csv
from inspector.core.errors import InspectorError
from inspector.diagnosis.trials import Trial
from inspector.readers.arguments import make_case
from inspector.readers.case_file import open_case
from inspector.records.case import Case
from inspector.views import tables, terminal
from inspector.views.data import trace_data, trial_data
from inspector.views.tokens import inert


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
    case_file: str | None,
    probes: bool,
    replay: str | None,
    try_fixes: bool,
    form: str,
    save: str | None,
    report: str | None,
    **flags: Any,
) -> None:
    """Run one case, and show what the constraint did.

    CASE is a case file, a saved trace, or a server request. Flags change what it says.
    """
    case = _case(case_file, given(flags))
    trace = traces.run(case, probes=probes) if replay is None else traces.replay(replay, case)
    trials = trace.try_fixes() if try_fixes else None
    try:  # files first, since `| head` may end the printing; a failed save still shows the run
        if save:
            trace.save(save)
        if report:
            trace.save_report(report)
    finally:
        _print(trace, trials, form)


def _case(case_file: str | None, options: dict[str, Any]) -> Case:
    if case_file is None:
        if "prompt" not in options and "schema" in options:
            make_case(**options, prompt="-")  # a case given as the schema is named for what it is
        if "prompt" not in options:
            raise InspectorError("Give --prompt, or a case file.")
        return make_case(**options)
    opened = open_case(case_file)
    if not (options.get("endpoint") or opened.case.endpoint):  # a server is sent the whole request
        for sentence in opened.dropped:
            click.echo(f"Not carried over: {inert(sentence)}", err=True)
        if (pasted := opened.case.request) and pasted.address:
            offer = f"This runs locally. To send it as it is, add --endpoint {pasted.address}"
            click.echo(inert(offer), err=True)
    prompt = options.pop("prompt", opened.case.prompt)
    return make_case(opened.case.replace(prompt=prompt), **options)


def _print(trace: Trace, trials: list[Trial] | None, form: str) -> None:
    if form == "json":
        data = trace_data(trace)
        if trials is not None:
            data["fixes"] = [trial_data(trial) for trial in trials]
        click.echo(json.dumps(data, indent=2))
    elif form == "csv":
        echo_csv(tables.to_csv(trace.table()))
    else:
        for index, beam in enumerate(trace.beams):
            if trace.other_beams:
                terminal.show(terminal.heading(f"Beam {index + 1}"))
            terminal.show(terminal.trace_view(beam))
        if trials is not None:
            terminal.show(terminal.heading("Fixes" if trials else "There is nothing to fix."))
        for trial in trials or ():
            terminal.show(terminal.trial_view(trial))
