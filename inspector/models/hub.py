"""From a model's name to a folder on disk. A model that is there is never asked for online."""

import errno
import io
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub  # it loads each of its parts on first use

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.home import data_folder
from inspector.core.tasks import Download, Stop, Watcher
from inspector.core.text import first_sentences
from inspector.models import contents

SETTINGS = ["*.json", "*.txt", "*.jinja", "*.model"]  # all but the weights, and never code
# Without one of these a model may still load, and then answers otherwise.
DECISIVE = [
    "config.json",
    "generation_config.json",
    "*processor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.*",
]
LONGEST_WAIT_SECONDS = 86_400
REVISION_FILE = "revision"


def settings_folder(name: str, watcher: Watcher) -> Path:
    """A folder with the model's config and tokenizer."""
    folder = _own_folder(name) or _settings_from_hub(name, watcher)
    if (folder / "config.json").is_file():
        return folder
    if contents.has_adapter(folder):
        raise InspectorError(
            f"{name} is only an adapter. Merge it into its model (peft's merge_and_unload), "
            "save that with its tokenizer, and give that folder."
        )
    raise InspectorError(f"{name} is not a transformers model: it has no config.json.")


def weights_folder(name: str, watcher: Watcher, check_bytes: Callable[[int], None]) -> Path:
    """A folder with the weights too. `check_bytes` may refuse them before any is downloaded."""
    folder = settings_folder(name, watcher)
    if contents.has_weights(folder) or _own_folder(name):
        wanted = contents.weight_names(folder)
        present = [file for file in wanted if (folder / file).is_file()]
        sizes = {file: (folder / file).stat().st_size for file in present}
        check_bytes(_total(name, wanted, sizes))
        return folder
    sizes = _sizes_online(name)
    wanted = contents.weight_names(_download(name, SETTINGS, watcher), sizes)  # needs the index
    check_bytes(_total(name, wanted, sizes))
    return _download(name, [*SETTINGS, *wanted], watcher)


def fetch(name: str, watcher: Watcher) -> Path:
    """A folder with the whole model, however large, and whether or not it is about to run."""
    return weights_folder(name, watcher, check_bytes=lambda size: None)


def is_on_disk(name: str) -> bool:
    folder = _own_folder(name) or _cached(name)
    return folder is not None and contents.has_weights(folder)


def revision(folder: Path) -> str | None:
    if (folder / REVISION_FILE).is_file():
        return files.read_text(folder / REVISION_FILE).strip()
    return folder.name if folder.parent.name == "snapshots" else None


def copy_model(source: Path, target: Path) -> None:
    """Plain files, with no links, so that any USB stick can hold them."""
    draft = target.with_name(target.name + ".partial")  # half a copy must never pass for a model
    with files.naming(target):
        draft.mkdir(parents=True, exist_ok=True)
        patterns = [*SETTINGS, *contents.ADAPTER_WEIGHTS, *contents.weight_names(source)]
        for path in {path for pattern in patterns for path in source.glob(pattern)}:
            shutil.copyfile(path, draft / path.name)
        if known := revision(source):
            files.write_text(draft / REVISION_FILE, known)
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)


def prepared_folder() -> Path:
    return data_folder() / "models"


def _own_folder(name: str) -> Path | None:
    """The user's, or one that `prepare` filled. Nothing is ever downloaded into it."""
    with files.naming("The model's name"):
        for folder in (Path(name).expanduser(), prepared_folder() / name):
            if name and folder.is_dir():
                return folder
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise InspectorError(f"{name!r} is neither a folder nor a Hub name like owner/model.")
    return None


def _settings_from_hub(name: str, watcher: Watcher) -> Path:
    """Other programs leave in the cache only what they read, such as a lone config.json."""
    cached = _cached(name)
    # A cache with only the tokenizer may lack generation_config.json, and so some stop tokens.
    if cached and (_is_listed(name) or contents.is_whole(cached)):
        return cached
    try:
        folder = _download(name, SETTINGS, watcher)
    except InspectorError:
        if cached:  # enough to check a text
            return cached
        raise
    if not (_is_listed(name) or contents.has_settings(folder)):
        _sizes_online(name)  # a failed download gives the old folder with no word; this says why
    return folder


def _cached(name: str) -> Path | None:
    """The model's folder in the Hub's cache, unless it is seen to lack some settings."""
    from huggingface_hub import errors  # brings an HTTP client in

    try:
        folder = Path(_snapshot(name, DECISIVE, local_files_only=True))
    except errors.LocalEntryNotFoundError, errors.HFValidationError:
        return None
    return folder if contents.has_settings(folder) else None


def _is_listed(name: str) -> bool:
    """Whether the cache knows what files the model has, and so can tell that one is missing."""
    from huggingface_hub import errors

    try:
        return bool(huggingface_hub.get_cached_repo_tree(name))
    except errors.CachedRepoTreeNotFoundError:
        return False


def _sizes_online(name: str) -> dict[str, int]:
    with _explained(name):
        listed = _snapshot_download(name, dry_run=True, tqdm_class=_reporting("", Watcher()))
    return {file.filename: file.file_size or 0 for file in listed}


def _total(name: str, wanted: list[str], sizes: dict[str, int]) -> int:
    if not wanted:
        raise InspectorError(
            f"{name} has no weights that transformers reads, such as {contents.WEIGHTS[0]}."
        )
    if missing := [file for file in wanted if file not in sizes]:
        raise InspectorError(f"{name} lacks {missing[0]}, which holds some of its weights.")
    return sum(sizes[file] for file in wanted)


def _download(name: str, patterns: list[str], watcher: Watcher) -> Path:
    with _explained(name):
        return Path(_snapshot(name, patterns, tqdm_class=_reporting(name, watcher)))


def _snapshot(name: str, patterns: list[str], **options: Any) -> str:
    return _snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*", **options)


def _snapshot_download(name: str, **options: Any) -> Any:
    from huggingface_hub import constants

    # Behind a mirror this may be set to decades, and connecting with that overflows in httpcore2.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)
    return huggingface_hub.snapshot_download(name, **options)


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
    cause = getattr(error, "strerror", None) or first_sentences(str(error))
    disk_is_full = getattr(error, "errno", 0) == errno.ENOSPC
    advice = "Free some disk space" if disk_is_full else "Connect to the network"
    return (
        f"is not on this machine, and could not be downloaded ({cause}). "
        f"{advice}, or use `logit-inspector prepare --from FOLDER`."
    )
