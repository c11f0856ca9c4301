"""What takes the place of a user's functions, which are never run.

A validator that sees a value before Pydantic does may have made anything acceptable, so its
stand-in lets through what Pydantic would refuse.
"""

import ast
from typing import Any

from pydantic import Discriminator, ValidationError, WrapValidator, field_validator, model_validator

from inspector.readers.python import library
from inspector.readers.python.context import Context
from inspector.readers.python.script import label

UNKNOWN_TAG = "unknown_tag"  # the type of the error where a function would have picked a branch
_OF_FIELDS = ("field_validator", "validator")
_OF_MODELS = ("model_validator", "root_validator")
_INITIALISERS = ("__init__", "model_post_init", "__post_init__")


class UnknownDefault(list[Any]):
    """Stands in for a `default_factory`, and for what it would make."""


def _forgiving(value: Any, handler: Any) -> Any:
    try:
        return handler(value)
    except ValidationError, TypeError:  # the second, when a limit meets a raw value
        return value


def _forgiving_method(cls: Any, value: Any, handler: Any) -> Any:
    return _forgiving(value, handler)


FORGIVING = WrapValidator(_forgiving)


def idle(wrapper: str, **options: Any) -> Any:
    """`AfterValidator(check)` or one of its kin, around a function that changes nothing."""
    function = _forgiving if wrapper.startswith("Wrap") else library.unchanged
    return library.WRAPPERS[wrapper](function, **options)


def for_wrapper(context: Context, name: str, call: ast.Call) -> Any:
    """For `AfterValidator(check)` and its kin, in a class that is built to validate."""
    if name.endswith("Serializer"):
        return idle(name)
    function = function_of(call)
    if isinstance(function, ast.Name | ast.Attribute):
        context.unrun.append(label(function))
    else:
        context.unrun.append(f"{name}(...) at line {call.lineno}")
    if name == "Discriminator":
        return Discriminator(
            lambda value: None, custom_error_type=UNKNOWN_TAG, custom_error_message="Not known"
        )
    return idle(name) if name == "AfterValidator" else FORGIVING


def function_of(wrapper: ast.Call) -> ast.expr | None:
    named = [item.value for item in wrapper.keywords if item.arg in ("func", "discriminator")]
    return next(iter(wrapper.args + named), None)


def for_methods(context: Context, model: ast.ClassDef) -> dict[str, Any]:
    """The attributes that stand in for a class's validators."""
    attributes = {}
    for name, decorator in _decorated(model):
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        kind = context.library_name(call.func)
        if kind not in (*_OF_FIELDS, *_OF_MODELS):
            continue
        context.unrun.append(name)
        if not _comes_first(call):
            continue
        if kind in _OF_MODELS:
            wrap: Any = model_validator(mode="wrap")
        else:
            wrap = field_validator(*_fields(call), mode="wrap", check_fields=False)
        attributes[name] = wrap(classmethod(_forgiving_method))
    for method in model.body:
        if isinstance(method, ast.FunctionDef) and method.name in _INITIALISERS:
            context.unrun.append(method.name)
            if method.name == "__init__":
                wrap = model_validator(mode="wrap")
                attributes["_stands_in_for_init"] = wrap(classmethod(_forgiving_method))
    return attributes


def _decorated(model: ast.ClassDef) -> list[tuple[str, ast.expr]]:
    found = []
    for statement in model.body:
        match statement:
            case ast.FunctionDef(name=name, decorator_list=decorators):
                found += [(name, decorator) for decorator in decorators]
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Call() as reused)):
                found.append((name, reused))  # _check = field_validator("name")(check)
    return found


def _comes_first(call: ast.Call) -> bool:
    """A mode that is not written out may be any."""
    return any(
        getattr(item.value, "value", "before") not in ("after", False)
        for item in call.keywords
        if item.arg in ("mode", "pre")
    )


def _fields(call: ast.Call) -> list[str]:
    """Names that are not written out may be any."""
    names = [str(item.value) for item in call.args if isinstance(item, ast.Constant)]
    return names if names and len(names) == len(call.args) else ["*"]
