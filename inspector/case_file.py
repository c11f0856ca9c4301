"""A file or a paste, as a case: a case file, a saved trace, or a server request."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inspector import files, trace_file
from inspector.case import DEFAULT_MODEL, VISION_MODEL, Case
from inspector.errors import InspectorError
from inspector.home import SAMPLES


@dataclass(frozen=True)
class Opened:
    case: Case
    dropped: tuple[str, ...] = ()  # what a request held that a case cannot


def read_case(text: str, folder: Path | None = None) -> Opened:
    """`folder` is where the files that a case names are; without one, it may name none."""
    from inspector.request import is_request, read_request

    if is_trace(text):
        return Opened(trace_file.loads(text).case)
    try:
        data = files.parse_data(text)
    except InspectorError:
        if re.match(r"(\s*#.*)*\s*(version|name|prompt|system|schema):", text):  # meant as a case
            raise
        data = None
    named = isinstance(data, dict) and "messages" in data and "/" not in str(data.get("model", "/"))
    if isinstance(data, dict) and not is_request(data) and not (named and "version" not in data):
        return Opened(case_from_data(data, folder))
    request = read_request(text)
    seeing = request.case.images and request.case.model == DEFAULT_MODEL
    return Opened(
        request.case.replace(model=VISION_MODEL) if seeing else request.case, request.dropped
    )


def is_trace(text: str) -> bool:
    return bool(re.search(rf'(?<!\\)"format":\s*"{trace_file.FORMAT}"', text))


def case_from_data(data: dict[str, Any], folder: Path | None) -> Case:
    """In a file, `schema` and `images` may name other files."""
    if (
        "prompt" not in data
        and "messages" not in data
        and {"type", "properties", "$schema"} & data.keys()
    ):
        raise InspectorError(
            "This is a schema, not a case: it has no prompt. Give it as the schema."
        )
    if folder is not None and isinstance(data.get("schema"), str):
        data = data | {"schema": load_schema(folder / data["schema"])}
    if folder is not None and isinstance(images := data.get("images"), list):
        from inspector.pictures import to_data_url

        named = [
            image if str(image).startswith("data:") else folder / str(image) for image in images
        ]
        data = data | {"images": [to_data_url(image) for image in named]}
    return Case.from_dict(data)


def open_case(path: files.PathLike) -> Opened:
    text = files.read_text(path)
    with files.naming(path):
        return read_case(text, Path(path).parent)


def load_case(path: files.PathLike) -> Case:
    return open_case(path).case


def load_schema(path: files.PathLike) -> dict[str, Any]:
    """JSON, YAML or Pydantic source. `models.py:Invoice` picks a class."""
    from inspector.constraints.schema import check_schema
    from inspector.constraints.schema_text import read_schema

    file, colon, class_name = str(path).rpartition(":")
    picks_class = bool(colon) and file.lower().endswith(".py")
    text = files.read_text(file if picks_class else path)
    with files.naming(path):
        schema = read_schema(text, class_name if picks_class else None)
        check_schema(schema)
        return schema


def sample_files() -> dict[str, Path]:
    """The ready cases, by file name without its number."""
    return {
        path.stem.partition("-")[2]: path for path in sorted((SAMPLES / "cases").glob("*.yaml"))
    }
