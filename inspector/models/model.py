"""The models that this process holds: the last one used, and any that a run still has."""

import gc
import threading
import weakref
from functools import cache
from importlib import metadata
from pathlib import Path

from cachetools import LRUCache

from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Watcher
from inspector.engines import sandbox
from inspector.models import hub
from inspector.models.description import Description, read_tokenizer
from inspector.models.network import Network
from inspector.models.tokenizer import Tokenizer
from inspector.records.settings import ModelSettings
from inspector.records.trace import Provenance

DISTRIBUTIONS = {"outlines": "outlines-core"}


class Model:
    """A model on a device. Its weights load on first use."""

    def __init__(self, description: Description, device: str, precision: str) -> None:
        self.description, self.device, self.precision = description, device, precision
        self.tokenizer, self.folder = description.tokenizer, description.folder
        self._network: Network | None = None

    def network(self, watcher: Watcher) -> Network:
        from inspector.models import weights  # torch

        with _lock:
            _last[:] = [self]  # the model before it is freed, unless a run still holds it
            if self._network is None:
                gc.collect()
                self._network, self.folder = weights.load(
                    self.description, self.device, self.precision, watcher
                )
            return self._network

    def provenance(self, engine: str | None) -> Provenance:
        revision = hub.revision(self.folder)
        size = self.tokenizer.size
        return Provenance(revision, self.device, self.precision, size, library_versions(engine))


_models: weakref.WeakValueDictionary[tuple[str, str, str], Model] = weakref.WeakValueDictionary()
_last: list[Model] = []
_kept: list[Model] = []
_tokenizers: LRUCache[tuple[str, Path], Tokenizer] = LRUCache(1)
_lock = threading.RLock()


def model_for(settings: ModelSettings, watcher: Watcher) -> Model:
    from inspector.models import weights  # torch

    name, device = settings.model, weights.device_for(settings.device)
    key = (name, device, settings.precision)
    with _lock:
        if (model := _models.get(key)) is None:
            watcher.stage(f"Loading {name}")
            description = Description(name, hub.settings_folder(name, watcher))
            model = _models[key] = Model(description, device, settings.precision)
            _last[:] = [*(each for each in _last if each._network), model]
        return model


def keep_loaded(settings: ModelSettings, watcher: Watcher) -> None:
    _kept.append(model_for(settings, watcher))


def tokenizer_for(name: str, watcher: Watcher) -> Task[Tokenizer]:
    """For work that needs no weights. It brings neither transformers nor torch in."""
    for model in list(_models.values()):
        if model.description.name == name:
            return model.tokenizer
    watcher.stage(f"Loading {name}")
    key = (name, hub.settings_folder(name, watcher))
    if key not in _tokenizers:
        # Only transformers knows a model's real tokenizer, and xgrammar imports it there anyway.
        try:
            _tokenizers[key] = yield from sandbox.call(read_tokenizer, *key, only_loads=True)
        except sandbox.Refused as error:  # its message comes back without the full stop
            raise InspectorError(f"{error}.") from error
        except sandbox.LimitReached as error:
            raise InspectorError(f"The process that read {name}'s tokenizer {error}.") from error
    return _tokenizers[key]


def library_versions(engine: str | None) -> dict[str, str]:
    names = ["logit-inspector", "torch", "transformers"]
    if engine:
        names.append(engine)
    return {name: version for name in names if (version := _version(DISTRIBUTIONS.get(name, name)))}


@cache
def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:  # a clone that runs without being installed
        return None
