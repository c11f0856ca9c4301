"""Inside the engines' process. Every request is whole, so a killed process is simply replaced."""

import math
import pkgutil
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from cachetools import LRUCache, TTLCache

from inspector.core.processes import channel_to_parent
from inspector.engines.engine import Engine, Matcher, Rules, TokenizerGap, Vocabulary

KEPT_CONSTRAINTS = 8  # besides those in use
IN_USE_SECONDS = 10
KEPT_PREFIXES = 512
# By name, since an engine's library is imported only when a case asks for it.
CLASSES = {
    "outlines": "inspector.engines.outlines_engine:OutlinesEngine",
    "xgrammar": "inspector.engines.xgrammar_engine:XgrammarEngine",
    "llguidance": "inspector.engines.llguidance_engine:LlguidanceEngine",
    "lm-format-enforcer": "inspector.engines.lm_format_enforcer_engine:FormatEnforcerEngine",
}


class Work(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    engine: tuple[str, str] | None  # the name and the vocabulary's digest of one to load first
    vocabulary: Vocabulary | None  # sent once to each process


class Loaded:
    """Sent before the work begins: loading a library does not count against a limit."""


class Failure(NamedTuple):
    message: str
    tokenizer_gap: bool


class Prefixes:
    """Matchers by token prefix: state follows the tokens, so beams and branches need no care."""

    def __init__(self, root: Matcher, compile_seconds: float) -> None:
        self.root, self.compile_seconds = root, compile_seconds
        self.recent: LRUCache[tuple[int, ...], Matcher] = LRUCache(KEPT_PREFIXES)
        self.mask_seconds: LRUCache[tuple[int, ...], float] = LRUCache(KEPT_PREFIXES)

    def after(self, tokens: tuple[int, ...]) -> Matcher:
        known = next((n for n in range(len(tokens), 0, -1) if tokens[:n] in self.recent), 0)
        matcher = self.recent[tokens[:known]] if known else self.root
        for token in tokens[known:]:
            matcher = matcher.advance(token)
        self.recent[tokens] = matcher
        return matcher


_vocabularies: dict[str, Vocabulary] = {}
_latest: LRUCache[tuple[str, Rules], Prefixes] = LRUCache(KEPT_CONSTRAINTS)
_in_use: TTLCache[tuple[str, Rules], Prefixes] = TTLCache(math.inf, IN_USE_SECONDS)


@lru_cache(maxsize=8)
def _engine(name: str, digest: str) -> Engine:
    return pkgutil.resolve_name(CLASSES[name])(_vocabularies[digest])


def _prefixes(digest: str, rules: Rules) -> Prefixes:
    key = (digest, rules)
    prefixes = _in_use.get(key) or _latest.get(key) or _compiled(digest, rules)
    _in_use[key] = _latest[key] = prefixes
    return prefixes


def _compiled(digest: str, rules: Rules) -> Prefixes:
    started = time.perf_counter()
    root = _engine(rules.engine, digest).compile(rules)
    root.mask()  # a lazy engine may refuse only now
    return Prefixes(root, time.perf_counter() - started)


def compile_seconds(digest: str, rules: Rules) -> float:
    return _prefixes(digest, rules).compile_seconds


def mask(digest: str, rules: Rules, tokens: tuple[int, ...]) -> tuple[bytes, float]:
    prefixes = _prefixes(digest, rules)
    started = time.perf_counter()
    bits = bytes(prefixes.after(tokens).mask())
    # Asked again, it comes from a cache, and that time says nothing of the engine.
    return bits, prefixes.mask_seconds.setdefault(tokens, time.perf_counter() - started)


def main() -> None:
    channel = channel_to_parent()
    while True:
        try:
            work: Work = channel.receive()
        except EOFError:
            return
        try:
            if work.vocabulary:
                _vocabularies[work.vocabulary.digest] = work.vocabulary
            if work.engine:
                _engine(*work.engine)
                channel.send(Loaded())
            channel.send(work.function(*work.arguments))
        except BaseException as error:  # a Rust panic is not an Exception
            channel.send(Failure(_gist(error), isinstance(error, TokenizerGap)))


def _gist(error: BaseException) -> str:
    """The message, without a C++ log prefix or a whole compiled regex."""
    text = re.sub(r"\[[\d:]+\] \S+:\d+: ", "", str(error).split("Stack trace")[0])
    text = re.sub(r"regex '.*'\.", "regex.", text)
    text = re.sub(r"\S{100,}", "…", text)
    return " ".join(text.split())[:400].rstrip(".") or type(error).__name__
