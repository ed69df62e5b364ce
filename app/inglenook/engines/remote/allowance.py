"""How long we wait for a server's reply, and how much of it we take."""

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase, byte_size, duration

# Multiples of the timeout. llama-server only pings during prefill, which can take many minutes.
_WITHOUT_TEXT, _IN_ALL = 3, 100
_BYTES_WITHOUT_TEXT, _BYTES_IN_ALL = 16_000_000, 500_000_000
# The wait for the token counts, which follow the finish reason, and for an error's body.
_TRAILER_S = 3


class ConnectionEndedError(UserError):
    """It broke, or we gave it up. The server itself reported nothing wrong."""


class OverdueError(ConnectionEndedError):
    """The server has used up its time."""


class Allowance:
    """Only time spent waiting counts, so our own slow reading isn't blamed on the server."""

    def __init__(self, host: str, timeout_s: float) -> None:
        self._host, self._timeout_s = host, timeout_s
        self._waited_s, self._bytes = 0.0, 0
        self.renew()

    def renew(self) -> None:
        """Call it when text arrives, but not for pings or blanks."""
        self._until_s = self._waited_s + _WITHOUT_TEXT * self._timeout_s
        self._until_bytes = self._bytes + _BYTES_WITHOUT_TEXT

    def shorten(self, seconds: float = _TRAILER_S) -> None:
        self._until_s = min(self._until_s, self._waited_s + seconds)

    def count_wait(self, seconds: float) -> None:
        self._waited_s += seconds
        if self._waited_s > self._until_s:
            phrase = Phrase(
                "errors",
                "{host} kept the connection open, but sent no text for {time}. Try again, or raise "
                "the timeout in the model's settings.",
            )
            raise OverdueError(
                phrase, host=self._host, time=duration(_WITHOUT_TEXT * self._timeout_s)
            )
        if self._waited_s > _IN_ALL * self._timeout_s:
            phrase = Phrase(
                "errors",
                "{host} had not finished after {time}. Try again, or raise the timeout in the "
                "model's settings.",
            )
            raise OverdueError(phrase, host=self._host, time=duration(_IN_ALL * self._timeout_s))

    def count_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > min(self._until_bytes, _BYTES_IN_ALL):
            limit = _BYTES_IN_ALL if self._bytes > _BYTES_IN_ALL else _BYTES_WITHOUT_TEXT
            phrase = Phrase(
                "errors",
                "{host} sent more than {size}, which is too much for a reply. Check the address "
                "and the server.",
            )
            raise ConnectionEndedError(phrase, host=self._host, size=byte_size(limit))
