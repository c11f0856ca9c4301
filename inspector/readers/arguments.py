"""The arguments of `inspector.run`, as a case."""

import enum
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.pictures import to_data_url
from inspector.readers.schema_text import load_schema, read_schema
from inspector.records.case import Case


def make_case(prompt: str | Case | Sequence[Any] | None = None, **options: Any) -> Case:
    """A Case from the arguments of `run`."""
    if (schema := options.get("schema")) is not None:
        options["schema"] = _schema_of(schema)
    if isinstance(pattern := options.get("regex"), re.Pattern):
        flags = "".join(name for name in "ims" if pattern.flags & getattr(re, name.upper()))
        options["regex"] = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    if isinstance(choices := options.get("choices"), enum.EnumMeta):
        options["choices"] = [member.value for member in choices]  # type: ignore[var-annotated]
    if isinstance(options.get("model"), os.PathLike):
        options["model"] = os.fspath(options["model"])
    if "image" in options or options.get("images") is not None:
        images = options.pop("image", None) or options.get("images") or []
        listed = images if isinstance(images, list | tuple) else [images]
        options["images"] = [to_data_url(image) for image in listed]
    if isinstance(prompt, Case):
        return prompt.replace(**options)
    if prompt is not None:
        options["messages" if isinstance(prompt, list | tuple) else "prompt"] = prompt
    return Case.from_dict(options)


def _schema_of(schema: Any) -> Any:
    if isinstance(schema, Mapping):
        return dict(schema)
    if isinstance(schema, str | os.PathLike):
        is_text = isinstance(schema, str) and re.search(r"\n|^\s*[{\[]|: ", schema)
        return read_schema(str(schema)) if is_text else load_schema(schema)
    try:
        return files.adapter(schema).json_schema()
    except Exception as error:  # Pydantic has several errors for a type that it cannot describe
        raise InspectorError(
            f"schema must be a dict or a Pydantic class, not {schema!r:.60}."
        ) from error
