"""llguidance (Guidance): an Earley parser that works out each mask as it is asked."""

from dataclasses import dataclass
from typing import Any

from llguidance import LLMatcher, LLTokenizer, grammar_from

from inspector.engines.engine import SEPARATORS, Rules, Vocabulary


class LlguidanceEngine:
    def __init__(self, vocabulary: Vocabulary) -> None:
        stops = list(vocabulary.stop_tokens)
        self.tokenizer = LLTokenizer(vocabulary.tokenizer_json, eos_token=stops)

    def compile(self, rules: Rules) -> LlguidanceMatcher:
        constraint = rules.constraint
        if constraint.kind == "schema":
            options: Any = None
            if rules.whitespace in SEPARATORS:
                item, key = SEPARATORS[rules.whitespace]
                options = {
                    "whitespace_flexible": False,
                    "item_separator": item,
                    "key_separator": key,
                }
            grammar = LLMatcher.grammar_from_json_schema(constraint.text, defaults=options)
        elif constraint.kind in ("lark", "gbnf"):
            grammar = grammar_from(constraint.kind, constraint.text)
        else:
            grammar = grammar_from("regex", constraint.pattern)
        return LlguidanceMatcher(LLMatcher(self.tokenizer, grammar, log_level=0)).checked()

    def read(self, rules: Rules) -> None:
        self.compile(rules).mask()


@dataclass(frozen=True)
class LlguidanceMatcher:
    matcher: LLMatcher

    def mask(self) -> bytes:
        bits = self.matcher.compute_bitmask()
        self.checked()
        return bits

    def advance(self, token: int) -> LlguidanceMatcher:
        matcher = self.matcher.deep_copy()
        matcher.consume_token(token)
        return LlguidanceMatcher(matcher).checked()

    def checked(self) -> LlguidanceMatcher:
        if self.matcher.is_error():  # it never raises
            message = self.matcher.get_error().partition("<state>")[0]
            raise ValueError("no text fits from here" if "NoExtension" in message else message)
        return self
