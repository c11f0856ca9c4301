"""Small changes to a script's text, in the style that the script already has."""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any

from inspector.readers.python.script import Change, Script, end, label, start


def replaced(script: Script, node: Any, text: str) -> Change:
    return script.span(node), text


def appended(script: Script, node: Any, text: str) -> Change:
    last = script.span(node)[1]
    return (last, last), text


def line_before(script: Script, index: int, line: str) -> Change:
    """`index` is into the script's lines, and may be one past the last."""
    if index < len(script.lines):
        place = script.offset(index + 1)
        return (place, place), f"{line}\n"
    return (len(script.text), len(script.text)), f"\n{line}"


def item_added(script: Script, holder: Any, items: Sequence[Any], text: str) -> list[Change]:
    """At the end of a call, subscript or import: on a line of its own if the last item has one."""
    if not items:
        place = script.span(holder)[1] - 1
        return [((place, place), text)]
    last = items[-1]
    indent = script.indent_of(last)
    if last.col_offset > len(indent) or end(last)[0] == end(holder)[0]:
        return [appended(script, last, f", {text}")]
    if script.text[script.span(last)[1] :].lstrip(" ").startswith(","):
        return [line_before(script, end(last)[0], f"{indent}{text},")]
    return [appended(script, last, ","), line_before(script, end(last)[0], f"{indent}{text}")]


def items_removed(script: Script, items: Sequence[Any], unwanted: Sequence[Any]) -> list[Change]:
    """Each with its comma, and with its line if it has one to itself. At least one item stays."""
    last_kept = [item for item in items if item not in unwanted][-1]
    changes = []
    for item in unwanted:
        first, last = script.span(item)
        comma = re.compile(r" *, *").match(script.text, last)
        after = comma.end() if comma else last
        previous = items[items.index(item) - 1]
        if item.col_offset == len(script.indent_of(item)) and script.text[after] == "\n":
            span = script.offset(item.lineno), after + 1
        elif start(item) > start(last_kept) and end(previous)[0] == item.lineno:
            span = script.span(previous)[1], last
        else:
            span = first, after
        changes.append((span, ""))
    return changes


def arguments_of(call: ast.Call) -> list[Any]:
    return sorted([*call.args, *call.keywords], key=start)


def literal(script: Script, value: Any, sibling: Any = None) -> str:
    """Text gets the quotes of its sibling, or else those that the script uses most."""
    if not isinstance(value, str):
        return repr(value)
    sample = script.text_of(sibling) if sibling else script.text.replace('"""', "")
    if sample.count("'") > sample.count('"') or not value.isprintable():
        return repr(value)
    if "\\" in value and '"' not in value and not value.endswith("\\"):
        return f'r"{value}"'
    return json.dumps(value, ensure_ascii=False)


def imported(script: Script, module: str, name: str) -> tuple[str, list[Change]]:
    """How the script would write a library's name, and the import that it still needs."""
    for bound, bindings in script.bindings.items():
        if any(binding.imported == f"{module}.{name}" for binding in bindings):
            return bound, []
    imports = [line for line in script.tree.body if isinstance(line, ast.Import | ast.ImportFrom)]
    if not imports:  # they were left out of the paste
        return name, []
    for line in imports:
        if isinstance(line, ast.ImportFrom) and line.module == module:
            return name, _name_added(script, line, name)
    for bound, bindings in script.bindings.items():
        if any(binding.imported == module for binding in bindings):
            return f"{bound}.{name}", []
    first = next((line for line in imports if getattr(line, "module", "") != "__future__"), None)
    index = first.lineno - 1 if first else end(imports[-1])[0]
    return name, [line_before(script, index, f"from {module} import {name}")]


def _name_added(script: Script, line: ast.ImportFrom, name: str) -> list[Change]:
    if line.names[0].name == "*":
        return []
    later = next((alias for alias in line.names if alias.name > name), None)
    if later is None:
        return item_added(script, line, line.names, name)
    indent = script.indent_of(later)
    gap = f"\n{indent}" if later.col_offset == len(indent) else " "
    return [replaced(script, later, f"{name},{gap}{script.text_of(later)}")]


def union_with(script: Script, kind: ast.expr, member: str) -> list[Change]:
    """`kind | member`, or the same with Optional or Union where the script prefers those."""
    if isinstance(kind, ast.Subscript) and last_name(kind.value) == "Union":
        return item_added(script, kind, items_of(kind), member)
    is_quoted = isinstance(kind, ast.Constant)  # "Node" | None would fail when it is run
    if isinstance(kind, ast.BinOp) or not (is_quoted or prefers_typing(script)):
        return [appended(script, kind, f" | {member}")]
    name, imports = imported(script, "typing", "Optional" if member == "None" else "Union")
    rest = "" if member == "None" else f", {member}"
    return [*imports, replaced(script, kind, f"{name}[{script.text_of(kind)}{rest}]")]


def prefers_typing(script: Script) -> bool:
    nodes = list(ast.walk(script.tree))
    if any(isinstance(node, ast.BitOr) for node in nodes):
        return False
    used = {last_name(node.value) for node in nodes if isinstance(node, ast.Subscript)}
    return bool((used | script.bindings.keys()) & {"Optional", "Union", "List", "Dict"})


def last_name(node: ast.expr) -> str:
    """`Field` for `Field` and `pydantic.Field`."""
    return label(node).rpartition(".")[2]


def items_of(subscript: ast.Subscript) -> list[ast.expr]:
    inner = subscript.slice
    return inner.elts if isinstance(inner, ast.Tuple) else [inner]
