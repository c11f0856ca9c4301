"""Pydantic source to the schema that `model_json_schema()` gives, without running the source."""

import ast
import json
import typing
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from inspector.core.errors import InspectorError
from inspector.readers.python.annotations import quoted_annotation
from inspector.readers.python.classes import Classes
from inspector.readers.python.literals import NODE_COST, at_line, bounded_depth, label
from inspector.readers.python.script import Script, error_at, start


def schema_from_source(source: str, class_name: str | None = None) -> dict[str, Any]:
    """The schema of the named class, or else of the last model that no other refers to."""
    with reading_python():
        classes = Classes(Script(source))
        node = _named_class(classes, class_name) if class_name else _outermost_model(classes)
        with at_line(node):
            if classes.is_enum(node):
                raise InspectorError(f"{node.name} is an enum. Name a Pydantic model.")
            return json.loads(json.dumps(classes.schema(classes.built(node))))


@contextmanager
def reading_python() -> Iterator[None]:
    # typing's caches take Literal["a", "b"] for Literal["b", "a"], so an earlier paste would
    # decide the order in this one.
    for clear_cache in getattr(typing, "_cleanups", ()):
        clear_cache()
    with bounded_depth(), warnings.catch_warnings(action="ignore"):
        yield


def _definitions(script: Script) -> list[ast.ClassDef]:
    """The last class of each name, leaving out those inside another class."""
    found = [
        binding.node
        for bindings in script.bindings.values()
        for binding in bindings
        if isinstance(binding.node, ast.ClassDef) and not isinstance(binding.scope, ast.ClassDef)
    ]
    return sorted({node.name: node for node in found}.values(), key=start)


def _named_class(classes: Classes, name: str) -> ast.ClassDef:
    known = {node.name: node for node in _definitions(classes.script)}
    if name not in known:
        listed = ", ".join(list(known)[:20]) or "none"
        raise InspectorError(f"The source has no class named {name}. Its classes: {listed}.")
    for binding in classes.script.bindings[name]:
        if binding.changes:
            raise error_at(binding.node, f"This changes {name} in a way that cannot be read.")
    return known[name]


def _outermost_model(classes: Classes) -> ast.ClassDef:
    models: dict[str, ast.ClassDef] = {}
    others = []  # may be models with an imported base, which building them will say
    for node in _definitions(classes.script):
        bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
        if any(
            label(base) in models or classes.library_name(base) in ("BaseModel", "RootModel")
            for base in bases
        ):
            models[node.name] = node
        elif _has_fields(node) and not classes.is_enum(node):
            others.append(node)
    derived = [node for node in others if node.bases]
    candidates = sorted([*models.values(), *derived], key=start) or others
    if not candidates:
        raise InspectorError("The source has no Pydantic model: a class derived from BaseModel.")
    used = {name for node in candidates for name in _names_used(classes, node) - {node.name}}
    unused = [node for node in candidates if node.name not in used]
    return _named_class(classes, (unused or candidates)[-1].name)


def _has_fields(node: ast.ClassDef) -> bool:
    return any(isinstance(line, ast.AnnAssign) for line in node.body)


def _names_used(classes: Classes, model: ast.ClassDef) -> set[str]:
    """In bases and annotations, through quotes and aliases."""
    used: set[str] = set()
    pending: list[ast.AST] = [model]
    while pending:
        classes.spend(NODE_COST)
        match node := pending.pop():
            case ast.ClassDef(bases=bases, body=body):
                pending += [*bases, *(line for line in body if isinstance(line, ast.ClassDef))]
                pending += [line.annotation for line in body if isinstance(line, ast.AnnAssign)]
            case ast.Name(id=name) if name not in used:
                used.add(name)
                pending += [b.value for b in classes.script.bindings.get(name, ()) if b.value]
            case ast.Constant(value=str()):
                with suppress(InspectorError):  # a note in Annotated, say
                    pending.append(quoted_annotation(node))
            case ast.Subscript(value=origin) if label(origin).endswith("Literal"):
                pass
            case ast.keyword(arg=keyword) if keyword != "item_type":
                pass
            case _:
                pending += ast.iter_child_nodes(node)
    return used
