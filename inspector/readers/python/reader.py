"""The reader of pasted Python: the one module here that the rest of the product imports."""

import json
import typing
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from inspector.core.errors import InspectorError
from inspector.readers.python.calls import first_request
from inspector.readers.python.context import Context
from inspector.readers.python.evaluation import built_class, schema_of
from inspector.readers.python.outline import model_statement
from inspector.readers.python.script import Script, at_line
from inspector.readers.sent import Sent


def schema_from_source(source: str, class_name: str | None = None) -> dict[str, Any]:
    """The schema of the named class, or else of the last model that no other refers to."""
    with _reading(source) as context:
        node = model_statement(context, class_name)
        with at_line(node):
            if context.is_enum(node):
                raise InspectorError(f"{node.name} is an enum. Name a Pydantic model.")
            return json.loads(json.dumps(schema_of(context, built_class(context, node))))


def request_from_source(source: str) -> Sent:
    """What the first SDK call would send, or else a bare dict."""
    with _reading(source) as context:
        return first_request(context)


@contextmanager
def _reading(source: str) -> Iterator[Context]:
    # typing's caches take Literal["a", "b"] for Literal["b", "a"], so an earlier paste would
    # decide the order in this one.
    for clear_cache in getattr(typing, "_cleanups", ()):
        clear_cache()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield Context(Script(source))
    except RecursionError:
        raise InspectorError("The Python source nests too deeply.") from None
