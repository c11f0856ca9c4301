"""What a model's folder says of it, without its weights. No code from that folder is ever run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.tasks import Stop
from inspector.core.text import first_sentences
from inspector.models.tokenizer import Tokenizer
from inspector.records.settings import DEFAULT_MODEL


class Description:
    def __init__(self, name: str, folder: Path) -> None:
        from transformers import AutoConfig, AutoTokenizer

        self.name, self.folder = name, folder
        with loading(name):
            self.config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self.library = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            stops = self._stop_tokens()
        text_config = self.config.get_text_config()
        looks_ahead = not getattr(text_config, "is_causal", True)
        if self.config.is_encoder_decoder or looks_ahead or not hasattr(text_config, "vocab_size"):
            raise not_causal(name)
        if len(self.library) <= len(self.library.added_tokens_decoder):  # one was made up, empty
            raise InspectorError(f"{name} lacks its tokenizer's files, such as tokenizer.json.")
        self.tokenizer = Tokenizer(self.library, text_config.vocab_size, stops)
        self.context_length: int | None = getattr(text_config, "max_position_embeddings", None)
        self.sees = hasattr(self.config, "vision_config")

    @property
    def processor(self) -> Any:
        """A vision model's reader of pictures."""
        if not isinstance(self._processor, ImportError):
            return self._processor
        if "torchvision" in str(self._processor).lower():
            # A build that does not match torch's breaks every import of transformers.
            raise InspectorError(
                f"{self.name} needs torchvision to read pictures, though not for text. Install "
                "torchvision from where your torch came (see "
                "https://pytorch.org/get-started/locally), then start again."
            )
        cause = first_sentences(str(self._processor))
        raise InspectorError(f"{self.name} cannot read pictures here: {cause}.")

    @cached_property
    def template_writer(self) -> Any:
        """What applies the chat template. A vision model's template is its processor's."""
        from transformers import ProcessorMixin

        if not self.sees:
            return self.library
        if not isinstance(self._processor, ImportError):
            return self._processor
        with loading(self.name):
            settings, _ = ProcessorMixin.get_processor_dict(self.folder)
        self.library.chat_template = settings.get("chat_template")
        return self.library

    @cached_property
    def _processor(self) -> Any:
        """Or the ImportError, if it needs a library that text can do without."""
        from transformers import AutoProcessor

        with loading(self.name):
            try:
                return AutoProcessor.from_pretrained(self.folder, trust_remote_code=False)
            except ImportError as error:
                return error.with_traceback(None)

    def _stop_tokens(self) -> list[int | None]:
        """Of the model's generation defaults, only these are used."""
        path = self.folder / "generation_config.json"
        stops = json.loads(path.read_bytes()).get("eos_token_id") if path.exists() else None
        if stops is None:
            stops = getattr(self.config.get_text_config(), "eos_token_id", None)
        return stops if isinstance(stops, list) else [stops]


def read_tokenizer(name: str, folder: Path) -> Tokenizer:
    return Description(name, folder).tokenizer


def not_causal(name: str) -> InspectorError:
    return InspectorError(f"{name} is not a causal language model. Try {DEFAULT_MODEL}.")


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except InspectorError, Stop:
        raise
    except Exception as error:  # a damaged folder fails in many ways, in several libraries
        cause = first_sentences(str(error)) or type(error).__name__
        if "trust_remote_code" in str(error):
            cause = "it needs code from its own repository, which is never run"
        raise InspectorError(f"{name} could not be loaded: {cause}.") from error
