"""Inside the engines' process. Every request is whole, so a killed process is simply replaced."""

import importlib
import re
import time
from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from inspector.engines.engine import Engine, Matcher, Rules, Vocabulary
from inspector.processes import channel_to_parent

KEPT_CONSTRAINTS = 8  # besides those in use
IN_USE_SECONDS = 10
KEPT_PREFIXES = 512
_vocabularies: dict[str, Vocabulary] = {}
_compiled: OrderedDict[tuple[str, Rules], "Prefixes"] = OrderedDict()


class Prefixes:
    """Matchers by token prefix: state follows the tokens, so beams and branches need no care."""

    def __init__(self, root: Matcher, compile_seconds: float) -> None:
        self.root, self.compile_seconds = root, compile_seconds
        self.recent: OrderedDict[tuple[int, ...], Matcher] = OrderedDict()
        self.used = time.monotonic()

    def after(self, tokens: tuple[int, ...]) -> Matcher:
        self.used = time.monotonic()
        known = next((n for n in range(len(tokens), 0, -1) if tokens[:n] in self.recent), 0)
        matcher = self.recent[tokens[:known]] if known else self.root
        for token in tokens[known:]:
            matcher = matcher.advance(token)
        self.recent[tokens] = matcher
        self.recent.move_to_end(tokens)
        if len(self.recent) > KEPT_PREFIXES:
            self.recent.popitem(last=False)
        return matcher


@lru_cache(maxsize=8)
def _engine(name: str, digest: str) -> Engine:
    module = importlib.import_module(f"inspector.engines.{name.replace('-', '_')}_engine")
    return module.Engine(_vocabularies[digest])


def _prefixes(digest: str, rules: Rules) -> Prefixes:
    if (digest, rules) not in _compiled:
        for key, old in list(_compiled.items())[:-KEPT_CONSTRAINTS]:
            if time.monotonic() - old.used > IN_USE_SECONDS:
                del _compiled[key]
        started = time.perf_counter()
        root = _engine(rules.engine, digest).compile(rules)
        root.mask()  # a lazy engine may refuse only now
        _compiled[digest, rules] = Prefixes(root, time.perf_counter() - started)
    _compiled.move_to_end((digest, rules))
    return _compiled[digest, rules]


def compile_seconds(digest: str, rules: Rules) -> float:
    return _prefixes(digest, rules).compile_seconds


def mask(digest: str, rules: Rules, tokens: tuple[int, ...]) -> tuple[bytes, float]:
    prefixes = _prefixes(digest, rules)
    started = time.perf_counter()
    return bytes(prefixes.after(tokens).mask()), time.perf_counter() - started


def main() -> None:
    channel = channel_to_parent()
    while True:
        try:
            name, arguments, engine, vocabulary = channel.receive()
        except EOFError:
            return
        try:
            module, _, attribute = name.partition(":")
            function: Callable[..., Any] = getattr(importlib.import_module(module), attribute)
            if vocabulary:
                _vocabularies[vocabulary.digest] = vocabulary
            if engine:
                _engine(*engine)
                channel.send(("ready", None))  # loading a library does not count against a limit
            channel.send(("result", function(*arguments)))
        except BaseException as error:  # a Rust panic is not an Exception
            channel.send(("error", _gist(error)))


def _gist(error: BaseException) -> str:
    """The message, without a C++ log prefix or a whole compiled regex."""
    text = re.sub(r"\[[\d:]+\] \S+:\d+: ", "", str(error).split("Stack trace")[0])
    text = re.sub(
        r"regex '.*'\.|\S{100,}", lambda long: "regex." if long[0][:6] == "regex " else "…", text
    )
    return " ".join(text.split())[:400].rstrip(".") or type(error).__name__
