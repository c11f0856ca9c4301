"""Requests to a user's server, as tasks. Closing a task cancels its request."""

import asyncio
import json
import os
import re
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING, Any, NamedTuple

from inspector.core.addresses import KEY_VARIABLE
from inspector.core.errors import InspectorError
from inspector.core.tasks import Task
from inspector.core.text import one_line

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 10.0
LOOKUP_SECONDS = 20.0  # for a reply that needs no model
WRITING_SECONDS = 600.0
PAUSES = (0.25, 1.0, 4.0)  # before each retry, unless the server names its own
LONGEST_PAUSE = 60.0
MAX_REPLY_BYTES = 500_000_000
LONGEST_ERROR_BYTES = 10_000
BUSY = (408, 429, 502, 503, 504, 529)
_keys: dict[str, str] = {}  # by address; only ever in memory


class Unavailable(InspectorError):
    """No request would get through, whatever it held."""


class Denied(Unavailable):
    """It wants another key, or redirects. A gateway may do so for some routes only."""


class Rejected(InspectorError):
    """The server answered this request with an error."""

    def __init__(self, message: str, status: int, words: str) -> None:
        super().__init__(message, status, words)  # as pickle will call it
        self.message, self.status, self.words = message, status, words

    def __str__(self) -> str:
        return self.message


class Unreadable(Rejected):
    """It took the request, and answered with something other than JSON."""


class _Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class _Dropped(Exception):
    """The connection failed in a way that another try may mend."""


def use_keys(keys: Mapping[str, str]) -> None:
    """In place of the environment's key, for these addresses alone."""
    global _keys
    _keys = dict(keys)


def get(address: str, path: str) -> Task[Any]:
    return _exchange(address, path, None, LOOKUP_SECONDS)


def post(address: str, path: str, body: Mapping[str, Any]) -> Task[Any]:
    return _exchange(address, path, json.dumps(body).encode(), WRITING_SECONDS)


def _exchange(address: str, path: str, body: bytes | None, seconds: float) -> Task[Any]:
    key = _key_for(address)
    pauses = list(PAUSES)
    while True:
        try:
            response = yield from _once(address, path, body, key, seconds)
        except _Dropped as error:
            if len(pauses) <= 1:  # a server that is not there is not worth the longest pause
                raise Unavailable(str(error)) from None
            yield from _wait(pauses.pop(0))
            continue
        # Ollama answers a schema that it cannot read with 500, so that gets only one more try.
        may_pass = response.status in BUSY or (response.status >= 500 and pauses == list(PAUSES))
        if not (may_pass and pauses):
            return _read(response, address, path, key)
        pause = max(pauses.pop(0), _asked_pause(response))
        if pause > LONGEST_PAUSE:
            raise Unavailable(
                f"{address} is busy or over its rate limit ({response.status}), and asks for a "
                f"pause of {pause:,.0f} s. Try again then."
            )
        yield from _wait(pause)


def _key_for(address: str) -> str:
    key = (_keys.get(address) or os.environ.get(KEY_VARIABLE, "")).strip()
    if not (key.isascii() and key.isprintable()):
        raise Unavailable("The API key holds a line break or a character that no key has.")
    return key


def _wait(seconds: float) -> Task[None]:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        yield []


def _asked_pause(response: _Response) -> float:
    """Retry-After is a number of seconds, or a date."""
    asked = response.headers.get("retry-after", "0")
    try:
        if asked.replace(".", "", 1).isdecimal():
            return float(asked)
        return parsedate_to_datetime(asked).timestamp() - time.time()
    except ValueError, OverflowError:
        return 0.0


def _read(response: _Response, address: str, path: str, key: str) -> Any:
    status = response.status
    if 200 <= status < 300:
        reply = _parsed(response, address + path)
        if not (isinstance(reply, dict) and reply.get("error")):
            return reply
    words = one_line(_without_key(_words_of(response.content), key), 600)
    said = f": {words}" if words else "."
    if 300 <= status < 400:
        raise Denied(
            f"{address} answers with a redirect ({status}), which is never followed. Give the "
            "address that it leads to, perhaps with https."
        )
    # OpenAI answers 403 for a model that may not be asked for log-probabilities.
    if status == 401 or (status == 403 and "logprob" not in words):
        advice = (
            "It did not accept the key."
            if key
            else f"Give a key, in {KEY_VARIABLE} or on the page."
        )
        raise Denied(f"{address} refused access ({status}){said.rstrip('.')}. {advice}")
    if status in BUSY:
        state = "over its rate limit" if status == 429 else "busy or down"
        raise Unavailable(f"{address} is still {state} ({status}) after several tries{said}")
    what = "was refused" if 400 <= status < 500 else "failed"
    what = "was not found" if status == 404 else what
    raise Rejected(f"The request to {address}{path} {what} ({status}){said}", status, words)


def _parsed(response: _Response, url: str) -> Any:
    try:
        return json.loads(response.content)
    except ValueError, RecursionError:
        message = f"{url} did not answer with whole JSON. Is it an inference server?"
        if re.match(rb'\s*(data:|event:|: |\{.*\}\r?\n\{")', response.content):
            message = f"{url} answered with a stream, though it was asked for one whole reply."
        raise Unreadable(message, response.status, "") from None


def _without_key(words: str, key: str) -> str:
    """A server may echo it, also inside JSON."""
    for spelling in (json.dumps(key)[1:-1], key) if key else ():
        words = words.replace(spelling, "[key]")
    return words


def _words_of(content: bytes) -> str:
    try:
        said = json.loads(content)
    except ValueError, RecursionError:
        text = content.decode(errors="replace")
        return "" if text.lstrip().startswith("<") else text  # a proxy's page says nothing
    for key in ("error", "detail", "message"):
        if isinstance(said, dict) and said.get(key):
            said = said[key]
    return said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)


def _once(address: str, path: str, body: bytes | None, key: str, seconds: float) -> Task[_Response]:
    sending = _send(_client(address.startswith("https:")), address, path, body, key, seconds)
    future = asyncio.run_coroutine_threadsafe(sending, _loop())
    try:
        while not future.done():
            yield []
    finally:
        future.cancel()  # the connection closes, and the server stops writing
    return future.result()


async def _send(
    client: httpx2.AsyncClient,
    address: str,
    path: str,
    body: bytes | None,
    key: str,
    seconds: float,
) -> _Response:
    import httpx2

    headers = {"Authorization": f"Bearer {key}"} if key else {}
    if body is not None:
        headers["Content-Type"] = "application/json"
    method = "GET" if body is None else "POST"
    content = bytearray()
    try:
        async with (
            asyncio.timeout(seconds),
            client.stream(method, address + path, content=body, headers=headers) as response,
        ):
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise Unavailable(f"{address} sent over {MAX_REPLY_BYTES / 1e6:,.0f} MB.")
    except TimeoutError:
        raise Unavailable(f"{address} timed out: no whole answer in {seconds:g} s.") from None
    except httpx2.ConnectTimeout:
        raise Unavailable(f"{address} timed out: no connection in {CONNECT_SECONDS:g} s.") from None
    except (httpx2.ConnectError, httpx2.ProxyError, httpx2.InvalidURL) as error:
        raise _Dropped(f"Could not connect to {address} ({error}). Is it running?") from None
    except httpx2.HTTPError:
        raise _Dropped(f"{address} cut the connection before its answer was whole.") from None
    return _Response(_status(response.status_code, content), response.headers, bytes(content))


def _status(status: int, content: bytearray) -> int:
    """A gateway that has sent 200 to hold the line open puts the true status in the body."""
    if status != 200 or len(content) > LONGEST_ERROR_BYTES:
        return status
    try:
        code = json.loads(content)["error"]["code"]
    except ValueError, RecursionError, KeyError, TypeError:
        return status
    return code if code in range(400, 600) else status


@cache
def _client(is_secure: bool) -> httpx2.AsyncClient:
    import httpx2

    return httpx2.AsyncClient(
        follow_redirects=False,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),  # they would cross ports
        trust_env=is_secure,  # over plain HTTP, a proxy would see the key
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
    )


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
