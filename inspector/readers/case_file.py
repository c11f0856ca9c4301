"""A file or a paste, as a case: a case file, a saved trace, or a server request."""

import re
from pathlib import Path
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.home import SAMPLES
from inspector.core.pictures import to_data_url
from inspector.readers.requests.paste import Request, is_request, read_request
from inspector.readers.schema_text import load_schema
from inspector.records import trace_file
from inspector.records.case import Case
from inspector.records.settings import DEFAULT_MODEL, VISION_MODEL


def read_case(text: str, folder: Path | None = None) -> Request:
    """`folder` is where the files that a case names are; without one, it may name none."""
    if is_trace(text):
        return Request(trace_file.loads(text).case)
    try:
        data = files.parse_data(text)
    except InspectorError:
        if re.match(r"(\s*#.*)*\s*(version|name|prompt|system|schema):", text):  # meant as a case
            raise
        data = None
    named = isinstance(data, dict) and "messages" in data and "/" not in str(data.get("model", "/"))
    if isinstance(data, dict) and not is_request(data) and not (named and "version" not in data):
        return Request(case_from_data(data, folder))
    case = read_request(text).case
    seeing = case.images and case.model == DEFAULT_MODEL
    return Request(case.replace(model=VISION_MODEL) if seeing else case)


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
        data = data | load_schema(folder / data["schema"], data.get("schema_class"))
    if folder is not None and isinstance(images := data.get("images"), list):
        named = [
            image if str(image).startswith("data:") else folder / str(image) for image in images
        ]
        data = data | {"images": [to_data_url(image) for image in named]}
    return Case.from_dict(data)


def open_case(path: files.PathLike) -> Request:
    text = files.read_text(path)
    with files.naming(path):
        return read_case(text, Path(path).parent)


def load_case(path: files.PathLike) -> Case:
    return open_case(path).case


def sample_files() -> dict[str, Path]:
    """The ready cases, by file name without its number."""
    return {
        path.stem.partition("-")[2]: path for path in sorted((SAMPLES / "cases").glob("*.yaml"))
    }
