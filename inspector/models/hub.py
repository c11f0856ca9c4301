"""From a model's name to a folder on disk. A model that is there is never asked for online."""

import errno
import io
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import huggingface_hub  # it loads each of its parts on first use

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.home import data_folder
from inspector.core.tasks import Download, Stop, Watcher

SETTINGS = ["*.json", "*.txt", "*.jinja", "*.model"]  # all but the weights, and never code
WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # the first kind that a model has is used
REVISION_FILE = "revision"


def settings_folder(name: str, watcher: Watcher) -> Path:
    """A folder with the model's config and tokenizer."""
    folder = _on_disk(name, SETTINGS)
    if not folder or not (folder / "config.json").is_file():
        folder = _download(name, SETTINGS, watcher)
    if not (folder / "config.json").is_file():
        raise InspectorError(f"{name} is not a transformers model: it has no config.json.")
    return folder


def weights_folder(name: str, watcher: Watcher, check_bytes: Callable[[int], None]) -> Path:
    """A folder with the weights too. `check_bytes` may refuse them before any is downloaded."""
    for pattern in WEIGHTS:
        if found := _weights_on_disk(name, pattern):
            check_bytes(sum(path.stat().st_size for path in found))
            return found[0].parent
    if not Path(name).expanduser().is_dir():
        with _explained(name):
            listed = huggingface_hub.snapshot_download(
                name, dry_run=True, tqdm_class=_reporting("", Watcher())
            )
        for pattern in WEIGHTS:
            if sizes := [file.file_size for file in listed if fnmatch(file.filename, pattern)]:
                check_bytes(sum(size or 0 for size in sizes))
                return _download(name, [*SETTINGS, pattern], watcher)
    raise InspectorError(f"{name} has no weights that transformers reads ({' or '.join(WEIGHTS)}).")


def fetch(name: str, watcher: Watcher) -> Path:
    """A folder with the whole model, however large, and whether or not it is about to run."""
    settings_folder(name, watcher)
    return weights_folder(name, watcher, check_bytes=lambda size: None)


def is_on_disk(name: str) -> bool:
    return any(_weights_on_disk(name, pattern) for pattern in WEIGHTS)


def revision(folder: Path) -> str | None:
    if (folder / REVISION_FILE).is_file():
        return files.read_text(folder / REVISION_FILE).strip()
    return folder.name if folder.parent.name == "snapshots" else None


def copy_model(source: Path, target: Path) -> None:
    """Plain files, with no links, so that any USB stick can hold them."""
    draft = target.with_name(target.name + ".partial")  # half a copy must never pass for a model
    with files.naming(target):
        draft.mkdir(parents=True, exist_ok=True)
        for path in (path for pattern in SETTINGS + WEIGHTS for path in source.glob(pattern)):
            shutil.copyfile(path, draft / path.name)
        if known := revision(source):
            files.write_text(draft / REVISION_FILE, known)
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)


def prepared_folder() -> Path:
    return data_folder() / "models"


def _on_disk(name: str, patterns: list[str]) -> Path | None:
    from huggingface_hub import errors  # brings an HTTP client in

    with files.naming("The model's name"):
        for folder in (Path(name).expanduser(), prepared_folder() / name):
            if name and folder.is_dir():
                return folder
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise InspectorError(f"{name!r} is neither a folder nor a Hub name like owner/model.")
    try:
        return Path(_snapshot(name, patterns, local_files_only=True))
    except (errors.LocalEntryNotFoundError, errors.HFValidationError):
        return None


def _weights_on_disk(name: str, pattern: str) -> list[Path]:
    folder = _on_disk(name, [pattern])
    return list(folder.glob(pattern)) if folder else []


def _download(name: str, patterns: list[str], watcher: Watcher) -> Path:
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    with _explained(name):
        return Path(_snapshot(name, patterns, tqdm_class=_reporting(name, watcher)))


def _snapshot(name: str, patterns: list[str], **options: Any) -> str:
    return huggingface_hub.snapshot_download(
        name, allow_patterns=patterns, ignore_patterns="*/*", **options
    )


def _reporting(name: str, watcher: Watcher) -> Any:
    from tqdm import tqdm

    class Progress(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"file": io.StringIO(), "disable": False})

        def display(self, *args: Any, **kwargs: Any) -> bool:
            if self.unit == "B" and self.total and self.desc.startswith("Reconstructing"):
                watcher.download(Download(name, self.n, self.total))
            return True

    return Progress


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Stop:
        raise
    except Exception as error:  # each transport has its own errors
        raise InspectorError(f"{name} {_what_to_do(error)}") from error


def _what_to_do(error: BaseException) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.DryRunError | errors.LocalEntryNotFoundError):
        error = error.__cause__ or error  # these only say that something else failed
    if isinstance(error, errors.GatedRepoError):
        return "is gated. Accept its terms on its Hugging Face page, then run `hf auth login`."
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
        return (
            "is not a folder here, and Hugging Face does not serve a model of that name. "
            "Check the spelling; for a private model, run `hf auth login`."
        )
    cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
    disk_is_full = getattr(error, "errno", 0) == errno.ENOSPC
    advice = "Free some disk space" if disk_is_full else "Connect to the network"
    return (
        f"is not on this machine, and could not be downloaded ({cause}). "
        f"{advice}, or use `logit-inspector prepare --from FOLDER`."
    )
