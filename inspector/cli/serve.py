"""The commands around the dashboard: serve it, open a trace in it, and prepare its models."""

from pathlib import Path
from typing import Any

import click

from inspector.api import traces
from inspector.cli.flags import together
from inspector.core.addresses import KEY_VARIABLE, server_address
from inspector.core.errors import InspectorError
from inspector.core.tasks import drive
from inspector.dashboard.launch import launch, models_on
from inspector.models import hub
from inspector.models.judge import JUDGE_MODEL
from inspector.models.remote.detection import detect
from inspector.records.settings import MODELS
from inspector.views.terminal import DownloadWatcher
from inspector.views.tokens import inert

_OPTIONS = [
    click.option("--port", type=click.IntRange(1, 65535), help="8501, or the next that is free."),
    click.option(
        "--host", default="127.0.0.1", help="0.0.0.0 serves a room, behind an access code."
    ),
    click.option(
        "--model", "models", multiple=True, help="A model that visitors may use; may be repeated."
    ),
    click.option(
        "--endpoint",
        metavar="URL",
        help=f"Run on your own server; in a room, on no other. A key goes in {KEY_VARIABLE}.",
    ),
    click.option(
        "--code", envvar="LOGIT_INSPECTOR_CODE", help="The access code; drawn unless given."
    ),
    click.option("--browser/--no-browser", default=True, help="Open the dashboard in a browser."),
]


dashboard_options = together(_OPTIONS)


@click.command("open")
@click.argument("trace_file", metavar="TRACE")
@dashboard_options
def open_trace(trace_file: str, **options: Any) -> None:
    """Show a saved trace in the dashboard."""
    trace = traces.load(trace_file)
    if trace.server and options["endpoint"]:  # its fixes and what-ifs go there
        trace = traces.load(trace_file, endpoint=options["endpoint"])
    launch(opening=trace, **options)


@click.command()
@click.option(
    "--model", "models", multiple=True, help="A Hub name; may be repeated. Else all three defaults."
)
@click.option(
    "--endpoint", metavar="URL", help="Check your own server, and get only the entailment model."
)
@click.option("--to", "target", metavar="FOLDER", help="Also copy them here, to pass round.")
@click.option(
    "--from", "source", metavar="FOLDER", help="Take them from such a folder, not the Hub."
)
def prepare(
    models: tuple[str, ...], endpoint: str | None, target: str | None, source: str | None
) -> None:
    """Get the models and the entailment model beforehand, so that everything then runs offline."""
    if endpoint:
        _check_server(server_address(endpoint), models)
        models = (JUDGE_MODEL,)
    names = list(models or MODELS)
    if source:
        root = Path(source)
        found = (
            path.parent for depth in ("*", "*/*") for path in root.glob(f"{depth}/config.json")
        )
        names = list(models) or sorted(folder.relative_to(root).as_posix() for folder in found)
        if not names or not all((root / name / "config.json").is_file() for name in names):
            raise InspectorError(
                f"{source} lacks the models. Fill it with `prepare --to {source}`."
            )
    writers = [name for name in names if name != JUDGE_MODEL]
    has_judge = not source or (Path(source) / JUDGE_MODEL / "config.json").is_file()
    for name in [*writers, JUDGE_MODEL] if has_judge else writers:
        if source:
            hub.copy_model(Path(source) / name, hub.prepared_folder() / name)
        folder = hub.fetch(name, DownloadWatcher())
        if target:
            place = Path(name).name if Path(name).is_dir() else name
            hub.copy_model(folder, Path(target) / place)
        click.echo(f"Ready: {name}")
    # The first run on a machine compiles the CPU kernels, and shows that all is in place.
    for name in writers[:1]:
        traces.run("Hello", choices=["Hi"], model=name, probes=False)
    if endpoint:
        click.echo("No network but that server is needed from here on.")
    elif has_judge or hub.is_on_disk(JUDGE_MODEL):
        click.echo("A test run worked. No network is needed from here on.")
    else:
        click.echo(f"A test run worked. {source} lacks {JUDGE_MODEL}, which judges words.")


def _check_server(address: str, models: tuple[str, ...]) -> None:
    server = drive(detect(address))
    click.echo(inert(f"{address}: {server.title}. {server.offers}"))
    models_on(address, models)
