"""Tokens as bytes, and text as tokens. Knows nothing of weights, so it suits any size of model."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from inspector.core.errors import InspectorError
from inspector.core.text import quote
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
        """The usual tokens of a text that continues another: no space is put before it.

        The name of a special token is spelled out, since the token would end or leave the text.
        """
        tokens = _encoded(self._continuing, text)
        return tokens if self.special_tokens.isdisjoint(tokens) else _encoded(self._literal, text)

    def encode_output(self, text: str, marker: str = "") -> list[int]:
        """The tokens of an output that a user gives, whose answer starts after `marker`.

        Before the answer a special token's name is that token, since thinking tags may be such
        tokens. A stop token's name never is.
        """
        before, found, _ = text.partition(marker) if marker else ("", "", text)
        tokens: list[int] = []
        start = 0
        for name in self._control_names.finditer(before + found):
            tokens += self._whole(text[start : name.start()])
            tokens.append(self._backend.token_to_id(name[0]))
            start = name.end()
        return tokens + self._whole(text[start:])

    def encode_whole(self, text: str, marker: str = "") -> list[int]:
        """An output and its stop token, which a server's log may have left at the end by name."""
        for stop in self.stop_tokens:
            if text.endswith(name := self.piece(stop).decode(errors="replace")):
                return [*self.encode_output(text.removesuffix(name), marker), stop]
        return [*self.encode_output(text, marker), self.stop_tokens[0]]

    def special_named(self, text: str) -> list[int]:
        """The special token that has exactly this name, if there is one."""
        token = self._backend.token_to_id(text) if text.isprintable() else None  # no surrogates
        return [token] if token in self.special_tokens else []

    def _whole(self, text: str) -> list[int]:
        tokens = self.encode(text)
        if lost := [token for token in tokens if token in self.special_tokens]:
            raise InspectorError(
                f"The model's tokenizer cannot spell {quote(text)}: it gives the special token "
                f"{quote(self.piece(lost[0]).decode(errors='replace'))} for a part of it."
            )
        return tokens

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

    @cached_property
    def _literal(self) -> Any:
        """A copy that knows no special token by name. It is slow to make, and seldom needed."""
        settings = json.loads(self._continuing.to_str())
        for added in settings["added_tokens"]:
            added["special"] = added["id"] in self.special_tokens
        literal = type(self._backend).from_str(json.dumps(settings))
        literal.encode_special_tokens = True
        return literal

    @cached_property
    def _control_names(self) -> re.Pattern[str]:
        controls = self.special_tokens - {*self.stop_tokens}
        names = sorted((self._added[token].content for token in controls), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, names)) or "(?!)")


def _encoded(backend: Any, text: str) -> list[int]:
    if re.search("[\ud800-\udfff]", text):
        raise InspectorError("The text holds half of a character (a lone surrogate).")
    return backend.encode(text, add_special_tokens=False).ids
