"""The side that uses a worker."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from inglenook.core.errors import WorkerError
from inglenook.core.phrases import Phrase
from inglenook.core.settings.forms import read_address
from inglenook.engines.rpc.codes import keep_code, read_code
from inglenook.engines.rpc.own_sockets import comes_from_this_process
from inglenook.engines.rpc.tunnel import Tunnel, hang_up

PATIENCE_S = 4
NO_ANSWER = Phrase(
    "errors",
    "The worker {address} doesn't answer as it should. It serves one model at a time, "
    "and must be the same version of Inglenook. Check it, or remove it.",
)
_WRONG_CODE = Phrase(
    "errors",
    "The worker {address} has another pairing code. Give the one that it shows, under "
    "Workers or with `inglenook pair {address}`.",
)
_NOT_A_WORKER = Phrase(
    "errors",
    "What answers at {address} takes no pairing code. Run this version of `inglenook worker` "
    "there. If it is a bare RPC server of your own, run `inglenook pair --forget {address}`.",
)


def pair(address: str, typed_code: str) -> None:
    """Keeps the code, once the worker has proved that it has the same."""
    _open_tunnel(address, _context(code := read_code(typed_code))).close()
    keep_code(address, code)


def dial(address: str) -> socket.socket:
    wire = socket.socket()
    try:
        wire.settimeout(PATIENCE_S)
        wire.connect(read_address(address))
    except OSError as error:
        wire.close()
        raise WorkerError(
            Phrase(
                "errors",
                "The worker {address} can't be reached ({reason}). Start `inglenook worker` "
                "there and check the address and firewall, or remove it.",
            ),
            address=address,
            reason=error.strerror or str(error),
        ) from error
    return wire


def asks_for_a_code(address: str) -> bool:
    """A paired worker shows a self-signed certificate, whereas a bare RPC server hangs up."""
    (trusting_nobody := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)).check_hostname = False
    try:
        _open_tunnel(address, trusting_nobody).close()
    except WorkerError as error:
        return isinstance(error.__cause__, ssl.SSLCertVerificationError)
    return False


@contextmanager
def forwarding_to(address: str, code: str) -> Iterator[str]:
    """A loopback address that leads this process alone to the worker, open for this block.

    The connections that were made through it go on afterwards.
    """
    context = _context(code)
    ready = [_open_tunnel(address, context)]  # Now, so that a refusal is raised to the caller.

    def forward(plain: socket.socket) -> None:
        with plain, suppress(WorkerError):
            (ready.pop() if ready else _open_tunnel(address, context)).carry(plain)

    def admit() -> None:
        with listener:
            while not done.is_set():
                with suppress(OSError):
                    plain, remote = listener.accept()
                    if comes_from_this_process(end, remote):
                        threading.Thread(target=forward, args=(plain,), daemon=True).start()
                    else:
                        plain.close()

    listener, done = socket.create_server(("127.0.0.1", 0)), threading.Event()
    listener.settimeout(0.1)  # Not every system wakes `accept` for a hang-up.
    end = listener.getsockname()
    threading.Thread(target=admit, daemon=True).start()
    try:
        yield f"{end[0]}:{end[1]}"
    finally:
        done.set()
        hang_up(listener)


def _context(code: str) -> ssl.SSLContext:
    from inglenook.engines.rpc.identities import tls_context  # Slow, and most loads need none.

    return tls_context(code, as_worker=False)


def _open_tunnel(address: str, context: ssl.SSLContext) -> Tunnel:
    tunnel = Tunnel(dial(address), context)
    try:
        tunnel.shake_hands(PATIENCE_S)
    except OSError as error:
        tunnel.close()
        if isinstance(error, ssl.SSLCertVerificationError):
            raise WorkerError(_WRONG_CODE, address=address) from error
        phrase = NO_ANSWER if isinstance(error, TimeoutError) else _NOT_A_WORKER
        raise WorkerError(phrase, address=address) from error
    return tunnel
