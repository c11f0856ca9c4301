import pytest

from inspector import InspectorError
from inspector.core.addresses import address_and_route, names_a_secret, server_address


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("http://host:8000", "http://host:8000"),
        (" HTTP://Host:8000/v1/ ", "http://host:8000"),
        ("host:8000", "http://host:8000"),
        ("[::1]:8000/v1", "http://[::1]:8000"),
        ("https://host/v1/chat/completions", "https://host"),
        ("https://host/Team/llm/v1/models", "https://host/Team/llm"),
        ("https://host/v1beta/openai/chat/completions", "https://host/v1beta/openai"),
        ("host/api/chat", "http://host"),
        ("host/generate_stream", "http://host"),
    ],
)
def test_an_address_loses_its_route(given, address):
    assert server_address(given) == server_address(address) == address


@pytest.mark.parametrize(
    "given",
    [
        "http://me:hunter2@host",
        "hunter2@host",
        "http://me:123/hunter2@host",
        "http://host/v1?key=hunter2",
        "http://host#hunter2",
        "http://host:hunter2",
        "ftp://hunter2",
        "http://host hunter2",
        "http://host/\x1bhunter2",
        "http://[hunter2",
    ],
)
def test_a_bad_address_is_not_repeated(given):
    with pytest.raises(InspectorError, match="The endpoint") as raised:
        server_address(given)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "address", "route"),
    [
        ("https://me:pw@host/v1/chat/completions?key=1", "https://host", "/v1/chat/completions"),
        ("http://host:80/openai/completions", "http://host:80/openai", "/v1/completions"),
        ("http://host/completion", "http://host", "/completion"),
        ("http://host/generate_stream", "http://host", "/generate"),
        ("http://host/v1", "http://host", ""),
        ("https://host/sk-83Hd92/v1/responses", "", "/v1/responses"),
        ("$URL/api/chat", "", "/api/chat"),
    ],
)
def test_a_pasted_url_keeps_nothing_secret(url, address, route):
    assert address_and_route(url) == (address, route)


def test_settings_are_told_from_secrets():
    secrets = ["api_key", "apiKey", "x-api-key", "hf_token", "Authorization", "extra_headers"]
    settings = ["max_tokens", "stop_token_ids", "top_k", "keep_alive", "monkey"]
    assert list(filter(names_a_secret, secrets + settings)) == secrets
