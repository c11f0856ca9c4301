"""Who may come in. This wraps every route, so no page, file or socket can be reached around it."""

import hashlib
import hmac
import ipaddress
import re
import secrets
from collections.abc import Mapping
from html import escape

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from inspector.dashboard.policy import Policy

ACCESS_COOKIE = "logit_inspector_access"
VISITOR_COOKIE = "logit_inspector_visitor"
LOCAL_OWNER = "local"
_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that looks like another on a projector
_ASKING = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Logit Inspector</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<form style="font: 1.2rem system-ui; max-width: 22rem; margin: 20vh auto">
<h2>Logit Inspector</h2><p><label for="code">{}</label></p>
{}<input id="code" name="code" size="12" autofocus autocomplete="off" style="font: inherit">
<button style="font: inherit">Join</button></form></html>"""


def new_code() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(2))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def owner_of(policy: Policy, cookies: Mapping[str, str]) -> str:
    return cookies[VISITOR_COOKIE] if policy.shared else LOCAL_OWNER


def _digest(code: str) -> str:
    typed = re.sub(r"[\s-]", "", code).upper()
    return hashlib.sha256(typed.encode(errors="replace")).hexdigest()


class Gate:
    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self.app, self.policy = app, policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = None if scope["type"] == "lifespan" else self._instead(HTTPConnection(scope))
        if response is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await response(scope, receive, send)

    def _instead(self, request: HTTPConnection) -> Response | None:
        if self.policy.code is None:
            # The name counts too: a web page can point a name of its own at 127.0.0.1.
            if (
                request.client
                and is_loopback(request.client.host)
                and is_loopback(request.url.hostname)
            ):
                return None
            return PlainTextResponse(
                "To share the dashboard, run logit-inspector --host 0.0.0.0", 403
            )
        expected = _digest(self.policy.code)
        typed = request.query_params.get("code")
        visitor = re.fullmatch("[0-9a-f]{32}", request.cookies.get(VISITOR_COOKIE, ""))
        if typed is not None and hmac.compare_digest(_digest(typed), expected):
            url = request.url.remove_query_params("code")
            response = RedirectResponse(f"/{url.path.lstrip('/')}?{url.query}".rstrip("?"), 303)
            cookies = {
                ACCESS_COOKIE: expected,
                VISITOR_COOKIE: visitor[0] if visitor else secrets.token_hex(16),
            }
            for name, value in cookies.items():
                response.set_cookie(name, value, max_age=90 * 86400, httponly=True, samesite="lax")
            return response
        shown = request.cookies.get(ACCESS_COOKIE, "").encode(errors="replace")
        if visitor and hmac.compare_digest(shown, expected.encode()):
            return None
        label = "That code is wrong. Try again:" if typed else "Access code:"
        # A form replaces the link's query, which names a lesson or a run.
        carried = "".join(
            f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
            for name, value in request.query_params.multi_items()
            if name != "code"
        )
        return HTMLResponse(_ASKING.format(label, carried), 403)
