"""Who may use a worker, and what can be seen of the work. All on loopback."""

import os
import socket
import ssl
import struct
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from inglenook.core.errors import WorkerError
from inglenook.core.settings.forms import read_address
from inglenook.engines.llama.native import rpc
from inglenook.engines.rpc.client import forwarding_to
from inglenook.engines.rpc.codes import keep_code
from inglenook.engines.rpc.framing import BATCH_BYTES, batches
from inglenook.engines.rpc.identities import tls_context
from inglenook.engines.rpc.tunnel import hang_up
from tests.support.accounts import send_as_stranger
from tests.support.helpers import PATIENCE_S, child_processes, inglenook, json_lines, talking_to
from tests.support.offloading import bare_rpc_server, really_load, running_worker
from tests.support.shaped_models import lfm_model, recurrent_model, sliding_model

# How llama.cpp's RPC opens: the command, and the size and the bytes of its capabilities.
HELLO = struct.pack("<BQ24x", 14, 24)
OTHER_CODE = "00000-00000-00000-00000-00000"


@pytest.fixture(scope="module")
def worker():
    with running_worker(paired=False) as worker:
        yield worker


def connect(address):
    return socket.create_connection(read_address(address), PATIENCE_S)


def reply_to_hello(link):
    with link, suppress(ConnectionError, ssl.SSLError):
        link.sendall(HELLO)
        return link.recv(4096)
    return b""


def listening_ports(process):
    links = process.net_connections("tcp")
    return {link.laddr.port for link in links if link.status == psutil.CONN_LISTEN}


def layers_on(address, model):
    done = inglenook("run", model, "Hi", "--json", "--rpc", address)
    return json_lines(done.stdout)[-1]["gpu_layers"]


@contextmanager
def wiretap(address):
    """Yields an address that leads to `address`, and everything that passes."""
    heard = bytearray()

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                heard.extend(data)
                target.sendall(data)
        hang_up(target)

    def accept():
        with suppress(OSError):
            while True:
                ends = [stack.enter_context(end) for end in (tap.accept()[0], connect(address))]
                for pair in (ends, ends[::-1]):
                    stack.callback(hang_up, pair[0])
                    threading.Thread(target=copy, args=pair, daemon=True).start()

    with ExitStack() as stack, socket.create_server(("127.0.0.1", 0)) as tap:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{tap.getsockname()[1]}", heard
        hang_up(tap)


def test_a_worker_is_used_only_after_its_code_was_given(worker, hello_model, home):
    unpaired = inglenook("run", hello_model, "Hi", "--rpc", worker.address, status=1)
    assert f"inglenook pair {worker.address}" in unpaired.stderr
    assert "another pairing code" in inglenook("pair", worker.address, OTHER_CODE, status=1).stderr
    typed = worker.code.lower().replace("-", " ").replace("0", "o")
    inglenook("pair", worker.address, stdin=f"{typed}\r\n".encode())
    assert layers_on(worker.address, hello_model) == 2
    (holder,) = (
        f for f in home.rglob("*") if f.is_file() and worker.code.encode() in f.read_bytes()
    )
    if sys.platform != "win32":
        assert holder.stat().st_mode & 0o077 == 0
    inglenook("pair", "--forget", worker.address)
    assert not holder.exists()


def test_only_the_holder_of_the_code_is_answered(worker):
    def over_tls(context):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return reply_to_hello(context.wrap_socket(connect(worker.address)))

    answer = over_tls(tls_context(worker.code, as_worker=False))
    assert answer
    assert over_tls(tls_context(OTHER_CODE, as_worker=False)) == b""
    assert over_tls(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)) == b""
    assert reply_to_hello(connect(worker.address))[:1] in (b"", b"\x15")  # TLS's alert at most.


def test_the_inner_port_answers_nobody_else(worker):
    (serving,) = child_processes(worker.process.pid)
    (inner,) = listening_ports(serving) - {read_address(worker.address)[1]}
    assert reply_to_hello(connect(f"127.0.0.1:{inner}")) == b""
    with forwarding_to(worker.address, worker.code) as entrance:
        assert reply_to_hello(connect(entrance))
        assert send_as_stranger(*read_address(entrance), HELLO, until_closed=False) == b""
    assert send_as_stranger("127.0.0.1", inner, HELLO, until_closed=False) == b""


def test_silent_callers_keep_nobody_out(worker):
    with ExitStack() as silent:
        for _ in range(100):
            silent.enter_context(connect(worker.address))
        with forwarding_to(worker.address, worker.code) as entrance:
            assert reply_to_hello(connect(entrance))


@pytest.mark.parametrize("size", [0, *(BATCH_BYTES - n for n in (10, 9, 1, 0)), 3 * BATCH_BYTES])
def test_tensors_of_any_size_are_passed_on_whole_with_the_next_command(size):
    sent = (struct.pack("<BQ", 6, size) + os.urandom(size)) * 2 + HELLO
    ours, theirs = socket.socketpair()
    with ours, theirs:
        threading.Thread(target=theirs.sendall, args=(sent,), daemon=True).start()
        passed, received = batches(ours, are_requests=True), []
        while sum(map(len, received)) < len(sent):
            received.append(bytes(next(passed)))
    assert b"".join(received) == sent
    assert len(received) <= len(sent) // BATCH_BYTES + 1


def test_nothing_passes_in_clear_and_the_client_listens_on_nothing(worker, hello_model):
    before = set(child_processes())
    with wiretap(worker.address) as (address, heard):
        keep_code(address, worker.code)
        with talking_to(hello_model, rpc=[address]) as talker:
            assert talker.ask("Hi").usage.gpu_layers == 2
            (engine,) = set(child_processes()) - before
            assert listening_ports(engine) == set()
    assert len(heard) > 10_000
    assert b"blk.0" not in heard
    assert worker.code.encode() not in heard


@pytest.mark.slow
def test_a_bare_server_is_reached_but_never_in_a_paired_ones_place(hello_model):
    with bare_rpc_server() as bare, wiretap(bare) as (address, heard):
        keep_code(address, OTHER_CODE)
        refusal = inglenook("run", hello_model, "Hi", "--rpc", address, status=1)
        assert "pair --forget" in refusal.stderr
        assert HELLO not in heard
        inglenook("pair", "--forget", address)
        assert layers_on(address, hello_model) == 2
    assert HELLO in heard
    assert b"blk.0" in heard


def test_nothing_goes_in_clear_to_a_bare_server_at_a_public_address(monkeypatch):
    monkeypatch.setattr("inglenook.core.network.hosts._PRIVATE_NETWORKS", ())
    refusal = pytest.raises(WorkerError, match="unencrypted")
    with bare_rpc_server() as bare, wiretap(bare) as (address, heard), refusal:
        rpc.connect([address])
    assert HELLO not in heard


@pytest.mark.slow
def test_the_code_lasts_until_a_new_one_is_asked_for(worker, tmp_path):
    def code(*flags):
        elsewhere = os.environ | {"INGLENOOK_HOME": str(tmp_path / "worker")}
        with running_worker(*flags, paired=False, env=elsewhere) as started:
            return started.code

    first = code()
    assert first != worker.code
    assert code() == first
    assert code("--new-code") != first


@pytest.mark.slow
@pytest.mark.parametrize("make", [lfm_model, recurrent_model, sliding_model])
def test_other_shapes_give_the_same_logits_through_the_tunnel(worker, tmp_path, make):
    worker.pair()
    path = make(tmp_path / "model.gguf")
    loaded = really_load(path, rpc=[worker.address])
    assert loaded.placed["RPC0"]
    assert loaded.logits == pytest.approx(really_load(path).logits, abs=1e-3)
