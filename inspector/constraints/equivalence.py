"""Whether two of the schemas that Pydantic writes ask for the same."""

from typing import Any

from inspector.constraints.edits import (
    IDENTITY,
    NOTES,
    TYPED_KEYWORDS,
    keywords_for,
    options_of,
    type_of,
    types_of,
    without,
)
from inspector.constraints.lookup import UNIONS, Lookup
from inspector.constraints.schema import Schema


def are_alike(one: Schema, other: Schema) -> bool:
    """However their unions and references are spelled. The order of keys counts; notes do not."""
    lookups = Lookup(one), Lookup(other)
    assumed: set[tuple[int, int]] = set()  # alike until shown otherwise, which ends a recursion

    def alike(left: Any, right: Any) -> bool:
        if not isinstance(left, dict) or not isinstance(right, dict):
            return left == right
        if (id(left), id(right)) in assumed:
            return True
        earlier = set(assumed)
        assumed.add((id(left), id(right)))
        lefts, rights = _branches(lookups[0], left), _branches(lookups[1], right)
        forth = all(any(same_branch(a, b) for b in rights) for a in lefts)
        if forth and all(any(same_branch(a, b) for a in lefts) for b in rights):
            return True
        assumed.intersection_update(earlier)
        return False

    def same_branch(left: Schema, right: Schema) -> bool:
        return left.keys() == right.keys() and all(same(k, left[k], right[k]) for k in left)

    def same(keyword: str, left: Any, right: Any) -> bool:
        if keyword == "properties":
            return list(left) == list(right) and all(
                map(alike, left.values(), right.values(), strict=True)
            )
        if keyword == "prefixItems":
            return len(left) == len(right) and all(map(alike, left, right, strict=True))
        if keyword == "required":
            return set(left) == set(right)
        return alike(left, right) if keyword in ("items", "additionalProperties") else left == right

    return alike(one, other)


def _branches(lookup: Lookup, rule: Schema, inside: tuple[int, ...] = ()) -> list[Schema]:
    """One for each type or option, with the keywords that bear on it."""
    if id(rule) in inside:  # a union that holds itself gains nothing by it
        return []
    inside = (*inside, id(rule))
    own = without(rule, NOTES | IDENTITY | {"$ref", "discriminator", *UNIONS})
    inner = [branch for union in UNIONS for branch in rule.get(union, ())]
    if "$ref" in rule:
        inner.append(lookup.target(rule) or {})
    if inner:
        merged = [each | own for branch in inner for each in _branches(lookup, branch, inside)]
        return [each for branch in merged for each in _branches(lookup, branch)]
    if options_of(own):
        return [_branch_of(option) for option in options_of(own)]
    idle = {key for key in ("properties", "items") if own.get(key) == {}}
    if own.get("additionalProperties") in (True, {}):
        idle.add("additionalProperties")
    typed = [
        without(own, idle | TYPED_KEYWORDS - keywords_for([name])) | {"type": name}
        for name in types_of(own)
    ]
    return typed or [own]


def _branch_of(option: Any) -> Schema:
    """Null is the only value of its type, so it needs no const."""
    return {"type": "null"} if option is None else {"const": option, "type": type_of(option)}
