"""Both ends of llama.cpp's RPC back end."""

import ctypes
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from ctypes import POINTER, c_char_p, c_size_t, c_void_p
from functools import cache
from typing import Any

from inglenook.core.errors import UserError, WorkerError
from inglenook.core.network.hosts import is_private
from inglenook.core.phrases import Phrase
from inglenook.core.settings.forms import read_address
from inglenook.engines.llama.native import ggml
from inglenook.engines.llama.native.backends import load_plug_in, start_cpu

_UNPAIRED = Phrase(
    "errors",
    "The worker {address} needs its pairing code. Give the one that it shows, under "
    "Workers or with `inglenook pair {address}`.",
)
_IN_CLEAR = Phrase(
    "errors",
    "Nothing was sent to {address}: it would cross the internet unencrypted. Run `inglenook "
    "worker` there and pair with it, or reach it through a tunnel.",
)


def connect(addresses: Sequence[str]) -> None:
    """Make each worker's devices available, and hold on to it: it serves one client at a time."""
    for host, port in dict.fromkeys(map(read_address, addresses)):
        _connect(f"{host}:{port}")


def serve(address: str, device_names: Sequence[str], threads: int) -> None:
    """Returns only if the address can't be used."""
    start = _entry("start_server", None, c_char_p, c_char_p, c_size_t, c_size_t, POINTER(c_void_p))
    devices = (c_void_p * len(device_names))(*(ggml.device_named(n.encode()) for n in device_names))
    start(address.encode(), None, threads, len(devices), devices)


def check_support() -> int:
    start_cpu()
    if not ggml.registry_named(b"RPC"):
        load_plug_in("rpc")
    if not (registry := ggml.registry_named(b"RPC")):
        raise UserError(
            Phrase(
                "errors",
                "This build of llama.cpp can't use workers. Start Inglenook with "
                "`python3 run.py`, which builds one that can.",
            )
        )
    return int(registry)


@cache  # A second connection would wait behind the first.
def _connect(address: str) -> None:
    # TLS is slow to import, and most loads have no worker.
    from inglenook.engines.rpc import client, codes, own_sockets, tunnel

    if code := codes.code_for(address):
        # Otherwise two workers that split tensors would open a plain port to talk to each other.
        os.environ["GGML_RPC_NO_COMM"] = "1"
        with client.forwarding_to(address, code) as entrance:
            # llama.cpp ignores what follows the port, and keeps it as the devices' description.
            answered = _greet(f"{entrance}/{address}", client.PATIENCE_S)
        if answered:
            own_sockets.bypass_tcp(read_address(entrance))
    else:
        with client.dial(address) as probe:
            server = probe.getpeername()
        if not is_private(server[0]):
            raise WorkerError(
                _UNPAIRED if client.asks_for_a_code(address) else _IN_CLEAR, address=address
            )
        answered = _greet(address, client.PATIENCE_S)
        if answered is False and client.asks_for_a_code(address):
            raise WorkerError(_UNPAIRED, address=address)
        for own in own_sockets.own_sockets():
            if own.remote == server:
                with suppress(OSError), own.borrowed() as link:
                    tunnel.enable_keepalive(link)
    if not answered:
        raise WorkerError(client.NO_ANSWER, address=address)


def _greet(endpoint: str, patience_s: float) -> bool | None:
    """Connects to a worker. False if it hangs up, and None if it stays silent."""
    add_server = _entry("add_server", c_void_p, c_char_p)
    outcome: list[bool] = []

    def greet() -> None:
        registry = add_server(endpoint.encode())
        # While a device is open, llama.cpp keeps this connection and makes no other.
        if opened := registry and ggml.open_device(ggml.registry_device(registry, 0), None):
            ggml.register(registry)
        outcome.append(bool(opened))

    # llama.cpp would wait for ever. The process ends with the error, and this thread with it.
    (thread := threading.Thread(target=greet, daemon=True)).start()
    thread.join(patience_s)
    return outcome[0] if outcome else None


def _entry(name: str, result: Any, *arguments: Any) -> Any:
    address = ggml.registry_function(check_support(), f"ggml_backend_rpc_{name}".encode())
    return ctypes.CFUNCTYPE(result, *arguments)(address)
