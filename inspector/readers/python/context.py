"""What one reading of a script knows: its names, the classes built so far, and its budget.

A name is worked out again at each use, and all work is paid for from one budget. So no value
is larger than the budget, however often constants repeat each other.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from inspector.core.errors import InspectorError
from inspector.readers.python.script import (
    Binding,
    PlacedError,
    Script,
    end,
    error_at,
    start,
    unreadable,
)

BUDGET = 5_000_000  # in characters
NODE_COST = 25
TYPE_COST = 10 * NODE_COST  # Pydantic's work on a type dwarfs ours on a value
_MODULES = {
    "pydantic",
    "typing",
    "typing_extensions",
    "annotated_types",
    "collections",
    "dataclasses",
    "builtins",
    "datetime",
    "decimal",
    "enum",
    "uuid",
    "pathlib",
    "ipaddress",
    "json",
    "textwrap",
    "inspect",
}


@dataclass
class Classes:
    """The real classes that were built from class statements."""

    built: dict[ast.ClassDef, Any] = field(default_factory=dict)
    building: list[ast.ClassDef] = field(default_factory=list)
    forward: dict[str, ast.ClassDef] = field(default_factory=dict)  # by a name that we made up
    described: set[Any] = field(default_factory=set)  # whose schema was asked for
    with_docstrings: set[ast.ClassDef] = field(default_factory=set)
    costs: dict[Any, int] = field(default_factory=dict)  # with the bases' costs
    own_costs: int = 0  # summed, each without any class that it uses


class Context:
    def __init__(self, script: Script, validating: bool = False) -> None:
        self.script = script
        self.validating = validating  # classes are built to judge outputs, not to give a schema
        self.unrun: list[str] = []  # the validators that then have a stand-in
        self.consulted: set[Any] = set()  # the statements that gave a name its meaning
        self.classes = Classes()
        self.spent = 0
        # A request can do without some arguments: this gives their stand-in, or raises the error.
        self.excuse: Callable[[Any, ast.expr, InspectorError], Any] | None = None
        # An SDK's helper functions, by their last name.
        self.helpers: dict[str, Callable[[ast.Call], Any]] = {}
        self._open: set[int] = set()

    def spend(self, cost: int) -> None:
        self.spent += max(cost, 0)
        if self.spent > BUDGET:
            raise InspectorError("The source grows too large once its names are filled in.")

    def binding(self, name: ast.Name, place: Any = None) -> Binding | None:
        self.spend(len(self.script.bindings.get(name.id, ())))
        found = self.script.binding(name.id, place or name)
        if found and found.branch and not found.imported:
            first, last = found.branch
            if not start(first) <= start(name) < end(last):
                line = found.node.lineno
                raise error_at(name, f"{name.id} is set at line {line}, which may not run.")
        if found:
            self.consulted.add(found.node)
        return found

    def consult_function(self, name: ast.Name) -> None:
        """A validator is part of its model's source, though it is never run."""
        found = self.script.binding(name.id, name)
        if found and isinstance(found.node, ast.FunctionDef):
            self.consulted.add(found.node)

    def library_name(self, node: ast.expr) -> str | None:
        """`List` for `typing.List` under any import alias, or for `List` with no import at all."""
        path = self._library_path(node)
        return path[-1] if path else None

    def dataclass_module(self, decorator: ast.expr) -> str | None:
        """Whose `@dataclass` it is: "pydantic", or else "dataclasses"."""
        path = self._library_path(decorator.func if isinstance(decorator, ast.Call) else decorator)
        if not path or path[-1] != "dataclass":
            return None
        return "pydantic" if path[0] == "pydantic" else "dataclasses"

    def _library_path(self, node: ast.expr) -> list[str] | None:
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return None
        found = self.binding(node)
        if found and not found.imported:
            return None
        dotted = found.imported if found and found.imported else node.id
        path = dotted.split(".") + attributes
        if path[:2] == ["pydantic", "v1"]:
            raise error_at(node, "pydantic.v1 makes other schemas. Import from pydantic.")
        return path if len(path) == 1 or path[0] in _MODULES else None

    @contextmanager
    def following(self, name: ast.Name, binding: Binding) -> Iterator[None]:
        if id(binding) in self._open:
            raise error_at(name, f"{name.id} is defined by itself.")
        self._open.add(id(binding))
        try:
            yield
        finally:
            self._open.discard(id(binding))

    def missing(self, node: ast.expr) -> PlacedError:
        if isinstance(node, ast.Name):
            found = self.binding(node)
            if found is None or found.imported:
                return error_at(node, f"{node.id} is not defined in this text. Paste it too.")
        return unreadable(node)

    def class_of(self, node: ast.expr) -> ast.ClassDef | None:
        self.spend(NODE_COST)
        found = self.binding(node) if isinstance(node, ast.Name) else None
        return found.node if found and isinstance(found.node, ast.ClassDef) else None

    def is_enum(self, node: ast.ClassDef) -> bool:
        for base in node.bases:
            parent = self.class_of(base)
            if parent and start(parent) < start(node):
                if self.is_enum(parent):
                    return True
            elif self.library_name(base) in ("Enum", "StrEnum", "IntEnum"):
                return True
        return False
