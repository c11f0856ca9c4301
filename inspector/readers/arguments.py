"""The arguments of `inspector.run`, as a case."""

import enum
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from inspector.core.pictures import to_data_url
from inspector.readers.live_classes import class_keys
from inspector.readers.schema_text import load_schema, read_schema
from inspector.records.case import Case


def make_case(prompt: str | Case | Sequence[Any] | None = None, **options: Any) -> Case:
    """A Case from the arguments of `run`."""
    if options.get("schema") is not None:
        options |= _schema_keys(options["schema"], options.get("schema_class"))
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


def _schema_keys(schema: Any, class_name: str | None) -> dict[str, Any]:
    if isinstance(schema, Mapping):
        return {"schema": dict(schema)}
    if isinstance(schema, str) and re.search(r"\n|^\s*[{\[]|: ", schema):
        return read_schema(schema, class_name)
    if isinstance(schema, str | os.PathLike):
        return load_schema(schema, class_name)
    return class_keys(schema)
