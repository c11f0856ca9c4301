"""Which part of a schema an engine refuses, found by leaving out all that makes no difference."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from inspector.constraints.keywords import DEFINITIONS
from inspector.constraints.lookup import Lookup
from inspector.core.json_paths import JsonPath

MAX_TRIES = 600
BOUNDS = [
    *((f"min{what}", f"max{what}") for what in ("Length", "Items", "Properties", "Contains")),
    *(
        (least, most)
        for least in ("minimum", "exclusiveMinimum")
        for most in ("maximum", "exclusiveMaximum")
    ),
]


class Culprit(NamedTuple):
    path: JsonPath
    rule: Any  # as the user wrote it
    keywords: list[str]  # those of them that the refusal needs


def culprit_in(schema: Any, refusal: Callable[[Any], str | None]) -> Culprit | None:
    """`refusal` gives the engine's words on a schema, or None if it takes it."""
    least = _least_refused(schema, refusal)
    if not least:
        return None
    path: JsonPath = ()
    visited = {path}
    while True:
        inner = [each for each in _inner_paths(least, path) if _at(least, each) != {}]
        if len(inner) != 1 or inner[0] in visited:
            break
        visited.add(path := inner[0])
    left = _at(least, path)
    keywords = [key for key in left if key not in DEFINITIONS] if isinstance(left, dict) else []
    return Culprit(path, _at(schema, path), keywords)


def contradiction(culprit: Culprit) -> str | None:
    """Why no value could meet it, whatever the engine."""
    _, rule, keywords = culprit
    if rule is False:
        return "`false` allows no value"
    if "enum" in keywords and not rule["enum"]:
        return "`enum` lists no value"
    for least, most in BOUNDS:
        if least in keywords and most in keywords:
            return f"no value fits both `{least}` {rule[least]} and `{most}` {rule[most]}"
    if "required" in keywords and rule.get("additionalProperties") is False:
        for name in rule["required"]:
            if name not in rule.get("properties", ()):
                return f"`{name}` is required but not in `properties`, and no other key is allowed"
    return None


def _least_refused(schema: Any, refusal: Callable[[Any], str | None]) -> Any:
    least = copy.deepcopy(schema)
    if (words := refusal(least)) is None:
        return None
    tries = 0
    for part in _objects_in(least):
        groups = [list(part)] if part else []  # by halves: hundreds of keys take a few tries
        while groups:
            if (tries := tries + 1) > MAX_TRIES:
                return None
            keys, before = groups.pop(), dict(part)
            for key in keys:
                del part[key]
            if refusal(least) != words:
                part.clear()
                part.update(before)
                half = len(keys) // 2
                groups += [keys[:half], keys[half:]] if half else []
    return least


def _objects_in(part: Any) -> Iterator[dict[str, Any]]:
    """Each may be cut down once it is given. Definitions come last, when few are still used."""
    if isinstance(part, dict):
        yield part
        part = [part[key] for key in sorted(part, key=lambda key: key in DEFINITIONS)]
    for inner in part if isinstance(part, list) else ():
        yield from _objects_in(inner)


def _inner_paths(schema: Any, path: JsonPath) -> Iterator[JsonPath]:
    """The parts that a value passes through. Another keyword is itself the fault."""
    rule = _at(schema, path)
    if not isinstance(rule, dict):
        return
    for keyword in ("properties", "patternProperties"):
        yield from ((*path, keyword, name) for name in rule.get(keyword, ()))
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        yield from ((*path, keyword, index) for index in range(len(rule.get(keyword, ()))))
    for keyword in ("items", "additionalProperties"):
        if isinstance(rule.get(keyword), dict):
            yield (*path, keyword)
    if isinstance(target := Lookup(schema).target(rule), dict):
        yield next(at for at, part in _every_part(schema, ()) if part is target)


def _every_part(part: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any]]:
    yield path, part
    if isinstance(part, dict | list):
        for key in part if isinstance(part, dict) else range(len(part)):
            yield from _every_part(part[key], (*path, key))


def _at(schema: Any, path: JsonPath) -> Any:
    for key in path:
        schema = schema[key]
    return schema
