"""A loopback server that speaks the hub's protocol, and can drop, stall, corrupt and refuse."""

import hashlib
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34
_SMALL_FILE = 100_000


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}  # name: {path: bytes}
        self.refusals = {}  # name: (status, error code)
        self.faults = []  # Each spoils one download of a large file, in turn.
        self.claimed_size = None
        self.downloads = []  # (path, offset)
        self.stalled = threading.Event()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub = self.server
        route = re.fullmatch(r"/(api/models/)?([^/]+/[^/]+)/?(.*)", urlsplit(self.path).path)
        is_api, repo, rest = route.groups()
        if repo in hub.refusals or repo not in hub.repos:
            status, code = hub.refusals.get(repo, (401, "RepoNotFound"))
            self._head(status, 0, {"X-Error-Code": code})
        elif not is_api:
            path = unquote(rest.split("/", 2)[2])
            with suppress(ConnectionError):
                self._send_file(path, hub.repos[repo][path])
        elif rest.startswith("tree/"):
            self._send_json([self._entry(*item) for item in hub.repos[repo].items()])
        else:
            self._send_json({"id": repo, "sha": COMMIT})

    def _entry(self, path, data):
        size = self.server.claimed_size or len(data)
        entry = {"type": "file", "path": path, "size": size, "oid": "0" * 40}
        if len(data) < _SMALL_FILE:
            return entry | {"oid": hashlib.sha1(b"blob %d\0" % size + data).hexdigest()}
        digest = hashlib.sha256(data).hexdigest()
        return entry | {"lfs": {"oid": digest, "size": size, "pointerSize": 134}}

    def _head(self, status, length, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": length, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send_json(self, value):
        body = json.dumps(value).encode()
        self._head(200, len(body), {"Content-Type": "application/json"})
        self.wfile.write(body)

    def _send_file(self, path, data):
        hub = self.server
        fault = hub.faults.pop(0) if hub.faults and len(data) >= _SMALL_FILE else None
        offset = int(re.sub(r"\D", "", self.headers.get("Range", "0")))
        hub.downloads.append((path, offset))
        start = 0 if fault == "ignore range" else offset
        body = memoryview(data)[start:]
        self._head(206 if start else 200, len(body))
        if fault == "corrupt":
            body = bytes(body[:-1]) + bytes([body[-1] ^ 1])
        self.wfile.write(body[: len(body) // 2] if fault in ("drop", "stall") else body)
        if fault == "stall":
            hub.stalled.set()
            hub.closing.wait(120)
