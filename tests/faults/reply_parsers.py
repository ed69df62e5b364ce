"""For `fuzz`: our parsers of what search services, MCP servers and RPC workers send."""

import base64
import io
import json
import socket
import sys
from contextlib import suppress
from threading import Event as Cancel

import PIL.Image
from mcp import types
from pydantic import ValidationError

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase
from inglenook.documents.extraction import read_file
from inglenook.documents.limits import Budget
from inglenook.engines.rpc.framing import batches
from inglenook.tools.servers.content import output_from
from inglenook.tools.source import Context, ToolError
from inglenook.tools.web.providers import PROVIDERS
from inglenook.tools.web.tool import search_results
from tests.faults.mutations import changed_json

_FOUND = {"title": "<b>Tea</b>", "url": "http://a.example/", "content": "a", "description": "b"}
_SEARCHED = {
    "results": [_FOUND],
    "web": {"results": [_FOUND]},
    "query": {"pages": [{"index": 1, "title": "Tea", "fullurl": "http://a.example/"}]},
}


def _with_changed_bytes(data, rng):
    changed = bytearray(data)
    for _ in range(rng.randint(0, 3)):
        changed[rng.randrange(len(changed))] = rng.choice((0, 1, 6, 255))
    return bytes(changed)


def replies(_folder, services):
    PIL.Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "PNG")
    context = Context(
        (),
        services.history.blobs,
        lambda path, data: read_file(path, "", data, Budget(path), with_pictures=True),
        Cancel(),
    )

    def search(rng):
        reply = json.dumps(changed_json(_SEARCHED, rng)).encode()
        try:
            search_results(rng.choice(list(PROVIDERS.values())), reply)
        except ToolError as error:
            raise UserError(Phrase.verbatim(str(error))) from error

    def tool_result(rng):
        data = base64.b64encode(_with_changed_bytes(picture.getvalue(), rng)).decode()
        content = [
            {"type": "text", "text": "Tea"},
            {"type": "image", "data": data, "mimeType": "image/png"},
            {"type": "resource_link", "name": "a", "uri": "file:///a"},
            {"type": "resource", "resource": {"uri": "file:///a", "text": "b"}},
            {"type": "resource", "resource": {"uri": "a:b", "blob": data, "mimeType": "image/png"}},
        ]
        result = {"content": rng.sample(content, rng.randint(0, 3)), "structuredContent": {"a": 1}}
        with suppress(ValidationError):  # The SDK refuses it.
            output_from(types.CallToolResult.model_validate(changed_json(result, rng)), context)

    def framing(rng):
        """Whatever the bytes, those that are passed on are the same ones, in order."""
        are_requests = rng.random() < 0.5
        sizes = [rng.randrange(40) for _ in range(5)]
        messages = (
            bytes([rng.choice((1, 6))] * are_requests)
            + size.to_bytes(8, sys.byteorder)
            + rng.randbytes(size)
            for size in sizes
        )
        sent, passed = _with_changed_bytes(b"".join(messages), rng), b""
        writer, reader = socket.socketpair()
        with writer:
            writer.sendall(sent)
        with reader, suppress(ConnectionAbortedError):
            for batch in batches(reader, are_requests=are_requests):
                passed += batch
        assert sent.startswith(passed)

    return {"search results": search, "MCP results": tool_result, "RPC framing": framing}
