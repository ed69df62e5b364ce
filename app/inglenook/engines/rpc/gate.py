"""The worker's side: TLS before llama.cpp's RPC server, and nobody else at that server's port."""

import logging
import os
import socket
import ssl
import threading
import time
from contextlib import suppress

from inglenook.engines.rpc.own_sockets import End, comes_from_this_process, own_sockets
from inglenook.engines.rpc.tunnel import Tunnel, hang_up

_PATIENCE_S, _START_S = 10, 60
_MOST_UNVERIFIED = 64


class InnerPort:
    """llama.cpp's server can only listen on a TCP port, which every account can connect to.

    It logs a line between accepting a connection and reading from it. That is when one which
    doesn't come from this process is cut.
    """

    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as trial:
            self.end: End = trial.getsockname()
        self._listener: int | None = None
        self._admitted: End | None = None
        self._checked = threading.Condition()

    def on_log(self, line: str) -> None:
        if line != "Accepted client connection":
            return
        try:
            self._check_caller()
        except BaseException:
            logging.getLogger("inglenook").exception("Can't tell who has reached the RPC server")
            os._exit(1)  # Native code would ignore an exception, and serve the caller.

    def connect(self, patience_s: float) -> socket.socket:
        """Returns once our own server has taken it: on Windows, another could share the port."""
        link = socket.create_connection(self.end, patience_s)
        with self._checked:
            if self._checked.wait_for(lambda: self._admitted == link.getsockname(), patience_s):
                return link
        link.close()
        raise TimeoutError

    def wait_until_guarded(self) -> bool:
        """Waits for the server to listen. Returns whether its callers are really being checked."""
        while not any(own.local == self.end for own in own_sockets()):
            time.sleep(0.01)
        deadline = time.monotonic() + _START_S
        while time.monotonic() < deadline:
            with suppress(OSError), self.connect(_START_S):
                return True
            time.sleep(0.01)
        return False

    def _check_caller(self) -> None:
        # It has just two: the listener, which has no peer, and what it has accepted.
        ours = [own for own in own_sockets() if own.local == self.end]
        if self._listener is None:
            (listener,) = (own for own in ours if own.remote is None)
            self._listener = listener.descriptor
            with listener.borrowed() as link:
                link.listen()  # Its own queue is so short that two other callers would fill it.
        (accepted,) = (own for own in ours if own.descriptor != self._listener)
        if comes_from_this_process(self.end, accepted.remote):
            with self._checked:
                self._admitted = accepted.remote
                self._checked.notify_all()
        else:
            accepted.disable()


def admit_paired(listener: socket.socket, context: ssl.SSLContext, inner: InnerPort) -> None:
    """Never returns. Each caller has a thread, so that none can keep another waiting."""
    unverified: list[socket.socket] = []

    def serve(wire: socket.socket) -> None:
        with wire, suppress(OSError):
            tunnel = Tunnel(wire, context)
            try:
                tunnel.shake_hands(_PATIENCE_S)
            finally:
                unverified.remove(wire)
            tunnel.carry(inner.connect(_PATIENCE_S))

    while True:
        try:
            wire, _ = listener.accept()
        except OSError:  # The caller has gone already, or descriptors are short.
            time.sleep(0.01)
            continue
        unverified.append(wire)
        for oldest in unverified[:-_MOST_UNVERIFIED]:
            hang_up(oldest)
        threading.Thread(target=serve, args=(wire,), daemon=True).start()
