"""Edits to a schema that change one field, and leave every other as it was.

An index in a path stands for every item of its list, and a key of a map for every value.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count
from typing import Any

from referencing.exceptions import Unresolvable

from inspector.constraints.keywords import DEFINITIONS, NAMING
from inspector.constraints.lookup import UNIONS, Lookup
from inspector.constraints.schema import Schema, validator_of
from inspector.core.json_paths import JsonPath
from inspector.core.text import shared_length

_OF_NUMBERS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
# The keywords that say something only about values of some types.
KEYWORDS_OF: dict[str, set[str]] = {
    "integer": _OF_NUMBERS,
    "number": _OF_NUMBERS,
    "string": {"minLength", "maxLength", "pattern", "format", "contentEncoding"},
    "array": {"items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"},
    "object": {
        "properties",
        "required",
        "additionalProperties",
        "patternProperties",
        "propertyNames",
        "minProperties",
        "maxProperties",
        "discriminator",
    },
}
TYPED_KEYWORDS = set().union(*KEYWORDS_OF.values())
NOTES = {"title", "description", "default", "examples", "deprecated", "$comment"}
IDENTITY = {"$schema", "$id", "$anchor", *DEFINITIONS}
_COMPOUND = {"$ref", "allOf", "not", "if", *UNIONS}
_DATA = ("default", "examples", "enum", "const")
Change = Callable[[Schema], Schema]


class Action(Enum):
    RETYPE = auto()
    ALLOW_NULL = auto()
    ADD_OPTION = auto()
    SET = auto()
    DROP = auto()
    MAKE_OPTIONAL = auto()
    ADD_KEY = auto()
    MOVE_FIRST = auto()
    REQUIRE_ALL = auto()
    OPEN_OBJECT = auto()  # lets an object that can only be empty take any keys


@dataclass(frozen=True)
class Edit:
    action: Action
    path: JsonPath  # the field; for ADD_KEY the new one; for REQUIRE_ALL and OPEN_OBJECT the object
    keyword: str = ""  # for SET and DROP
    value: Any = None  # RETYPE and ADD_KEY: a JSON type's name; SET: the setting; ADD_OPTION: it

    @property
    def object_path(self) -> JsonPath | None:
        """For an edit to an object's keys rather than to a value, where that object is."""
        if self.action in (Action.REQUIRE_ALL, Action.OPEN_OBJECT):
            return self.path
        if self.action in (Action.MAKE_OPTIONAL, Action.ADD_KEY, Action.MOVE_FIRST):
            return self.path[:-1]
        return None


def edited_schema(
    schema: Schema, edits: Sequence[Edit], written: Mapping[JsonPath, Any] | None = None
) -> Schema:
    """A copy. With the output's plain values as `written`, only the branches it took change."""
    schema = _copied(schema)
    for edit in edits:
        schema = _copied(_Editor(schema, edit, written or {}).edited())
    return schema


def type_of(value: Any) -> str:
    names = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
    return "null" if value is None else names.get(type(value), "string")


def types_of(part: Schema) -> list[str]:
    """Those that a part names, or else those of its options."""
    named = part.get("type") or list(dict.fromkeys(map(type_of, options_of(part))))
    return [named] if isinstance(named, str) else named


def options_of(part: Schema) -> list[Any]:
    return [part["const"]] if "const" in part else part.get("enum", [])


class _Editor:
    """One edit. Parts are rebuilt along the path and never altered, so each keeps its identity."""

    def __init__(self, schema: Schema, edit: Edit, written: Mapping[JsonPath, Any]) -> None:
        self.schema, self.edit = schema, edit
        self.path = edit.path if edit.object_path is None else edit.object_path
        # The path's own values come last, so that a tag counts wherever the output has it.
        in_order = sorted(written, key=lambda at: shared_length(at, self.path))
        self.lookup = Lookup(schema, {at: written[at] for at in in_order})
        self.uses = Counter(id(self.lookup.target(part)) for part in _references(schema))
        self.definitions = {
            id(definition): (home, name)
            for home in DEFINITIONS
            for name, definition in schema.get(home, {}).items()
        }
        self.stored: dict[tuple[str, str], Schema] = {}  # definitions that are new or changed
        self.is_circular = False  # a reference leads back to its own part, at the same path

    def edited(self) -> Schema:
        result = _copied(self._along(self.schema, 0, False))
        for (home, name), definition in self.stored.items():
            result.setdefault(home, {})[name] = _copied(definition)
        self._keep_other_targets(result)
        return result

    def _along(self, rule: Any, depth: int, shared: bool) -> Any:
        """`rule` is that of `path[:depth]`. A `shared` one also rules some other field."""
        if not isinstance(rule, dict):
            return rule
        if depth == len(self.path) and self.edit.object_path is None:
            return self._value_edited(rule, shared)
        is_last = depth == len(self.path)
        name = "" if is_last else self.path[depth]
        taken = {id(part) for part in self.lookup.holders((*self.path[:depth], name))}

        def change(part: Schema, shared: bool) -> Schema:
            if id(part) not in taken:
                return part
            if is_last:
                return _keys_edited(part, self.edit)
            return _with_child(part, name, lambda child: self._along(child, depth + 1, shared))

        return self._each_part(rule, change, shared)

    def _each_part(
        self,
        part: Any,
        change: Callable[[Schema, bool], Schema],
        shared: bool,
        inside: tuple[int, ...] = (),
    ) -> Any:
        """`part` with `change` made to it, to its branches, and to what it refers to."""
        if not isinstance(part, dict):
            return part
        if id(part) in inside:
            self.is_circular = True
            return part
        inside = (*inside, id(part))
        shared = shared or (id(part) not in self.definitions and self.uses[id(part)] > 0)
        result = dict(change(part, shared))
        for keyword in ("allOf", *UNIONS):
            if keyword in result:
                branches = [self._each_part(b, change, shared, inside) for b in part[keyword]]
                result[keyword] = branches
                if "mapping" in result.get("discriminator", ()):
                    result["discriminator"] = _remapped(result, part[keyword], branches)
        if isinstance(target := self.lookup.target(result), dict):
            is_own = not shared and self.uses[id(target)] == 1 and id(target) in self.definitions
            changed = self._each_part(target, change, not is_own, inside)
            if _differ(changed, target) and is_own:
                self.stored[self.definitions[id(target)]] = changed
            elif _differ(changed, target):
                result["$ref"] = self._define(changed, part["$ref"])
        return result

    def _value_edited(self, rule: Schema, shared: bool) -> Schema:
        parts = self._parts_of(rule)
        types = list(dict.fromkeys(name for part in parts for name in types_of(part)))
        keyword, value = self.edit.keyword, self.edit.value

        def changed(chosen: list[Schema], change: Change) -> Schema:
            ids = set(map(id, chosen))
            return self._each_part(rule, lambda p, _: change(p) if id(p) in ids else p, shared)

        match self.edit.action:
            case Action.DROP:
                return changed(parts, lambda part: without(part, {keyword}))
            case Action.SET:
                having = [part for part in parts if keyword in part]
                fitting = [part for part in parts if keyword in keywords_for(types_of(part))]
                return changed(having or fitting or [rule], lambda part: part | {keyword: value})
            case Action.ALLOW_NULL:
                return rule if self._allows(rule, None) else _widened(rule, {"type": "null"})
            case Action.ADD_OPTION if self._allows(rule, value):
                return rule
            case Action.ADD_OPTION:
                listing = [part for part in parts if options_of(part)]
                alike = [part for part in listing if type_of(value) in types_of(part)]
                # Branches that each name one option, often to describe it, get a sibling.
                if not listing or (len(listing) > 1 and all("const" in p for p in listing)):
                    return _widened(rule, {"const": value})
                return changed((alike or listing)[:1], lambda part: _with_option(part, value))
        if value == "number" and "integer" in types and value not in types:
            return changed(parts, lambda part: _retyped(part, "integer", value))
        if value == "integer" and set(types) - {"null"} == {"number"}:
            return changed(parts, lambda part: _retyped(part, "number", value))
        return _replaced_or_widened(rule, types, value)

    def _allows(self, rule: Schema, value: Any) -> bool:
        if self.is_circular:  # a validator would never come back
            return False
        try:
            return validator_of(self.schema).evolve(schema=rule).is_valid(value)
        except Unresolvable, TimeoutError:
            return False

    def _parts_of(self, rule: Schema) -> list[Schema]:
        parts: list[Schema] = []

        def collect(part: Schema, shared: bool) -> Schema:
            parts.append(part)
            return part

        self._each_part(rule, collect, True)
        return parts

    def _define(self, definition: Schema, copied_from: str) -> str:
        """A reference to a new definition."""
        home = next((home for home in DEFINITIONS if home in self.schema), "$defs")
        stem = re.sub(r"\W", "", copied_from.rpartition("/")[2], flags=re.ASCII) or "Root"
        taken = {*self.schema.get(home, ()), *(name for _, name in self.stored)}
        name = next(f"{stem}{n}" for n in count(2) if f"{stem}{n}" not in taken)
        self.stored[home, name] = without(definition, IDENTITY)
        return f"#/{home}/{name}"

    def _keep_other_targets(self, result: Schema) -> None:
        """A reference such as `#` or `#/properties/a` may name a part that was just edited."""
        moved: dict[str, str] = {}
        after = Lookup(_copied(result))
        pending = list(_references(result))
        while pending:
            part = pending.pop()
            reference, before = part["$ref"], self.lookup.target(part)
            if not isinstance(before, dict) or id(before) in self.definitions:
                continue
            if reference not in moved:
                now = after.target(part) or {}
                if not _differ(without(now, DEFINITIONS), without(before, DEFINITIONS)):
                    continue
                moved[reference] = self._define(_copied(before), reference)
                _, home, name = moved[reference].split("/")
                result.setdefault(home, {})[name] = self.stored[home, name]
                pending += _references(self.stored[home, name])
            part["$ref"] = moved[reference]


def _with_child(part: Schema, name: str | int, change: Change) -> Schema:
    if isinstance(name, str):
        if name in part.get("properties", ()):
            properties = part["properties"]
            return part | {"properties": properties | {name: change(properties[name])}}
        keyword = "additionalProperties"
    else:
        keyword = "prefixItems" if "prefixItems" in part else "items"
        leading = part.get(keyword)
        if isinstance(leading, list) and name < len(leading):
            return part | {keyword: [*leading[:name], change(leading[name]), *leading[name + 1 :]]}
        keyword = "items"
    return part | {keyword: change(part[keyword])} if keyword in part else part


def _keys_edited(part: Schema, edit: Edit) -> Schema:
    properties, required = part.get("properties", {}), part.get("required", [])
    name = edit.path[-1] if edit.path else ""
    match edit.action:
        case Action.MAKE_OPTIONAL if name in required:
            rest = [each for each in required if each != name]
            return part | {"required": rest} if rest else without(part, {"required"})
        case Action.ADD_KEY if name not in properties and (
            properties or "object" in types_of(part)
        ):
            rule = {"type": edit.value} if edit.value else {}
            return part | {"properties": properties | {name: rule}}
        case Action.MOVE_FIRST if name in properties:
            return part | {"properties": {name: properties[name]} | properties}
        case Action.REQUIRE_ALL if properties.keys() - set(required):
            return part | {"required": list(dict.fromkeys([*properties, *required]))}
        case Action.OPEN_OBJECT if not properties and part.get("additionalProperties") is False:
            return part | {"additionalProperties": True}
    return part


def _replaced_or_widened(rule: Schema, types: list[str], new: str) -> Schema:
    """Of several types, none is the one that `new` would replace."""
    others = [name for name in types if name != "null"]
    if new in types or (new == "integer" and "number" in types):
        return rule
    if not types:
        return rule | {"type": new}
    if len(others) != 1:
        return _widened(rule, {"type": new})
    if not rule.keys() & _COMPOUND:
        return _retyped(rule, others[0], new)
    plain = _retyped(without(rule, _COMPOUND) | {"type": others[0]}, others[0], new)
    # Nothing of a definition or a branch would be left, so the field stops referring to them.
    if "null" not in types:
        return plain
    return {"anyOf": [{"type": new}, {"type": "null"}]} | without(plain, {"type"})


def _retyped(part: Schema, old: str, new: str) -> Schema:
    if old not in types_of(part):
        return part
    names = [new if name == old else name for name in types_of(part)]
    is_list = len(names) > 1 or isinstance(part.get("type"), list)
    result = part | {"type": names if is_list else names[0]}
    stale = TYPED_KEYWORDS - keywords_for(names)
    if (old, new) != ("integer", "number"):
        stale |= {"enum", "const", "examples"}
        if part.get("default") is not None:
            stale.add("default")
    return without(result, stale)


def _with_option(part: Schema, option: Any) -> Schema:
    options = [*options_of(part), option]
    result = {"enum" if key == "const" else key: setting for key, setting in part.items()}
    result["enum"] = options
    names, name = types_of(part), type_of(option)
    if "type" in part and name not in names and not (name == "integer" and "number" in names):
        result["type"] = [*names, name]
    return result


def _widened(rule: Schema, branch: Schema) -> Schema:
    """`rule`, or else `branch`, in the spelling that is nearest to the rule's own."""
    rules = without(rule, NOTES | IDENTITY)
    if "type" in branch and not rule.keys() & _COMPOUND:
        if branch["type"] == "null" and options_of(rule):
            return _with_option(rule, None)
        if "type" in rule and not options_of(rule):
            return rule | {"type": [*types_of(rule), branch["type"]]}
    for union in UNIONS:
        if rules.keys() - {"type"} == {union} and ("type" not in rule or _fits(branch, rule)):
            return rule | {union: [*rule[union], branch]}
    return {"anyOf": [rules, branch]} | without(rule, rules)


def _fits(branch: Schema, rule: Schema) -> bool:
    return set(types_of(branch)) <= set(types_of(rule))


def _remapped(union: Schema, before: list[Any], after: list[Any]) -> Schema:
    """A union's discriminator, naming the copies that its branches now refer to."""
    moved = {
        old["$ref"]: new["$ref"]
        for old, new in zip(before, after, strict=True)
        if isinstance(old, dict) and "$ref" in old
    }
    mapping = union["discriminator"]["mapping"]
    mapping = {tag: moved.get(str(target), target) for tag, target in mapping.items()}
    return union["discriminator"] | {"mapping": mapping}


def _references(part: Any) -> Iterator[Schema]:
    """Every part that has a `$ref`."""
    if isinstance(part, list):
        for item in part:
            yield from _references(item)
    elif isinstance(part, dict):
        if isinstance(part.get("$ref"), str):
            yield part
        for keyword, setting in part.items():
            if keyword in NAMING and isinstance(setting, dict):
                yield from _references(list(setting.values()))
            elif keyword not in _DATA:
                yield from _references(setting)


def keywords_for(types: list[str]) -> set[str]:
    return {keyword for name in types for keyword in KEYWORDS_OF.get(name, ())}


def without(part: Schema, keywords: Any) -> Schema:
    return {keyword: setting for keyword, setting in part.items() if keyword not in keywords}


def _differ(one: Schema, other: Schema) -> bool:
    return json.dumps(one) != json.dumps(other)  # the order of keys counts


def _copied(schema: Schema) -> Schema:
    return json.loads(json.dumps(schema))  # deepcopy would keep one dict in two places
