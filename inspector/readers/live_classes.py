"""The Pydantic classes that were given to this process, kept so that their validators can run.

A case holds only a digest of its class. That tells same-named classes apart, and keeps a suite
from reusing rows that other validators judged.
"""

import enum
import functools
import hashlib
import inspect
import secrets
import site
import sys
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.python.reader import is_defined_once, schema_keys
from inspector.records.settings import Enforcement

MAX_PARTS = 50_000
_INSTALLED = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    *(folder for folder in sys.path if folder.endswith("site-packages")),  # as of `pip --user`
)
_PLAIN = (str, bytes, bool, int, float, type(None))
_NOT_CODE = ("ref", "schema_ref", "metadata")  # in a core schema; the first two hold addresses


class LiveClass(NamedTuple):
    adapter: TypeAdapter[Any]
    schema: dict[str, Any]


_registry: dict[str, LiveClass] = {}


def class_keys(model: Any) -> dict[str, Any]:
    """The keys of a case for a class, or for any other type that Pydantic can describe."""
    try:
        adapter = files.adapter(model)
        schema = adapter.json_schema()
    except Exception as error:  # Pydantic has several errors for a type that it cannot describe
        raise InspectorError(
            f"schema must be a dict or a Pydantic class, not {model!r:.60}."
        ) from error
    digest = _digest([schema, adapter.core_schema])
    _registry[digest] = LiveClass(adapter, schema)
    return {
        "schema": schema,
        "schema_source": _source_of(model),
        "schema_class": getattr(model, "__name__", "the type"),
        "schema_digest": digest,
    }


def live_class(case: Enforcement) -> TypeAdapter[Any] | None:
    found = _registry.get(case.schema_digest or "")
    return found.adapter if found and found.schema == case.schema else None


@functools.cache
def _source_of(model: Any) -> str | None:
    """From its file, if that can be read and still gives the same schema."""
    try:
        text = inspect.getsource(sys.modules[model.__module__])
        if not is_defined_once(text, model.__name__):
            return None
        keys = schema_keys(text, model.__name__)
    except OSError, TypeError, KeyError, AttributeError, InspectorError:
        return None
    return keys["schema_source"] if keys["schema"] == files.adapter(model).json_schema() else None


def _digest(root: Any) -> str:
    """Of all the code and data that can be reached from `root`."""
    digest = hashlib.sha256()
    seen: dict[int, tuple[int, Any]] = {}  # holds each part, so that its id is not used again
    pending = [root]
    try:
        for _ in range(MAX_PARTS):
            if not pending:
                return digest.hexdigest()[:32]
            part = pending.pop()
            if type(part) in _PLAIN:
                digest.update(f"{part!a},".encode())
            elif id(part) in seen:
                digest.update(f"again {seen[id(part)][0]},".encode())
            else:
                seen[id(part)] = len(seen), part
                inner = list(_inside(part))
                digest.update(f"{type(part).__name__} of {len(inner)},".encode())
                pending += inner
    except Exception:  # a user's object may raise anything when it is looked at
        pass
    return secrets.token_hex(16)  # what cannot be compared is never taken for the same


def _inside(part: Any) -> Iterator[Any]:
    match part:
        case enum.Enum():
            yield from (type(part), part.name, part.value)
        case dict():
            is_core_schema = isinstance(part.get("type"), str)
            for key, value in part.items():
                if not (is_core_schema and key in _NOT_CODE):
                    yield from (key, value)
        case list() | tuple():
            yield from part
        case set() | frozenset():
            yield from sorted(part, key=repr)
        case types.CodeType():
            yield from (part.co_code, part.co_names, part.co_consts)
        case types.FunctionType():
            yield from _inside_function(part)
        case types.MethodType():
            yield from (part.__func__, part.__self__)
        case classmethod() | staticmethod():
            yield part.__func__
        case property():
            yield part.fget
        case functools.partial():
            yield from (part.func, part.args, part.keywords)
        case type():
            yield from _inside_class(part)
        case types.ModuleType():
            yield from (part.__name__, _installed_at(part.__name__))
        case types.BuiltinFunctionType():
            yield from (part.__qualname__, part.__self__)
        case _ if hasattr(part, "__dict__") and not _installed_at(type(part).__module__):
            yield from (type(part), vars(part))
        case _:
            # Where this shows an address, no other process gets the same digest, which is safe.
            yield from (repr(part), getattr(part, "__wrapped__", None))


def _inside_function(function: types.FunctionType) -> Iterator[Any]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    if installed := _installed_at(function.__globals__.get("__name__", "")):
        yield installed
        return
    names = sorted(_names_in(function.__code__))
    for name in names:
        value = function.__globals__.get(name)
        yield value
        if isinstance(value, types.ModuleType) and not _installed_at(value.__name__):
            yield [vars(value).get(attribute) for attribute in names]


def _inside_class(kind: type) -> Iterator[Any]:
    yield kind.__qualname__
    if installed := _installed_at(kind.__module__):
        yield installed
        return
    yield kind.__bases__
    for name, value in vars(kind).items():
        # The function behind a class's annotations holds all of its namespace.
        is_method = inspect.isfunction(value) and not name.startswith("__annotate")
        is_machinery = name.startswith(("__", "_abc_")) and not is_method
        if not is_machinery or name == "__private_attributes__":
            yield from (name, value)


def _names_in(code: types.CodeType) -> set[str]:
    inner = [_names_in(each) for each in code.co_consts if isinstance(each, types.CodeType)]
    return set(code.co_names).union(*inner)


def _installed_at(module: str) -> str:
    """A stamp of a library's version, whose code is not followed. Empty for the user's own."""
    if module.partition(".")[0] in sys.stdlib_module_names:
        return sys.version
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return str(Path(file).stat().st_mtime_ns) if file.startswith(_INSTALLED) else ""
