from tests.mock_server import serve  # noqa: F401
