"""A model that cannot be used gets a message that says what to do. No test here goes online."""

import errno
import gc
import weakref
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest
from huggingface_hub import errors
from safetensors.torch import load_file, save_file

import inspector
from inspector import InspectorError
from inspector.core.tasks import Watcher
from inspector.models.description import loading
from inspector.models.model import model_for
from tests import tiny
from tests.tiny import copy_of, edit_config


def run(model, **options):
    return inspector.run("Hi", model=model, max_tokens=2, **options)


def http_error(kind, status):
    return kind(f"{status} error", response=Mock(status_code=status, headers={}))


def caused_by(error, cause):
    error.__cause__ = cause
    return error


GATED = http_error(errors.GatedRepoError, 403)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (GATED, "is gated. Accept its terms"),
        (caused_by(errors.DryRunError("cannot be accessed"), GATED), "is gated"),
        (http_error(errors.RepositoryNotFoundError, 404), "Check the spelling"),
        (http_error(errors.HfHubHTTPError, 503), r"could not be downloaded \(503"),
        (ConnectionError("no route"), r"\(no route\). Connect to the network"),
        (OSError(errno.ENOSPC, "No space left on device"), "Free some disk space"),
    ],
)
def test_a_failed_download(error, message, monkeypatch):
    def snapshot_download(name, local_files_only=False, **options):
        raise errors.LocalEntryNotFoundError("not cached") if local_files_only else error

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    with pytest.raises(InspectorError, match=f"owner/model .*{message}"):
        run("owner/model")


def test_too_large_on_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(InspectorError, match="GB is free"):
        run(copy_of("llama", tmp_path))


def test_code_in_a_models_folder_is_never_run(tmp_path):
    folder = copy_of("llama", tmp_path)
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit_config(folder, model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(InspectorError, match="needs code from its own repository"):
        run(folder)
    assert not (tmp_path / "ran").exists()


def drop_tensor(name):
    def damage(folder):
        tensors = load_file(folder / "model.safetensors")
        kept = {key: value.clone() for key, value in tensors.items() if key != name}
        save_file(kept, folder / "model.safetensors", {"format": "pt"})

    return damage


def remove(pattern):
    return lambda folder: [path.unlink() for path in folder.glob(pattern)]


DAMAGE = {
    "no config": (remove("config.json"), "has no config.json"),
    "no weights": (remove("*.safetensors"), "has no weights"),
    "no tokenizer": (remove("tokenizer*"), "model .*tokenizer"),
    "bad config": (lambda f: (f / "config.json").write_text("{"), "could not be loaded"),
    "cut weights": (lambda f: (f / "model.safetensors").write_bytes(b"x" * 99), "not be loaded"),
    "no layer": (drop_tensor("model.layers.1.mlp.up_proj.weight"), "lacks weights.*up_proj"),
    "no head": (drop_tensor("lm_head.weight"), "lacks weights.*lm_head"),
    "other shape": (lambda f: edit_config(f, intermediate_size=64), "do not fit its config"),
    "unknown type": (lambda f: edit_config(f, model_type="novel"), "novel.* out of date\\.$"),
    "encoder-decoder": (lambda f: edit_config(f, is_encoder_decoder=True), "not a causal"),
    "looks ahead": (lambda f: edit_config(f, is_causal=False), "not a causal"),
    "weights elsewhere": (lambda f: edit_config(f, transformers_weights="../w"), "outside itself"),
    "only an adapter": (
        lambda f: (f / "config.json").rename(f / "adapter_config.json"),
        "only an adapter. Merge it",
    ),
    "encoder": (lambda f: edit_config(f, model_type="bert"), "not a causal"),
}


@pytest.mark.parametrize("family", ["llama", "fast-llama"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_folder(kind, family, tmp_path):
    damage, message = DAMAGE[kind]
    damage(folder := copy_of(family, tmp_path))
    with pytest.raises(InspectorError, match=message):
        run(folder)


def test_a_tokenizer_class_without_its_files(tmp_path):
    remove("tokenizer*")(folder := copy_of("thinking", tmp_path))
    with pytest.raises(InspectorError, match="lacks its tokenizer's files"):
        run(folder)


def test_a_librarys_message_is_cut_between_sentences():
    wrapped = "\nIt needs a library, see the\npage: https://example.org/a.b for it."
    whole = r"see the page: \S+ for it\.( Sorry\.){1,40}$"
    with pytest.raises(InspectorError, match=whole), loading("model"):
        raise ImportError(wrapped + " Sorry." * 99)


def test_a_name_that_is_no_model():
    with pytest.raises(InspectorError, match="neither a folder nor a Hub name"):
        run("no such/model/here")


def test_switching_models_frees_the_old_one():
    trace = run(tiny.folder("sliding-window"))
    old = weakref.ref(model_for(trace.case, Watcher()).network(Watcher()).module)
    gc.collect()
    assert old() is not None
    run(tiny.folder("thinking"))
    assert old() is None


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision(precision):
    trace = run(tiny.folder(), precision=precision)
    assert trace.provenance.precision == precision
    assert trace.steps[0].logits != run(tiny.folder()).steps[0].logits
    tiny.assert_scores(trace, tiny.logits(tiny.load()[0], trace), tolerance=0.5)
