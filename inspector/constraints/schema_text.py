"""What users type or save as a schema: JSON, YAML or Pydantic source."""

import re
from typing import Any

from inspector import files
from inspector.errors import InspectorError


def read_schema(text: str, class_name: str | None = None) -> dict[str, Any]:
    if not text.strip():
        raise InspectorError("The schema is empty.")
    if re.search(r"^[ \t]*class \w+.*[:(]|^(from|import) \w", text, re.MULTILINE):
        from inspector.constraints.pydantic_source import schema_from_source

        return schema_from_source(text, class_name)
    fenced = re.fullmatch(r"\s*```\w*(\n.*\n)```\s*", text, re.DOTALL)  # as copied from a chat
    schema = files.parse_data(fenced[1] if fenced else text)
    if not isinstance(schema, dict):
        raise InspectorError('A schema is an object, such as {"type": "object", ...}.')
    return schema
