"""Bytes to text to data, and back. Knows nothing of what the data means."""

import difflib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from inspector.core.errors import InspectorError

T = TypeVar("T")
PathLike = str | os.PathLike[str]
MAX_FILE_BYTES = 200_000_000
MAX_DEPTH = 100


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Say which file or field an error is about."""
    try:
        yield
    except OSError as error:
        raise InspectorError(f"{source}: {error.strerror or error}.") from error
    except InspectorError as error:
        raise InspectorError(f"{source}: {error}") from error


def read_bytes(path: PathLike) -> bytes:
    with naming(path), Path(path).open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InspectorError(f"The file is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
        return data


def decode(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InspectorError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from error


def read_text(path: PathLike) -> str:
    data = read_bytes(path)
    with naming(path):
        return decode(data)


def write_text(path: PathLike, text: str) -> None:
    """Replace the file in one step, so that a full disk leaves the old one whole."""
    target = Path(path).resolve() if Path(path).is_file() else Path(path)
    with naming(path):
        if target.exists() and not target.is_file():  # a pipe or a device
            target.write_bytes(text.encode())
            return
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(text.encode())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


class _JsonLikeLoader(yaml.SafeLoader):
    """Reads scalars as JSON does: `no`, `08:10`, `007` and dates stay text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        for key, _ in node.value:
            if not key.tag.endswith(":merge"):
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> Any:
        style = "|" if "\n" in data else None
        plain = self.represent_scalar("tag:yaml.org,2002:str", data, style)
        if "\x85" in data or re.fullmatch(_SCALARS["float"], data):  # would not read back
            plain.style = '"'
        return plain


_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}
for _name, _pattern in _SCALARS.items():
    _JsonLikeLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_name}", re.compile(f"(?:{_pattern})$"), None
    )
_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(tuple, _Dumper.represent_list)


def parse_data(text: str) -> Any:
    """JSON or YAML. Text that opens like JSON must be JSON, so that a slip is not read as YAML."""
    text = text.removeprefix("\ufeff")
    try:
        if text.lstrip().startswith(("{", "[")):
            data = json.loads(text)
        else:
            data = yaml.load(text, _JsonLikeLoader)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InspectorError(f"Not valid JSON at {place}: {error.msg}.") from error
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InspectorError(f"Not valid YAML{place}: {error.problem}.") from error
    except (yaml.YAMLError, ValueError, TypeError, AttributeError, KeyError) as error:
        raise InspectorError(f"Not valid JSON or YAML: {error}") from error
    except RecursionError as error:
        raise InspectorError(f"The data nests over {MAX_DEPTH} levels deep.") from error
    check_size(data, max_values=len(text) * 10 + 100)  # YAML aliases can multiply without end
    return data


def check_size(data: Any, max_values: int, max_depth: int = MAX_DEPTH) -> None:
    pending = [(data, 1)]
    seen = 0
    while pending:
        value, depth = pending.pop()
        seen += 1
        if seen > max_values:
            raise InspectorError(f"The data holds over {max_values:,} values.")
        if isinstance(value, dict | list | tuple):
            if depth > max_depth:
                raise InspectorError(f"The data nests over {max_depth} levels deep.")
            children = value.values() if isinstance(value, dict) else value
            pending += [(child, depth + 1) for child in children]


def to_json(data: Any, indent: int | None = None) -> str:
    text = json.dumps(data, ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace").decode()  # a lone surrogate stays an escape


def to_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def build(kind: type[T], data: Mapping[str, Any]) -> T:
    """A dataclass from plain data, or an error that names the key at fault."""
    try:
        return adapter(kind).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "unexpected_keyword_argument":
            close = difflib.get_close_matches(
                key.lower(), getattr(kind, "__dataclass_fields__", ()), 1
            )
            hint = f" Did you mean '{close[0]}'?" if close else ""
            raise InspectorError(f"Unknown key '{key}'.{hint}") from None
        raise InspectorError(f"{key}: {first['msg']}.".removeprefix(": ")) from None


def check_version(version: object, current: int, what: str) -> None:
    if not isinstance(version, int) or version < 1:
        raise InspectorError(f"The {what} has no valid format version.")
    if version > current:
        raise InspectorError(
            f"The {what} has format version {version}, and this release reads up to {current}. "
            "Upgrade logit-inspector to open it."
        )
