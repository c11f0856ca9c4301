"""The address of a user's server, and the secrets that must never be stored with it."""

import re
from urllib.parse import urlsplit

from inspector.core.errors import InspectorError

KEY_VARIABLE = "LOGIT_INSPECTOR_API_KEY"
# A user may give the address of a route, as their code has it.
_ROUTE = re.compile(
    r"(?:/v1)?(/chat/completions|/completions?|/responses|/models)$"
    r"|(/api/chat|/api/generate|/generate)(?:_stream)?$|/v1$"
)


def names_a_secret(key: str) -> bool:
    secrets = r"api_?key|(\b|_)(key|token|auth)|secret|password|authorization|credentials?|headers"
    return bool(re.search(rf"(?i)({secrets})$", key))


def server_address(text: str) -> str:
    """Without `/v1` or a route. An error never repeats the text, which may hold a secret."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        _ = parts.port
    except ValueError:
        parts = urlsplit("")
    is_one_word = text.isprintable() and " " not in text
    if parts.scheme not in ("http", "https") or not parts.hostname or not is_one_word:
        raise InspectorError("The endpoint must be an address such as http://localhost:8000.")
    if "@" in text or parts.query or parts.fragment:
        raise InspectorError(
            "The endpoint is stored in traces, so it may hold no user, password or query. "
            f"Give a key in {KEY_VARIABLE}."
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{_ROUTE.sub('', parts.path.rstrip('/'))}"


def address_and_route(url: str) -> tuple[str, str]:
    """Of a pasted URL, each empty if it does not tell. Nothing that could be a secret is kept."""
    url = re.sub(r"(?<=//)[^/]*@", "", re.split(r"[?#]", url)[0]).rstrip("/")
    found = _ROUTE.search(url)
    route = found[1] or found[2] or "" if found else ""
    if route in ("/chat/completions", "/completions", "/responses"):
        route = f"/v1{route}"
    try:
        address = server_address(url)
    except InspectorError:
        return "", route
    is_plain = re.fullmatch(r"https?://[\w.:\[\]-]+(/[a-z]{1,12}\d?)*", address)
    return address if is_plain else "", route
