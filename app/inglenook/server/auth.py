"""Keeps out web pages, and anyone without the key or, where there is none, another account."""

import hmac
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from inglenook.core.network.hosts import is_private
from inglenook.server.defaults import KEY_VARIABLE
from inglenook.server.errors import ApiError
from inglenook.server.log import entry_of, shown
from inglenook.server.origins import is_allowed
from inglenook.server.peers import is_this_account, read_ip

_NEEDS_TLS = (
    "From a public address, this server takes a key only over TLS. Start it with --tls-cert and "
    "--tls-key, or use a tunnel. Change the key if it was sent."
)
_NEEDS_ORIGIN = (
    "Web pages may not use this server. To let this one in, allow its origin on the server's "
    "page in the window, or with --allow-origin."
)
_NEEDS_KEY = (
    "Without an API key, this server answers only programs that it can tell are its own "
    f"account's. Give it a key, as {KEY_VARIABLE} or in the window, and send that."
)


@dataclass
class Caller:
    """What has been found out about one connection."""

    is_this_account: bool = False


class Guard:
    def __init__(self, app: ASGIApp, key: str, on_loopback: bool) -> None:
        self.origins: Collection[str] = ()
        self._app = app
        self._key = os.fsencode(key)
        self._on_loopback = on_loopback
        # Only allowed origins get this far. A preflight never has the key, so that comes after.
        self._past_pages = CORSMiddleware(
            self._admit,
            allow_origin_regex=".*",
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Retry-After"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refuse_page(scope, Headers(scope=scope))
        await (refusal or self._past_pages)(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        refusal = self._refuse_key(scope, headers) if self._key else await _refuse_account(scope)
        await (refusal or self._app)(scope, receive, send)

    def _refuse_page(self, scope: Scope, headers: Headers) -> ApiError | None:
        host = headers.get("host", "")
        # A page can point its own name at this computer. Elsewhere, the key is what it lacks.
        if self._on_loopback and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return ApiError(403, "This server answers only to localhost.", "foreign_host")
        origin = headers.get("origin", own := f"{scope['scheme']}://{host}")
        if origin == own or is_allowed(origin, self.origins):
            return None
        entry_of(scope).refused_origin = shown(origin, 300)
        return ApiError(403, _NEEDS_ORIGIN, "foreign_origin")

    def _refuse_key(self, scope: Scope, headers: Headers) -> ApiError | None:
        if scope["scheme"] != "https" and not (scope["client"] and is_private(scope["client"][0])):
            return ApiError(403, _NEEDS_TLS, "tls_required")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        keys = given if scheme.lower() == "bearer" else "", headers.get("x-api-key", "")
        if any(hmac.compare_digest(key.strip().encode("latin-1"), self._key) for key in keys):
            return None
        return ApiError(401, "The API key is missing or wrong.", "invalid_api_key")


async def _refuse_account(scope: Scope) -> ApiError | None:
    caller: Caller = scope["state"]["caller"]
    if not caller.is_this_account and all(ends := (scope["client"], scope["server"])):
        caller.is_this_account = await run_in_threadpool(is_this_account, *ends)
    return None if caller.is_this_account else ApiError(403, _NEEDS_KEY, "foreign_account")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return read_ip(host).is_loopback
    return host.lower() == "localhost"
