"""Which of a script's classes is the model to read."""

import ast
from contextlib import suppress

from inspector.core.errors import InspectorError
from inspector.readers.python.context import NODE_COST, Context
from inspector.readers.python.script import Script, error_at, label, quoted_annotation, start


def model_statement(context: Context, name: str | None) -> ast.ClassDef:
    """The named class, or else the last model that no other refers to."""
    return _named_class(context, name) if name else _outermost_model(context)


def _definitions(script: Script) -> list[ast.ClassDef]:
    """The last class of each name, leaving out those inside another class."""
    found = [
        binding.node
        for bindings in script.bindings.values()
        for binding in bindings
        if isinstance(binding.node, ast.ClassDef) and not isinstance(binding.scope, ast.ClassDef)
    ]
    return sorted({node.name: node for node in found}.values(), key=start)


def _named_class(context: Context, name: str) -> ast.ClassDef:
    known = {node.name: node for node in _definitions(context.script)}
    if name not in known:
        listed = ", ".join(list(known)[:20]) or "none"
        raise InspectorError(f"The source has no class named {name}. Its classes: {listed}.")
    for binding in context.script.bindings[name]:
        if binding.changes:
            raise error_at(binding.node, f"This changes {name} in a way that cannot be read.")
    return known[name]


def _outermost_model(context: Context) -> ast.ClassDef:
    models: dict[str, ast.ClassDef] = {}
    others = []  # may be models with an imported base, which building them will say
    for node in _definitions(context.script):
        bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
        if any(
            label(base) in models or context.library_name(base) in ("BaseModel", "RootModel")
            for base in bases
        ):
            models[node.name] = node
        elif _has_fields(node) and not context.is_enum(node):
            others.append(node)
    derived = [node for node in others if node.bases or _is_dataclass(context, node)]
    candidates = sorted([*models.values(), *derived], key=start) or others
    if not candidates:
        raise InspectorError(
            "The source has no Pydantic model: a class derived from BaseModel or TypedDict, "
            "or a dataclass."
        )
    used = {name for node in candidates for name in _names_used(context, node) - {node.name}}
    unused = [node for node in candidates if node.name not in used]
    # Beside a model, a dataclass or a TypedDict more often holds the program's own state.
    likeliest = [node for node in unused if not _is_plain(context, node)]
    return _named_class(context, (likeliest or unused or candidates)[-1].name)


def _is_dataclass(context: Context, node: ast.ClassDef) -> bool:
    return any(map(context.dataclass_module, node.decorator_list))


def _is_plain(context: Context, node: ast.ClassDef) -> bool:
    is_typed_dict = any(context.library_name(base) == "TypedDict" for base in node.bases)
    return is_typed_dict or _is_dataclass(context, node)


def _has_fields(node: ast.ClassDef) -> bool:
    return any(isinstance(line, ast.AnnAssign) for line in node.body)


def _names_used(context: Context, model: ast.ClassDef) -> set[str]:
    """In bases and annotations, through quotes and aliases."""
    used: set[str] = set()
    pending: list[ast.AST] = [model]
    while pending:
        context.spend(NODE_COST)
        match node := pending.pop():
            case ast.ClassDef(bases=bases, body=body):
                pending += [*bases, *(line for line in body if isinstance(line, ast.ClassDef))]
                pending += [line.annotation for line in body if isinstance(line, ast.AnnAssign)]
            case ast.Name(id=name) if name not in used:
                used.add(name)
                pending += [b.value for b in context.script.bindings.get(name, ()) if b.value]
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
