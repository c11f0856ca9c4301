"""The value, type or class that a piece of the syntax tree stands for, worked out and never run.

The three need each other: a class has types, a type has values, and a value may name a class.

Pydantic evaluates any string that it meets in place of a type. So a quoted annotation is parsed
here like any other, and the only forward references that it gets are names that we made up.
"""

import ast
import enum
import inspect
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ForwardRef, Literal, Union, get_args, get_origin

from pydantic import BaseModel, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from inspector.core.errors import InspectorError
from inspector.readers.python import library, operations, stand_ins
from inspector.readers.python.context import NODE_COST, TYPE_COST, Context
from inspector.readers.python.operations import CONVERSIONS, MAX_NUMBER_BITS, OPERATORS, item_of
from inspector.readers.python.script import (
    Binding,
    at_line,
    error_at,
    label,
    quoted_annotation,
    start,
    unreadable,
)

MAX_CLASSES = 300
_TEXT_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "split", "splitlines"}
_SCHEMA_METHODS = {
    "__get_pydantic_core_schema__",
    "__get_pydantic_json_schema__",
    "model_json_schema",
    "__init_subclass__",
    "__pydantic_init_subclass__",
    "_generate_next_value_",
    "__new__",
}
_READ_PRIVATE_NAMES = ("__pydantic_extra__", "__root__")


@dataclass(frozen=True)
class NamedModel:
    """A model as a value. Unlike the class it cannot be called, so it never validates anything."""

    model: type


@dataclass(frozen=True)
class _Key:
    """Tells the dict key None from `**others`."""

    value: Any


# Values


def value_of(context: Context, node: ast.expr) -> Any:
    with at_line(node):
        context.spend(NODE_COST)
        value = _value(context, node)
        if isinstance(value, str | bytes):
            context.spend(len(value))
        elif isinstance(value, int) and value.bit_length() > MAX_NUMBER_BITS:
            raise InspectorError("The number is too large.")
        return value


def values_of(context: Context, nodes: list[ast.expr]) -> list[Any]:
    found: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            found += value_of(context, node.value)
        else:
            found.append(value_of(context, node))
    return found


def keywords_of(context: Context, keywords: list[ast.keyword]) -> dict[str, Any]:
    return _entries(context, [(keyword.arg, keyword.value) for keyword in keywords])


def _value(context: Context, node: ast.expr) -> Any:
    if definition := context.class_of(node):
        made = built_class(context, definition)
        return made if isinstance(made, enum.EnumMeta) else NamedModel(made)
    match node:
        case ast.Name() | ast.Attribute() if context.library_name(node) in library.CONSTANTS:
            return library.CONSTANTS[str(context.library_name(node))]
        case ast.Attribute(value=ast.Name() as owner, attr=name) if context.class_of(owner):
            members = getattr(value_of(context, owner), "__members__", {})
            if name in members:
                context.spend(len(repr(members[name])))
                return members[name]
        case ast.Attribute(value=owner, attr="value" | "name" as name):
            member = value_of(context, owner)
            if isinstance(member, enum.Enum):
                return getattr(member, name)
        case ast.Subscript(value=origin) if context.library_name(origin) == "Literal":
            return annotation_of(context, node)
    return _literal(context, node)


def _literal(context: Context, node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items):
            return values_of(context, items)
        case ast.Tuple(elts=items):
            return tuple(values_of(context, items))
        case ast.Set(elts=items):
            return set(values_of(context, items))
        case ast.Dict(keys=keys, values=items):
            names = [key and _Key(value_of(context, key)) for key in keys]
            return _entries(context, list(zip(names, items, strict=True)))
        case ast.Name():
            return _named(context, node, context.binding(node))
        case ast.JoinedStr(values=parts):
            return "".join(values_of(context, parts))
        case ast.FormattedValue(value=inner, conversion=conversion, format_spec=spec):
            value = CONVERSIONS.get(conversion, lambda same: same)(value_of(context, inner))
            return operations.formatted(context, value, value_of(context, spec) if spec else "")
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](value_of(context, operand))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in OPERATORS:
            return operations.combined(
                context, value_of(context, left), sign, value_of(context, right)
            )
        case ast.Subscript(value=owner, slice=key):
            if isinstance(container := value_of(context, owner), dict | list | tuple):
                return item_of(container, value_of(context, key))
        case ast.Call():
            return _call(context, node)
    raise unreadable(node)


def _entries(context: Context, pairs: list[tuple[Any, ast.expr]]) -> dict[Any, Any]:
    entries: dict[Any, Any] = {}
    for key, node in pairs:
        if key is None:  # **others
            entries |= value_of(context, node)
        else:
            key = key.value if isinstance(key, _Key) else key
            entries[key] = _entry(context, key, node)
    return entries


def _entry(context: Context, key: Any, node: ast.expr) -> Any:
    """The value of one keyword argument or dict item."""
    # Neither function shows in a schema. A dict under these keys is a schema's own property.
    if key == "default_factory" and not isinstance(node, ast.Dict | ast.Constant):
        return stand_ins.UnknownDefault
    if key == "json_encoders" and isinstance(node, ast.Dict) and context.classes.building:
        return {}
    try:
        return value_of(context, node)
    except InspectorError as error:
        context.spend(0)  # a spent budget is never forgiven
        if context.excuse is None or context.classes.building:
            raise
        return context.excuse(key, node, error)


def _named(context: Context, name: ast.Name, binding: Binding | None) -> Any:
    if binding and binding.changes:
        before = _named(context, name, context.binding(name, binding.node))
        return _changed(context, name, before, binding.node)
    if not binding or not binding.value:
        raise context.missing(name)
    with context.following(name, binding):
        return value_of(context, binding.value)


def _changed(context: Context, name: ast.Name, value: Any, statement: ast.stmt) -> Any:
    match statement:
        case ast.AugAssign(target=ast.Name(), op=sign) if type(sign) in OPERATORS:
            return operations.combined(context, value, sign, value_of(context, statement.value))
        case ast.Assign(targets=[ast.Subscript(value=owner, slice=index)], value=item):
            key = value_of(context, index)
            _part(context, value, owner)[key] = _entry(context, key, item)
            return value
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=method)) as call):
            part = _part(context, value, owner)
            if isinstance(part, dict | list) and method != "sort":
                getattr(part, method)(
                    *values_of(context, call.args), **keywords_of(context, call.keywords)
                )
                return value
        case ast.Expr() if isinstance(value, str | int | float):  # no function can alter these
            return value
    raise error_at(statement, f"This changes {name.id} in a way that cannot be read.")


def _part(context: Context, whole: Any, path: ast.expr) -> Any:
    if isinstance(path, ast.Subscript):
        return item_of(_part(context, whole, path.value), value_of(context, path.slice))
    if not isinstance(path, ast.Name) or not isinstance(whole, dict | list):
        raise unreadable(path)
    return whole


def _call(context: Context, call: ast.Call) -> Any:
    helper = context.helpers.get(label(call.func).rpartition(".")[2])
    if helper and call.args:
        return helper(call)
    name = context.library_name(call.func)
    by_field = call.args and isinstance(call.args[0], ast.Constant)  # Discriminator("kind")
    if name in library.WRAPPERS and not by_field:
        if context.validating:
            return stand_ins.for_wrapper(context, name, call)
        function = stand_ins.function_of(call)
        if isinstance(function, ast.Name):
            context.consult_function(function)
        typed = [item for item in call.keywords if item.arg == "json_schema_input_type"]
        options = {str(item.arg): annotation_of(context, item.value) for item in typed}
        return stand_ins.idle(name, **options)
    if name in library.CALLS:
        return library.CALLS[name](
            *values_of(context, call.args), **keywords_of(context, call.keywords)
        )
    match call.func:
        case ast.Attribute(value=owner, attr="model_json_schema" | "schema" | "schema_json"):
            if isinstance(named := value_of(context, owner), NamedModel):
                schema = schema_of(context, named.model, **keywords_of(context, call.keywords))
                text = operations.dumped(context, schema)
                return text if call.func.attr == "schema_json" else schema
    return _plain_call(context, call, name)


def _plain_call(context: Context, call: ast.Call, name: str | None) -> Any:
    if name == "dumps":
        return operations.dumped(
            context, *values_of(context, call.args), **keywords_of(context, call.keywords)
        )
    if name in library.FUNCTIONS:
        result = library.FUNCTIONS[name](
            *values_of(context, call.args), **keywords_of(context, call.keywords)
        )
        context.spend(NODE_COST * len(result) if isinstance(result, list | tuple) else 0)
        return result
    if not isinstance(call.func, ast.Attribute):
        raise unreadable(call)
    method = call.func.attr
    if method not in (*_TEXT_METHODS, "join", "format", "encode"):
        raise unreadable(call)
    if not isinstance(text := value_of(context, call.func.value), str):
        raise unreadable(call)
    arguments = values_of(context, call.args)
    if method == "format":
        return operations.filled(context, text, arguments, keywords_of(context, call.keywords))
    if method == "join":
        context.spend(len(text) * sum(map(len, arguments)))
    return text if method == "encode" else getattr(text, method)(*arguments)


# Types


def annotation_of(context: Context, node: ast.expr) -> Any:
    with at_line(node):
        context.spend(TYPE_COST)
        return _annotation(context, node)


def _annotation(context: Context, node: ast.expr) -> Any:
    found = context.binding(node) if isinstance(node, ast.Name) else None
    match node:
        case ast.Constant(value=str(text)):
            context.spend(NODE_COST * len(text))
            return annotation_of(context, quoted_annotation(node))
        case ast.Constant(value=None):
            return type(None)
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return Union[annotation_of(context, left), annotation_of(context, right)]  # noqa: UP007
        case ast.Subscript(value=origin, slice=inner):
            return _parametrised(context, annotation_of(context, origin), inner)
        case ast.Call():
            return _constrained(context, node)
        case ast.Name() if found and found.value:
            with context.following(node, found):
                return annotation_of(context, found.value)
        case ast.Name() if found and found.changes:
            raise error_at(found.node, f"This changes {node.id} in a way that cannot be read.")
    if definition := context.class_of(node):
        return _reference(context, definition)
    name = context.library_name(node)
    if name == "EmailStr":
        context.unrun.append(name)
    if name in library.TYPES:
        return library.TYPES[name]
    raise error_at(
        node,
        f"The type {label(node)} is not defined in this text, or is not one that can be read. "
        "Paste its definition too, or give the JSON Schema.",
    )


def _parametrised(context: Context, origin: Any, inner: ast.expr) -> Any:
    items = inner.elts if isinstance(inner, ast.Tuple) else [inner]
    if origin is Literal:
        values = values_of(context, items)
        return origin[values[0] if len(values) == 1 else tuple(values)]
    if origin is Annotated and items:
        context.spend(TYPE_COST * len(items))
        annotated = origin[(annotation_of(context, items[0]), *values_of(context, items[1:]))]
        if any(item is stand_ins.FORGIVING for item in get_args(annotated)):
            return origin[annotated, stand_ins.FORGIVING]  # also around the limits that follow it
        return annotated
    arguments = tuple(
        ...
        if isinstance(item, ast.Constant) and item.value is ...
        else annotation_of(context, item)
        for item in items
    )
    return origin[arguments[0] if len(arguments) == 1 else arguments]


def _constrained(context: Context, call: ast.Call) -> Any:
    name = context.library_name(call.func)
    if name in library.CONSTRAINED_SCALARS and not call.args:
        return library.CONSTRAINED_SCALARS[name](**keywords_of(context, call.keywords))
    items = [*call.args, *(item.value for item in call.keywords if item.arg == "item_type")]
    if name not in library.CONSTRAINED_COLLECTIONS or len(items) != 1:
        raise unreadable(call)
    limits = keywords_of(context, [item for item in call.keywords if item.arg != "item_type"])
    return library.CONSTRAINED_COLLECTIONS[name](annotation_of(context, items[0]), **limits)


def _reference(context: Context, node: ast.ClassDef) -> Any:
    is_ahead = any(start(outer) <= start(node) for outer in context.classes.building)
    if not is_ahead or context.is_enum(node):
        return built_class(context, node)
    name = f"Forward{node.lineno}_{node.col_offset}"
    context.classes.forward[name] = node
    return ForwardRef(name)


# Classes. Their methods are left out.


def schema_of(context: Context, model: Any, **options: Any) -> dict[str, Any]:
    context.classes.described.add(model)
    return completed(context, model).json_schema(**options)


def completed(context: Context, model: Any) -> TypeAdapter[Any]:
    """With its forward references resolved."""
    resolved: dict[str, Any] = {}
    while waiting := context.classes.forward.keys() - resolved.keys():
        resolved |= {
            name: built_class(context, context.classes.forward[name]) for name in sorted(waiting)
        }
    context.spend(context.classes.costs.get(model, 0))
    if issubclass(model, BaseModel):
        model.model_rebuild(_types_namespace=resolved)
    adapter = TypeAdapter(model)
    adapter.rebuild(_types_namespace=resolved)
    return adapter


def built_class(context: Context, node: ast.ClassDef) -> Any:
    if node in context.classes.built:
        return context.classes.built[node]
    if node in context.classes.building:
        raise error_at(node, f"{node.name} is defined by itself.")
    if len(context.classes.built) >= MAX_CLASSES:
        raise error_at(node, f"The schema needs over {MAX_CLASSES} classes.")
    context.classes.building.append(node)
    try:
        with at_line(node):
            context.classes.built[node] = _build(context, node)
    finally:
        context.classes.building.pop()
    return context.classes.built[node]


def _build(context: Context, node: ast.ClassDef) -> Any:
    decorators = [_decorator(context, each) for each in reversed(node.decorator_list)]
    is_enum = context.is_enum(node)
    bases = tuple(_base(context, base, is_enum) for base in node.bases)
    if not bases and not any(map(context.dataclass_module, node.decorator_list)):
        raise InspectorError(
            f"{node.name} is not a Pydantic model. Derive it from BaseModel or TypedDict, "
            "or make it a dataclass."
        )
    inherited = sum(context.classes.costs.get(base, 0) for base in bases)
    context.spend(inherited)  # each subclass gets its own copy of the fields
    before = context.spent - context.classes.own_costs
    options = {}
    if is_enum:
        body = _members(context, node)
    elif any(isinstance(base, type) and issubclass(base, BaseModel) for base in bases):
        body = _fields(context, node)
    else:
        body, options = _plain_fields(context, node), keywords_of(context, node.keywords)
        if options.keys() - {"total", "closed"}:
            raise InspectorError(f"Of the options of {node.name}, only total and closed are read.")
    own_cost = context.spent - context.classes.own_costs - before
    context.classes.own_costs += own_cost
    body |= {"__module__": __name__, "__doc__": ast.get_docstring(node, clean=False)}

    def fill(namespace: dict[str, Any]) -> None:
        for name, value in body.items():  # one by one, for an enum's namespace to see them
            namespace[name] = value

    made = types.new_class(node.name, bases, options, fill)
    for decorate in decorators:
        made = decorate(made)
    context.classes.costs[made] = inherited + own_cost
    return made


def _decorator(context: Context, node: ast.expr) -> Callable[[Any], Any]:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name = context.library_name(call.func)
    if name in ("unique", "final"):
        return library.unchanged
    if module := context.dataclass_module(node):
        options = keywords_of(context, call.keywords)
        _check_plain_config(options.get("config") or {})
        return library.DATACLASS_MAKERS[module](**options)
    if name == "with_config":
        config = dict(*values_of(context, call.args), **keywords_of(context, call.keywords))
        return with_config(_check_plain_config(config.get("config", config)))
    raise error_at(node, f"@{label(node)} cannot be read. Use a plain model.")


def _check_plain_config(config: Any) -> Any:
    if config.get("use_attribute_docstrings"):  # Pydantic would look for the class's file
        raise InspectorError("use_attribute_docstrings is read only in a BaseModel.")
    return config


def _base(context: Context, node: ast.expr, is_enum: bool) -> Any:
    if definition := context.class_of(node):
        return built_class(context, definition)
    name = context.library_name(node.value if isinstance(node, ast.Subscript) else node)
    if is_enum and name in library.ENUM_BASES:
        return library.ENUM_BASES[name]
    if not is_enum and name in ("BaseModel", "RootModel"):
        return annotation_of(context, node)
    if not is_enum and name == "TypedDict":
        return TypedDict  # before Python 3.12, Pydantic refuses typing's own
    raise error_at(
        node,
        f"The base class {label(node)} cannot be read. Use BaseModel, RootModel, TypedDict, "
        "an Enum, or a class in this text.",
    )


def _assignments(context: Context, node: ast.ClassDef) -> list[tuple[str, Any]]:
    """Without those that a model or an enum keeps private."""
    return [
        (name, statement)
        for name, statement in _attributes(context, node)
        if not name.startswith("_") or name in _READ_PRIVATE_NAMES
    ]


def _attributes(context: Context, node: ast.ClassDef) -> list[tuple[str, Any]]:
    """Raises for any other statement that could change the schema."""
    found: list[tuple[str, Any]] = []
    for statement in node.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(ast.Name(id=name)):
                found.append((name, statement))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                _check_method(context, statement)
            case ast.ClassDef() | ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case _:
                raise error_at(statement, f"This statement in {node.name} cannot be read.")
    return found


def _check_method(context: Context, method: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    validators = [call for call in method.decorator_list if "validator" in label(call)]
    options = [option for call in validators for option in getattr(call, "keywords", ())]
    if method.name in _SCHEMA_METHODS or any(
        option.arg == "json_schema_input_type"
        or (option.arg == "mode" and value_of(context, option.value) == "plain")
        for option in options
    ):
        raise error_at(
            method, f"{method.name} changes the schema, and is never run. Give the JSON Schema."
        )


def _members(context: Context, node: ast.ClassDef) -> dict[str, Any]:
    assigned = _assignments(context, node)
    return {name: _entry(context, name, line.value) for name, line in assigned if line.value}


def _fields(context: Context, node: ast.ClassDef) -> dict[str, Any]:
    config = _config(context, node)
    # Pydantic would look for the source file of the class, so these docstrings are read here.
    inherited = any(
        context.class_of(base) in context.classes.with_docstrings for base in node.bases
    )
    docstrings = {}
    if config.pop("use_attribute_docstrings", inherited):
        context.classes.with_docstrings.add(node)
        docstrings = _attribute_docstrings(node)
    annotations: dict[str, Any] = {}
    body = {"__annotations__": annotations, "model_config": config}
    for name, line in _assignments(context, node):
        if name == "model_config" or _is_class_variable(context, line):
            continue
        if not isinstance(line, ast.AnnAssign):
            raise error_at(line, f"The field {name} has no type. Write `{name}: type = ...`.")
        annotations[name] = _described(
            annotation_of(context, line.annotation), docstrings.get(line)
        )
        if line.value:
            body[name] = value_of(context, line.value)
    if context.validating:
        body |= stand_ins.for_methods(context, node)
    return body


def _plain_fields(context: Context, node: ast.ClassDef) -> dict[str, Any]:
    """Of a dataclass or a TypedDict, where only what is annotated is a field."""
    annotations: dict[str, Any] = {}
    body: dict[str, Any] = {"__annotations__": annotations}
    for name, line in _attributes(context, node):
        if name == "__pydantic_config__" and line.value:
            body[name] = _check_plain_config(value_of(context, line.value))
        elif isinstance(line, ast.AnnAssign) and not _is_class_variable(context, line):
            if name.startswith("__") and line.value:  # it would be one of Python's own hooks
                raise error_at(line, f"The field {name} cannot have a default.")
            annotations[name] = annotation_of(context, line.annotation)
            if line.value:
                body[name] = value_of(context, line.value)
    if context.validating:
        body |= stand_ins.for_methods(context, node)
    return body


def _is_class_variable(context: Context, line: ast.stmt) -> bool:
    kind = getattr(line, "annotation", None)
    kind = kind.value if isinstance(kind, ast.Subscript) else kind
    return kind is not None and context.library_name(kind) == "ClassVar"


def _config(context: Context, node: ast.ClassDef) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for inner in node.body:
        if isinstance(inner, ast.ClassDef) and inner.name == "Config":
            hooks = [line for line in inner.body if isinstance(line, ast.FunctionDef)]
            if hooks or inner.bases:
                raise error_at([*hooks, inner][0], "Config can hold only literal settings.")
            config |= _members(context, inner)
    for name, line in _assignments(context, node):
        if name == "model_config" and line.value:
            config |= value_of(context, line.value)
    return config | keywords_of(context, node.keywords)


def _attribute_docstrings(node: ast.ClassDef) -> dict[ast.stmt, str]:
    return {
        line: inspect.cleandoc(after.value.value)
        for line, after in zip(node.body, node.body[1:], strict=False)
        if isinstance(after, ast.Expr)
        and isinstance(after.value, ast.Constant)
        and isinstance(after.value.value, str)
    }


def _described(kind: Any, docstring: str | None) -> Any:
    if docstring is None:
        return kind
    inner, *metadata = get_args(kind) if get_origin(kind) is Annotated else (kind,)
    return Annotated[(inner, Field(description=docstring), *metadata)]  # first, so a Field wins
