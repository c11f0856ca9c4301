"""Changing the data in a JSON or YAML text, and leaving its comments and layout as they are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.json_text import opens_like_json
from inspector.core.text import Layout

NARROW_JSON = Layout(files.to_json, width=40, indent="  ")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//.*|/\*(?s:.*?)(?:\*/|\Z)')


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, new: Any) -> str | None:
    """`text`, with only what differs from `new` written anew. None if that cannot be done."""
    with suppress(InspectorError, yaml.YAMLError):
        old = files.parse_data(text)
        if root := yaml.compose(_as_yaml(text), yaml.SafeLoader):
            for start, end, piece in reversed(list(_splices(text, root, old, new))):
                text = text[:start] + piece + text[end:]
            if _same(files.parse_data(text), new):  # an alias, say, may have changed more
                return text
    return None


def _as_yaml(text: str) -> str:
    """JSON is YAML but for its comments and tabs, which give way to as many spaces."""
    if not opens_like_json(text):
        return text
    blanked = _STRING_OR_COMMENT.sub(
        lambda found: found[0] if found[0][0] == '"' else re.sub(".", " ", found[0]), text
    )
    return blanked.replace("\t", " ")


def _same(one: Any, other: Any) -> bool:
    return files.to_json(one) == files.to_json(other)  # the order of keys counts, and 1 is not true


def _splices(text: str, node: yaml.Node, old: Any, new: Any) -> Iterator[_Splice]:
    """In the order of the text."""
    if _same(old, new):
        return
    if not (_only_grew(old, new) and len(node.value) == len(old)):
        yield _replacement(text, node, new)
    elif isinstance(old, dict):
        for (_, child), key in zip(node.value, old, strict=True):
            yield from _splices(text, child, old[key], new[key])
        for key in list(new)[len(old) :]:
            yield _addition(text, node, {key: new[key]})
    else:
        for child, before, after in zip(node.value, old, new, strict=False):
            yield from _splices(text, child, before, after)
        for item in new[len(old) :]:
            yield _addition(text, node, [item])


def _only_grew(old: Any, new: Any) -> bool:
    """Whether every key or place of a container is still there, and in its order."""
    if not old or type(old) is not type(new):
        return False
    if isinstance(old, dict):
        return list(new)[: len(old)] == list(old)
    return isinstance(old, list) and len(new) >= len(old)


def _replacement(text: str, node: yaml.Node, value: Any) -> _Splice:
    start, end = node.start_mark.index, _end(node)
    if isinstance(node, yaml.CollectionNode) and not node.flow_style and value:
        lines = files.to_yaml(value).removesuffix("...\n").splitlines()
        return _Splice(start, end, f"\n{' ' * node.start_mark.column}".join(lines))
    if "\n" not in text[start:end]:
        gap = " " if text[start - 1 : start] == ":" and start == end else ""  # an empty value
        return _Splice(start, end, gap + files.to_json(value))
    lines = NARROW_JSON.of(value).splitlines()
    return _Splice(start, end, f"\n{_margin(text, start)}".join(lines))


def _addition(text: str, node: Any, item: dict[str, Any] | list[Any]) -> _Splice:
    """One more entry, after the last that the container has."""
    last = node.value[-1]
    first_of_last, end = (last[0], _end(last[1])) if isinstance(item, dict) else (last, _end(last))
    if node.flow_style:
        on_its_own_line = first_of_last.start_mark.line > node.start_mark.line
        gap = f"\n{_margin(text, first_of_last.start_mark.index)}" if on_its_own_line else " "
        return _Splice(end, end, f",{gap}{files.to_json(item)[1:-1]}")
    line_end = text.find("\n", end - 1)
    end = len(text) if line_end < 0 else line_end
    lines = files.to_yaml(item).splitlines()
    return _Splice(end, end, "".join(f"\n{' ' * node.start_mark.column}{line}" for line in lines))


def _end(node: Any) -> int:
    """A block's own mark lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return node.end_mark.index


def _margin(text: str, index: int) -> str:
    line = text[text.rfind("\n", 0, index) + 1 : index]
    return line[: len(line) - len(line.lstrip())]
