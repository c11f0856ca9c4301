"""Which files of a model's folder transformers reads, and whether they are there.

It imports neither transformers nor torch, so that it can be asked before a download.
"""

import fnmatch
import json
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from inspector.core.errors import InspectorError

# Of each list, transformers reads the first that it finds, and ignores the others.
WEIGHTS = [
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
]
ADAPTER_WEIGHTS = ["adapter_model.safetensors", "adapter_model.bin"]
TRAINING_SHARDS = "shard-?????-model-?????-of-?????.safetensors"  # read in place of all others
VOCABULARIES = [["tokenizer.json"], ["vocab.json", "merges.txt"], ["vocab.txt"], ["*.model"]]


def weight_names(folder: Path, offered: Collection[str] | None = None) -> list[str]:
    """The files that hold the weights, in the order read. An index may name ones that are missing.

    `offered` lists the model's files on the Hub, for a folder that has only its settings so far.
    """
    if offered is None:
        offered = [path.name for path in folder.iterdir() if path.is_file()]
    if shards := fnmatch.filter(offered, TRAINING_SHARDS):
        return sorted(shards)
    named = _object_in(folder / "config.json").get("transformers_weights")
    names = [named] if named else [name for name in WEIGHTS if name in offered][:1]
    if names and str(names[0]).endswith(".index.json") and (folder / names[0]).is_file():
        shard_of = _object_in(folder / names[0]).get("weight_map")
        if not isinstance(shard_of, dict):
            raise InspectorError(f"{folder / names[0]} does not say where the weights are.")
        names = list(shard_of.values())
    if applies_adapter(folder):
        names += [name for name in ADAPTER_WEIGHTS if name in offered][:1] or ADAPTER_WEIGHTS[:1]
    for name in map(Path, map(str, names)):
        if name.anchor or ".." in name.parts:
            raise InspectorError(f"{folder} names weights outside itself: {name}.")
    return sorted(set(map(str, names)))


def has_weights(folder: Path) -> bool:
    names = weight_names(folder)
    return bool(names) and all((folder / name).is_file() for name in names)


def has_settings(folder: Path) -> bool:
    """Whether it has a config, a tokenizer and, if the model sees, a processor."""

    def has(pattern: str) -> bool:
        return any(folder.glob(pattern))

    if "vision_config" in _object_in(folder / "config.json") and not has("*processor_config.json"):
        return False
    return has("config.json") and any(all(map(has, patterns)) for patterns in VOCABULARIES)


def is_whole(folder: Path) -> bool:
    """Whether it holds what transformers leaves once it has loaded a model and its tokenizer."""
    return (
        has_settings(folder)
        and has_weights(folder)
        and (folder / "tokenizer_config.json").is_file()
    )


def has_adapter(folder: Path) -> bool:
    return (folder / "adapter_config.json").is_file()


def applies_adapter(folder: Path) -> bool:
    """Without peft, transformers ignores an adapter."""
    return has_adapter(folder) and find_spec("peft") is not None


def _object_in(path: Path) -> dict[str, Any]:
    """Empty for a missing or damaged file, which transformers reports when it comes to load it."""
    try:
        return dict(json.loads(path.read_bytes()))
    except OSError, ValueError, TypeError:
        return {}
