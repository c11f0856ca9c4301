"""Reading a regex safely."""

import re
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import regex

from inspector.core.errors import InspectorError

MAX_UNROLLED = 100_000
MATCH_SECONDS = 2.0  # of CPU time
_PART = re.compile(
    r"""(?P<anchor>[$^]|\\[AZz])
    |(?P<boundary>\\[bB<>])
    |(?P<reference>\\[1-9]\d?|\\[gk]<\w+>|\(\?P=\w+\))
    |(?P<escape>\\[NpPux]\{[\w =^-]+\}|\\[pP]\w|\\x\w\w|\\u\w{4}|\\U\w{8}|\\.)
    |(?P<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\])
    |(?P<setting>\(\?(?:[\w-]+|\#[^()]*)\))
    |(?P<open>\((?:\?(?:<?[=!]|P?<\w+>|[a-zA-Z-]*:|[>|]|\(\w+\)))?)
    |(?P<close>\))|(?P<bar>\|)
    |(?P<repeat>(?:[*+?]|\{(?:\d+(?:,\d*)?|,\d+)\})[?+]?)
    |(?P<character>.)""",
    re.VERBOSE | re.DOTALL,
)
_CONSTRUCTS = {  # by how a part starts
    r"\\[bB<>]": "word boundary",
    r"\\[1-9gk]|\(\?P=": "backreference",
    r"\\[pP]": "Unicode class",
    r"\(\?[=!]": "look-ahead",
    r"\(\?<[=!]": "look-behind",
    r"\(\?P?<": "named group",
    r"\(\?>": "atomic group",
    r"\(\?\(": "conditional",
    r"\(\?#": "comment",
    r"\(\?[R\d]": "recursion",
    r"\(\?[a-zA-Z-]": "flag",
    r"[*+?]\+|\{.*\}\+": "possessive repeat",
}


class Part(NamedTuple):
    kind: str  # a group's name in _PART
    text: str
    start: int


def parts_of(pattern: str) -> Iterator[Part]:
    """The pieces of a regex, which together are all of it."""
    return (Part(str(part.lastgroup), part[0], part.start()) for part in _PART.finditer(pattern))


def named_construct(part: Part) -> str | None:
    """A part that not every engine takes, in words."""
    names = (name for start, name in _CONSTRUCTS.items() if re.match(start, part.text))
    name = part.kind if part.kind == "anchor" else next(names, None)
    return name and f"the {name} `{part.text}`"


def matches_in_time(match: Callable[..., Any], pattern: str, text: str) -> bool:
    """`match` is `regex.search` or the like. Raises TimeoutError past MATCH_SECONDS.

    The library's own clock also runs for other threads, and on Windows for other programs.
    """
    timeout = MATCH_SECONDS
    while True:
        started = time.thread_time()
        try:
            return bool(match(pattern, text, timeout=timeout))
        except TimeoutError:
            if time.thread_time() - started > 0.9 * MATCH_SECONDS:
                raise
            timeout *= 2


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Python's reading of a pattern, with `\\p{...}` too, which the engines take."""
    if _unrolled_length(pattern) > MAX_UNROLLED:
        raise InspectorError(f"The regex {pattern[:60]!r} repeats over {MAX_UNROLLED:,} times.")
    try:
        return regex.compile(pattern)
    except regex.error as error:
        details = vars(error)  # its stubs lack these attributes
        place = "" if details["pos"] is None else f" at character {details['pos'] + 1}"
        message = f"The regex {pattern[:60]!r} is invalid{place}: {details['msg']}."
        raise InspectorError(message) from None
    except (RecursionError, ValueError, KeyError) as error:
        raise InspectorError(f"The regex {pattern[:60]!r} cannot be read.") from error


def _unrolled_length(pattern: str) -> int:
    """regex writes counted repeats out, so a pattern of a few bytes could take gigabytes."""
    groups, last = [0], 0
    for part in re.finditer(
        r"\\[xu]\{\w+\}|\\.|\[(?:\\.|[^\]\\[])*+\]|\{(\d++)[,\d]*+\}|[()]", pattern
    ):
        if part[0] == "(":
            groups.append(1)
        elif part[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif part[1]:
            repeated = last if pattern[part.start() - 1] == ")" else 1
            groups[-1] = min(MAX_UNROLLED + 1, groups[-1] + repeated * int(part[1][:9]))
    return sum(groups)
