"""Server requests to cases, and back. Nothing that is pasted is run, sent or fetched."""

from inspector.readers.requests.paste import Request, read_request
from inspector.views.export import to_python, to_request

__all__ = ["Request", "read_request", "to_python", "to_request"]
