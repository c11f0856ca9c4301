"""Whatever lies in a folder, the logits are those that transformers gives for it."""

import json
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from inspector import InspectorError
from inspector.core.tasks import Watcher
from inspector.models import contents, hub, weights
from inspector.models.description import Description
from inspector.models.llama import FastLlama
from inspector.models.network import Query
from tests import tiny

TOKENS = tuple(range(5, 25))
SINGLE = "model.safetensors"
HEAD, EMBEDDING, NORM = "lm_head.weight", "model.embed_tokens.weight", "model.norm.weight"
LLAMA3 = {"rope_type": "llama3", "rope_theta": 1e4, "factor": 8.0, "low_freq_factor": 1.0}
LLAMA3 |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 16}


@pytest.fixture
def folder(tmp_path):
    return tiny.copy_of("fast-llama", tmp_path)


def stored():
    return load_file(f"{tiny.folder('fast-llama')}/{SINGLE}")


def other():
    return {name: tensor.flip(0) * 2 for name, tensor in stored().items()}


def without(name):
    return {key: tensor for key, tensor in stored().items() if key != name}


def sharded(tensors):
    names = sorted(tensors)
    shards = {"a.safetensors": names[::2], "b.safetensors": names[1::2]}
    files = {shard: {name: tensors[name] for name in held} for shard, held in shards.items()}
    index = {
        "metadata": {},
        "weight_map": {name: shard for shard in files for name in files[shard]},
    }
    return files | {"model.safetensors.index.json": index}


def write(folder, files):
    (folder / SINGLE).unlink()
    for name, content in files.items():
        if name.endswith(".json"):
            (folder / name).write_text(json.dumps(content))
        elif name.endswith(".bin"):
            torch.save(content, folder / name)
        else:
            save_file(content, folder / name, {"format": "pt"})


def load(folder):
    return weights.load(Description(str(folder), folder), "cpu", "float32", Watcher())[0]


def assert_as_transformers(folder, fast):
    network = load(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        expected = model(torch.tensor([TOKENS]), return_dict=True).logits[0]
    (logits,) = network.logits([Query(network, TOKENS, len(TOKENS))])
    np.testing.assert_allclose(logits, expected, atol=2e-3)
    assert isinstance(network, FastLlama) == fast


def strays():
    names = ["model_old", "model-00001-of-00002", "model.fp16"]
    return {f"{name}.safetensors": other() for name in names}


TIED = {"tie_word_embeddings": True}
FOLDERS = {
    "tied, with another head": (TIED, lambda: {SINGLE: stored()}, True),
    "tied, with no head": (TIED, lambda: {SINGLE: without(HEAD)}, True),
    "tied, with only the head": (TIED, lambda: {SINGLE: without(EMBEDDING)}, False),
    "tied, with a wider head": (
        TIED,
        lambda: {SINGLE: stored() | {HEAD: stored()[HEAD].float()}},
        False,
    ),
    "strays": ({}, lambda: {SINGLE: stored()} | strays(), True),
    "shards and strays": ({}, lambda: sharded(stored()) | strays(), True),
    "one file and old shards": ({}, lambda: {SINGLE: stored()} | sharded(other()), True),
    "a tensor in two shards": (
        {},
        lambda: sharded(stored()) | {"a.safetensors": other(), "b.safetensors": without(NORM)},
        True,
    ),
    "a pickle and strays": ({}, lambda: {"pytorch_model.bin": stored()} | strays(), False),
    "a file that the config names": (
        {"transformers_weights": "tuned.safetensors"},
        lambda: {SINGLE: stored(), "tuned.safetensors": other()},
        True,
    ),
    "a tensor under two names": (
        {},
        lambda: {SINGLE: stored() | {"norm.weight": other()[NORM]}},
        False,
    ),
    "stored frequencies": (
        {},
        lambda: {
            SINGLE: stored() | {"model.layers.0.self_attn.rotary_emb.inv_freq": torch.ones(9)}
        },
        True,
    ),
}


@pytest.mark.parametrize("kind", FOLDERS)
def test_the_files_that_are_read(kind, folder, tmp_path):
    changes, files, fast = FOLDERS[kind]
    tiny.edit_config(folder, **changes)
    write(folder, files())
    assert_as_transformers(folder, fast)
    hub.copy_model(folder, tmp_path / "copy")
    assert contents.has_weights(tmp_path / "copy")
    assert contents.weight_names(tmp_path / "copy") == contents.weight_names(folder)


@pytest.mark.parametrize(
    ("changes", "fast"),
    [
        ({"rope_parameters": LLAMA3}, True),
        ({"rope_parameters": None, "rope_theta": 50.0, "rms_norm_eps": 0.1}, True),
        ({"rope_parameters": None, "rope_scaling": {"type": "linear", "factor": 4.0}}, False),
        ({"partial_rotary_factor": 0.5}, False),
        ({"hidden_act": "gelu"}, False),
        ({"num_hidden_layers": 1}, False),
        ({"sliding_window": 4, "per_layer_config": {"1": {"sliding_window": 8}}}, False),
        ({"sliding_window": 4, "pretraining_tp": 2, "attention_dropout": 0.5}, True),
    ],
    ids=str,
)
def test_keys_of_the_config(changes, fast, folder):
    tiny.edit_config(folder, **changes)
    assert_as_transformers(folder, fast)


def test_a_missing_shard_is_named(folder):
    write(folder, sharded(stored()))
    (folder / "b.safetensors").unlink()
    with pytest.raises(InspectorError, match=r"lacks b\.safetensors"):
        load(folder)


def test_memory_is_counted_for_what_loads(folder, monkeypatch):
    free = SimpleNamespace(available=1.5 * (folder / SINGLE).stat().st_size)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: free)
    write(folder, {SINGLE: stored()} | strays())
    assert isinstance(load(folder), FastLlama)
    write(folder, {"pytorch_model.bin": stored()})
    with pytest.raises(InspectorError, match="GB is free"):
        load(folder)


@pytest.fixture
def adapted(folder):
    layer = "base_model.model.model.layers.0.mlp.up_proj"
    dice = torch.Generator().manual_seed(0)
    adapter = {
        f"{layer}.lora_A.weight": torch.randn(2, 64, generator=dice),
        f"{layer}.lora_B.weight": torch.randn(128, 2, generator=dice),
    }
    config = {"peft_type": "LORA", "r": 2, "target_modules": ["layers.0.mlp.up_proj"]}
    files = {"adapter_config.json": config, "adapter_model.safetensors": adapter}
    write(folder, {SINGLE: stored()} | files)
    return folder


def test_an_adapter_counts_only_with_peft(adapted):
    if find_spec("peft"):
        assert_as_transformers(adapted, fast=False)
    else:
        with pytest.warns(UserWarning, match="has an adapter.*pip install peft"):
            assert_as_transformers(adapted, fast=True)


def test_with_peft_an_adapter_is_fetched_and_left_to_transformers(adapted, monkeypatch):
    monkeypatch.setattr(contents, "find_spec", lambda name: name)
    assert contents.weight_names(adapted) == ["adapter_model.safetensors", SINGLE]
    assert not isinstance(load(adapted), FastLlama)
