"""This process's TCP sockets, including those that native code has opened."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

End = tuple[str, int]
_WINDOWS_HANDLES = range(4, 2**14, 4)
_BUFFER_BYTES = 2**20  # For one token's logits.


@dataclass(frozen=True)
class OwnSocket:
    """`remote` is None if it listens, or if its connection has been reset."""

    descriptor: int
    local: End
    remote: End | None

    def borrowed(self) -> AbstractContextManager[socket.socket]:
        return _borrow(self.descriptor)

    def disable(self) -> None:
        """Nothing more can be read from it, but its owner can still close it."""
        if sys.platform == "win32":
            with suppress(OSError), self.borrowed() as link:  # One that was reset reads nothing.
                link.shutdown(socket.SHUT_RDWR)
        else:  # After a shutdown, Linux still hands over what has arrived.
            with socket.socket() as unconnected:
                os.dup2(unconnected.fileno(), self.descriptor, inheritable=False)


def own_sockets() -> Iterator[OwnSocket]:
    """Lazily, so that a search ends early: on Windows, thousands of handles must be tried."""
    return filter(None, map(_tcp_socket, _descriptors()))


def _tcp_socket(descriptor: int) -> OwnSocket | None:
    with suppress(OSError, ValueError), _borrow(descriptor) as link:
        if (link.family, link.type) == (socket.AF_INET, socket.SOCK_STREAM):
            remote = None
            with suppress(OSError):
                remote = link.getpeername()
            return OwnSocket(descriptor, link.getsockname(), remote)
    return None


def comes_from_this_process(local: End, remote: End | None) -> bool:
    return any((other.local, other.remote) == (remote, local) for other in own_sockets())


def bypass_tcp(end: End) -> None:
    """Puts Unix sockets, which are cheaper to write to, under our own connections to `end`.

    Nothing may be on its way. A read that waits at `end` returns nothing, once.
    """
    if sys.platform != "linux":  # Elsewhere that read would fail.
        return
    by_ends = {(own.local, own.remote): own for own in own_sockets()}
    for (local, remote), accepted in by_ends.items():
        if local == end and remote and (caller := by_ends.get((remote, local))):
            for own, link in zip((accepted, caller), socket.socketpair(), strict=True):
                with link:
                    link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
                    os.dup2(link.fileno(), own.descriptor, inheritable=False)


def _descriptors() -> Iterator[int]:
    if sys.platform == "win32":
        return iter(_WINDOWS_HANDLES)
    return (int(entry.name) for entry in Path("/dev/fd").iterdir())


@contextmanager
def _borrow(descriptor: int) -> Iterator[socket.socket]:
    link = socket.socket(fileno=descriptor)
    try:
        yield link
    finally:
        link.detach()
