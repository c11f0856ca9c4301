"""JSON paths: tuples inside, `$.items[0].name` for people."""

import json
import re

from inspector.core.errors import InspectorError

JsonPath = tuple[str | int, ...]
_PART = re.compile(r'\.([^.\[]+)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]')
_STEP = re.compile(r'\.[^.\[]+|\[(?:\d+|\*|"(?:[^"\\]|\\.)*")\]')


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
    """A path as findings spell it: `items[*].tags[0]` -> `$.items[*].tags[0]`."""
    rest = text[1:] if text.startswith("$") else f".{text}"
    parsed = zip(parse_path(with_first_items(text)), _STEP.findall(rest), strict=True)
    return "$" + "".join(step if step == "[*]" else format_path((p,))[1:] for p, step in parsed)


def with_first_items(path: str) -> str:
    """`$.items[*].name` -> `$.items[0].name`, which can be parsed."""
    return _STEP.sub(lambda step: "[0]" if step[0] == "[*]" else step[0], path)


def covers(outer: str, path: str) -> bool:
    """Whether `path` is the field `outer`, which may have `[*]`, or lies inside it."""
    wanted, steps = _STEP.findall(outer), _STEP.findall(path)
    return len(wanted) <= len(steps) and all(
        one == other or (one == "[*]" and without_indices(other) == one)
        for one, other in zip(wanted, steps, strict=False)
    )
