"""Opens the way to a server: a process of ours, or an address."""

import asyncio
import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx2 as httpx
from mcp.client.oauth import BrowserAuth, FileOAuthStore, InMemoryOAuthStore, OAuthStore, StoreKey
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from inglenook.processes.environment import users_environment
from inglenook.tools.choices import existing_folder
from inglenook.tools.orphans import killed_with_us
from inglenook.tools.servers.config import ServerConfig
from inglenook.tools.servers.log import LONGEST_LINE, ServerLog
from inglenook.tools.servers.programs import command_for
from inglenook.tools.servers.sign_ins import sign_in_folder, sign_in_key
from inglenook.tools.transport import RoutedTransport

MAX_MESSAGE_BYTES = 50_000_000
# npx and uvx download what they run. The SDK passes on little but PATH and HOME.
_INHERITED = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"),
    *("LANG", "TZ", "TMPDIR"),
)


class Program:
    """A server's process, with all that it starts."""

    def __init__(self, config: ServerConfig, log: ServerLog) -> None:
        self._config, self._log = config, log
        self._guard, self._lock = ExitStack(), threading.Lock()

    @asynccontextmanager
    async def streams(self, on_exit: Callable[[], object]) -> AsyncIterator[Any]:
        parameters = await asyncio.to_thread(self._parameters)
        reading, writing = os.pipe()
        reader = threading.Thread(target=self._read_errors, args=(reading, on_exit), daemon=True)
        reader.start()
        try:
            with os.fdopen(writing, "w") as errors:
                async with stdio_client(parameters, errors) as streams:
                    errors.close()  # The pipe then ends when the server does.
                    yield streams
        finally:
            await asyncio.to_thread(self.kill)
            await asyncio.to_thread(reader.join, 1)

    def kill(self) -> None:
        with self._lock:
            self._guard.close()

    def _parameters(self) -> StdioServerParameters:
        config = self._config
        env = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
        if config.cwd:
            existing_folder(Path(config.cwd))
        words, env = command_for(config.command, config.args, config.cwd, {**env, **config.env})
        if sys.platform != "win32":  # The SDK doesn't tell the process's id, so a shell does.
            words = ["/bin/sh", "-c", 'echo $$ >&2; exec "$@"', "sh", *words]
        return StdioServerParameters(
            command=words[0], args=words[1:], env=env, cwd=config.cwd or None
        )

    def _read_errors(self, descriptor: int, on_exit: Callable[[], object]) -> None:
        with os.fdopen(descriptor, encoding="utf-8", errors="replace") as pipe:
            if sys.platform != "win32" and (pid := pipe.readline().strip()).isdigit():
                with self._lock:
                    self._guard.enter_context(killed_with_us(-int(pid)))
            for line in iter(partial(pipe.readline, LONGEST_LINE), ""):
                self._log.add(line)
        on_exit()


class SignIns:
    """An OAuth store that asks the keyring only once a server has wanted a sign-in."""

    def __init__(self, config: ServerConfig) -> None:
        self._config = config
        self._store: OAuthStore | None = None

    async def get(self, key: StoreKey, /) -> str | None:
        if not self._store and not sign_in_folder(self._config).exists():
            return None
        return await (await self._opened()).get(key)

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return await (await self._opened()).compare_and_set(key, expected, value, ttl)

    async def _opened(self) -> OAuthStore:
        if not self._store:
            key = await asyncio.to_thread(sign_in_key, self._config)
            folder = sign_in_folder(self._config)
            self._store = (
                FileOAuthStore(folder, encryption_key=key) if key else InMemoryOAuthStore()
            )
        return self._store


@asynccontextmanager
async def http_streams(
    config: ServerConfig, sign_ins: SignIns, on_sign_in: Callable[[str], object]
) -> AsyncIterator[Any]:
    def browse(url: str) -> None:
        with users_environment():
            webbrowser.open(url)

    async def open_browser(url: str) -> None:
        on_sign_in(url)
        threading.Thread(target=browse, args=(url,), daemon=True).start()

    def client(headers: Any = None, timeout: Any = None, auth: Any = None) -> httpx.AsyncClient:
        # OAuth sends codes and tokens in forms, which are guarded like a secret header.
        secret = list(config.headers) if headers is not None else ["Content-Type"]
        return httpx.AsyncClient(
            transport=RoutedTransport(secret),
            headers=headers,
            auth=auth,
            timeout=timeout or httpx.Timeout(None, connect=15),
            trust_env=False,
        )

    headers = dict(config.headers)
    auth = None
    if "authorization" not in map(str.lower, headers):
        auth = BrowserAuth(
            "Inglenook", store=sign_ins, http_client_factory=client, open_url=open_browser
        )
    if config.sse:
        async with sse_client(
            config.url, headers, auth=auth, httpx_client_factory=client
        ) as streams:
            yield streams
        return
    async with (
        client(headers, auth=auth) as http,
        streamable_http_client(
            config.url, http_client=http, max_sse_event_size=MAX_MESSAGE_BYTES
        ) as streams,
    ):
        yield streams
