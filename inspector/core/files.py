"""Bytes to text to data, and back. Knows nothing of what the data means."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from inspector.core.complaints import complaint
from inspector.core.errors import InspectorError
from inspector.core.json_text import opens_like_json, parse_json
from inspector.core.yaml_text import parse_yaml
from inspector.core.yaml_text import to_yaml as to_yaml

PathLike = str | os.PathLike[str]
MAX_FILE_BYTES = 200_000_000
MAX_DEPTH = 100
NOT_TEXT = "This is not a text file. It may be a picture, a PDF, an archive or an Office document."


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
        if b"\0" in data:
            raise InspectorError(NOT_TEXT) from error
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


def parse_data(text: str) -> Any:
    """JSON or YAML. Text that opens like JSON must be JSON, so that a slip is not read as YAML."""
    text = text.removeprefix("\ufeff")
    try:
        data = parse_json(text) if opens_like_json(text) else parse_yaml(text)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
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


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def build[T](kind: type[T], data: Mapping[str, Any]) -> T:
    """A dataclass from plain data, or an error that names the key at fault."""
    checker = adapter(kind)  # type: ignore[arg-type]
    try:
        return checker.validate_python(data)
    except ValidationError as error:
        raise InspectorError(complaint(error, data, checker)) from None


def check_version(version: object, current: int, what: str) -> None:
    if not isinstance(version, int) or version < 1:
        raise InspectorError(
            f"The {what} has no valid format version: a whole number with no quotes, "
            f"as in `version: {current}`."
        )
    if version > current:
        raise InspectorError(
            f"The {what} has format version {version}, and this release reads up to {current}. "
            "Upgrade logit-inspector to open it."
        )
