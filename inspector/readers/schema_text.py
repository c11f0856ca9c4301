"""What users type or save as a schema: JSON, YAML or Pydantic source, as keys of a case."""

import re
from typing import Any

from inspector.constraints.schema import check_schema
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.json_text import opens_like_json
from inspector.readers.kinds import is_json_lines, opens_with_a_key, other_kind
from inspector.readers.markdown import unfenced
from inspector.readers.python.reader import schema_keys
from inspector.readers.wrappers import unwrapped

_PYTHON = re.compile(r"(?m)^[ \t\xa0]*+(class \w++.*[:(]|(from|import) \w|\w++ = TypedDict)")
_A_SCHEMA = 'A schema is an object, such as {"type": "object", ...}, or a Python class.'


def read_schema(text: str, class_name: str | None = None) -> dict[str, Any]:
    """`schema`, and for Pydantic source also `schema_source` and `schema_class`."""
    if not text.strip():
        raise InspectorError("The schema is empty.")
    data = unfenced(text).removeprefix("\ufeff")
    is_data = opens_like_json(data) or opens_with_a_key(data)
    if not is_data and _PYTHON.search(text):
        return schema_keys(text, class_name)
    if is_json_lines(data):
        raise InspectorError(f"This is JSON Lines, an object on each line. {_A_SCHEMA}")
    try:
        schema = files.parse_data(data)
    except InspectorError:
        if is_data:
            raise
        schema = None
    if isinstance(schema, str) and opens_like_json(schema):  # copied from a log, in its quotes
        schema = files.parse_data(schema)
    if not isinstance(schema := unwrapped(schema), dict):
        raise InspectorError(_A_SCHEMA if is_data else f"{other_kind(data)} {_A_SCHEMA}")
    return {"schema": schema}


def is_schema_text(text: str) -> bool:
    """As against the name of a file."""
    return "\n" in text or ": " in text or text.lstrip().startswith(("{", "["))


def load_schema(path: files.PathLike, class_name: str | None = None) -> dict[str, Any]:
    """JSON, YAML or Pydantic source. `models.py:Invoice` picks a class."""
    file, colon, picked = str(path).rpartition(":")
    picks_class = bool(colon) and file.lower().endswith(".py")
    text = files.read_text(file if picks_class else path)
    with files.naming(path):
        keys = read_schema(text, picked if picks_class else class_name)
        check_schema(keys["schema"])
        return keys
