"""The arguments of `inspector.run`, as a case."""

import enum
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from inspector.core import files
from inspector.core.pictures import to_data_url
from inspector.readers.case_file import names_a_grammar_file
from inspector.readers.compiled_patterns import pattern_text
from inspector.readers.live_classes import class_keys
from inspector.readers.schema_text import is_schema_text, load_schema, read_schema
from inspector.readers.wrappers import unwrapped
from inspector.records.case import Case


def make_case(prompt: str | Case | Sequence[Any] | None = None, **options: Any) -> Case:
    """A Case from the arguments of `run`."""
    if options.get("schema") is not None:
        options |= _schema_keys(options["schema"], options.get("schema_class"))
    if isinstance(pattern := options.get("regex"), re.Pattern):
        options["regex"] = pattern_text(pattern)
    elif isinstance(pattern, os.PathLike):
        options["regex"] = files.read_text(pattern).rstrip("\n")
    grammar = options.get("grammar")
    if isinstance(grammar, os.PathLike) or (
        isinstance(grammar, str) and names_a_grammar_file(grammar)
    ):
        options["grammar"] = files.read_text(grammar)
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
    if isinstance(schema, Mapping | list):
        return {"schema": unwrapped(dict(schema) if isinstance(schema, Mapping) else schema)}
    if isinstance(schema, str) and is_schema_text(schema):
        return read_schema(schema, class_name)
    if isinstance(schema, str | os.PathLike):
        return load_schema(schema, class_name)
    return class_keys(schema)
