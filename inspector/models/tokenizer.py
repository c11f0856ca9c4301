"""Tokens as bytes, and text as tokens. Knows nothing of weights, so it suits any size of model."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from inspector.core.errors import InspectorError
from inspector.engines.engine import Vocabulary

# Byte-level BPE spells each byte as one printable character.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + index): byte for index, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}


class Tokenizer:
    def __init__(self, library: Any, size: int, stop_tokens: Iterable[int | None]) -> None:
        """`library` is a transformers tokenizer, which is not kept; `size` counts the logits."""
        self.check(library)
        self.size = size
        self._named = frozenset(library.all_special_ids)
        self._backend = library.backend_tokenizer
        self._added = self._backend.get_added_tokens_decoder()
        stops = dict.fromkeys([library.eos_token_id, *stop_tokens])
        self.stop_tokens = tuple(token for token in stops if token is not None and token < size)
        if not self.stop_tokens:
            raise InspectorError("The model names no stop token, so no answer could end.")
        special = (token for token, added in self._added.items() if added.special)
        self.special_tokens = frozenset({*special, *self.stop_tokens})
        self._byte_level = "ByteLevel" in str(self._backend.decoder)
        self._pieces: dict[int, bytes] = {}

    @staticmethod
    def check(library: Any) -> None:
        if not hasattr(library, "backend_tokenizer"):
            raise InspectorError("The model's tokenizer has no tokenizer.json, which engines need.")

    def piece(self, token: int) -> bytes:
        """A token's own bytes. Empty for a logit that has no token."""
        if token not in self._pieces:
            self._pieces[token] = self._spell(token)
        return self._pieces[token]

    def _spell(self, token: int) -> bytes:
        spelling = self._backend.id_to_token(token) or ""
        if self._byte_level and token not in self._added:
            return b"".join(bytes([_BYTE_OF[c]]) if c in _BYTE_OF else c.encode() for c in spelling)
        if fallback := re.fullmatch(r"<0x([0-9A-F]{2})>", spelling):
            return bytes.fromhex(fallback[1])
        return (spelling if token in self.special_tokens else spelling.replace("▁", " ")).encode()

    def text(self, tokens: Iterable[int]) -> str:
        plain = (self.piece(token) for token in tokens if token not in self.special_tokens)
        return b"".join(plain).decode(errors="replace")

    def encode(self, text: str) -> list[int]:
        """The usual tokens of a text that continues another: no space is put before it."""
        if re.search("[\ud800-\udfff]", text):
            raise InspectorError("The text holds half of a character (a lone surrogate).")
        return self._continuing.encode(text, add_special_tokens=False).ids

    def step_after(self, tokens: Sequence[int], marker: str) -> int | None:
        """How many of `tokens` it takes to finish `marker`. None if they do not hold it."""
        if not marker:
            return 0
        wanted = marker.encode()
        written = bytearray()
        for count, token in enumerate(tokens, 1):
            piece = self.piece(token)
            written += piece
            if wanted in written[-len(wanted) - len(piece) :]:
                return count
        return None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        content = f"{self.size}{self.stop_tokens}{sorted(self._named)}{self._json}"
        digest = hashlib.sha256(content.encode()).hexdigest()
        return Vocabulary(digest, self._json, self.size, self.stop_tokens, self._named)

    @cached_property
    def first_bytes(self) -> np.ndarray:
        """Each token's first byte, and 0 for one that ends the answer."""
        firsts = np.array([(self._spell(token) or b"a")[0] for token in range(self.size)], np.uint8)
        firsts[list(self.stop_tokens)] = 0
        return firsts

    @cached_property
    def _json(self) -> str:
        text = self._backend.to_str()
        if self._backend.padding or self._backend.truncation:  # left by the user's last call
            text = json.dumps(json.loads(text) | {"padding": None, "truncation": None})
        return text

    @cached_property
    def _continuing(self) -> Any:
        text = re.sub(r'("prepend_scheme": ?)"\w+"', r'\1"never"', self._json)
        text = re.sub(r'("type": ?"Prepend", ?"prepend": ?)"[^"]+"', r'\1""', text)
        pre_tokenizer = r'("pre_tokenizer":.*?"add_prefix_space": ?)true(?=.*?"post_processor")'
        if "add_prefix_space=True" in str(self._backend.pre_tokenizer):
            text = re.sub(pre_tokenizer, r"\1false", text, count=1)
        unchanged = text == self._json and not (self._backend.padding or self._backend.truncation)
        return self._backend if unchanged else type(self._backend).from_str(text)
