"""Inside the engines' process. Every request is whole, so a killed process is simply replaced."""

import math
import pkgutil
import time
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from cachetools import LRUCache, TTLCache

from inspector.core.processes import channel_to_parent
from inspector.engines.engine import Engine, Matcher, Rules, TokenizerGap, Vocabulary
from inspector.engines.outlines_cost import is_affordable
from inspector.engines.refusals import cause_of, gist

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
    only_loads: bool
    engine: tuple[str, str] | None = None  # the name and vocabulary digest of one to load first
    vocabulary: Vocabulary | None = None  # sent once to each process


class Began(NamedTuple):
    """Sent as a piece of work begins. What came before does not count against its limit."""

    cpu_seconds: float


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
            if len(tokens) > known + 1:  # catching up on many steps, each with its own limit
                _begin()
            matcher = matcher.advance(token)
        self.recent[tokens] = matcher
        return matcher


_channel = cache(channel_to_parent)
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


@lru_cache(maxsize=64)
def cause(digest: str, rules: Rules, words: str) -> str:
    return cause_of(_engine(rules.engine, digest), rules, words)


def suits_outlines(digest: str, rules: Rules, seconds: float) -> bool:
    outlines: Any = _engine("outlines", digest)
    return is_affordable(outlines.pattern_of(rules), _vocabularies[digest].size, seconds)


def mask(digest: str, rules: Rules, tokens: tuple[int, ...]) -> tuple[bytes, float]:
    is_compiled = (digest, rules) in _in_use or (digest, rules) in _latest
    prefixes = _prefixes(digest, rules)
    if not is_compiled:
        _begin()
    started = time.perf_counter()
    bits = bytes(prefixes.after(tokens).mask())
    # Asked again, it comes from a cache, and that time says nothing of the engine.
    return bits, prefixes.mask_seconds.setdefault(tokens, time.perf_counter() - started)


def _begin() -> None:
    _channel().send(Began(time.process_time()))


def main() -> None:
    channel = _channel()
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
            if not work.only_loads:
                _begin()
            channel.send(work.function(*work.arguments))
        except BaseException as error:  # a Rust panic is not an Exception
            channel.send(Failure(gist(error), isinstance(error, TokenizerGap)))
