"""Which parts of a schema rule a path of an output, along the union branches that it took."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import referencing
import regex
from jsonschema.exceptions import ValidationError
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from inspector.constraints.schema import Schema, validator_of
from inspector.core.json_paths import JsonPath

UNIONS = ("anyOf", "oneOf")
Siblings = dict[str, list[Any]]  # an object's keys so far, each with its plain value if it has one


class Broken(NamedTuple):
    keyword: str
    setting: Any


class Lookup:
    def __init__(
        self, schema: Schema | None, written: Mapping[JsonPath, Any] | None = None
    ) -> None:
        """`written` holds the output's plain values, in the order that it has them."""
        self.schema, self.written = schema or {}, written or {}
        root = DRAFT202012.create_resource(self.schema)
        self._resolver = referencing.Registry().resolver_with_root(root)
        self._parts: dict[JsonPath, list[Schema]] = {}

    def parts(self, path: JsonPath) -> list[Schema]:
        """Every part that may rule the value at `path`, references and unions opened."""
        if path not in self._parts:
            self._parts[path] = self._opened(self._rules(path), {})
        return self._parts[path]

    def holders(self, path: JsonPath) -> list[Schema]:
        """The parts for the object or list around `path`, without branches that were not taken."""
        rules: list[Any] = [self.schema]
        parts: list[Schema] = []
        for depth, name in enumerate(path):
            parts = self._opened(rules, self._written_before(path[: depth + 1]))
            rules = [_child(part, name) for part in parts]
        return parts

    def settings(self, path: JsonPath, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts(path) if keyword in part]

    def options(self, path: JsonPath) -> list[Any]:
        """The values that an enum or a const lists."""
        listed = [option for enum in self.settings(path, "enum") for option in enum]
        return [*listed, *self.settings(path, "const")]

    def types(self, path: JsonPath) -> set[str]:
        named = self.settings(path, "type")
        return {name for each in named for name in (each if isinstance(each, list) else [each])}

    def keys_beside(self, path: JsonPath) -> list[str]:
        """The keys that the object around `path` names."""
        listed = (key for part in self.holders(path) for key in part.get("properties", ()))
        return list(dict.fromkeys(listed))

    def is_required(self, path: JsonPath) -> bool:
        listed = (part.get("required") for part in self.holders(path))
        return any(isinstance(names, list) and path[-1] in names for names in listed)

    def broken_rule(self, path: JsonPath, value: Any) -> Broken | None:
        """What `value` would break at `path`. None if it is allowed."""
        only_whole = self.types(path) & {"integer", "number"} == {"integer"}
        if isinstance(value, float) and only_whole and not self.options(path):
            # JSON Schema takes 9.0 for an integer, and no engine writes it.
            return Broken("type", "integer")
        validator = validator_of(self.schema)
        try:
            errors = [
                list(validator.evolve(schema=rule).iter_errors(value)) for rule in self._rules(path)
            ]
        except Unresolvable, TimeoutError, RecursionError, regex.error:
            return None
        if not errors or not all(errors):
            return None
        error = _most_telling(errors[0])
        if error.validator in ("enum", "const") and len(options := self.options(path)) > 1:
            return Broken("enum", options)  # those of every branch that is still open
        return Broken(str(error.validator), error.validator_value)

    def target(self, part: Schema) -> Any:
        """What a part's `$ref` names, if it has one."""
        try:
            return self._resolver.lookup(part["$ref"]).contents if "$ref" in part else None
        except Unresolvable:  # relative to an inner $id, which only the validator follows
            return None

    def _rules(self, path: JsonPath) -> list[Schema]:
        if not path:
            return [self.schema]
        children = (_child(part, path[-1]) for part in self.holders(path))
        return [child for child in children if isinstance(child, dict)]

    def _written_before(self, path: JsonPath) -> Siblings:
        depth, siblings = len(path), Siblings()
        if isinstance(path[-1], str):
            for at in takewhile(lambda at: at[:depth] != path, self.written):
                if at[: depth - 1] == path[:-1] and len(at) >= depth:
                    siblings[str(at[depth - 1])] = [self.written[at]] if len(at) == depth else []
        return siblings

    def _opened(self, rules: Sequence[Any], siblings: Siblings) -> list[Schema]:
        pending = list(rules)
        parts: dict[int, Schema] = {}
        while pending:
            part = pending.pop(0)
            if not isinstance(part, dict) or id(part) in parts:
                continue
            parts[id(part)] = part
            pending += [self.target(part), *part.get("allOf", [])]
            for union in UNIONS:
                pending += self._taken(part.get(union, []), siblings)
        return list(parts.values())

    def _taken(self, branches: list[Any], siblings: Siblings) -> list[Any]:
        """The branches that fit the most of what was written."""
        if not siblings:
            return branches
        fits = [self._fit(branch, siblings) for branch in branches]
        return [branch for branch, fit in zip(branches, fits, strict=True) if fit == max(fits)]

    def _fit(self, branch: Any, siblings: Siblings) -> int:
        parts, fit = self._opened([branch], {}), 0
        for key, values in siblings.items():
            rules = self._opened([part.get("properties", {}).get(key) for part in parts], {})
            listed = [part["const"] for part in rules if "const" in part]
            listed += [option for part in rules for option in part.get("enum", ())]
            if rules and (not listed or all(value in listed for value in values)):
                fit += 1
        return fit


def _child(part: Schema, name: str | int) -> Any:
    if isinstance(name, str):
        return part.get("properties", {}).get(name, part.get("additionalProperties"))
    leading = part.get("prefixItems", part.get("items"))
    return leading[name] if isinstance(leading, list) and name < len(leading) else part.get("items")


def _most_telling(errors: Sequence[ValidationError]) -> ValidationError:
    """In a union, the branch of the value's own type says most. An enum says more than a type."""
    unions = [error for error in errors if error.context]
    if unions:
        branches = [_most_telling([error]) for error in unions[0].context or ()]
        return min(branches, key=lambda e: (e.validator == "type", e.validator_value == "null"))
    return min(errors, key=lambda error: (len(error.path), error.validator != "enum"))
