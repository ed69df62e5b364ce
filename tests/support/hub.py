"""A loopback server that speaks the hub's protocol, and can drop, stall, corrupt and refuse."""

import hashlib
import json
import re
import threading
from contextlib import suppress
from urllib.parse import parse_qs, unquote, urlsplit

import tomlkit

from inglenook.core.files.folders import bundled
from tests.support.loopback import LoopbackServer, QuietHandler

COMMIT = "c0ffee" + "0" * 34
TOKEN = "hf_good"
_SMALL_FILE = 100_000


class Hub(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.repos = {}  # name: {path: bytes}
        self.facts = {}  # name: more fields for its description
        self.refusals = {}  # name: (status, error code)
        self.gated = set()  # Their files take TOKEN.
        self.lost_revisions = set()
        self.faults = []  # Each spoils one download of a large file, in turn.
        self.file_server = None  # Another Hub, to which downloads are redirected.
        self.claimed_size = None
        self.stale_tokens = set()  # Each is refused, even for what is public.
        self.silent = False  # A search gets no answer.
        self.endless = {}  # A part of a path: (status, headers, bytes to repeat, pause between)
        self.downloads = []  # (path, offset)
        self.tokens = set()  # Every Authorization header that came.
        self.stalled = threading.Event()
        self.closing = threading.Event()
        self.digests = {}

    def digest(self, data):
        if data not in self.digests:
            self.digests[data] = hashlib.sha256(data).hexdigest()
        return self.digests[data]

    def close(self):
        self.closing.set()
        super().close()


def write_catalog_of(hub, path):
    """For INGLENOOK_CATALOG: our catalog, with the hashes of the stand-ins that `hub` holds."""
    document = tomlkit.parse(
        (bundled("models_catalog") / "models.toml").read_text("utf-8")
    ).unwrap()
    for entry in document["model"]:
        files = hub.repos.get(entry["repo"], {})
        if ggufs := [name for name in files if name.endswith(".gguf")]:
            entry |= {"file": ggufs[0], "sha256": hub.digest(files[ggufs[0]]), "sources": {}}
        elif files:
            entry["sources"] = {name: hub.digest(data) for name, data in files.items()}
    path.write_text(tomlkit.dumps(document), "utf-8")
    return str(path)


class _Handler(QuietHandler):
    def do_GET(self):
        hub, address = self.server, urlsplit(self.path)
        hub.tokens.add(token := self.headers.get("Authorization"))
        self.signed_in = token == f"Bearer {TOKEN}"
        if endless := [reply for part, reply in hub.endless.items() if part in address.path]:
            with suppress(ConnectionError):
                self._send_forever(*endless[0])
        elif token in hub.stale_tokens:
            self._head(401, 0)
        elif address.path == "/api/whoami-v2" and self.signed_in:
            self._send_json({"name": "user", "auth": {"accessToken": {"displayName": "reader"}}})
        elif address.path == "/api/whoami-v2":
            self._head(401, 0)
        elif address.path == "/api/models" and hub.silent:
            hub.closing.wait(120)
        elif address.path == "/api/models":
            (words,) = parse_qs(address.query)["search"]
            self._send_json([self._info(r) for r in hub.repos if words.lower() in r.lower()])
        elif route := re.fullmatch(r"/(api/models/)?([^/]+/[^/]+)/?(.*)", address.path):
            with suppress(ConnectionError):
                self._serve_repo(*route.groups())

    def _serve_repo(self, is_api, repo, rest):
        hub = self.server
        if repo in hub.refusals or repo not in hub.repos:
            status, code = hub.refusals.get(repo, (401, "RepoNotFound"))
            self._head(status, 0, {"X-Error-Code": code})
        elif hub.lost_revisions & set(rest.split("/")):
            self._head(404, 0, {"X-Error-Code": "RevisionNotFound"})
        elif is_api and rest.startswith("tree/"):
            self._send_json([self._entry(*item) for item in hub.repos[repo].items()])
        elif is_api:
            self._send_json(self._info(repo))
        elif repo in hub.gated and not self.signed_in and "README" not in rest:
            self._head(401, 0, {"X-Error-Code": "GatedRepo"})
        elif hub.file_server:
            self._head(302, 0, {"Location": hub.file_server.url + self.path})
        else:
            path = unquote(rest.split("/", 2)[2])
            self._send_file(path, hub.repos[repo][path])

    def _info(self, repo):
        gated = repo in self.server.gated and "manual"
        return {"id": repo, "sha": COMMIT, "gated": gated, **self.server.facts.get(repo, {})}

    def _entry(self, path, data):
        claimed = self.server.claimed_size
        size = (claimed.get(path) if isinstance(claimed, dict) else claimed) or len(data)
        entry = {"type": "file", "path": path, "size": size, "oid": "0" * 40}
        if len(data) < _SMALL_FILE:
            return entry | {"oid": hashlib.sha1(b"blob %d\0" % size + data).hexdigest()}
        return entry | {"lfs": {"oid": self.server.digest(data), "size": size, "pointerSize": 134}}

    def _head(self, status, length, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": length, **(headers or {})}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def _send_forever(self, status, headers, data, pause_s):
        self._head(status, None, headers)
        while not self.server.closing.wait(pause_s):
            self.wfile.write(data)

    def _send_json(self, value):
        body = json.dumps(value).encode()
        self._head(200, len(body), {"Content-Type": "application/json"})
        self.wfile.write(body)

    def _send_file(self, path, data):
        hub = self.server
        if not self.headers["Range"]:  # As the real one may, for a very large file.
            self._head(400, 0)
            return
        first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"]).groups()
        if last:  # A look at the start, not a download.
            self._head(206, len(part := data[int(first) : int(last) + 1]))
            self.wfile.write(part)
            return
        fault = hub.faults.pop(0) if hub.faults and len(data) >= _SMALL_FILE else ""
        hub.downloads.append((path, int(first)))
        if fault == "rate limit":
            self._head(429, 0, {"RateLimit": '"resolvers";r=0;t=200'})
            return
        if isinstance(fault, int):
            self._head(fault, 0, {"Retry-After": 1})
            return
        start = 0 if "ignore range" in fault else int(first)
        body = memoryview(data)[start:]
        place = f"bytes {start}-{len(data) - 1}/{len(data)}" if start else None
        length = None if fault == "drop without a length" else len(body)
        self._head(206 if start else 200, length, {"Content-Range": place})
        if fault == "corrupt":
            body = bytes(body[:-1]) + bytes([body[-1] ^ 1])
        self.wfile.write(body[: len(body) // 2] if "drop" in fault or fault == "stall" else body)
        if fault == "stall":
            hub.stalled.set()
            hub.closing.wait(120)
