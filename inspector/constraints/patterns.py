"""Reading a regex safely."""

import re

import regex

from inspector.core.errors import InspectorError

MAX_UNROLLED = 100_000


def compile_pattern(pattern: str) -> "regex.Pattern[str]":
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
        r"\\[xu]\{\w+\}|\\.|\[(?:\\.|[^\]\\[])*+\]|\{(\d+)[,\d]*\}|[()]", pattern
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
