"""Python's operators and text formatting on plain values, paid for before they can grow."""

import ast
import json
import operator
import re
import string
from collections.abc import Callable
from typing import Any

from inspector.core.errors import InspectorError
from inspector.readers.python.context import Context

MAX_NUMBER_BITS = 1024
OPERATORS: dict[type, Callable[..., Any]] = {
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
CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}


def combined(context: Context, left: Any, sign: ast.operator, right: Any) -> Any:
    if isinstance(sign, ast.Mult | ast.Pow):
        if isinstance(sign, ast.Mult) and str in (type(left), type(right)):
            text, count = (left, right) if isinstance(left, str) else (right, left)
            context.spend(len(text) * operator.index(count))
        elif not all(isinstance(number, int | float) for number in (left, right)):
            raise InspectorError("Only numbers and text can be multiplied.")
        elif isinstance(sign, ast.Pow) and abs(right) > MAX_NUMBER_BITS:
            raise InspectorError("The number is too large.")
    return OPERATORS[type(sign)](left, right)


def formatted(context: Context, value: Any, spec: str) -> str:
    if re.search(r"\d{4}", spec):
        raise InspectorError("The format is too wide.")
    text = format(value, spec)
    context.spend(len(text))
    return text


def dumped(context: Context, data: Any, **options: Any) -> str:
    pieces = []
    if isinstance(indent := options.get("indent"), int):
        context.spend(indent * 100)
    for piece in json.JSONEncoder(**options).iterencode(data):
        context.spend(len(piece))
        pieces.append(piece)
    return "".join(pieces)


def filled(context: Context, template: str, arguments: list[Any], named: dict[str, Any]) -> str:
    """Not str.format, whose fields can walk through attributes."""
    known = {str(number): value for number, value in enumerate(arguments)} | named
    pieces, unnamed = [], 0
    for text, field, spec, conversion in string.Formatter().parse(template):
        pieces.append(text)
        if field is not None:
            value = item_of(known, field or str(unnamed))
            value = CONVERSIONS[ord(conversion)](value) if conversion else value
            pieces.append(formatted(context, value, spec or ""))
            unnamed += not field
    return "".join(pieces)


def item_of(container: Any, key: Any) -> Any:
    try:
        return container[key]
    except LookupError:
        raise InspectorError("A key or index here does not exist.") from None
