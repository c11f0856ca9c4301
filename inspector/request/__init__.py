"""Server requests to cases, and back. Nothing that is pasted is run, sent or fetched."""

from inspector.request.export import to_python, to_request
from inspector.request.read import Request, is_request, read_request

__all__ = ["Request", "is_request", "read_request", "to_python", "to_request"]
