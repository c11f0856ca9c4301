"""Pasted Python as a syntax tree, and which statement gives a name its value at each place.

Nothing is run, and nothing here knows what the values are.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from pydantic_core import SchemaError

from inspector.core.errors import InspectorError
from inspector.readers.markdown import unwrap
from inspector.records.settings import MAX_SOURCE_CHARACTERS

MAX_CHARACTERS = MAX_SOURCE_CHARACTERS
_MUTATORS = {
    "append",
    "extend",
    "insert",
    "update",
    "add",
    "setdefault",
    "pop",
    "popitem",
    "remove",
    "discard",
    "clear",
    "sort",
    "reverse",
}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_BRANCHES = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.Match)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


Span = tuple[int, int]  # of characters in a script's text
Change = tuple[Span, str]


class PlacedError(InspectorError):
    """Already names its line, so outer statements do not add theirs."""


def error_at(node: Any, message: str) -> PlacedError:
    return PlacedError(f"Line {node.lineno}: {message}")


@contextmanager
def at_line(node: ast.AST) -> Iterator[None]:
    """Whatever a library makes of a user's values is that user's error, at this line."""
    try:
        yield
    except PlacedError, RecursionError:
        raise
    except Exception as error:
        if isinstance(error, SchemaError):
            raise _refused_setting(node, str(error)) from None
        reason = str(error).partition("\n\nFor further")[0].strip()[:300] or type(error).__name__
        reason = re.sub(r"<class '(?:\w++\.)*+(\w++)'>", r"\1", reason)
        reason = reason.replace("The core schema type", "The type")
        raise error_at(node, reason.rstrip(".") + ".") from None


def _refused_setting(node: ast.AST, report: str) -> PlacedError:
    """Pydantic's report names each of its inner validators, and the cause last."""
    names = re.findall(r'Field "(\w++)"', report)
    cause = re.sub(r"^\w*(Error|error): ", "", report.strip().rpartition("\n")[2].strip())
    if "regex parse error" in report:
        cause = f"its pattern cannot be read: {cause}"
    elif "ValidationAlias" in report:
        cause = "an alias must be text"
    elif "negative int" in cause:
        cause = "a length cannot be negative"
    elif re.search("real number|interpreted as an integer", cause):
        cause = "a limit must be a number without quotes, and a length a whole one"
    cause = cause.replace("extra_behavior", "extra").replace("coercible to ", "")
    named = f"the field {names[-1]}" if names else "this class"
    fields = (line for line in getattr(node, "body", ()) if isinstance(line, ast.AnnAssign))
    place = next((line for line in fields if [label(line.target)] == names[-1:]), node)
    return error_at(place, f"Pydantic refuses {named}: {cause.rstrip('.'):.200}.")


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


def parse(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # "\d" in a plain string
            return ast.parse(source)
    except SyntaxError as error:
        place = f" at line {error.lineno}" if error.lineno else ""
        raise InspectorError(f"Not valid Python{place}: {error.msg}.") from None
    except ValueError:
        raise InspectorError("Not valid Python: it holds a character that is not text.") from None
    except RecursionError, MemoryError:
        raise InspectorError("The Python source nests too deeply.") from None


def quoted_annotation(node: ast.Constant) -> ast.expr:
    with at_line(node):
        match parse(f"({node.value!s}\n)").body:
            case [ast.Expr(value=inner)]:
                for part in ast.walk(inner):
                    ast.copy_location(part, node)
                return inner
        raise InspectorError("The quoted annotation is not a type.")


def start(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def end(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


def root_of(node: ast.expr) -> ast.expr:
    """`a` in `a.b["c"].d`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node


@dataclass(frozen=True)
class Binding:
    node: Any  # the statement; or the bare name, where only a run could give the value
    scope: Any = None  # the enclosing function or class
    branch: tuple[Any, Any] | None = None  # first and last statement of a block that may not run
    value: ast.expr | None = None  # of `name = value`
    imported: str | None = None  # the full dotted name
    changes: bool = False  # alters the earlier value, as `name.append(x)` does


class Script:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InspectorError(f"The Python source is over {MAX_CHARACTERS:,} characters.")
        self.text = _without_notebook_commands(unwrap(text))
        self.lines = self.text.split("\n")
        self.tree = parse(self.text)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.bindings: dict[str, list[Binding]] = defaultdict(list)
        self._functions = {n.name for n in self.tree.body if isinstance(n, ast.FunctionDef)}
        self._collect(self.tree, Binding(None))

    def binding(self, name: str, place: Any) -> Binding | None:
        """The latest one before `place` in the innermost scope, or else a later global one."""
        visible = [
            binding
            for binding in self.bindings.get(name, ())
            if binding.scope is None or start(binding.scope) <= start(place) < end(binding.scope)
        ]
        if earlier := [binding for binding in visible if end(binding.node) <= start(place)]:
            return max(earlier, key=lambda b: (start(b.scope) if b.scope else (), end(b.node)))
        later = [b for b in visible if not (b.scope or b.changes)]
        return later[-1] if later else None

    def offset(self, line: int, column: int = 0) -> int:
        """The syntax tree counts lines from 1, and columns in bytes."""
        if column == 0:
            return self._line_starts[line - 1]
        return self._line_starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())

    def span(self, node: Any) -> Span:
        return self.offset(*start(node)), self.offset(*end(node))

    def text_of(self, node: Any) -> str:
        return self.text[slice(*self.span(node))]

    def indent_of(self, node: Any) -> str:
        line = self.lines[node.lineno - 1]
        return line.removesuffix(line.lstrip())

    def lines_of(self, statement: ast.stmt) -> range | None:
        """Indices into `lines`, with its decorators and comments. None if it shares a line."""
        indent = self.indent_of(statement)
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
        last, column = end(statement)
        after = self.lines[last - 1].encode()[column:].strip()
        if statement.col_offset > len(indent) or after[:1] not in (b"", b"#"):
            return None
        while first > 1 and self.lines[first - 2].startswith(f"{indent}#"):
            first -= 1
        while last < len(self.lines) and re.match(rf"{indent}[ \t]+#", self.lines[last]):
            last += 1
        return range(first - 1, last)

    def changed(self, changes: Iterable[Change]) -> str:
        """What is inserted at one place keeps its order."""
        pieces, done = [], 0
        for (first, last), new in sorted(changes, key=lambda change: change[0]):
            pieces += [self.text[done:first], new]
            done = last
        return "".join(pieces) + self.text[done:]

    def _collect(self, node: Any, within: Binding) -> None:
        for name, details in self._bound_by(node, isinstance(within.scope, ast.ClassDef)):
            self.bindings[name].append(replace(within, node=node, **details))
        if isinstance(node, _COMPREHENSIONS):
            return
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            within = replace(within, scope=node)
        for field, children in ast.iter_fields(node):
            inner = within
            if isinstance(node, _BRANCHES) and field in ("body", "orelse") and children:
                inner = replace(within, branch=(children[0], children[-1]))
            elif isinstance(node, ast.Match) and field == "cases":
                inner = replace(within, branch=(node.subject, node.subject))
            for child in children if isinstance(children, list) else [children]:
                assigned = field in ("target", "targets") and isinstance(child, ast.Name)
                if assigned and isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                    continue
                if isinstance(child, ast.AST):
                    self._collect(child, inner)

    def _bound_by(self, node: Any, in_class: bool) -> list[tuple[str, dict[str, Any]]]:
        changed: list[ast.expr] = []
        match node:
            case ast.Import(names=names):
                return [_module_binding(alias) for alias in names]
            case ast.ImportFrom(module=module, names=names):
                return [(a.asname or a.name, {"imported": f"{module}.{a.name}"}) for a in names]
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name) | ast.arg(arg=name):
                return [(name, {})]
            case ast.Name(id=name, ctx=ast.Store()):
                return [(name, {})]
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                is_field = in_class and "ClassVar" not in ast.dump(node.annotation)
                return [] if is_field else [(name, {"value": value})]
            case ast.Assign(targets=targets, value=value):
                assigned = [target.id for target in targets if isinstance(target, ast.Name)]
                if assigned:
                    return [(name, {"value": value}) for name in assigned]
                changed = targets
            case ast.AugAssign(target=target):
                changed = [target]
            case ast.Delete(targets=targets):
                changed = targets
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=target, attr=method))):
                changed = [target] if method in _MUTATORS else []
            case ast.Expr(value=ast.Call(func=ast.Name(id=function), args=arguments)):
                changed = arguments if function in self._functions else []
        roots = map(root_of, changed)
        return [(root.id, {"changes": True}) for root in roots if isinstance(root, ast.Name)]


def _module_binding(alias: ast.alias) -> tuple[str, dict[str, Any]]:
    if alias.asname:
        return alias.asname, {"imported": alias.name}
    package = alias.name.partition(".")[0]
    return package, {"imported": package}


def _without_notebook_commands(source: str) -> str:
    return re.sub(r"(?m)^[!%]?pip3? install .*", "", source)
