"""outlines: the constraint becomes a regex, and the regex a table of tokens for every state."""

from dataclasses import dataclass

import numpy as np
from outlines_core import Guide, Index
from outlines_core import Vocabulary as OutlinesVocabulary
from outlines_core.json_schema import build_regex_from_schema
from tokenizers import Tokenizer

from inspector.constraints.patterns import parts_of
from inspector.engines.engine import Rules, TokenizerGap, Vocabulary

WHITESPACE = {"default": None, "compact": "", "flexible": r"[ \t\n\r]*"}
MAX_READ = 100_000  # characters of a regex; a longer one is not cheap even to parse
WHOLE = "whole in one token, and this model's vocabulary has no such token"


class OutlinesEngine:
    def __init__(self, vocabulary: Vocabulary) -> None:
        tokenizer = Tokenizer.from_str(vocabulary.tokenizer_json)

        def spelling(token: str) -> str:  # as outlines has it: part of a character becomes U+FFFD
            text = tokenizer.decoder.decode([token]) if tokenizer.decoder else token
            return " " + text if token.startswith("▁") or token == "<0x20>" else text

        spellings: dict[str, list[int]] = {}
        for token, index in tokenizer.get_vocab().items():
            spellings.setdefault(spelling(token), []).append(index)
        stop = vocabulary.stop_tokens[0]
        spellings.pop(spelling(tokenizer.id_to_token(stop) or ""), None)
        self.vocabulary = OutlinesVocabulary(stop, spellings)
        self.words = max(vocabulary.size, tokenizer.get_vocab_size()) // 32 + 1
        self.characters = frozenset("".join(spellings))

    def compile(self, rules: Rules) -> OutlinesMatcher:
        pattern = self.pattern_of(rules)
        try:
            index = Index(pattern, self.vocabulary)
        except ValueError as error:  # outlines has one type for all its errors
            if "vocabulary" not in str(error):
                raise
            if lacking := [c for c in pattern if not c.isascii() and c not in self.characters]:
                raise TokenizerGap(f"it needs `{lacking[0]}` {WHOLE}") from error
            if _has_assertion(pattern):
                raise ValueError("no text fits it") from error
            raise TokenizerGap(f"it needs each character {WHOLE}") from error
        return OutlinesMatcher(_Walker(index, self.words), ())

    def read(self, rules: Rules) -> None:
        if len(pattern := self.pattern_of(rules)) > MAX_READ:
            return
        Index(f"({pattern}){{0}}", self.vocabulary)  # parsed, and no state is built
        if _has_assertion(pattern):
            raise ValueError("it has an anchor or a word boundary inside")

    def pattern_of(self, rules: Rules) -> str:
        constraint = rules.constraint
        if constraint.kind == "schema":
            return build_regex_from_schema(constraint.text, WHITESPACE[rules.whitespace])
        return f"({constraint.pattern})"


def _has_assertion(pattern: str) -> bool:
    return any(part.kind in ("anchor", "boundary") for part in parts_of(pattern))


class _Walker:
    """A guide cannot be copied, so one is walked back and forth between prefixes."""

    def __init__(self, index: Index, words: int) -> None:
        self.guide, self.words = Guide(index), words
        self.tokens: tuple[int, ...] = ()

    def mask_after(self, tokens: tuple[int, ...]) -> np.ndarray:
        known, self.tokens = self.tokens, (-1,)  # an error below must not leave a wrong prefix
        if tokens[: len(known)] != known:
            self.guide.reset()
            known = ()
        for token in tokens[len(known) :]:
            self.guide.advance(token, return_tokens=False)
        self.tokens = tokens
        words = np.zeros(self.words, np.int32)
        self.guide.write_mask_into(words.ctypes.data, len(words), words.itemsize)
        return words


@dataclass(frozen=True)
class OutlinesMatcher:
    walker: _Walker
    tokens: tuple[int, ...]

    def mask(self) -> np.ndarray:
        return self.walker.mask_after(self.tokens)

    def advance(self, token: int) -> OutlinesMatcher:
        return OutlinesMatcher(self.walker, (*self.tokens, token))
