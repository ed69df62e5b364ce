"""A TLS connection that carries a plain one."""

import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from inglenook.engines.rpc.framing import BATCH_BYTES, batches

# A computer that is switched off closes no connection. These notice it within half a minute.
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPALIVE": 10, "TCP_KEEPINTVL": 3, "TCP_KEEPCNT": 5}


class Tunnel:
    """TLS works in memory here. On a socket, it would wake the far side for every 16 kB."""

    def __init__(self, wire: socket.socket, context: ssl.SSLContext) -> None:
        self._wire = wire
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        as_worker = context.protocol == ssl.PROTOCOL_TLS_SERVER
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=as_worker)
        self._lock = threading.Lock()  # OpenSSL can't read and write at once.

    def shake_hands(self, patience_s: float) -> None:
        deadline = time.monotonic() + patience_s
        self._wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._wire.settimeout(left)
            try:
                self._tls.do_handshake()
                break
            except ssl.SSLWantReadError:
                pass
            finally:
                with suppress(OSError):  # Our next message, or the reason for a refusal.
                    self._wire.sendall(self._outgoing.read())
            if not (data := self._wire.recv(4096)):
                raise ConnectionAbortedError
            self._incoming.write(data)
        self._wire.settimeout(None)
        enable_keepalive(self._wire)

    def carry(self, plain: socket.socket) -> None:
        """Relays data until either end closes, which closes the other."""

        def run(direction: Callable[[socket.socket], None]) -> None:
            with suppress(OSError):
                direction(plain)
            hang_up(plain)
            hang_up(self._wire)

        with plain, self._wire:
            plain.settimeout(None)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            (sender := threading.Thread(target=run, args=(self._send,), daemon=True)).start()
            run(self._receive)
            sender.join()

    def close(self) -> None:
        self._wire.close()

    def _send(self, plain: socket.socket) -> None:
        for batch in batches(plain, are_requests=not self._tls.server_side):
            with self._lock:
                sent = 0
                while sent < len(batch):
                    sent += self._tls.write(batch[sent:])
                records = self._outgoing.read()
            self._wire.sendall(records)

    def _receive(self, plain: socket.socket) -> None:
        records = memoryview(bytearray(BATCH_BYTES))
        text = memoryview(bytearray(2 * BATCH_BYTES))  # With room for a record begun earlier.
        count = 0  # The first record may have come with the handshake.
        while True:
            with self._lock:
                self._incoming.write(records[:count])
                length = self._decrypt_into(text)
            if length:
                plain.sendall(text[:length])
            if not (count := self._wire.recv_into(records)):
                return

    def _decrypt_into(self, text: memoryview) -> int:
        length = 0
        with suppress(ssl.SSLWantReadError):
            while self._incoming.pending:
                count: int = self._tls.read(len(text) - length, text[length:])  # type: ignore[assignment]
                if not count:
                    raise ConnectionAbortedError
                length += count
        return length


def hang_up(link: socket.socket) -> None:
    """Unlike closing, this wakes a thread that waits on it."""
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)


def enable_keepalive(link: socket.socket) -> None:
    # Keep-alive is silent while data waits to be acknowledged; the user timeout covers that.
    options = {**_KEEPALIVE, "TCP_USER_TIMEOUT": 60_000}
    with suppress(OSError):
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name in filter(lambda name: hasattr(socket, name), options):
            link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), options[name])
