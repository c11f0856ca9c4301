"""What users type or save as a schema: JSON, YAML or Pydantic source, as keys of a case."""

import re
from typing import Any

from inspector.constraints.schema import check_schema
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.markdown import unfenced
from inspector.readers.python.reader import schema_keys


def read_schema(text: str, class_name: str | None = None) -> dict[str, Any]:
    """`schema`, and for Pydantic source also `schema_source` and `schema_class`."""
    if not text.strip():
        raise InspectorError("The schema is empty.")
    if re.search(r"^[ \t]*class \w+.*[:(]|^(from|import) \w", text, re.MULTILINE):
        return schema_keys(text, class_name)
    schema = files.parse_data(unfenced(text))
    if not isinstance(schema, dict):
        raise InspectorError('A schema is an object, such as {"type": "object", ...}.')
    return {"schema": schema}


def load_schema(path: files.PathLike, class_name: str | None = None) -> dict[str, Any]:
    """JSON, YAML or Pydantic source. `models.py:Invoice` picks a class."""
    file, colon, picked = str(path).rpartition(":")
    picks_class = bool(colon) and file.lower().endswith(".py")
    text = files.read_text(file if picks_class else path)
    with files.naming(path):
        keys = read_schema(text, picked if picks_class else class_name)
        check_schema(keys["schema"])
        return keys
