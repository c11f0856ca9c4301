"""The part of a paste that a model uses. The rest may hold an API key, and is never stored."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from inspector.readers.python.context import Context
from inspector.readers.python.script import Script, end, label, start

_SECRET_NAME = re.compile(r"api[_-]?key|secret|password|authorization|(^|[_.-])token$", re.I)
_KEY_SHAPE = re.compile(r"\b(?:sk-|hf_|gsk_|AIza)[\w-]{16,}")
_IMPORTS = (ast.Import, ast.ImportFrom)


def used_source(context: Context, model: ast.ClassDef, schema: dict[str, Any]) -> str:
    """`context` has read `model` and nothing else."""
    script = context.script
    statements = _used_statements(context, model)
    is_whole = statements == script.tree.body
    return _without_keys(script.text if is_whole else _joined(script, statements), schema)


def _used_statements(context: Context, model: ast.ClassDef) -> list[ast.stmt]:
    imports = [line for line in context.script.tree.body if isinstance(line, _IMPORTS)]
    outermost: list[ast.stmt] = []
    for node in sorted({model, *imports, *context.consulted}, key=start):
        match node:
            case ast.Expr(value=ast.Call(func=ast.Name())):
                pass  # a function that was handed a constant, and could not change it
            case ast.stmt() if not outermost or start(node) >= end(outermost[-1]):
                outermost.append(node)
    return outermost


def _joined(script: Script, statements: list[ast.stmt]) -> str:
    text, previous = "", None
    for statement in statements:
        if previous is None:
            gap = ""
        elif hasattr(previous, "body") or hasattr(statement, "body"):
            gap = "\n\n"
        elif statement.lineno > end(previous)[0] + 1:
            gap = "\n"
        else:
            gap = ""
        text += gap + _dedented(script, statement) + "\n"
        previous = statement
    return text


def _dedented(script: Script, statement: ast.stmt) -> str:
    """With its comments, at the margin. The lines of a long string keep their indent."""
    numbers = script.lines_of(statement)
    if numbers is None:
        return script.text_of(statement)
    in_strings = {
        number
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for number in range(node.lineno, end(node)[0])
    }
    indent = script.indent_of(statement)
    return "\n".join(
        script.lines[number] if number in in_strings else script.lines[number].removeprefix(indent)
        for number in numbers
    )


def _without_keys(text: str, schema: dict[str, Any]) -> str:
    """A method, a comment or a dict of settings can hold one too. What the schema shows stays."""
    script, shown = Script(text), json.dumps(schema, ensure_ascii=False)
    secrets = {
        script.span(value)
        for name, value in _named_values(script.tree)
        if isinstance(value, ast.Constant) and isinstance(value.value, str)
        if _SECRET_NAME.search(name) and json.dumps(value.value, ensure_ascii=False) not in shown
    }
    text = script.changed([(span, '"..."') for span in secrets])
    return _KEY_SHAPE.sub(lambda key: key[0] if key[0] in shown else "...", text)


def _named_values(tree: ast.Module) -> Iterator[tuple[str, ast.expr | None]]:
    for node in ast.walk(tree):
        match node:
            case ast.keyword(arg=str(name), value=value):
                yield name, value
            case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=str(name)))]):
                yield name, node.value
            case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
                yield label(target), node.value
            case ast.Dict(keys=keys, values=values):
                for key, item in zip(keys, values, strict=True):
                    yield str(getattr(key, "value", "")), item
