"""lm-format-enforcer: a character-level parser, walked along a tree of the tokens."""

import json
import sys
from dataclasses import dataclass

import numpy as np
from lmformatenforcer import JsonSchemaParser, RegexParser, TokenEnforcer
from lmformatenforcer.tokenenforcer import TokenEnforcerTokenizerData
from tokenizers import Tokenizer

from inspector.engines.engine import Rules, Vocabulary

SPACES_IN_A_ROW = {"compact": 0, "flexible": sys.maxsize}


class FormatEnforcerEngine:
    """Prepares the tokens as its transformers integration does, which no longer imports."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        tokenizer = Tokenizer.from_str(vocabulary.tokenizer_json)
        zero = tokenizer.encode("0", add_special_tokens=False).ids[-1]

        def decode(tokens: list[int]) -> str:
            return tokenizer.decode(tokens, skip_special_tokens=False)

        regular = []
        for token in range(min(tokenizer.get_vocab_size(), vocabulary.size)):
            if token not in vocabulary.special_tokens:
                text = decode([zero, token])[1:]  # after another token, a leading space is kept
                regular.append((token, text, len(text) > len(decode([token]))))
        self.size = vocabulary.size
        self.data = TokenEnforcerTokenizerData(
            regular,
            lambda tokens: decode(tokens).rstrip("\ufffd"),
            list(vocabulary.stop_tokens),
            use_bitmask=False,
            vocab_size=self.size,
        )

    def compile(self, rules: Rules) -> FormatEnforcerMatcher:
        constraint = rules.constraint
        is_schema = constraint.kind == "schema"
        parser = (
            JsonSchemaParser(json.loads(constraint.text))
            if is_schema
            else RegexParser(constraint.pattern)
        )
        enforcer = TokenEnforcer(self.data, parser)  # this replaces the parser's config
        parser.config.force_json_field_order = rules.key_order == "schema"
        if rules.whitespace in SPACES_IN_A_ROW:
            parser.config.max_consecutive_whitespaces = SPACES_IN_A_ROW[rules.whitespace]
        return FormatEnforcerMatcher.after(enforcer, None, ())

    def read(self, rules: Rules) -> None:
        self.compile(rules)


@dataclass(frozen=True)
class FormatEnforcerMatcher:
    enforcer: TokenEnforcer
    state: TokenEnforcer.OutputTensorState
    tokens: tuple[int, ...]
    bits: np.ndarray

    @classmethod
    def after(
        cls,
        enforcer: TokenEnforcer,
        parent: FormatEnforcerMatcher | None,
        tokens: tuple[int, ...],
    ) -> FormatEnforcerMatcher:
        # Left alone, the enforcer keeps a list of allowed tokens for every prefix it ever saw.
        enforcer.prefix_states = {parent.tokens: parent.state} if parent else {}
        allowed = np.zeros(enforcer.vocab_size, bool)
        allowed[enforcer.get_allowed_tokens(list(tokens)).allowed_tokens] = True
        state = enforcer.prefix_states[tokens]
        state.allowed_tokens = None
        return cls(enforcer, state, tokens, np.packbits(allowed, bitorder="little"))

    def mask(self) -> np.ndarray:
        return self.bits

    def advance(self, token: int) -> FormatEnforcerMatcher:
        return FormatEnforcerMatcher.after(self.enforcer, self, (*self.tokens, token))
