"""Gives the hub's replies a deadline and a size, which huggingface_hub doesn't."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing
from typing import TypeVar, cast

from huggingface_hub import errors, is_offline_mode
from huggingface_hub.utils import httpx

from inglenook.core.errors import UserError
from inglenook.core.network.proxies import check_encoding, route
from inglenook.core.phrases import Phrase, byte_size

T = TypeVar("T")

# The extension that marks a request for a file, whose reader knows how large it may be.
DOWNLOAD = "download"
# Fewer bytes than this don't count as progress.
HEADWAY_BYTES = 16_000
_MAX_LISTING_BYTES = 64_000_000


class HubTransport(httpx.BaseTransport):
    def __init__(self, silence_s: float) -> None:
        self._timeout = httpx.Timeout(silence_s, connect=10).as_dict()
        self._transports: dict[str | None, httpx.HTTPTransport] = {}
        self.listed_bytes = 0  # Over all the pages of a listing.

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if is_offline_mode():
            raise errors.OfflineModeIsEnabled
        url, proxy = route(request)
        if proxy not in self._transports:
            self._transports[proxy] = httpx.HTTPTransport(proxy=proxy)
        # The library lists with no timeout, which would override a client's own.
        extensions = {**request.extensions, "timeout": self._timeout}
        routed = httpx.Request(
            request.method,
            url,
            headers=request.headers,
            stream=request.stream,
            extensions=extensions,
        )
        response = self._transports[proxy].handle_request(routed)
        check_encoding(response)
        if response.is_success and DOWNLOAD in extensions:
            return response
        with closing(response):
            content = self._read(response)
        response.headers.pop("Content-Encoding", None)
        return httpx.Response(response.status_code, headers=response.headers, content=content)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()

    def _read(self, response: httpx.Response) -> bytes:
        if not response.is_success:  # Its status and headers say all that we use.
            return b""
        data = bytearray()
        for chunk in response.iter_bytes():
            data += chunk
            self.listed_bytes += len(chunk)
            if self.listed_bytes > _MAX_LISTING_BYTES:
                phrase = Phrase(
                    "errors",
                    "The hub's listing is larger than {size}, the most that Inglenook reads. "
                    "Choose another repository.",
                )
                raise UserError(phrase, size=byte_size(_MAX_LISTING_BYTES))
        return bytes(data)


def with_deadline(seconds: float, step: Callable[[], T]) -> T:
    """A total deadline, since a socket's timeout restarts with each byte. Overdue steps run on."""
    result = Future[T]()

    def run() -> None:
        try:
            result.set_result(step())
        except Exception as error:
            result.set_exception(error)

    (thread := threading.Thread(target=run, daemon=True)).start()
    thread.join(seconds)
    if not result.done():
        raise httpx.ReadTimeout(f"timed out after {seconds:g} s")
    return result.result()


def unless_stalled(response: httpx.Response, seconds: float) -> Iterator[bytes]:
    """The response's body. A trickle counts as a stall, and so do bytes that unpack to nothing."""
    since, count, sent = time.monotonic(), 0, cast(httpx.SyncByteStream, response.stream)

    class Watched(httpx.SyncByteStream):
        def __iter__(self) -> Iterator[bytes]:
            for packed in sent:
                yield packed
                if time.monotonic() - since > seconds:
                    raise httpx.ReadTimeout("the download has all but stopped")

        def close(self) -> None:
            sent.close()

    response.stream = Watched()
    for chunk in response.iter_bytes():
        yield chunk
        if (count := count + len(chunk)) >= HEADWAY_BYTES:
            since, count = time.monotonic(), 0
