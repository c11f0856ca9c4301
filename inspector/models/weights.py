"""From a model's weights to a network, if they fit. Importing this imports torch."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import torch
import transformers

from inspector.core.errors import InspectorError
from inspector.core.tasks import Watcher
from inspector.models import contents, hub, llama
from inspector.models.description import Description, loading, not_causal
from inspector.models.network import Network
from inspector.models.transformers_network import TransformersNetwork
from inspector.records.settings import DEFAULT_MODEL


def device_for(wanted: str) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return "cuda" if present["cuda"] else "cpu"  # MPS would forgo the fast CPU pass
    if not present[wanted]:
        raise InspectorError(f"torch finds no {wanted.upper()} device here. Use the device 'cpu'.")
    return wanted


def load(model: Description, device: str, precision: str, watcher: Watcher) -> tuple[Network, Path]:
    """The network, and the folder that its weights are in."""
    check = partial(_check_memory, model, device, precision)
    fast = _may_be_fast(model, device, precision)
    folder = hub.weights_folder(model.name, watcher, partial(check, fast))
    watcher.stage(f"Loading {model.name}")
    if folder != model.folder:  # the weights are of a later revision than the cached config
        model = Description(model.name, folder)
        fast = _may_be_fast(model, device, precision)
    if contents.has_adapter(folder) and not contents.applies_adapter(folder):
        advice = "As in transformers, it is ignored unless you run `pip install peft`."
        warnings.warn(f"{model.name} has an adapter. {advice}", stacklevel=2)
    with loading(model.name):
        if fast:
            if (checkpoint := llama.Checkpoint(folder)).fits(model.config):
                return llama.FastLlama(model.config, checkpoint), folder
            hub.weights_folder(model.name, watcher, partial(check, False))  # it takes more memory
        return TransformersNetwork(_module(model, folder, precision).to(device)), folder


def _may_be_fast(model: Description, device: str, precision: str) -> bool:
    return (
        (device, precision) == ("cpu", "float32")
        and llama.suits(model.config)
        and not contents.applies_adapter(model.folder)
    )


def _module(model: Description, folder: Path, precision: str) -> Any:
    fills_gaps = type(model.config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    if fills_gaps and not getattr(model.config, "is_decoder", False):  # BERT would load, too
        raise not_causal(model.name)
    kind = "AutoModelForImageTextToText" if model.sees else "AutoModelForCausalLM"
    transformers.logging.disable_progress_bar()
    module, report = getattr(transformers, kind).from_pretrained(
        folder,
        dtype=getattr(torch, precision),
        trust_remote_code=False,
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # they are refused below, by name
    )
    if missing := sorted(report["missing_keys"]):  # transformers would fill them with noise
        raise InspectorError(f"{model.name} lacks weights for writing text, such as {missing[0]}.")
    if misfits := sorted(name for name, *_ in report["mismatched_keys"]):
        raise InspectorError(
            f"{model.name} has weights that do not fit its config, such as {misfits[0]}."
        )
    return module


def _check_memory(
    model: Description, device: str, precision: str, fast: bool, stored_bytes: int
) -> None:
    stored_width = getattr(model.config.dtype, "itemsize", 4)
    width = stored_width if fast else getattr(torch, precision).itemsize
    needed = 1.15 * stored_bytes * width / stored_width
    free = psutil.virtual_memory().available  # weights pass through it on any device
    if device == "cuda":
        torch.cuda.empty_cache()
        free = min(free, torch.cuda.mem_get_info()[0])
    if needed > free:
        halving = "the precision bfloat16, or " if width == 4 else ""
        raise InspectorError(
            f"{model.name} needs about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. "
            f"Try {halving}a smaller model such as {DEFAULT_MODEL}. The Engines page can "
            "check an output against this model's tokenizer without loading it."
        )
