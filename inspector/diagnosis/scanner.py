"""A forgiving reader of JSON: unfinished output, and what a model writes with no mask.

It never fails. `89,000` and `2.75 kg` are single values, and a quote ends a string only where
JSON could go on. It knows nothing of tokens or schemas.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from inspector.core.json_paths import JsonPath

LexemeKind = Literal["open", "close", "key", "value"]
MAX_DEPTH = 200

_SKIPPED = re.compile(r"(?:[\s,:]+|//[^\n]*)*+")
_KEY = re.compile(r'"(?:[^"\\]|\\.?)*+("?)', re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\]|\\.?|"(?![ \t\r]*(?:[,}\]:\n]|\Z)))*+("?)', re.DOTALL)
_BARE_KEY = re.compile(r'[^:,{}\[\]\n"]+')
_BARE_ITEM = re.compile(r'(?:(?!\s//)[^,}\]\n"])+')
_BARE_VALUE = re.compile(r'(?:(?!\s//)[^,}\]\n"]|(?<=\d),(?=\d))+')


class Frame(NamedTuple):
    path: JsonPath
    child: str | int | None  # an array's next index; an object's key, or None before one


class Lexeme(NamedTuple):
    kind: LexemeKind
    start: int
    text: str
    path: JsonPath  # a key has its value's path, and a bracket its container's
    complete: bool
    stack: tuple[Frame, ...]  # the containers that are open before it

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def quoted(self) -> bool:
        return self.text.startswith('"')

    @property
    def value(self) -> Any:
        return read_value(self.text, self.complete)


def read_value(text: str, complete: bool = True) -> Any:
    """What a string or a bare word stands for. Anything that is not JSON stays text."""
    if text.startswith('"'):
        inner = text[1:-1] if complete else text[1:]
        return re.sub(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]', _unescape, inner)
    if re.fullmatch(
        r"true|false|null|-?(0|[1-9]\d{0,300})(\.\d+)?([eE][-+]?\d\d?)?", text, re.ASCII
    ):
        return json.loads(text)
    return text


def _unescape(escape: re.Match[str]) -> str:
    return json.loads(f'"{escape[0]}"').encode(errors="replace").decode()


def scan(text: str, at: int = 0, stack: tuple[Frame, ...] = ()) -> Iterator[Lexeme]:
    """The lexemes of the one value that starts at `at`, or of the rest of `stack`."""
    while (at := _SKIPPED.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        lexeme = _lexeme(text, at, stack)
        yield lexeme
        at, stack = lexeme.end, _after(lexeme)
        if not stack or len(stack) > MAX_DEPTH:
            return


def _lexeme(text: str, at: int, stack: tuple[Frame, ...]) -> Lexeme:
    container, child = stack[-1] if stack else ((), None)
    path = container if child is None else (*container, child)
    if text[at] in "{[":
        return Lexeme("open", at, text[at], path, True, stack)
    if text[at] in "}]":
        return Lexeme("close", at, text[at], container, True, stack)
    is_key = bool(stack) and child is None
    bare = _BARE_KEY if is_key else _BARE_ITEM if isinstance(child, int) else _BARE_VALUE
    match = ((_KEY if is_key else _STRING) if text[at] == '"' else bare).match(text, at)
    assert match
    complete = bool(match[1]) if text[at] == '"' else match.end() < len(text)
    spelled = match[0] if text[at] == '"' else match[0].rstrip()
    if is_key:
        path = (*container, str(read_value(spelled, complete)))
    return Lexeme("key" if is_key else "value", at, spelled, path, complete, stack)


def _after(lexeme: Lexeme) -> tuple[Frame, ...]:
    stack = lexeme.stack
    if lexeme.kind == "open":
        return (*stack, Frame(lexeme.path, 0 if lexeme.text == "[" else None))
    if lexeme.kind == "key":
        return (*stack[:-1], Frame(stack[-1].path, lexeme.path[-1]))
    if not (stack := stack[:-1] if lexeme.kind == "close" else stack):
        return ()
    path, child = stack[-1]
    return (*stack[:-1], Frame(path, child + 1 if isinstance(child, int) else None))
