"""Who gets in, and how long and how much a connection may take. All on loopback."""

import asyncio
import http.client
import json
import os
import socket
import ssl
import sys
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.responses import Response

from inglenook.server import connections, peers
from inglenook.server.app import RunningServer
from inglenook.server.auth import Guard
from inglenook.server.fields import MAX_BODY_BYTES
from inglenook.server.models import ServedModels
from tests.support.accounts import send_as_stranger
from tests.support.helpers import PATIENCE_S, inglenook
from tests.support.serving import serving
from tests.support.systems import UNDER_WINE

POST = b"POST /v1/completions HTTP/1.1\r\nHost: localhost\r\n"


def get(route="/health", key=None):
    lines = [f"GET {route} HTTP/1.1", "Host: localhost", "Connection: close"]
    lines += [f"Authorization: Bearer {key}"] if key else []
    return "\r\n".join([*lines, "", ""]).encode()


def status_of(reply):
    return int(reply.split()[1])


def connect(end):
    return socket.create_connection(end, PATIENCE_S)


def ask(end, data):
    with connect(end) as link:
        link.sendall(data)
        return link.recv(4096)


def end_of(address):
    return urlsplit(address).hostname, urlsplit(address).port


@pytest.fixture
def start(services):
    def start(host="127.0.0.1", key=""):
        server = stack.enter_context(closing(RunningServer(ServedModels(services), host, 0, key)))
        server.start()
        return end_of(server.address)

    with ExitStack() as stack:
        yield start


def test_without_a_key_only_this_account_is_answered():
    with serving() as address:
        assert status_of(ask(end_of(address), get())) == 200
        for route in ("/health", "/v1/models", "/nothing"):
            reply = send_as_stranger(*end_of(address), get(route, key="none"))
            assert status_of(reply) == 403
            assert b"foreign_account" in reply
            assert b"INGLENOOK_SERVE_KEY" in reply


@pytest.mark.skipif(UNDER_WINE, reason="Wine names no owner of an IPv6 connection")
def test_the_same_holds_over_ipv6(start):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("no IPv6 here")
    end = start("::1")
    assert status_of(ask(end, get())) == 200
    assert status_of(send_as_stranger(*end, get())) == 403


def test_the_key_lets_another_account_in(start):
    end = start(key="sesame")
    assert status_of(send_as_stranger(*end, get(key="sesame"))) == 200
    assert status_of(send_as_stranger(*end, get(key="other"))) == 401
    assert status_of(ask(end, get())) == 401


def refuse(*_arguments):
    raise PermissionError


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for the other systems")
@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_each_systems_way_of_asking_tells_the_accounts_apart(start, monkeypatch, system):
    monkeypatch.setattr(peers, "sys", type("sys", (), vars(sys) | {"platform": system}))
    monkeypatch.setattr(peers, "_ask_kernel", refuse)
    end = start()
    assert status_of(ask(end, get())) == 200
    assert status_of(send_as_stranger(*end, get())) == 403


def test_a_caller_that_cannot_be_told_is_refused(start, monkeypatch):
    monkeypatch.setattr(peers, "_owner_on_linux", refuse)
    monkeypatch.setattr(psutil, "net_connections", refuse)
    monkeypatch.setattr(psutil.Process, "net_connections", refuse)
    assert status_of(ask(start(), get())) == 403


def test_a_socket_that_was_closed_is_nobodys():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = connect(listener.getsockname())
        accepted, remote = listener.accept()
        with client, accepted:
            client.send(b"G")  # Wine knows a socket's owner only once it has been used.
            assert peers.is_this_account(remote, listener.getsockname())
            client.close()
            assert not peers.is_this_account(remote, listener.getsockname())


@pytest.mark.parametrize(
    ("scheme", "caller", "status"),
    [
        ("http", "203.0.113.7", 403),
        ("http", "::ffff:203.0.113.7", 403),
        ("http", "2001:db8::7", 403),
        ("https", "203.0.113.7", 200),
        ("http", "192.168.1.7", 200),
        ("http", "fe80::7%eth0", 200),
    ],
)
def test_a_public_caller_needs_tls(scheme, caller, status):
    """The guard is only told of such a caller. Nothing connects."""
    sent = []

    async def send(message):
        sent.append(message)

    headers = [(b"authorization", b"Bearer sesame")]
    scope = {
        "type": "http",
        "method": "GET",
        "scheme": scheme,
        "client": (caller, 1),
        "headers": headers,
    }
    asyncio.run(Guard(Response(), "sesame", on_loopback=False)(scope, None, send))
    assert sent[0]["status"] == status


def test_a_public_address_is_refused_before_it_is_opened():
    refusal = inglenook("serve", "--host", "203.0.113.7", "--api-key", "sesame", status=1)
    assert "--tls-cert" in refusal.stderr


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    form = serialization.Encoding.PEM
    private = key.private_bytes(
        form, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(form) + private)


def test_https(tmp_path):
    (pem := tmp_path / "server.pem").write_text("not a certificate")
    assert "PEM files" in inglenook("serve", "--port", 0, "--tls-cert", pem, status=1).stderr
    write_certificate(pem)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)).load_verify_locations(pem)
    with serving("--tls-cert", pem, env=os.environ | {"INGLENOOK_SERVE_KEY": "sesame"}) as address:
        assert address.startswith("https://")
        for key, status in (("sesame", 200), ("other", 401)):
            with context.wrap_socket(connect(end_of(address)), server_hostname="localhost") as link:
                link.sendall(get(key=key))
                assert status_of(link.recv(4096)) == status


@pytest.mark.parametrize("begun", [POST, POST + b"Content-Length: 9\r\n\r\n{"])
def test_a_request_that_stalls_is_ended(start, monkeypatch, begun):
    monkeypatch.setattr(connections, "_REQUEST_S", 0.3)
    with connect(start(key="sesame")) as link:
        link.sendall(begun.replace(b"Host", b"Authorization: Bearer sesame\r\nHost"))
        (response := http.client.HTTPResponse(link)).begin()
        assert response.status == 408
        assert json.loads(response.read())["error"]["code"] == "request_timeout"


def test_a_silent_connection_is_closed(start, monkeypatch):
    monkeypatch.setattr(connections, "_REQUEST_S", 0.1)
    with connect(start()) as link:
        assert link.recv(1) == b""


def test_idle_connections_keep_nobody_out(start):
    end = start()
    with ExitStack() as idle:
        for _ in range(connections.MAX_CONNECTIONS + 10):
            idle.enter_context(connect(end))
        assert status_of(ask(end, get())) == 200


def test_headers_and_chunked_bodies_have_a_size(start):
    end = start()
    assert status_of(ask(end, POST + b"X-Long: " + b"a" * 20_000)) == 400
    body = b" " * (MAX_BODY_BYTES + 1)
    chunked = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    assert status_of(ask(end, POST + chunked)) == 413
