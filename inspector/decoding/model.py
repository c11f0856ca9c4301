"""Finding, checking and loading a model. No code from a model's folder is ever run."""

import gc
import json
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil
import torch
import transformers

from inspector import hub
from inspector.case import DEFAULT_MODEL, Case
from inspector.decoding.checkpoint import Checkpoint
from inspector.decoding.guesser import Memory
from inspector.decoding.network import Network
from inspector.decoding.tokenizer import Tokenizer
from inspector.errors import InspectorError
from inspector.tasks import Stop, Watcher
from inspector.trace import Provenance

DISTRIBUTIONS = {"outlines": "outlines-core"}


class Model:
    """The weights load on first use, so work that needs only a tokenizer suits any model."""

    def __init__(self, name: str, folder: Path, device: str, precision: str) -> None:
        self.name, self.folder, self.device, self.precision = name, folder, device, precision
        with _loading(name):
            self.config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            library = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            defaults = folder / "generation_config.json"
            # Of the model's generation defaults, only the stop tokens are used.
            stops = (
                json.loads(defaults.read_bytes()).get("eos_token_id") if defaults.exists() else None
            )
        text_config = self.config.get_text_config()
        stops = getattr(text_config, "eos_token_id", None) if stops is None else stops
        listed = stops if isinstance(stops, list) else [stops]
        if self.config.is_encoder_decoder or not hasattr(text_config, "vocab_size"):
            raise _not_causal(name)
        if len(library) <= len(library.added_tokens_decoder):  # transformers makes an empty one
            raise InspectorError(f"{name} lacks its tokenizer's files, such as tokenizer.json.")
        self.tokenizer = Tokenizer(library, text_config.vocab_size, listed)
        self.context_length: int | None = getattr(text_config, "max_position_embeddings", None)
        self.sees = hasattr(self.config, "vision_config")
        self.memory = Memory()
        self._network: Network | None = None

    @cached_property
    def processor(self) -> Any:
        with _loading(self.name):
            return transformers.AutoProcessor.from_pretrained(self.folder, trust_remote_code=False)

    def network(self, watcher: Watcher) -> Network:
        with _lock:
            if self._network is None:
                _last[:] = [self]  # the model before it is freed, unless a run still holds it
                gc.collect()
                self.folder = hub.weights_folder(self.name, watcher, self._check_memory)
                watcher.stage(f"Loading {self.name}")
                with _loading(self.name):
                    self._network = self._load()
            _last[:] = [self]
            return self._network

    def provenance(self, engine: str | None) -> Provenance:
        revision = hub.revision(self.folder)
        size = self.tokenizer.size
        return Provenance(revision, self.device, self.precision, size, library_versions(engine))

    @property
    def _fast(self) -> bool:
        if (self.device, self.precision, self.config.model_type) != ("cpu", "float32", "llama"):
            return False
        from inspector.decoding import llama

        return llama.suits(self.config)

    def _load(self) -> Network:
        if self._fast and (checkpoint := Checkpoint(self.folder)).fits(self.config):
            from inspector.decoding.llama import FastLlama

            return FastLlama(self.config, checkpoint)
        from inspector.decoding.transformers_network import TransformersNetwork

        fills_gaps = type(self.config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        if fills_gaps and not getattr(self.config, "is_decoder", False):  # BERT would load, too
            raise _not_causal(self.name)
        kind = "AutoModelForImageTextToText" if self.sees else "AutoModelForCausalLM"
        transformers.logging.disable_progress_bar()
        module, report = getattr(transformers, kind).from_pretrained(
            self.folder,
            dtype=getattr(torch, self.precision),
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # they are refused below, by name
        )
        if missing := sorted(report["missing_keys"]):  # transformers would fill them with noise
            raise InspectorError(
                f"{self.name} lacks weights for writing text, such as {missing[0]}."
            )
        if misfits := sorted(name for name, *_ in report["mismatched_keys"]):
            raise InspectorError(
                f"{self.name} has weights that do not fit its config, such as {misfits[0]}."
            )
        return TransformersNetwork(module.to(self.device))

    def _check_memory(self, stored_bytes: int) -> None:
        stored = getattr(self.config.dtype, "itemsize", 4)
        used = stored if self._fast else getattr(torch, self.precision).itemsize
        needed = 1.15 * stored_bytes * used / stored
        free = psutil.virtual_memory().available  # weights pass through it on any device
        if self.device == "cuda":
            torch.cuda.empty_cache()
            free = min(free, torch.cuda.mem_get_info()[0])
        if needed > free:
            halving = "the precision bfloat16, or " if used == 4 else ""
            raise InspectorError(
                f"{self.name} needs about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. "
                f"Try {halving}a smaller model such as {DEFAULT_MODEL}. The Engines page can "
                "check an output against this model's tokenizer without loading it."
            )


_models: weakref.WeakValueDictionary[Any, Model] = weakref.WeakValueDictionary()
_last: list[Model] = []
_lock = threading.RLock()


def model_for(case: Case, watcher: Watcher) -> Model:
    key = (case.model, _device(case.device), case.precision)
    with _lock:
        if (model := _models.get(key)) is None:
            watcher.stage(f"Loading {case.model}")
            model = _models[key] = Model(key[0], hub.settings_folder(key[0], watcher), *key[1:])
            _last[:] = [*(each for each in _last if each._network), model]
        return model


def library_versions(engine: str | None) -> dict[str, str]:
    names = ["logit-inspector", "torch", "transformers", *filter(None, [engine])]
    return {name: version for name in names if (version := _version(DISTRIBUTIONS.get(name, name)))}


@cache
def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:  # a clone that runs without being installed
        return None


def _not_causal(name: str) -> InspectorError:
    return InspectorError(f"{name} is not a causal language model. Try {DEFAULT_MODEL}.")


def _device(wanted: str) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return "cuda" if present["cuda"] else "cpu"  # MPS would forgo the fast CPU pass
    if not present[wanted]:
        raise InspectorError(f"torch finds no {wanted.upper()} device here. Use the device 'cpu'.")
    return wanted


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except (InspectorError, Stop):
        raise
    except Exception as error:  # a damaged folder fails in many ways, in several libraries
        cause = str(error).strip().partition("\n")[0][:200]
        if "trust_remote_code" in str(error):
            cause = "it needs code from its own repository, which is never run"
        raise InspectorError(f"{name} could not be loaded: {cause.rstrip('.')}.") from error
