"""A server request, as JSON, curl or an SDK call, as a case."""
