"""JSON paths: tuples inside, `$.items[0].name` for people."""

import json
import re

from inspector.core.errors import InspectorError

JsonPath = tuple[str | int, ...]
_PART = re.compile(r'\.([^.\[]+)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]')


def format_path(path: JsonPath) -> str:
    def part(name: str | int) -> str:
        plain = isinstance(name, str) and re.fullmatch(r"[\w-]+", name)
        return f".{name}" if plain else f"[{json.dumps(name, ensure_ascii=False)}]"

    return "$" + "".join(map(part, path))


def parse_path(text: str) -> JsonPath:
    """The inverse of `format_path`. The leading `$.` may be left out."""
    rest = text[1:] if text.startswith("$") else f".{text}"
    if _PART.sub("", rest):
        raise InspectorError(f"{text!r} is not a path like $.items[0].name.")
    return tuple(name or json.loads(index or quoted) for name, index, quoted in _PART.findall(rest))


def without_indices(path: str) -> str:
    """`$.items[3].name` -> `$.items[*].name`, which names the field in every item."""
    return _PART.sub(lambda part: "[*]" if part[2] else part[0], path)


def field_path(text: str) -> str:
    """A path as findings spell it: `items[*].name` -> `$.items[*].name`."""
    path = format_path(parse_path(text.replace("[*]", "[0]")))
    return without_indices(path) if "[*]" in text else path


def covers(outer: str, path: str) -> bool:
    """Whether `path` is the field `outer`, which may have `[*]`, or lies inside it."""
    return any(
        each == outer or each.startswith((f"{outer}.", f"{outer}["))
        for each in (path, without_indices(path))
    )
