"""Where a prompt lists a field's options."""

from collections.abc import Iterator

from inspector.diagnosis.values.wording import pattern

_MARK = r"[\"'`*’”‘“]{0,2}"
_OR = r"(?i:or|and|oder|und|ou|et|o|y|e|of|lub|или|veya)"
_COMMA = rf"{_MARK}(?:\s{{0,3}}[,;/|、，或<>.]\s{{0,20}}(?:{_OR} )?| {_OR} |または){_MARK}"
_BULLET = rf"{_MARK}[ ,;.]{{0,3}}\r?\n\s{{0,20}}(?:[-*•]|\(?\w{{1,2}}[.)])? {{0,3}}{_MARK}"
_BETWEEN = rf"(?:{_COMMA}|{_BULLET}|{_MARK},? (?:{_OR} )?\(?\w[.)] {_MARK})"
_IS = rf"{_MARK}(?: ?[:=]| [-–—]| ->| for| if| when| means) ?"
# What may explain an option: nothing, brackets, a clause, a line, or a name before the next code.
_GLOSSES = (
    "",
    rf"{_MARK} ?\([^()\n]{{1,200}}\)",
    rf"{_IS}[^,;.\n]{{1,120}}?(?=[,;.\n)]|$| {_OR} )",
    rf"{_IS}[^;\n]{{1,200}}(?=;)",
    rf"(?:{_IS}|{_MARK} \()[^\n]{{1,400}}+",
)
_NAME_FIRST = rf"\){_BETWEEN}\p{{L}}[\p{{L}} ]{{0,40}} \("

Items = dict[int, tuple[int, str]]  # by start: the end, and the option


def find(text: str, items: Items, needed: set[str]) -> Iterator[tuple[int, int]]:
    """Runs of options with only the joints of a list between them."""
    reached = 0
    for start in sorted(items):
        if start < reached:
            continue
        end, listed = _run(text, start, items)
        if _is_listing(listed, needed, text[start:end]):
            name = pattern(r"(?r)(?:\p{Lu}\p{L}+ ){1,3}\(|\p{L}+ \(").match(text, 0, start)
            is_named = name and text[items[start][0] : items[start][0] + 1] == ")"
            yield (name.start() if name and is_named else start), end
        reached = end if len(listed) > 1 else reached


def _run(text: str, start: int, items: Items) -> tuple[int, list[str]]:
    end, option = items[start]
    listed, used = [option], set()
    while step := _next(text, end, items):
        start, gloss = step
        if items[start][1] in listed and not gloss:  # the list is over, and this is an answer
            break
        end, option = items[start]
        listed.append(option)
        used.add(gloss)
    closing = [pattern(gloss).match(text, end) for gloss in used]
    return max((match.end() for match in closing if match), default=end), listed


def _next(text: str, end: int, items: Items) -> tuple[int, str] | None:
    for gloss in _GLOSSES:
        match = pattern(gloss + _BETWEEN).match(text, end)
        if match and match.end() in items:
            return match.end(), gloss
    for joint in (_NAME_FIRST, " "):
        match = pattern(joint).match(text, end)
        if match and match.end() in items:
            return match.end(), ""
    return None


def _is_listing(listed: list[str], needed: set[str], span: str) -> bool:
    """Two colours of many are no list. Nor are rows of data, which repeat their options."""
    distinct = set(listed)
    if len(distinct) < 2 or (len(listed) > len(distinct) + 1 and "\n" in span):
        return False
    if len(listed) == 2 and pattern(r"(?>[\w ]+? and )[\w ]++|\w+\.? \w+").fullmatch(span):
        return False  # both are meant
    is_choice = pattern(r" or |[/|]").search(span) and 2 * len(distinct) > len(needed)
    if is_choice or distinct >= needed:
        return True
    return len(distinct) >= 5 or (len(distinct) >= 3 and 4 * len(distinct) >= 3 * len(needed))
