"""Starting llama.cpp and Ollama with SmolLM2-135M. Ollama converts the weights for both."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil

from inspector.core.tasks import Watcher
from inspector.models import hub
from inspector.records.settings import DEFAULT_MODEL
from tests.browser.driving import free_port

INSTALLED = Path(__file__).parents[2] / ".servers"
MODEL = "smol"
STARTING_SECONDS = 120


def program(name):
    folders = [*map(str, INSTALLED.glob("*/bin")), os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(folders))
    assert found, f"{name} is not on PATH. `make servers` installs it, with micromamba."
    return found


@contextmanager
def running(command, ready_at, log, environment=None):
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + STARTING_SECONDS
        while not answers(ready_at):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()


def answers(url):
    try:
        return httpx2.get(url, trust_env=False).is_success
    except httpx2.HTTPError:
        return False


@contextmanager
def ollama_serving(folder):
    address = f"http://127.0.0.1:{free_port()}"
    environment = os.environ | {
        "HOME": str(folder),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_KEEP_ALIVE": "1h",
        "OLLAMA_NO_CLOUD": "1",
    }
    shutil.copytree(hub.fetch(DEFAULT_MODEL, Watcher()), folder / "weights")
    (folder / "Modelfile").write_text("FROM ./weights\n")
    ollama = program("ollama")
    with running([ollama, "serve"], f"{address}/api/version", folder / "ollama.log", environment):
        creating = [ollama, "create", MODEL]
        subprocess.run(creating, cwd=folder, env=environment, check=True, capture_output=True)
        yield address


def converted_model(folder):
    """Widened to 32 bits, which conda-forge's build reads three times as fast."""
    blob = max((folder / "models/blobs").iterdir(), key=lambda each: each.stat().st_size)
    widened = folder / f"{MODEL}.gguf"
    subprocess.run(
        [program("llama-quantize"), blob, widened, "F32"], check=True, capture_output=True
    )
    return widened


@contextmanager
def llama_cpp_serving(weights):
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    command = [program("llama-server"), "-m", weights, "--alias", MODEL, "--jinja"]
    command += ["--host", "127.0.0.1", "--port", str(port), "-c", "8192"]
    with running(command, f"{address}/health", weights.with_name("llama.log")):
        yield address
