"""Which part of a regex an engine refuses, found by putting each unusual part to it alone."""

import re
from collections.abc import Callable, Sequence

from inspector.constraints.patterns import Part, named_construct, parts_of
from inspector.core.text import shortened

MAX_TRIES = 50
MAX_OFFERED = 300  # characters; half a pattern is no use
STARTS = ("^", r"\A")
WAYS_OUT = {  # by how a part starts
    r"\{$": r"For the character itself, write `\{`",
    r"\{,": "Put a 0 before the comma",
    r"\\[<>]": "For the character itself, leave out the backslash",
    r"\[.*(\[|\\[dsw]-)": r"Inside brackets, put `\` before a `-` or `[` that stands for itself",
    r"\(\?P?<\w": "A plain `(` matches the same",
    r"\(\?i[:)]": "Spell out both cases, as in `[Yy]es`",
}


def regex_fault(pattern: str, refuses: Callable[[str], bool], in_schema: bool) -> str | None:
    parts = list(parts_of(pattern))
    if any(part.kind == "anchor" for part in parts) and refuses(_only_anchors(parts)):
        return _about_anchors(parts, in_schema)
    firsts: dict[str, Part] = {}
    for part in parts:
        if sample := _sample(part):
            firsts.setdefault(sample, part)
    for sample, part in list(firsts.items())[:MAX_TRIES]:
        if refuses(sample):
            what = named_construct(part) or f"`{shortened(part.text, 60)}`"
            return f"it cannot take {what} at character {part.start + 1}{_way_out(part)}"
    return None


def _sample(part: Part) -> str | None:
    """The least regex that has this part. None for one that every engine takes."""
    kind, text, _ = part
    if kind == "open" and text not in ("(", "(?:"):
        return f"(a){text}a)a"
    if kind == "reference":
        return f"(a){text}"
    if kind == "repeat" and (named_construct(part) or text.startswith("{,")):
        return f"a{text}"
    if kind in ("boundary", "escape", "set", "setting") or text == "{":
        return f"{text}a"
    return None


def _way_out(part: Part) -> str:
    ways = (way for start, way in WAYS_OUT.items() if re.match(start, part.text))
    return next((f". {way}" for way in ways), "")


def _only_anchors(parts: Sequence[Part]) -> str:
    """The anchors and alternatives as they stand, with one letter for whatever is between."""
    kept: list[str] = []
    for kind, text, _ in parts:
        piece = {"anchor": text, "bar": "|", "open": "(", "close": ")"}.get(kind, "a")
        if piece != "a" or kept[-1:] != ["a"]:
            kept.append(piece)
    return "".join(kept)


def _about_anchors(parts: Sequence[Part], in_schema: bool) -> str:
    anchors = [part for part in parts if part.kind == "anchor"]
    leading, trailing = _at_edge(parts, "open", "close"), _at_edge(parts[::-1], "close", "open")
    for anchor in anchors:
        if anchor not in (leading if anchor.text in STARTS else trailing):
            where = f"the anchor `{anchor.text}` at character {anchor.start + 1}"
            literal = f". For the character itself, write `\\{anchor.text}`"
            return f"it cannot take {where}{literal if len(anchor.text) == 1 else ''}"
    signs = list(dict.fromkeys(f"`{anchor.text}`" for anchor in anchors))
    named = f"the anchor{'s' if len(signs) > 1 else ''} {' and '.join(signs)}"
    bare = "".join(part.text for part in parts if part.kind != "anchor")
    if len(bare) > MAX_OFFERED:
        bare = "…"
    if in_schema:  # where a pattern without anchors may match anywhere
        whole = f"^({bare})$" if "|" in bare else f"^{bare}$"
        return f"it cannot take {named} so placed. To match the whole string, write `{whole}`"
    offer = f"write `{bare}`" if bare != "…" else "leave them out"
    return f"it cannot take {named}. The whole answer must match anyway, so {offer}"


def _at_edge(parts: Sequence[Part], entering: str, leaving: str) -> set[Part]:
    """The anchors that are reached, in this direction, before anything is matched."""
    found, outer, untouched = set(), [True], True
    for part in parts:
        if part.kind == entering:
            outer.append(untouched)
        elif part.kind == "bar":
            untouched = outer[-1]
        elif part.kind == "anchor":
            found |= {part} if untouched else set()
        elif part.kind != "setting":
            untouched = False
            if part.kind == leaving and len(outer) > 1:
                outer.pop()
    return found
