"""The window's own server: off until the user turns it on."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from inglenook.chat.services import Services
from inglenook.core.errors import UserError
from inglenook.core.files import chat_cache
from inglenook.core.files.secret import read_secret, write_secret
from inglenook.core.phrases import Phrase
from inglenook.gui.threads import Threads
from inglenook.library.local_model import LocalModel
from inglenook.server.defaults import DEFAULT_PORT, KEY_VARIABLE
from inglenook.server.log import RequestLog
from inglenook.server.origins import check_origins, read_origin

if TYPE_CHECKING:
    from inglenook.server.app import RunningServer

_KEY_FILE = "server-key"
_HERE, _EVERYWHERE = "127.0.0.1", "0.0.0.0"
_NEEDS_KEY = Phrase("errors", "Other computers could reach the server, so set an API key first.")


class Serving(QObject):
    changed = Signal()

    def __init__(self, services: Services, threads: Threads) -> None:
        super().__init__(threads)
        self._services = services
        self._threads = threads
        self._server: RunningServer | None = None
        self.wanted = False
        self.port = DEFAULT_PORT
        self.address = ""
        self.key_from_environment = os.environ.get(KEY_VARIABLE, "").strip()
        self.has_key = bool(self.key_from_environment)
        self.on_network, self.with_app = False, True
        self.network_addresses: list[str] = []
        self.origins: list[str] = []
        self.log = RequestLog()
        self.error: UserError | None = None
        services.scheduler.watch_api_counts(threads.on_gui_thread(self._on_counts_changed))
        threads.call(lambda: services.preferences.get("serve", dict[str, Any]()), self._restore)

    @property
    def counts(self) -> tuple[int, int]:
        return self._services.scheduler.api_counts()

    def read_key(self, then: Callable[[str], object]) -> None:
        def on_read(key: str) -> None:
            self.has_key = bool(key or self.key_from_environment)
            then(key)

        self._threads.call(lambda: read_secret(_KEY_FILE), on_read)

    def keep_key(self, key: str) -> None:
        self.has_key = bool(key or self.key_from_environment)
        self._threads.call(lambda: write_secret(_KEY_FILE, key))

    def keep_port(self, port: int) -> None:
        self.port = port
        self._store()

    def switch(self, wanted: bool, port: int, new_key: str | None = None) -> None:
        self._apply(wanted, port, new_key)
        self._store()

    def open_to_network(self, wanted: bool) -> None:
        """From the next start."""
        self.on_network = wanted
        self._store()

    def start_with_app(self, wanted: bool) -> None:
        self.with_app = wanted
        self._store()

    def allow(self, origin: str) -> bool:
        """False if `error` says why not."""
        try:
            check_origins(
                origins := sorted({*self.origins, read_origin(origin)}), has_key=self.has_key
            )
            self._set_origins(origins)
        except UserError as error:
            self.error = error
            self.changed.emit()
        return not self.error

    def disallow(self, origin: str) -> None:
        self._set_origins([other for other in self.origins if other != origin])

    def list_models(self, then: Callable[[list[LocalModel]], object]) -> None:
        def offered() -> list[LocalModel]:
            models = self._services.library.everything(patience_s=0)
            return [model for model in models if model.available and not model.server]

        self._threads.call(offered, then)

    def measure_saved_prompts(self, then: Callable[[int], object]) -> None:
        self._threads.call(chat_cache.api_bytes, then)

    def erase_saved_prompts(self) -> None:
        self._threads.call(chat_cache.forget_api)

    def close(self) -> None:
        server, self._server = self._server, None
        if server:
            server.close()

    def _set_origins(self, origins: list[str]) -> None:
        self.origins, self.error = origins, None
        self._threads.call(lambda: self._server.allow(origins) if self._server else None)
        self._store()
        self.changed.emit()

    def _store(self) -> None:
        stored = {
            "on": self.wanted,
            "port": self.port,
            "network": self.on_network,
            "with_app": self.with_app,
            "origins": self.origins,
        }
        self._threads.call(lambda: self._services.preferences.set("serve", stored))

    def _restore(self, stored: dict[str, Any]) -> None:
        port = stored.get("port")
        self.port = port if isinstance(port, int) and 0 <= port < 2**16 else DEFAULT_PORT
        self.on_network = stored.get("network") is True
        self.with_app = stored.get("with_app") is not False
        self.origins = stored.get("origins", [])
        if stored.get("on") is True and self.with_app:
            self.wanted = True
            # Its imports take long, and would hold up the calls that fill the window.
            self._threads.start(
                lambda *_: import_module("inglenook.server.app"),
                on_result=lambda _: self._apply(True, self.port) if self.wanted else None,
            )
        else:
            self._threads.call(chat_cache.forget_stopped_servers)

    def _apply(self, wanted: bool, port: int, new_key: str | None = None) -> None:
        def restart() -> tuple[str, list[str]]:
            from inglenook.server.app import RunningServer, private_addresses
            from inglenook.server.models import ServedModels

            self.close()
            if not wanted:
                return "", []
            if new_key is not None:  # If it can't be kept, the old key must not serve instead.
                write_secret(_KEY_FILE, new_key)
            key = self.key_from_environment or read_secret(_KEY_FILE)
            self.has_key = bool(key)
            if on_network and not key:
                raise UserError(_NEEDS_KEY)
            host, offered = _EVERYWHERE if on_network else _HERE, ServedModels(self._services)
            self._server = RunningServer(offered, host, port, key, origins=origins, log=self.log)
            self._server.start()
            address = self._server.address
            others = private_addresses() if on_network else []
            return address.replace(host, _HERE), [address.replace(host, ip) for ip in others]

        self.wanted, self.port, self.error = wanted, port, None
        on_network, origins = self.on_network, self.origins
        self._threads.call(restart, self._show, self._fail)

    def _show(self, addresses: tuple[str, list[str]]) -> None:
        self.address, self.network_addresses = addresses
        self.changed.emit()

    def _fail(self, error: UserError) -> None:
        self.wanted, self.error = False, error
        self._threads.failed.emit(error)
        self._show(("", []))

    def _on_counts_changed(self) -> None:
        if self.address:
            self.changed.emit()
