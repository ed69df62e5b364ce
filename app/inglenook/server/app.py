"""The server on a thread of its own, for the window and the command line alike."""

import asyncio
import socket
import threading
from collections.abc import Collection
from pathlib import Path

import psutil
import uvicorn

from inglenook.core.errors import UserError
from inglenook.core.files import chat_cache
from inglenook.core.network.hosts import ip_of, is_private
from inglenook.core.phrases import Phrase
from inglenook.engines.rpc.worker import cannot_listen
from inglenook.server.auth import Guard, is_loopback
from inglenook.server.connections import MAX_CONNECTIONS, Connection
from inglenook.server.defaults import KEY_VARIABLE
from inglenook.server.log import RequestLog
from inglenook.server.models import ServedModels
from inglenook.server.origins import check_origins
from inglenook.server.routes import build_app, logged, with_usual_paths


class RunningServer:
    """Takes its port at once, so that a refusal comes before any wait for a model."""

    def __init__(
        self,
        served: ServedModels,
        host: str,
        port: int,
        key: str = "",
        certificate: Path | None = None,
        private_key: Path | None = None,
        *,
        origins: Collection[str] = (),
        log: RequestLog | None = None,
    ) -> None:
        _check_exposure(host, has_key=bool(key), has_tls=bool(certificate))
        self._has_key = bool(key)
        self._guard = Guard(build_app(served), key, is_loopback(host))
        self.allow(origins)
        config = uvicorn.Config(
            with_usual_paths(logged(self._guard, log or RequestLog())),
            interface="asgi3",
            http=Connection,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            # The official clients reuse a connection for 5 s, and would race with that default.
            timeout_keep_alive=10,
            ssl_certfile=certificate,
            ssl_keyfile=private_key,
        )
        try:
            config.load()
        except OSError as error:
            raise UserError(
                Phrase(
                    "errors",
                    "Can't use the certificate {path} ({reason}). Give it and its private key "
                    "as PEM files, with --tls-cert and --tls-key.",
                ),
                path=certificate,
                reason=error.strerror or str(error),
            ) from error
        family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, TypeError, UnicodeError) as error:
            raise cannot_listen(f"{shown}:{port}", error) from error
        # Otherwise each token would wait for the one before to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        scheme = "https" if certificate else "http"
        self.address = f"{scheme}://{shown}:{self._socket.getsockname()[1]}/v1"
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._stopping = threading.Event()

    def allow(self, origins: Collection[str]) -> None:
        """These take the place of the earlier ones at once."""
        check_origins(origins, has_key=self._has_key)
        self._guard.origins = frozenset(origins)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """Hangs up on every client, which cancels their work."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        self._socket.close()
        chat_cache.erase(chat_cache.api_folder(chat_cache.while_serving()))

    def _serve(self) -> None:
        chat_cache.forget_stopped_servers()

        async def serve_until_stopped() -> None:
            serving = asyncio.create_task(self._server.serve([self._socket]))
            await asyncio.to_thread(self._stopping.wait)
            self._server.should_exit = True
            while not serving.done():
                for connection in list(self._server.server_state.connections):
                    connection.transport.abort()
                await asyncio.wait([serving], timeout=0.05)

        # Windows' usual loop stops listening for good if a client resets while it is accepted.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(serve_until_stopped())


def private_addresses() -> list[str]:
    """By which others on the local network can reach this computer."""
    links = (link for card in psutil.net_if_addrs().values() for link in card)
    found = (link.address for link in links if link.family == socket.AF_INET)
    return [ip for ip in found if is_private(ip) and not is_loopback(ip)]


def _check_exposure(host: str, *, has_key: bool, has_tls: bool) -> None:
    if not has_key and not is_loopback(host):
        raise UserError(
            Phrase(
                "errors",
                "Other computers could reach {host}, so it needs an API key. Set {variable}, "
                "or give --api-key.",
            ),
            host=host,
            variable=KEY_VARIABLE,
        )
    # Behind a name or 0.0.0.0, the guard looks at each caller's address.
    if not has_tls and ip_of(host) and not is_private(host):
        raise UserError(
            Phrase(
                "errors",
                "{host} is a public address, so the key must not travel in clear. Give "
                "--tls-cert and --tls-key, or use a tunnel.",
            ),
            host=host,
        )
