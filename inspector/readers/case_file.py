"""A file or a paste, as a case: a case file, a saved trace, or a server request."""

import re
from pathlib import Path
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.home import SAMPLES
from inspector.core.json_text import opens_like_json
from inspector.core.pictures import to_data_url
from inspector.readers.kinds import opens_with_a_key
from inspector.readers.markdown import unfenced
from inspector.readers.requests.paste import Request, is_request, read_request
from inspector.readers.schema_text import is_schema_text, load_schema, read_schema
from inspector.readers.wrappers import unwrapped
from inspector.records import trace_file
from inspector.records.case import CASE_KEYS, Case
from inspector.records.settings import DEFAULT_MODEL, VISION_MODEL

_CASE_KEY = re.compile(rf"(?m)^[ \t]*+({'|'.join(CASE_KEYS)}|version|messages):")


def read_case(text: str, folder: Path | None = None) -> Request:
    """`folder` is where the files that a case names are; without one, it may name none."""
    if not text.strip():
        raise InspectorError("There is no case or request here: the text is empty.")
    if is_trace(text):
        return Request(trace_file.loads(unfenced(text)).case)
    data = _data_in(unfenced(text))
    named = isinstance(data, dict) and "messages" in data and "/" not in str(data.get("model", "/"))
    if isinstance(data, dict) and not is_request(data) and not (named and "version" not in data):
        return Request(case_from_data(data, folder))
    case = read_request(text).case
    seeing = case.images and case.model == DEFAULT_MODEL
    return Request(case.replace(model=VISION_MODEL) if seeing else case)


def _data_in(text: str) -> Any:
    """None for what may be a command or Python, either of which can pass for YAML."""
    try:
        data = files.parse_data(text)
    except InspectorError:
        if opens_with_a_key(text) and _CASE_KEY.search(text):
            raise
        return None
    if opens_like_json(text) or opens_with_a_key(text) or not isinstance(data, dict):
        return data
    return data if all(re.fullmatch(r"[\w$ -]+", key) for key in data) else None


def is_trace(text: str) -> bool:
    return bool(re.search(rf'(?<!\\)"format":\s*"{trace_file.FORMAT}"', text))


def case_from_data(data: dict[str, Any], folder: Path | None) -> Case:
    if (
        "prompt" not in data
        and "messages" not in data
        and {"type", "properties", "$schema"} & data.keys()
    ):
        raise InspectorError(
            "This is a schema, not a case: it has no prompt. Give it as the schema."
        )
    return Case.from_stored(with_files_read(data, folder))


def with_files_read(data: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    """`schema`, `grammar` and `images` may name other files, and a schema may have any form."""
    data = dict(data)
    schema, class_name = data.get("schema"), data.get("schema_class")
    if isinstance(schema, str) and not is_schema_text(schema):
        data |= load_schema(_beside(folder, "schema", schema), class_name)
    elif isinstance(schema, str):
        with files.naming("schema"):
            data |= read_schema(schema, class_name)
    elif schema is not None:
        data["schema"] = unwrapped(schema)
    if isinstance(grammar := data.get("grammar"), str) and names_a_grammar_file(grammar):
        data["grammar"] = files.read_text(_beside(folder, "grammar", grammar))
    if isinstance(images := data.get("images"), list):
        data["images"] = [_picture(str(image), folder) for image in images]
    return data


def names_a_grammar_file(grammar: str) -> bool:
    """Every rule has a colon, and so does a path on Windows."""
    is_one_line = bool(grammar) and "\n" not in grammar
    return is_one_line and (":" not in grammar or bool(re.match(r"[A-Z]:[\\/].*\.\w+$", grammar)))


def _picture(image: str, folder: Path | None) -> str:
    if not image.startswith("data:"):
        return to_data_url(_beside(folder, "images", image))
    return image if folder is None else to_data_url(image)


def _beside(folder: Path | None, key: str, name: str) -> Path:
    if folder is None:
        raise InspectorError(
            f"'{key}' names a file, {name:.80}, which only the command line and Python can open. "
            "Here, put what the file holds in its place."
        )
    return folder / name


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
