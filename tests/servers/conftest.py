"""Real llama.cpp and Ollama on loopback, with the same weights. `make test-servers` runs these."""

import pytest

from tests.browser.conftest import browser, page  # noqa: F401
from tests.servers.starting import converted_model, llama_cpp_serving, ollama_serving


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("servers")


@pytest.fixture(scope="session")
def ollama(folder):
    with ollama_serving(folder) as address:
        yield address


@pytest.fixture(scope="session")
def llama_cpp(ollama, folder):
    with llama_cpp_serving(converted_model(folder)) as address:
        yield address


@pytest.fixture(params=["llama_cpp", "ollama"])
def endpoint(request):
    return request.getfixturevalue(request.param)
