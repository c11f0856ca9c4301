"""Versions of a text, each shown around every place where they differ."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from inspector.core.text import shortened
from inspector.views.tokens import legible

SHOWN = 90  # a shared stretch up to this long is shown whole
CONTEXT = 30  # of a longer one, beside a difference
LEAST_SHARED = 4  # more than a pair of quotes
_WORD = re.compile(r"\w{1,24}|.", re.DOTALL)  # some scripts have no spaces


class Part(NamedTuple):
    text: str
    marked: bool = False


class Excerpt(tuple[Part, ...]):
    def __str__(self) -> str:
        return "".join(part.text for part in self)


def unmarked(text: str) -> Excerpt:
    return Excerpt([Part(text)])


def excerpts(texts: Sequence[str], shown: int = SHOWN) -> dict[str, Excerpt]:
    """Only what all of them share is ever left out, so texts that differ never look the same."""
    versions = list(dict.fromkeys(texts))
    if len(versions) < 2:
        return {text: unmarked(shortened(text, shown).replace("\n", "⏎")) for text in versions}
    shared, own = _aligned(versions)
    # Among texts that have little in common, nearly all would be marked.
    if sum(map(len, shared)) < max(LEAST_SHARED, min(map(len, versions)) / 2):
        return {text: unmarked(_visible(text)) for text in versions}
    last = len(shared) - 1
    between = [Part(_elided(text, i > 0, i < last, shown)) for i, text in enumerate(shared)]
    found = {}
    for text, stretches in zip(versions, own, strict=True):
        parts = [between[0]]
        for stretch, following in zip(stretches, between[1:], strict=True):
            parts += [Part(_visible(stretch), marked=True), following]
        found[text] = Excerpt(parts)
    return found


def _aligned(texts: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """The stretches that all share, and what each text has between one and the next."""
    words = [_WORD.findall(text) for text in texts]
    places = [_places(words[0], each) for each in words]
    shared = [""]
    own: list[list[str]] = [[] for _ in texts]
    starts = [0] * len(texts)
    for index, word in enumerate([*words[0], ""]):
        if not all(index in each for each in places):
            continue
        ends = [each[index] for each in places]
        if ends != starts:
            if word == " " and not all(index + 1 in each for each in places):
                continue  # one space does not part two edits
            for stretches, each, start, end in zip(own, words, starts, ends, strict=True):
                stretches.append("".join(each[start:end]))
            shared.append("")
        shared[-1] += word
        starts = [end + 1 for end in ends]
    return shared, own


def _places(first: list[str], other: list[str]) -> dict[int, int]:
    """Where each word of `first` that `other` keeps stands there. Their ends match too."""
    blocks = Levenshtein.opcodes(first, other, score_hint=64).as_matching_blocks()
    kept = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    return kept | {len(first): len(other)}


def _elided(text: str, follows_edit: bool, precedes_edit: bool, shown: int) -> str:
    if len(text) > shown:
        head = text[:CONTEXT] if follows_edit else ""
        tail = text[-CONTEXT:] if precedes_edit else ""
        text = f"{head}…{tail}"
    return text.replace("\n", "⏎")


def _visible(text: str) -> str:
    """Whitespace and hidden characters as signs, but for one space between words."""
    words = re.split(r"(?<=\S) (?=\S)", text)
    return " ".join(legible(word.encode(errors="backslashreplace")) for word in words)
