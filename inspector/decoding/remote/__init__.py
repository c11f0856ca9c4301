"""The backend for a model on the user's own server."""
