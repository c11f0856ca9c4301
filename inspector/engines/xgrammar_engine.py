"""xgrammar: the constraint becomes a pushdown automaton. The default of vLLM and SGLang."""

from dataclasses import dataclass

import numpy as np
import xgrammar
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from inspector.engines.engine import SEPARATORS, Rules, Vocabulary


class XgrammarEngine:
    def __init__(self, vocabulary: Vocabulary) -> None:
        backend = Tokenizer.from_str(vocabulary.tokenizer_json)
        info = xgrammar.TokenizerInfo.from_huggingface(
            PreTrainedTokenizerFast(tokenizer_object=backend),
            vocab_size=vocabulary.size,
            stop_token_ids=list(vocabulary.stop_tokens),
        )
        self.compiler = xgrammar.GrammarCompiler(info, cache_limit_bytes=2**27)
        self.size = vocabulary.size

    def compile(self, rules: Rules) -> XgrammarMatcher:
        constraint = rules.constraint
        if constraint.kind == "schema":
            compiled = self.compiler.compile_json_schema(
                constraint.text,
                any_whitespace=rules.whitespace not in SEPARATORS,
                separators=SEPARATORS.get(rules.whitespace),
                any_order=rules.key_order == "any",
            )
        elif constraint.kind == "gbnf":
            compiled = self.compiler.compile_grammar(constraint.text)
        elif constraint.kind == "lark":
            compiled = self.compiler.compile_lark(constraint.text)
        else:
            compiled = self.compiler.compile_regex(constraint.pattern)
        return XgrammarMatcher(xgrammar.GrammarMatcher(compiled), self.size)

    def read(self, rules: Rules) -> None:
        xgrammar.Grammar.from_json_schema(rules.constraint.text)


@dataclass(frozen=True)
class XgrammarMatcher:
    matcher: xgrammar.GrammarMatcher
    size: int

    def mask(self) -> np.ndarray:
        words = xgrammar.allocate_token_bitmask(1, self.size)
        self.matcher.fill_next_token_bitmask(words)
        return words.numpy()

    def advance(self, token: int) -> XgrammarMatcher:
        matcher = self.matcher.fork()
        if not matcher.accept_token(token):
            raise ValueError(f"it allowed token {token}, and then did not accept it")
        return XgrammarMatcher(matcher, self.size)
