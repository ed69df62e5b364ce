"""Notices an answer that repeats itself without end."""

import re
from collections.abc import Iterator
from contextlib import closing
from threading import Event as Cancel

from inglenook.chat.turns import LOOPED, Turn
from inglenook.core.events import Delta, Finish, Note
from inglenook.core.jobs import Envelope, Stream

_CHECK_EVERY_BYTES, _PROBE_BYTES, _MOST_PERIODS = 100, 48, 40
# A loop is so many repeats, over at least so many bytes. Honest lists, tables and code do repeat a
# line, as an empty form or a matrix of zeros does, so they may repeat for longer.
_PROSE, _LIST, _STRUCTURED = (4, 800), (5, 2500), (8, 6000)
_KEPT_BYTES, _PATIENCE_ONCE_CONTINUED = 24_000, 4
# A model that loops in a list still counts on.
_ITEM_NUMBER = re.compile(rb"(?m)^([ \t]*)\d+(?=[.)]|\xe3\x80\x81)")
_ITEM = re.compile(rb"(?m)^[ \t]*(?:[-*+] |0(?:[.)]|\xe3\x80\x81))")
_CODE_OR_TABLE = re.compile(rb"[|{}\[\];<>=&\t]|\n  ")
_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~)")
_LETTER = re.compile(r"[^\W\d_]")


def stopping_loops(stream: Stream, turn: Turn, stop: Cancel) -> Stream:
    """A job stops as a whole, so of several answers the last that doesn't loop is awaited."""
    patience = _PATIENCE_ONCE_CONTINUED if turn.has_looped else 1
    watches = {at: LoopWatch(answer.text, patience) for at, answer in enumerate(turn.answers)}
    looping: set[int] = set()
    with closing(stream):
        for envelope in stream:
            index, event = envelope.index or 0, envelope.event
            if isinstance(event, Finish):
                watches.pop(index, None)
                if index in looping and event.reason == "cancelled":
                    yield Envelope(envelope.job_id, index, Note(LOOPED))
            elif isinstance(event, Delta) and index in watches and watches[index].feed(event.text):
                del watches[index]
                looping.add(index)
            if looping and not watches:
                stop.set()
            yield envelope


class LoopWatch:
    """`patience` multiplies what it takes. `start` is the text that is being continued."""

    def __init__(self, start: str = "", patience: int = 1) -> None:
        self._patience = patience
        self._tail, self._unchecked = b"", 0
        self._line_start, self._in_code = "", False
        self._follow_fences(start)

    def feed(self, text: str) -> bool:
        """Whether the answer now ends in a loop."""
        data = text.encode(errors="replace")
        self._follow_fences(text)
        self._tail = (self._tail + data)[-_KEPT_BYTES * self._patience :]
        self._unchecked += len(data)
        if self._unchecked < _CHECK_EVERY_BYTES:
            return False
        self._unchecked = 0
        tail = _ITEM_NUMBER.sub(rb"\g<1>0", self._tail).rstrip(b"0123456789")
        return any(self._repeats(tail, period) for period in _periods(tail))

    def _follow_fences(self, text: str) -> None:
        lines, _, rest = (self._line_start + text).rpartition("\n")
        self._in_code ^= len(_FENCE.findall(lines)) % 2 == 1
        self._line_start = rest[:40]

    def _repeats(self, tail: bytes, period: int) -> bool:
        unit = tail[-period:] * 2  # Twice, so that it holds its lines whole.
        has_words = _LETTER.search(unit.decode(errors="ignore"))
        if self._in_code or not has_words or _CODE_OR_TABLE.search(unit):
            count, size = _STRUCTURED
        else:
            count, size = _LIST if _ITEM.search(unit) else _PROSE
        length = max(count * period, size) * self._patience
        return length <= len(tail) and tail[period - length :] == tail[-length:-period]


def _periods(tail: bytes) -> Iterator[int]:
    """The distances at which the text's end has occurred before, the nearest first."""
    probe, end = tail[-_PROBE_BYTES:], len(tail)
    for _ in range(_MOST_PERIODS):
        if not probe or (at := tail.rfind(probe, 0, end - 1)) < 0:
            return
        end = at + len(probe)
        yield len(tail) - end
