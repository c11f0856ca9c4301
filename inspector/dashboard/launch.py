"""Starting the dashboard from the command."""

import dataclasses
import secrets
import socket
import threading
import time
import webbrowser
from contextlib import suppress
from urllib.parse import urlencode

import psutil

from inspector.core.errors import InspectorError
from inspector.core.home import DASHBOARD
from inspector.core.tasks import drive
from inspector.dashboard import access
from inspector.dashboard.policy import Policy
from inspector.dashboard.services import services
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.models import hub
from inspector.models.judge import JUDGE_MODEL
from inspector.models.remote.detection import server_for
from inspector.records.settings import ModelSettings
from inspector.views.terminal import DownloadWatcher
from inspector.views.tokens import inert

FIRST_PORT = 8501
EVERYWHERE = ("0.0.0.0", "::")


def launch(
    port: int | None,
    host: str,
    models: tuple[str, ...],
    endpoint: str | None,
    code: str | None,
    browser: bool,
    opening: Diagnosed | None = None,
) -> None:
    port = _free_port(host, port)
    query = {}
    if endpoint:
        server = services.servers.connect(endpoint)
        endpoint, models = server.address, models_on(server.address, models)
    if code or not access.is_loopback(host):
        if code is not None and len(code) < 6:
            raise InspectorError("An access code needs at least 6 characters.")
        query["code"] = code or access.new_code()
        _open_room(query["code"], models, endpoint)
    else:
        services.queue.policy = Policy(models=models, endpoint=endpoint)
    if opening:
        query["run"] = secrets.token_hex(8)
        services.store.add(access.LOCAL_OWNER, dataclasses.replace(opening, id=query["run"]))
    names = [*_addresses(), "127.0.0.1"] if host in EVERYWHERE else [host]
    links = [_link(name, port, query) for name in names]
    threading.Thread(target=_announce, args=(names[-1], port, links, browser), daemon=True).start()

    from streamlit.web import cli

    settings = {
        "address": host,
        "port": port,
        "headless": "true",
        "maxUploadSize": services.policy.upload_megabytes,
    }
    flags = [f"--server.{name}={value}" for name, value in settings.items()]
    # Streamlit's own greeting asks a web service for this machine's public address.
    arguments = ["run", str(DASHBOARD / "app.py"), *flags, "--logger.hideWelcomeMessage=true"]
    cli.main(arguments, prog_name="streamlit", standalone_mode=False)


def models_on(address: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """As the server spells them. Raises if it lacks one."""
    return tuple(drive(server_for(address, ModelSettings(model=name))).model for name in names)


def _open_room(code: str, models: tuple[str, ...], endpoint: str | None) -> None:
    if endpoint and not (models := models or tuple(services.servers.chosen[endpoint].models)):
        raise InspectorError(f"{endpoint} lists no models. Name those for the room with --model.")
    services.queue.policy = Policy.for_a_room(code, models, endpoint)
    if not endpoint:
        for name in services.policy.models:  # a wrong name is for the host to hear of, and now
            hub.fetch(name, DownloadWatcher())
    with suppress(InspectorError):  # without it runs still work, and each verdict says so
        hub.fetch(JUDGE_MODEL, DownloadWatcher())
    services.warm_up(services.policy.models)


def _link(host: str, port: int, query: dict[str, str]) -> str:
    name = f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/?{urlencode(query)}".rstrip("?")


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else range(FIRST_PORT, FIRST_PORT + 100):
        try:
            socket.create_server((host, port), family=family).close()
            return port
        except OSError as error:
            cause = error.strerror
    raise InspectorError(f"Cannot listen on {host}, port {port}: {cause}.")


def _addresses() -> list[str]:
    listed = (each for interface in psutil.net_if_addrs().values() for each in interface)
    return [
        a.address
        for a in listed
        if a.family == socket.AF_INET and not access.is_loopback(a.address)
    ]


def _announce(host: str, port: int, links: list[str], browser: bool) -> None:
    while True:
        try:
            socket.create_connection((host, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.05)
    policy = services.policy
    if policy.shared:
        lines = [f"Join at {link}" for link in links]
        lines += [f"Access code: {policy.code}", f"Models: {', '.join(policy.models)}"]
    else:
        lines = [f"Logit Inspector is at {link}" for link in links]
    if policy.endpoint:
        lines.append(f"Runs on {policy.endpoint}: {services.servers.chosen[policy.endpoint].title}")
    print(*map(inert, lines), "Press Ctrl-C to stop.", sep="\n", flush=True)
    if browser:
        webbrowser.open(links[-1])
