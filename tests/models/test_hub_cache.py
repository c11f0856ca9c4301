"""A cache that other programs left in any state. The Hub is a folder here; nothing goes online."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import psutil
import pytest
from huggingface_hub import _snapshot_download, errors
from huggingface_hub.file_download import DryRunFileInfo

import inspector
from inspector.core.tasks import Watcher
from inspector.models import hub
from tests import tiny

COMMIT = "c" * 40
TOKENIZER = ["config.json", "tokenizer*", "chat_template*"]


class Hub:
    """Stands in for the requests that `snapshot_download` makes, and leaves it the rest."""

    def __init__(self, root):
        self.name, self.files = f"owner/{root.name}", root / "served"
        self.cache = root / "cache" / f"models--owner--{root.name}"
        self.snapshot = self.cache / "snapshots" / COMMIT
        self.online, self.requests = True, 0

    def ask(self):
        self.requests += 1
        if not self.online:
            raise errors.OfflineModeIsEnabled("no network")

    def repo_info(self, **options):
        self.ask()
        return SimpleNamespace(sha=COMMIT)

    def list_repo_tree(self, **options):
        self.ask()
        return [
            huggingface_hub.RepoFile(path=path.name, size=path.stat().st_size, oid="0")
            for path in self.files.iterdir()
        ]

    def download(self, name, filename, dry_run, **options):
        self.ask()
        if dry_run:
            size = (self.files / filename).stat().st_size
            return DryRunFileInfo(COMMIT, size, filename, "", False, True)
        return self.leave([filename])

    def leave(self, patterns):
        self.snapshot.mkdir(parents=True, exist_ok=True)
        for path in (path for pattern in patterns for path in self.files.glob(pattern)):
            shutil.copy(path, self.snapshot)

    def cached_before(self, patterns, listed):
        (self.cache / "refs").mkdir(parents=True)
        (self.cache / "refs" / "main").write_text(COMMIT)
        self.leave(patterns)
        if listed:
            huggingface_hub.snapshot_download(self.name, allow_patterns="config.json")
        self.requests = 0


def names_in(folder):
    return {path.name for path in Path(folder).iterdir()}


@pytest.fixture
def served(tmp_path, monkeypatch):
    served = Hub(tmp_path)
    model, tokenizer = tiny.load()
    model.save_pretrained(served.files, max_shard_size="200KB")
    tokenizer.save_pretrained(served.files)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(served.cache.parent))
    monkeypatch.setattr(_snapshot_download, "HfApi", lambda **options: served)
    monkeypatch.setattr(_snapshot_download, "hf_hub_download", served.download)
    return served


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(
    "left",
    [
        ["config.json"],
        TOKENIZER,
        ["config.json", "generation_config.json", "model*"],
        ["config.json", "tokenizer.json", "model*"],
        [*TOKENIZER, "model-00001*"],
        [*TOKENIZER, "model-00001*", "*.index.json"],
    ],
    ids=" ".join,
)
def test_a_partial_cache_is_completed_once(left, listed, served):
    whole = names_in(served.files)
    (served.files / "model_old.safetensors").write_bytes(b"never wanted")
    served.cached_before(left, listed)
    assert "generation_config.json" in names_in(hub.settings_folder(served.name, Watcher()))
    assert names_in(hub.fetch(served.name, Watcher())) >= whole
    served.requests = 0
    assert hub.is_on_disk(served.name)
    assert hub.fetch(served.name, Watcher()) == served.snapshot
    assert served.requests == 0


def test_a_lone_config_leads_to_a_run_and_no_stray_is_fetched(served):
    (served.files / "model_old.safetensors").write_bytes(b"never wanted")
    served.cached_before(["config.json"], listed=False)
    assert not hub.is_on_disk(served.name)
    trace = inspector.run("Hi", model=served.name, max_tokens=2)
    tiny.assert_scores(trace, tiny.logits(tiny.load()[0], trace))
    assert "model_old.safetensors" not in names_in(served.snapshot)


@pytest.mark.parametrize("listed", [False, True])
def test_what_transformers_left_is_never_asked_for(listed, served):
    read = names_in(served.files)
    (served.files / "trainer_state.json").write_text("{}")
    served.cached_before(read, listed)
    assert hub.fetch(served.name, Watcher()) == served.snapshot
    assert served.requests == 0


def test_offline_a_tokenizer_is_used_and_the_weights_are_asked_for(served):
    served.cached_before(TOKENIZER, listed=False)
    served.online = False
    assert hub.settings_folder(served.name, Watcher()) == served.snapshot
    with pytest.raises(inspector.InspectorError, match="Connect to the network"):
        hub.fetch(served.name, Watcher())


def test_offline_a_lone_config_asks_for_the_network(served):
    served.cached_before(["config.json"], listed=False)
    served.online = False
    with pytest.raises(inspector.InspectorError, match="Connect to the network"):
        hub.settings_folder(served.name, Watcher())


def test_too_large_is_refused_before_the_download_and_still_checks_text(served, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    assert len(inspector.check_text("12", model=served.name, regex=r"\d+")) == 4
    with pytest.raises(inspector.InspectorError, match=r"needs about .* GB.*bfloat16"):
        inspector.run("Hi", model=served.name)
    assert not list(served.snapshot.glob("*.safetensors"))
