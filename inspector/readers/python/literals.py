"""The values of literal Python expressions, worked out from the syntax tree and never run.

A name is worked out again at each use, and all work is paid for from one budget. So no value
is larger than the budget, however often constants repeat each other.
"""

import ast
import inspect
import json
import operator
import re
import string
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from inspector.core.errors import InspectorError
from inspector.readers.python.script import Binding, PlacedError, Script, end, error_at, start

BUDGET = 5_000_000  # in characters
NODE_COST = 25
MAX_NUMBER_BITS = 1024
_MODULES = {
    *("pydantic", "typing", "typing_extensions", "annotated_types", "collections", "builtins"),
    *("datetime", "decimal", "enum", "uuid", "pathlib", "ipaddress", "json", "textwrap", "inspect"),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (dict, list, tuple, set, frozenset, sorted)},
    **{function.__name__: function for function in (len, float, textwrap.dedent, inspect.cleandoc)},
    "loads": json.loads,
}
_TEXT_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "split", "splitlines"}
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}


@contextmanager
def at_line(node: ast.AST) -> Iterator[None]:
    """Whatever a library makes of a user's values is that user's error, at this line."""
    try:
        yield
    except (PlacedError, RecursionError):
        raise
    except Exception as error:
        reason = str(error).partition("\n\nFor further")[0].strip()[:300] or type(error).__name__
        raise error_at(node, reason.rstrip(".") + ".") from None


@contextmanager
def bounded_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InspectorError("The Python source nests too deeply.") from None


def label(node: ast.expr) -> str:
    """Names an expression by its identifiers alone: its strings could hold a secret."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=owner, attr=name):
            return f"{label(owner)}.{name}"
        case ast.Call(func=function):
            return f"{label(function)}(...)"
        case ast.Subscript(value=owner):
            return f"{label(owner)}[...]"
    return "(expression)"


def unreadable(node: ast.expr) -> PlacedError:
    return error_at(
        node, f"{label(node)} cannot be read without running the code. Write its value instead."
    )


class Values:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.spent = 0
        self._open: set[int] = set()

    def spend(self, cost: int) -> None:
        self.spent += max(cost, 0)
        if self.spent > BUDGET:
            raise InspectorError("The source grows too large once its names are filled in.")

    def value(self, node: ast.expr) -> Any:
        with at_line(node):
            self.spend(NODE_COST)
            value = self._value(node)
            if isinstance(value, str | bytes):
                self.spend(len(value))
            elif isinstance(value, int) and value.bit_length() > MAX_NUMBER_BITS:
                raise InspectorError("The number is too large.")
            return value

    def values(self, nodes: list[ast.expr]) -> list[Any]:
        found: list[Any] = []
        for node in nodes:
            found += self.value(node.value) if isinstance(node, ast.Starred) else [self.value(node)]
        return found

    def keywords(self, keywords: list[ast.keyword]) -> dict[str, Any]:
        return self._entries([(keyword.arg, keyword.value) for keyword in keywords])

    def entry(self, key: Any, node: ast.expr) -> Any:
        """The value of one keyword argument or dict item."""
        return self.value(node)

    def binding(self, name: ast.Name, place: Any = None) -> Binding | None:
        self.spend(len(self.script.bindings.get(name.id, ())))
        found = self.script.binding(name.id, place or name)
        if found and found.branch and not found.imported:
            first, last = found.branch
            if not start(first) <= start(name) < end(last):
                line = found.node.lineno
                raise error_at(name, f"{name.id} is set at line {line}, which may not run.")
        return found

    def library_name(self, node: ast.expr) -> str | None:
        """`List` for `typing.List` under any import alias, or for `List` with no import at all."""
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return None
        found = self.binding(node)
        if found and not found.imported:
            return None
        path = [*(found.imported if found and found.imported else node.id).split("."), *attributes]
        if path[:2] == ["pydantic", "v1"]:
            raise error_at(node, "pydantic.v1 makes other schemas. Import from pydantic.")
        return path[-1] if len(path) == 1 or path[0] in _MODULES else None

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

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.List(elts=items):
                return self.values(items)
            case ast.Tuple(elts=items):
                return tuple(self.values(items))
            case ast.Set(elts=items):
                return set(self.values(items))
            case ast.Dict(keys=keys, values=items):
                names = [key and _Key(self.value(key)) for key in keys]
                return self._entries(list(zip(names, items, strict=True)))
            case ast.Name():
                return self._named(node, self.binding(node))
            case ast.JoinedStr(values=parts):
                return "".join(self.values(parts))
            case ast.FormattedValue(value=inner, conversion=conversion, format_spec=spec):
                value = _CONVERSIONS.get(conversion, lambda same: same)(self.value(inner))
                return self._formatted(value, self.value(spec) if spec else "")
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self.value(operand))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                return self._combined(self.value(left), sign, self.value(right))
            case ast.Subscript(value=owner, slice=key):
                if isinstance(container := self.value(owner), dict | list | tuple):
                    return _item(container, self.value(key))
            case ast.Call():
                return self._call(node)
        raise unreadable(node)

    def _entries(self, pairs: list[tuple[Any, ast.expr]]) -> dict[Any, Any]:
        entries: dict[Any, Any] = {}
        for key, node in pairs:
            if key is None:  # **others
                entries |= self.value(node)
            else:
                key = key.value if isinstance(key, _Key) else key
                entries[key] = self.entry(key, node)
        return entries

    def _named(self, name: ast.Name, binding: Binding | None) -> Any:
        if binding and binding.changes:
            before = self._named(name, self.binding(name, binding.node))
            return self._changed(name, before, binding.node)
        if not binding or not binding.value:
            raise self.missing(name)
        with self.following(name, binding):
            return self.value(binding.value)

    def _changed(self, name: ast.Name, value: Any, statement: ast.stmt) -> Any:
        match statement:
            case ast.AugAssign(target=ast.Name(), op=sign) if type(sign) in _OPERATORS:
                return self._combined(value, sign, self.value(statement.value))
            case ast.Assign(targets=[ast.Subscript(value=owner, slice=index)], value=item):
                key = self.value(index)
                self._part(value, owner)[key] = self.entry(key, item)
                return value
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=method)) as call):
                part = self._part(value, owner)
                if isinstance(part, dict | list) and method != "sort":
                    getattr(part, method)(*self.values(call.args), **self.keywords(call.keywords))
                    return value
            case ast.Expr() if isinstance(value, str | int | float):  # no function can alter these
                return value
        raise error_at(statement, f"This changes {name.id} in a way that cannot be read.")

    def _part(self, whole: Any, path: ast.expr) -> Any:
        if isinstance(path, ast.Subscript):
            return _item(self._part(whole, path.value), self.value(path.slice))
        if not isinstance(path, ast.Name) or not isinstance(whole, dict | list):
            raise unreadable(path)
        return whole

    def _combined(self, left: Any, sign: ast.operator, right: Any) -> Any:
        if isinstance(sign, ast.Mult | ast.Pow):
            if isinstance(sign, ast.Mult) and str in (type(left), type(right)):
                text, count = (left, right) if isinstance(left, str) else (right, left)
                self.spend(len(text) * operator.index(count))
            elif not all(isinstance(number, int | float) for number in (left, right)):
                raise InspectorError("Only numbers and text can be multiplied.")
            elif isinstance(sign, ast.Pow) and abs(right) > MAX_NUMBER_BITS:
                raise InspectorError("The number is too large.")
        return _OPERATORS[type(sign)](left, right)

    def _formatted(self, value: Any, spec: str) -> str:
        if re.search(r"\d{4}", spec):
            raise InspectorError("The format is too wide.")
        text = format(value, spec)
        self.spend(len(text))
        return text

    def _call(self, call: ast.Call) -> Any:
        name = self.library_name(call.func)
        if name == "dumps":
            return self._dumped(*self.values(call.args), **self.keywords(call.keywords))
        if name in _FUNCTIONS:
            result = _FUNCTIONS[name](*self.values(call.args), **self.keywords(call.keywords))
            self.spend(NODE_COST * len(result) if isinstance(result, list | tuple) else 0)
            return result
        if not isinstance(call.func, ast.Attribute):
            raise unreadable(call)
        method = call.func.attr
        if method not in (*_TEXT_METHODS, "join", "format", "encode"):
            raise unreadable(call)
        if not isinstance(text := self.value(call.func.value), str):
            raise unreadable(call)
        arguments = self.values(call.args)
        if method == "format":
            return self._filled(text, arguments, self.keywords(call.keywords))
        if method == "join":
            self.spend(len(text) * sum(map(len, arguments)))
        return text if method == "encode" else getattr(text, method)(*arguments)

    def _dumped(self, data: Any, **options: Any) -> str:
        pieces = []
        if isinstance(indent := options.get("indent"), int):
            self.spend(indent * 100)
        for piece in json.JSONEncoder(**options).iterencode(data):
            self.spend(len(piece))
            pieces.append(piece)
        return "".join(pieces)

    def _filled(self, template: str, arguments: list[Any], named: dict[str, Any]) -> str:
        """Not str.format, whose fields can walk through attributes."""
        known = {str(number): value for number, value in enumerate(arguments)} | named
        pieces, unnamed = [], 0
        for text, field, spec, conversion in string.Formatter().parse(template):
            pieces.append(text)
            if field is not None:
                value = _item(known, field or str(unnamed))
                value = _CONVERSIONS[ord(conversion)](value) if conversion else value
                pieces.append(self._formatted(value, spec or ""))
                unnamed += not field
        return "".join(pieces)


class _Key:
    """Tells the dict key None from `**others`."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _item(container: Any, key: Any) -> Any:
    try:
        return container[key]
    except LookupError:
        raise InspectorError("A key or index here does not exist.") from None
