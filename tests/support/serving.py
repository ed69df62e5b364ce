"""Our own server as a process, and a stand-in for other people's that misbehaves to order."""

import json
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from keyring.backend import KeyringBackend

from inglenook.server.app import RunningServer
from inglenook.server.models import ServedModels
from tests.support.helpers import INGLENOOK, PATIENCE_S
from tests.support.loopback import LoopbackServer, QuietHandler
from tests.support.systems import OWN_CONSOLE, POLITE_STOPS, send


@contextmanager
def serving(*arguments, **options):
    """Yields the address."""
    command = [*INGLENOOK, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, **OWN_CONSOLE, **options
    ) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            send(process, POLITE_STOPS[0])
            assert process.wait(PATIENCE_S) == 0


@contextmanager
def serving_beside(services, model, **settings):
    """As the window does, so that the user and the API share a model. Yields the address."""
    offered = ServedModels(services, (str(model.path), model), settings)
    with closing(RunningServer(offered, "127.0.0.1", 0)) as server:
        server.start()
        yield server.address


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


@dataclass
class Forever:
    chunk: object
    pause_s: float = 0


class ScriptedServer(LoopbackServer):
    """Each reply is a list of chunks, or else (status, headers, body).

    A chunk is an object, raw bytes, "stall", "done", or `Forever`. A body may be a list of them.
    """

    def __init__(self):
        super().__init__(_Handler)
        self.address = f"{self.url}/v1"
        self.replies, self.bodies, self.keys, self.requests = [], [], [], []
        self.listing = (200, {}, {"data": [{"id": "org/big"}, {"id": "small"}]})
        self.required_key = None
        self.hung_up = threading.Event()


class _Handler(QuietHandler):
    def do_GET(self):
        with suppress(ConnectionError):
            self._reply(self._refusal() or self.server.listing)

    def do_POST(self):
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with suppress(ConnectionError):
            self._reply(self._refusal() or self.server.replies.pop(0))

    def _refusal(self):
        key = self.server.required_key
        return key and self.headers["Authorization"] != f"Bearer {key}" and (401, {}, b"Who?")

    def _reply(self, reply):
        self.server.requests.append((self.path, self.headers))
        self.server.keys.append(self.headers["Authorization"])
        streams = isinstance(reply, list)
        status, headers, body = (
            (200, {"Content-Type": "text/event-stream"}, reply) if streams else reply
        )
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        for chunk in body if isinstance(body, list) else [body]:
            self._send(chunk)

    def _send(self, chunk):
        while isinstance(chunk, Forever):
            self._send(chunk.chunk)
            time.sleep(chunk.pause_s)
        if chunk == "stall":
            with suppress(ConnectionResetError):  # A client that leaves bytes unread resets.
                self.rfile.read(1)
            self.server.hung_up.set()
        elif chunk == "done":
            self.wfile.write(b"data: [DONE]\n\n")
        elif isinstance(chunk, bytes):
            self.wfile.write(chunk)
        else:
            self.wfile.write(f": ping\r\n\r\ndata: {json.dumps(chunk)}\r\n\r\n".encode())


class FileKeyring(KeyringBackend):
    """Stands in for the system's, across processes."""

    priority = 1

    def _file(self):
        return Path.home() / "keyring"

    def get_password(self, service, username):
        return self._file().read_text() if self._file().exists() else None

    def set_password(self, service, username, password):
        self._file().write_text(password)

    def delete_password(self, service, username):
        self._file().unlink()


class PlaintextKeyring(FileKeyring):
    """Named as keyrings.alt names the one that encrypts nothing."""
