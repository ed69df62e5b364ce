"""A releases page on loopback, which redirects `latest` to a tag as GitHub does."""

from tests.support.loopback import LoopbackServer, QuietHandler


class Releases(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.page = f"{self.url}/a/b/releases"
        self.redirects = {"/a/b/releases/latest": f"{self.page}/tag/v99.1.0"}
        self.status = 200  # Of every other path.
        self.requests = []  # The headers of each.


class _Handler(QuietHandler):
    def do_GET(self):
        self.server.requests.append(dict(self.headers))
        target = self.server.redirects.get(self.path)
        self.send_response(302 if target else self.server.status)
        if target:
            self.send_header("Location", target)
        self.send_header("Content-Length", "0")
        self.end_headers()
