"""Pasted text without what a chat or a web page wrapped around it."""

import re

_FENCE = re.compile(r"[ \t]*(```|~~~)[`~]*[ \t]*(\w*)[ \t]*")


def unwrap(text: str) -> str:
    """The code in a paste, without Markdown or a common indent. Lines keep their numbers."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    # Web pages indent with no-break spaces.
    text = re.sub("(?m)^[ \xa0]+", lambda indent: " " * len(indent[0]), text)
    text = _without_markdown(text)
    # Not textwrap.dedent, which one unindented line of a long prompt would defeat.
    first = re.search(r"(?m)^([ \t]*+)[^#\n]", text)
    indent = first[1] if first else ""
    return "\n".join(line.removeprefix(indent) for line in text.split("\n"))


def _without_markdown(text: str) -> str:
    lines = text.split("\n")
    first = next((n for n, line in enumerate(lines) if _FENCE.fullmatch(line)), None)
    before = "\n".join(lines[:first])
    if first is None or before.count('"""') % 2 or before.count("'''") % 2:  # in a prompt
        return text
    kept, inside, quotes = [], False, 0
    for line in lines:
        if quotes % 2 == 0 and _FENCE.fullmatch(line):
            inside, line = not inside, ""
        line = line if inside else ""
        quotes += line.count('"""') + line.count("'''")
        kept.append(line)
    blocks = "\n".join(kept)
    return blocks if blocks.strip() else before  # a closing fence was copied alone


def unfenced(text: str) -> str:
    """Data from inside one code fence, to the letter."""
    fenced = re.fullmatch(r"\s*```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text
