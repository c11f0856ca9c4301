"""Pasted text without what a chat or a web page wrapped around it."""

import re

_FENCE = re.compile(r"[ \t]*+(```|~~~)[`~]*+[ \t]*+(\w*+)[ \t]*+")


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
    if first is None or _is_in_a_string(before):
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
    """Data from inside the one code fence, to the letter. Lines keep their numbers.

    A fence that is indented under other text is part of a prompt or a description.
    """
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    first = next((line for line in lines if line.strip()), "")
    margin = first.removesuffix(first.lstrip())
    marks = (f"{margin}```", f"{margin}~~~")
    fences = [
        n for n, line in enumerate(lines) if line.startswith(marks) and _FENCE.fullmatch(line)
    ]
    if len(fences) == 1 and lines[fences[0]] == first:  # the closing one was not copied
        fences.append(len(lines))
    if len(fences) != 2:
        return text
    opening, closing = fences
    before = "\n".join(lines[:opening])
    is_in_a_cell, is_in_yaml = before.count('"') % 2, re.search(r"(?m)^[a-z_]++: \S", before)
    if _is_in_a_string(before) or is_in_a_cell or is_in_yaml:
        return text
    return "\n" * (opening + 1) + "".join(f"{line}\n" for line in lines[opening + 1 : closing])


def _is_in_a_string(before: str) -> bool:
    return bool(before.count('"""') % 2 or before.count("'''") % 2)
