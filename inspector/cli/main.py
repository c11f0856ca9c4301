"""The `logit-inspector` command."""

import io
import sys
import traceback
from typing import Any

import click

from inspector.cli.check import check
from inspector.cli.run import run
from inspector.cli.serve import dashboard_options, open_trace, prepare
from inspector.core.errors import InspectorError
from inspector.dashboard.launch import launch
from inspector.views.tokens import inert

BAD_INPUT = 2  # 1 is a suite that fails its gate
OUR_FAULT = 3
INTERRUPTED = 130


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@dashboard_options
@click.version_option(package_name="logit-inspector")
@click.pass_context
def command(context: click.Context, **options: Any) -> None:
    """See where constrained decoding changed a model's answer, why, and which fix works.

    With no command, serve the dashboard.
    """
    if context.invoked_subcommand is None:
        launch(**options)
        return
    for flag, key in (("--endpoint", "endpoint"), ("--model", "models")):
        if options[key]:  # or the command would run on the default model, with no word
            raise click.UsageError(f"Put {flag} after {context.invoked_subcommand}.")


for each in (run, check, open_trace, prepare):
    command.add_command(each)


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe's own code page lacks ␣
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(command.main(arguments, "logit-inspector", standalone_mode=False))
    except InspectorError as error:
        click.echo(f"Error: {inert(str(error))}", err=True)
        sys.exit(BAD_INPUT)
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_INPUT)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except Exception:
        traceback.print_exc()
        sys.exit(OUR_FAULT)
