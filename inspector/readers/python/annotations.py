"""Real annotations and Pydantic settings, built from the syntax tree of their source.

Pydantic evaluates any string that it meets in place of a type. So a quoted annotation is parsed
here like any other, and the only forward references that it gets are names that we made up.
"""

import ast
import enum
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ForwardRef, Literal, Union

from pydantic import BaseModel

from inspector.core.errors import InspectorError
from inspector.readers.python import library as names
from inspector.readers.python.literals import NODE_COST, Values, at_line, label, unreadable
from inspector.readers.python.script import Script, error_at, parse, start

MAX_CLASSES = 300
TYPE_COST = 10 * NODE_COST  # Pydantic's work on a type dwarfs ours on a value


@dataclass(frozen=True)
class NamedModel:
    """A model as a value. Unlike the class it cannot be called, so it never validates anything."""

    model: type[BaseModel]


def quoted_annotation(node: ast.Constant) -> ast.expr:
    with at_line(node):
        match parse(f"({node.value!s}\n)").body:
            case [ast.Expr(value=inner)]:
                for part in ast.walk(inner):
                    ast.copy_location(part, node)
                return inner
        raise InspectorError("The quoted annotation is not a type.")


class Types(Values, ABC):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self._classes: dict[ast.ClassDef, Any] = {}
        self._costs: dict[Any, int] = {}  # with the bases' costs
        self._building: list[ast.ClassDef] = []
        self._forward: dict[str, ast.ClassDef] = {}

    def schema(self, model: Any, **options: Any) -> dict[str, Any]:
        resolved: dict[str, Any] = {}
        while waiting := self._forward.keys() - resolved.keys():
            resolved |= {name: self.built(self._forward[name]) for name in sorted(waiting)}
        self.spend(self._costs.get(model, 0))
        model.model_rebuild(_types_namespace=resolved)
        return model.model_json_schema(**options)

    def is_enum(self, node: ast.ClassDef) -> bool:
        return any(
            self.is_enum(parent)
            if (parent := self.class_of(base)) and start(parent) < start(node)
            else self.library_name(base) in ("Enum", "StrEnum", "IntEnum")
            for base in node.bases
        )

    def class_of(self, node: ast.expr) -> ast.ClassDef | None:
        self.spend(NODE_COST)
        found = self.binding(node) if isinstance(node, ast.Name) else None
        return found.node if found and isinstance(found.node, ast.ClassDef) else None

    def annotation(self, node: ast.expr) -> Any:
        with at_line(node):
            self.spend(TYPE_COST)
            return self._annotation(node)

    def _annotation(self, node: ast.expr) -> Any:
        found = self.binding(node) if isinstance(node, ast.Name) else None
        match node:
            case ast.Constant(value=str(text)):
                self.spend(NODE_COST * len(text))
                return self.annotation(quoted_annotation(node))
            case ast.Constant(value=None):
                return type(None)
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return Union[self.annotation(left), self.annotation(right)]  # noqa: UP007
            case ast.Subscript(value=origin, slice=inner):
                return self._parametrised(self.annotation(origin), inner)
            case ast.Call():
                return self._constrained(node)
            case ast.Name() if found and found.value:
                with self.following(node, found):
                    return self.annotation(found.value)
            case ast.Name() if found and found.changes:
                raise error_at(found.node, f"This changes {node.id} in a way that cannot be read.")
        if definition := self.class_of(node):
            return self._reference(definition)
        if (name := self.library_name(node)) in names.TYPES:
            return names.TYPES[name]
        raise error_at(
            node,
            f"The type {label(node)} is not defined in this text, or is not one that can be read. "
            "Paste its definition too, or give the JSON Schema.",
        )

    def _parametrised(self, origin: Any, inner: ast.expr) -> Any:
        items = inner.elts if isinstance(inner, ast.Tuple) else [inner]
        if origin is Literal:
            values = self.values(items)
            return origin[values[0] if len(values) == 1 else tuple(values)]
        if origin is Annotated and items:
            self.spend(TYPE_COST * len(items))
            return origin[(self.annotation(items[0]), *self.values(items[1:]))]
        arguments = tuple(
            ... if isinstance(item, ast.Constant) and item.value is ... else self.annotation(item)
            for item in items
        )
        return origin[arguments[0] if len(arguments) == 1 else arguments]

    def _constrained(self, call: ast.Call) -> Any:
        name = self.library_name(call.func)
        if name in names.CONSTRAINED_SCALARS and not call.args:
            return names.CONSTRAINED_SCALARS[name](**self.keywords(call.keywords))
        items = [*call.args, *(item.value for item in call.keywords if item.arg == "item_type")]
        if name not in names.CONSTRAINED_COLLECTIONS or len(items) != 1:
            raise unreadable(call)
        limits = self.keywords([item for item in call.keywords if item.arg != "item_type"])
        return names.CONSTRAINED_COLLECTIONS[name](self.annotation(items[0]), **limits)

    def _reference(self, node: ast.ClassDef) -> Any:
        is_ahead = any(start(outer) <= start(node) for outer in self._building)
        if not is_ahead or self.is_enum(node):
            return self.built(node)
        name = f"Forward{node.lineno}_{node.col_offset}"
        self._forward[name] = node
        return ForwardRef(name)

    def _value(self, node: ast.expr) -> Any:
        if definition := self.class_of(node):
            made = self.built(definition)
            return NamedModel(made) if issubclass(made, BaseModel) else made
        match node:
            case ast.Name() | ast.Attribute() if self.library_name(node) in names.CONSTANTS:
                return names.CONSTANTS[str(self.library_name(node))]
            case ast.Attribute(value=ast.Name() as owner, attr=name) if self.class_of(owner):
                if name in (members := getattr(self.value(owner), "__members__", {})):
                    self.spend(len(repr(members[name])))
                    return members[name]
            case ast.Attribute(value=owner, attr="value" | "name" as name):
                if isinstance(member := self.value(owner), enum.Enum):
                    return getattr(member, name)
            case ast.Subscript(value=origin) if self.library_name(origin) == "Literal":
                return self.annotation(node)
        return super()._value(node)

    def _call(self, call: ast.Call) -> Any:
        name = self.library_name(call.func)
        by_field = call.args and isinstance(call.args[0], ast.Constant)  # Discriminator("kind")
        if name in names.WRAPPERS and not by_field:
            typed = [item for item in call.keywords if item.arg == "json_schema_input_type"]
            options = {str(item.arg): self.annotation(item.value) for item in typed}
            return names.WRAPPERS[name](names.unchanged, **options)
        if name in names.CALLS:
            return names.CALLS[name](*self.values(call.args), **self.keywords(call.keywords))
        match call.func:
            case ast.Attribute(value=owner, attr="model_json_schema" | "schema" | "schema_json"):
                if isinstance(named := self.value(owner), NamedModel):
                    schema = self.schema(named.model, **self.keywords(call.keywords))
                    text = self._dumped(schema)
                    return text if call.func.attr == "schema_json" else schema
        return super()._call(call)

    def entry(self, key: Any, node: ast.expr) -> Any:
        # Neither function shows in a schema. A dict under these keys is a schema's own property.
        if key == "default_factory" and not isinstance(node, ast.Dict | ast.Constant):
            return list
        if key == "json_encoders" and isinstance(node, ast.Dict) and self._building:
            return {}
        return super().entry(key, node)

    def built(self, node: ast.ClassDef) -> Any:
        if node in self._classes:
            return self._classes[node]
        if node in self._building:
            raise error_at(node, f"{node.name} is defined by itself.")
        if len(self._classes) >= MAX_CLASSES:
            raise error_at(node, f"The schema needs over {MAX_CLASSES} classes.")
        self._building.append(node)
        try:
            with at_line(node):
                self._classes[node] = self._build(node)
        finally:
            self._building.pop()
        return self._classes[node]

    @abstractmethod
    def _build(self, node: ast.ClassDef) -> Any: ...
